"""darlingctl show answers a DBA's questions in one command each."""

import contextlib
import re
from datetime import UTC, datetime, timedelta

import pytest
from harness import wait_for
from harness.history import DAY, HOUR, add_detail
from harness.instance import darlingctl
from harness.terminal import Terminal
from harness.watched import Watched
from standin import StandIn

POSTGRES_SETTINGS = {"max_prepared_transactions": 1}
SLOW = "SELECT pg_sleep(0.25),\n        count(*) FROM orders"
GB = 2**30
USAGE = darlingctl("show", "--help").stdout
TOPICS = re.findall(r"\w+", re.search(r"TOPIC +(queries.*?growth)", USAGE, re.DOTALL)[1])
TOPICS.remove("or")


@pytest.fixture(scope="module")
def watched(instance, postgres):
    postgres.run_script("logs")
    postgres.query("CREATE TABLE orders (id int, note text)", login="app")
    instance.add_server("shop", postgres)
    watched = Watched(instance, "shop")
    watched.wait_for_first_passes("statements", "schema", "relation_sizes", "settings", "error_log")
    with postgres.connect("app") as db:
        for _ in range(4):
            db.execute(SLOW)
        db.execute("INSERT INTO orders SELECT n, md5(n::text) FROM generate_series(1, 50000) n")
        db.execute("ALTER TABLE orders ADD channel text")
        db.pgconn.exec_(b"SELECT nope FROM orders")
    watched.collect("statements", "schema", "relation_sizes", "tables", "error_log")
    return watched


def show(instance, *words, **options):
    return instance.ctl("show", *words, **options).stdout


def test_what_is_slow(instance, watched):
    heading, *rows = show(instance, "shop", "queries").splitlines()[1:]
    # On a busy machine the INSERT takes longer, and a sleep overruns.
    [first] = [row for row in rows if "pg_sleep" in row]
    assert heading.split()[:5] == ["TIME", "SHARE", "CALLS", "AVERAGE", "HISTORY"]
    assert re.match(r" *[\d.]+ s +[\d.]+% +4 +[\d.]+ m?s +[·▇]{12} +shop +app ", first)
    assert first.endswith("SELECT pg_sleep($1), count(*) FROM orders")
    assert heading.index("STATEMENT") == first.index("SELECT")


def test_a_narrow_terminal_keeps_the_statement(instance, watched):
    with contextlib.closing(Terminal(instance, "show", "shop", "queries", size=(24, 80))) as tty:
        wait_for(lambda: tty.read() and tty.process.poll() == 0, "it to end")
        lines = re.sub(r"\x1b\[\d*m", "", tty.read()).splitlines()
    assert max(map(len, lines)) <= 80 and "SELECT pg_sleep($1), count(*)" in "".join(lines)


def test_a_fresh_install_is_reviewed_without_last_weeks_data(instance, watched):
    review = show(instance, "shop", "--compared-to", "7d")
    assert 'Column "channel" on "public.orders" was created' in review
    assert re.search(r'1 +42703 +app .*column "nope" does not exist', review)
    assert re.search(r"3\.\d+ MB .* public\.orders", review)
    assert "nope" not in show(instance, "shop", "changes") and "{" not in review
    assert "Choose another --compared-to." in review and "get_" not in review


def test_what_changed_since_yesterday(instance, watched):
    then = datetime.now(UTC).replace(microsecond=0) - DAY
    with instance.connect() as db:
        add_detail(db, instance.server_id("shop"), then - HOUR / 4, then, timedelta(minutes=1))
        db.execute("UPDATE collection SET first_success = %s", [then - HOUR])
    compared = show(instance, "shop", "queries", "--compared-to", "1d", "--limit", 100)
    assert re.search(r"^new .*pg_sleep", compared, re.MULTILINE)
    assert re.search(r"^gone .*FROM orders_50 ", compared, re.MULTILINE)


def test_when_a_volume_fills(instance, watched):
    assert "Free space is not collected" in show(instance, "shop", "growth")
    now, server = datetime.now(UTC), instance.server_id("shop")
    with instance.connect("darling_owner") as db:
        db.execute("CALL make_partitions(%s, %s)", [now - 4 * HOUR, now])
        db.execute("UPDATE collection SET first_success = least(first_success, %s)", [now - DAY])
        for key, name in enumerate(("/data", "/wal"), 1):
            db.execute(
                "INSERT INTO series (hash, server_id, metric, collector, database, object)"
                " VALUES (%s, %s, 'volume.free_bytes', 'volumes', '', %s)",
                [key, server, name],
            )
        for back in range(4):
            db.execute(
                "INSERT INTO metric_sample VALUES (%s, %s, 60, 'volumes', '{1,2}', %s::real[])",
                [server, now - back * HOUR, [(240 + back) * GB, 50 * GB]],
            )
    printed = show(instance, "shop", "growth", "--back", "5h")
    data, wal = printed.partition("Volumes\n")[2].splitlines()[1:3]
    assert (found := re.match(r"240 GB +24 GB +(\S+ \S+)Z .* /data$", data)), printed
    full = found[1]
    assert abs(datetime.fromisoformat(full + "Z") - (now + 10 * DAY)) < timedelta(minutes=1)
    assert re.match(r" 50 GB +0 B +not filling .* /wal$", wal)


def test_who_is_primary(instance, postgres, watched):
    with postgres.replica(cluster_name="reader") as replica:
        instance.add_server("second", replica)
        Watched(instance, "second").wait_for_first_passes("server", "replication")
        watched.collect("server", "replication")
        assert re.search(r"^shop +primary$", show(instance, "second", "replication"), re.MULTILINE)
        assert re.search(r"reader +streaming +async", show(instance, "shop", "replication"))
        instance.ctl("server", "remove", "second")


def test_every_topic_prints_on_both_engines(instance, watched):
    assert len(TOPICS) == 10
    with StandIn() as standin:
        instance.add_server("erp", standin)
        Watched(instance, "erp").wait_for_first_passes("activity", "settings")
        for server in ("shop", "erp"):
            printed = [show(instance, server, topic) for topic in TOPICS]
            assert len({text.split(",")[0].split("\n")[0] for text in printed}) == len(TOPICS)
            assert all(len(text.splitlines()) > 1 and '{"' not in text for text in printed)
        instance.ctl("server", "remove", "erp")
    health = show(instance, "shop", "health")
    assert re.search(r"critical +fsync +off +on", health)
    assert re.search(r"shared_buffers +\d+ MB +at least 256 MB\b", health)
    assert re.search(r"idle_transaction_timeout +0 ms +at least 1 ms\b", health)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("shop querys", "queries"),
        ("shop health --compared-to 7d", "takes no --compared-to"),
        ("shop waits --database shop", "takes no --database"),
    ],
)
def test_what_cannot_apply_is_refused(instance, watched, words, said):
    assert said in instance.ctl("show", *words.split(), status=2).stderr


def test_a_prepared_transaction_that_blocks_is_shown_by_its_name(instance, watched, postgres):
    with postgres.block() as chain:
        chain.blocker.execute("PREPARE TRANSACTION 'pay-17'")
        try:
            wait_for(lambda: "pay-17" in show(instance, "shop", "sessions"), "its name")
        finally:
            chain.blocker.execute("ROLLBACK PREPARED 'pay-17'")
