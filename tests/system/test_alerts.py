"""An alert's life: thresholds, cooldown, recovery, dismissal, maintenance and groups."""

import pytest
from drills.locks import burn_transactions
from harness import Postgres, wait_for
from harness.receivers import HttpReceiver
from harness.watched import Refused, Watched
from standin import SqlError, StandIn, scenarios
from standin.fixtures import watch  # noqa: F401

# Each pass is asked for.
SETTINGS = {
    "collect.activity_interval": "1h",
    "collect.minute_interval": "1h",
    "collect.five_minute_interval": "1h",
    "collect.retry_interval": "250ms",
}
BLOCKING, VOLUME = "Blocking Detected", "Volume Free Space"


@pytest.fixture(scope="module", autouse=True)
def hook(instance):
    with HttpReceiver() as receiver:
        instance.ctl("channel", "add", "people", "webhook", "--url", receiver.url)
        instance.add_route("all", 1, "--channel", "people", "--per-hour", 1000)
        yield receiver


@pytest.fixture(scope="module")
def judged(instance):
    """Runs passes, and returns once they are judged: two later ones have each alerted."""
    with StandIn() as server:
        instance.add_server("witness", server)
        witness = Watched(instance, "witness").wait_for_first_passes("server", "databases")

        def alert_once():
            before = len(alerts(witness, BLOCKING))
            scenarios.sleeping_head_blocker(server)
            witness.collect("activity")
            wait_for(lambda: len(alerts(witness, BLOCKING)) > before, "the witness's alert")

        def judge(watched, *collectors):
            watched.collect(*collectors)
            alert_once()
            alert_once()

        yield judge


def alerts(watched, metric):
    return watched.query(
        "SELECT * FROM alert WHERE server_id = %(id)s AND metric = %(metric)s"
        " AND disposition = 'raised' ORDER BY id",
        metric=metric,
    )


def pass_cooldown(watched):
    watched.query(
        "UPDATE alert SET fired_at = fired_at - interval '5 min' WHERE server_id = %(id)s"
    )


def block(server, seconds=30, **session):
    head = scenarios.idle_session(server, **session)
    scenarios.open_transaction(server, head)
    return scenarios.block(server, head, seconds=seconds, **session)


def told(hook, watched):
    return [post.json for post in hook.posts if post.json["server_name"] == watched.name]


def test_an_alert_cools_repeats_and_recovers(watch, judged):  # noqa: F811
    server, watched = watch()
    waiter = block(server)
    judged(watched, "activity", "activity")
    judged(watched, "activity")
    [first] = alerts(watched, BLOCKING)

    pass_cooldown(watched)
    judged(watched, "activity")
    assert [alert["dedup_key"] for alert in alerts(watched, BLOCKING)] == [first["dedup_key"]] * 2

    block(server)
    waiter.end()
    judged(watched, "activity")
    assert [alert["recovered_at"] is None for alert in alerts(watched, BLOCKING)] == [0, 0, 1]


def test_a_threshold_is_the_databases_then_the_servers_then_global(instance, watch, judged):  # noqa: F811
    (server, watched), (plain, unset) = watch(databases=("shop", "books")), watch()
    instance.set_threshold(BLOCKING, "20s")
    instance.set_threshold(BLOCKING, "2m", "--server", watched.name)
    instance.set_threshold(BLOCKING, "1m", "--server", watched.name, "--database", "books")
    for database in ("shop", "books"):
        block(server, 70, database=database)
    for seconds in (6, 25):
        block(plain, seconds)
    watched.collect("activity")
    judged(unset, "activity")
    instance.set_threshold(BLOCKING, "")
    assert [(a["database"], a["threshold"]) for a in alerts(watched, BLOCKING)] == [("books", 60)]
    assert [alert["threshold"] for alert in alerts(unset, BLOCKING)] == [20]


def test_darlingctl_alert_lists_shows_and_dismisses(instance, watch, judged):  # noqa: F811
    server, watched = watch()
    instance.set_threshold("Blocking Wait Time", "1h", "--server", watched.name)
    waiter = block(server, program="till\x1b[2J")
    judged(watched, "activity")

    def listed(*options):
        return instance.json("alert", "list", "--server", watched.name, *options)

    [row] = listed("--metric", "blocking detected")
    assert (row["metric_name"], row["state"]) == (BLOCKING, "holding")
    assert listed("--metric", "High CPU") == []
    assert instance.json("alert", "show", row["alert_id"])["who"][0]["role"] == "head_blocker"
    shown = instance.ctl("alert", "show", row["alert_id"]).stdout
    assert "till" in shown and "\x1b" not in shown
    for command in ("show", "dismiss"):
        assert "alert list" in instance.ctl("alert", command, 99999, status=1).stderr

    instance.ctl("alert", "dismiss", row["alert_id"], "--reason", "the yearly load")
    assert "already" in instance.ctl("alert", "dismiss", row["alert_id"]).stdout
    assert [row["reason"] for row in instance.journal(action="alert.dismiss")] == [
        "the yearly load"
    ]
    pass_cooldown(watched)
    judged(watched, "activity")
    assert listed() == []
    assert [(row["state"], row["times_fired"]) for row in listed("--all")] == [("dismissed", 1)]

    server.row("sys.dm_exec_requests", session_id=waiter.session_id)["wait_time"] = 400_000
    judged(watched, "activity")
    assert [row["severity"] for row in listed()] == ["critical"]


@pytest.mark.parametrize("scope", ["server", "group", "tag"])
def test_acceptance_29_maintenance_holds_alerts_until_it_ends(instance, watch, judged, hook, scope):  # noqa: F811
    server, watched = watch()
    if scope != "server":
        instance.ctl("server", "set", watched.name, {"tag": "tags"}.get(scope, scope), watched.name)
    window = instance.json(
        "maintenance", "start", f"--{scope}", watched.name, "--for", "1h", "--reason", "patching"
    )
    scenarios.restart(server)
    scenarios.set_agent(server, running=False)
    judged(watched, "activity", "server", "services")
    assert watched.facts("service")["agent"]["is_running"] is False
    assert watched.query("SELECT metric FROM alert WHERE server_id = %(id)s") == []
    assert watched.query("SELECT id FROM request WHERE server_id = %(id)s") == []
    assert told(hook, watched) == []

    instance.ctl("maintenance", "end", window["id"])
    wait_for(lambda: told(hook, watched), "what still holds, with no new pass")
    judged(watched, "server")
    assert [message["metric"] for message in told(hook, watched)] == ["SQL Agent Down"]
    assert alerts(watched, "Server Restarted") == []


def test_acceptance_02_a_group_shares_a_request_with_its_roles(instance, watch, judged):  # noqa: F811
    old, new, stray = StandIn(name="EAST"), StandIn(name="WEST"), StandIn()
    scenarios.availability_group(old, new)
    first = ("server", "databases", "availability", "services")
    east, west, apart = (watch(server, first)[1] for server in (old, new, stray))
    scenarios.fail_over(new, old)
    for server in (old, stray):
        scenarios.memory_dump(server)
    scenarios.set_agent(old, running=False)
    for watched in (east, west, apart):
        judged(watched, "services", "server", "availability", "dumps")

    shared = alerts(east, "AG Failover") + alerts(west, "AG Failover") + alerts(east, "Memory Dump")
    [request] = {alert["request_id"] for alert in shared}
    others = alerts(apart, "Memory Dump") + alerts(east, "SQL Agent Down")
    assert len(shared) == len({request, *(alert["request_id"] for alert in others)}) == 3
    members = instance.agent("reader").claim(request_id=str(request))["brief"]["group_members"]
    assert {
        member["server_name"]: (member["role_before"], member["role_after"]) for member in members
    } == {east.name: ("primary", "replica"), west.name: ("replica", "primary")}

    asker = instance.agent("asker")
    for watched, names in (east, {east.name, west.name}), (apart, set()):
        opened = instance.json("request", "open", watched.name, "--question", "Is all well?")
        brief = asker.claim(request_id=str(opened["request_id"]))["brief"]
        assert {member["server_name"] for member in brief.get("group_members", ())} == names


def test_a_failing_collector_neither_fires_nor_clears_a_less_than_alert(watch, judged):  # noqa: F811
    server, watched = watch(first=("server", "databases", "volumes"))

    def stall():
        server.failures["sys.dm_os_volume_stats"] = SqlError(1222, "Lock request time out.")
        with pytest.raises(Refused):
            watched.collect("volumes")
        judged(watched)
        server.failures.clear()

    stall()
    assert alerts(watched, VOLUME) == []
    scenarios.set_free_space(server, 1)
    judged(watched, "volumes")
    stall()
    assert {alert["recovered_at"] for alert in alerts(watched, VOLUME)} == {None}
    scenarios.set_free_space(server, 400)
    judged(watched, "volumes")
    assert all(alert["recovered_at"] for alert in alerts(watched, VOLUME))


def test_a_transaction_age_that_falls_each_cycle_is_no_risk(instance, judged):
    risk = "PostgreSQL Wraparound Risk"
    with Postgres(autovacuum_freeze_max_age=100_000) as server:
        instance.add_server("aging", server)
        watched = Watched(instance, "aging").wait_for_first_passes("server", "wraparound")
        burn_transactions(server, 45_000)
        server.query("CREATE TABLE too_young_to_freeze AS SELECT 1")
        burn_transactions(server, 45_000)
        judged(watched, "wraparound", "wraparound", "wraparound")
        assert 90 <= watched.metric("wraparound.percent")["shop", ""] < 100
        assert alerts(watched, risk) == []

        # Nor is one past the threshold, while it falls.
        server.query("VACUUM", options="-c vacuum_freeze_table_age=0")
        instance.set_threshold(risk, 40, "--server", "aging", "--database", "shop")
        judged(watched, "wraparound")
        assert 40 < watched.metric("wraparound.percent")["shop", ""] < 90
        assert alerts(watched, risk) == []
        judged(watched, "wraparound", "wraparound")
        assert [alert["database"] for alert in alerts(watched, risk)] == ["shop"]
        instance.ctl("server", "remove", "aging")
