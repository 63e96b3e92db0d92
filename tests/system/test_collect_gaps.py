"""Each way that sampling can stop leaves a gap with its cause, and mends by itself."""

import os
import signal
import socket
from datetime import timedelta
from pathlib import Path

import pytest
from harness import wait_for
from harness.watched import Refused, Watched

SETTINGS = {
    "collect.activity_interval": "200ms",
    "collect.retry_interval": "250ms",
}


@pytest.fixture(scope="module")
def watched(instance, shop):
    return Watched(instance, shop).wait_for_first_passes("activity", "indexes")


def register(instance, name, url, reference=None):
    """Without the probe, which would turn these away."""
    instance.query(
        "INSERT INTO server (name, engine, url, password_ref) VALUES (%s, 'postgresql', %s, %s)",
        [name, url, reference],
    )
    return Watched(instance, name)


def gap(watched, cause, is_open):
    def find():
        return watched.query(
            "SELECT * FROM gaps_between(%(id)s, now() - interval '1 h', now())"
            " WHERE collector = 'activity' AND cause = %(cause)s"
            " AND (ended_at IS NULL) = %(is_open)s ORDER BY started_at",
            cause=cause,
            is_open=is_open,
        )

    return wait_for(find, f"a gap of {cause}")[-1]


def samples(watched, since, until="infinity"):
    return watched.query(
        "SELECT count(*) FROM activity"
        " WHERE server_id = %(id)s AND sampled_at > %(since)s AND sampled_at < %(until)s",
        since=since,
        until=until,
    )[0]["count"]


def test_a_new_wait_is_sampled_again_before_its_interval(instance, shop, postgres):
    instance.ctl("server", "set", shop, "activity_interval", "4s")
    watched = Watched(instance, shop)
    pauses = (
        "SELECT max(wait_seconds) AS waited, date_part('epoch',"
        " lead(sampled_at) OVER (ORDER BY sampled_at) - sampled_at) AS pause"
        " FROM blocking_between(%(id)s, '-infinity', now()) GROUP BY sampled_at"
    )

    def after_waits(least, most):
        rows = watched.query(pauses)
        return [row["pause"] for row in rows if row["pause"] and least <= row["waited"] < most]

    try:
        with postgres.block():
            # A wait of 1.5 s is past being watched for a deadlock.
            young = wait_for(lambda: after_waits(1.5, 4), "a sample after a young wait")
            old = wait_for(lambda: after_waits(4, 60), "a sample after an old wait")
    finally:
        instance.ctl("server", "set", shop, "activity_interval", "200ms")
    assert min(young) < 3 < max(old)


def test_acceptance_28_one_hung_server_delays_no_other(watched, instance):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        start = instance.value("SELECT now()")
        hung = register(instance, "hung", f"postgresql://x@localhost:{mute.getsockname()[1]}/x")
        silence = gap(hung, "timeout", is_open=True)
        # These were taken while the first attempt on the other still hung.
        assert samples(watched, start, silence["started_at"]) >= 3
        with pytest.raises(Refused, match="timeout"):
            hung.live("activity")
        alert = "SELECT 1 FROM alert WHERE server_id = %(id)s AND metric = 'Server Unreachable'"
        wait_for(lambda: hung.query(alert), "the alert")
        instance.ctl("server", "remove", "hung")


def test_a_password_goes_only_where_it_is_allowed(watched, instance, postgres):
    postgres.query("CREATE ROLE second LOGIN IN ROLE pg_monitor")
    password = postgres.set_password("second", "a\\b'c;d#e f")
    reference = instance.secret("monitor", "second", password + "\r\n")
    url = f"postgresql://second@127.0.0.1:{postgres.port}/shop?sslmode=require"
    other = register(instance, "other", url, reference)
    assert "secret allow" in gap(other, "secret", is_open=True)["server_message"]
    instance.ctl("secret", "allow", reference, "127.0.0.1")
    gap(other, "secret", is_open=False)

    postgres.set_password("second")
    postgres.query(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'second'"
    )
    assert password not in gap(other, "sign_in", is_open=True)["server_message"]
    assert password not in instance.log("darling-collect")
    instance.ctl("server", "remove", "other")


def test_a_pause_is_a_gap_and_no_failure(watched, instance):
    instance.ctl("server", "pause", "shop")
    gap(watched, "paused", is_open=True)
    assert watched.health()["activity"]["failures"] == 0
    with pytest.raises(Refused, match="paused"):
        watched.live("activity")
    instance.ctl("server", "resume", "shop")
    paused = gap(watched, "paused", is_open=False)
    assert samples(watched, paused["started_at"], paused["ended_at"]) == 0


def test_a_crash_is_a_gap_a_change_and_no_delta(watched, instance, postgres):
    watched.collect("wal", "wal")
    start = instance.value("SELECT now()")
    postgres.stop(signal.SIGQUIT)
    gap(watched, "unreachable", is_open=True)
    postgres.start()
    gap(watched, "unreachable", is_open=False)
    restart = "SELECT 1 FROM fact_changes(%(id)s, %(start)s, now()) WHERE kind = 'server'"
    wait_for(lambda: watched.query(restart, start=start), "the new start time")
    first = wait_for(
        lambda: watched.query(
            "SELECT seconds FROM metric_sample WHERE server_id = %(id)s AND collector = 'wal'"
            " AND sampled_at > %(start)s ORDER BY sampled_at",
            start=start,
        ),
        "a pass after the restart",
    )[0]
    assert first["seconds"] is None


def test_a_skewed_clock_changes_no_age(watched, instance, postgres, monkeypatch):
    postgres.stop()
    with monkeypatch.context() as patch:
        patch.setenv("LD_PRELOAD", str(next(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"))))
        patch.setenv("FAKETIME", "-5h")
        patch.setenv("FAKETIME_DONT_FAKE_MONOTONIC", "1")
        postgres.start()
    start = instance.value("SELECT now()")
    assert start - postgres.value("SELECT now()") > timedelta(hours=4)
    wait_for(lambda: samples(watched, start), "a sample after the restart")
    with postgres.block() as chain:
        row = watched.sessions()[chain.pid]
    assert 0 <= row["transaction_seconds"] <= (row["sampled_at"] - start).total_seconds()


def test_acceptance_28_the_collectors_own_downtime_is_a_gap(watched, instance):
    silent = "SELECT now() - max(last_attempt) > '2 s' FROM collection"
    pid = instance.pids()["darling-collect"]
    instance.expect_death("darling-collect")
    os.kill(pid, signal.SIGSTOP)
    try:
        wait_for(lambda: instance.value(silent), "a gap's length")
    finally:
        os.kill(pid, signal.SIGKILL)
    down = gap(watched, "collector_down", is_open=False)
    assert samples(watched, down["started_at"], down["ended_at"]) == 0


def test_a_pass_that_comes_late_gives_a_real_delta(watched, instance, postgres):
    instance.configure({"collect.minute_interval": "500ms"})
    instance.kill("darling-collect")

    def seconds_of_late_pass():
        watched.collect("wal")
        with instance.frozen("darling-collect"):
            start = instance.value("SELECT now()")
            postgres.query("SELECT pg_logical_emit_message(true, 'test', repeat('x', 100000))")
            wait_for(lambda: instance.value("SELECT now() - %s > '1.1 s'", [start]), "a delay")
        watched.collect("wal")
        [late] = watched.query(
            "SELECT * FROM metric_between(%(id)s, 'log.written_bytes', %(start)s, now())"
            " WHERE value >= 100000",
            start=start,
        )
        return late["seconds"]

    # A pass that was frozen under way takes the delay, and leaves the bytes to the next.
    assert any(seconds_of_late_pass() > 1 for _ in range(4))


def test_an_hourly_pass_that_times_out_gets_one_more_try(watched, instance, postgres):
    instance.configure({"collect.minute_interval": "500ms"})
    restart = instance.value("SELECT now()")
    instance.kill("darling-collect")
    wait_for(lambda: watched.health()["health_objects"]["last_success"] > restart, "its first pass")
    with postgres.connect() as db:
        db.execute("BEGIN; LOCK pg_constraint")
        with pytest.raises(Refused, match="timeout"):
            watched.collect("health_objects")
        wait_for(lambda: watched.health()["health_objects"]["failures"] == 2, "the second try")
        later = instance.value("SELECT now() + '2 s'")
        wait_for(lambda: watched.health()["wal"]["last_success"] > later, "some more minutes")
        assert watched.health()["health_objects"]["failures"] == 2


def test_a_stalled_store_costs_only_what_the_backlog_cannot_hold(watched, instance):
    instance.configure({"collect.minute_interval": "1h", "collect.backlog": "40kB"})
    restart = instance.value("SELECT now()")
    instance.kill("darling-collect")
    # The first passes overflow so small a backlog, and the slow ones are repeated.
    slow = ["tables", "index_usage", "sizes", "settings", "indexes"]
    wait_for(
        lambda: all(watched.health()[name]["last_success"] > restart for name in slow),
        "the slow passes",
    )
    drops = instance.log("darling-collect").count("dropping samples")
    with instance.connect(autocommit=False) as db:
        db.execute("LOCK activity IN SHARE MODE")
        start = instance.value("SELECT now()")
        assert watched.live("activity") == []
        wait_for(
            lambda: instance.log("darling-collect").count("dropping samples") > drops,
            "a full backlog",
        )
        full = instance.value("SELECT now()")
        wait_for(lambda: instance.value("SELECT now() - %s > '1.5 s'", [full]), "a gap's length")
    wait_for(lambda: samples(watched, full), "samples to be stored again")
    lost = gap(watched, "store_down", is_open=False)
    assert samples(watched, start, lost["started_at"]) >= 3
    assert samples(watched, lost["started_at"], lost["ended_at"]) == 0
