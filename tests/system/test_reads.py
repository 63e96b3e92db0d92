"""The tools that read stored history, on both engines."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from harness import Postgres, wait_for
from harness.watched import Watched
from standin import StandIn, scenarios
from standin.fixtures import watch  # noqa: F401

SETTINGS = {"collect.activity_interval": "250ms"}
READS = (
    "get_top_queries",
    "get_wait_stats",
    "get_metric_history",
    "get_table_health",
    "get_replication_health",
    "get_jobs",
    "get_server_events",
)


@pytest.fixture(scope="module")
def pg(instance, postgres, shop):
    postgres.query("CREATE TABLE orders AS SELECT g AS id FROM generate_series(1, 5000) g")
    postgres.query("CREATE INDEX orders_id ON orders (id)")
    postgres.query("ANALYZE orders")
    watched = Watched(instance, shop).wait_for_first_passes("server", "databases")
    watched.collect("statements", "tables", "indexes", "settings", "database_stats")
    return watched


def read(watched, tool, **arguments):
    return watched.instance.call(tool, server_name=watched.name, **arguments)


def test_list_servers_sums_up_health(pg):
    """It comes first, since later tests block sessions and change settings, which alerts."""
    pg.collect("connections", "activity")
    (row,) = [r for r in pg.instance.call("list_servers")["rows"] if r["server_name"] == "shop"]
    assert (row["health"], row["holding_alerts"], row["blocked_sessions"]) == ("ok", [], 0), (
        pg.query("SELECT headline FROM alert WHERE recovered_at IS NULL")
    )
    assert 0 < row["connections_percent"] < 50


def test_top_queries_are_ranked_with_totals_and_a_history(pg, postgres):
    with postgres.connect("app") as db:
        for _ in range(3):
            db.execute("SELECT pg_sleep(0.1)")
        for _ in range(40):
            db.execute("SELECT now() - now()")
    pg.collect("statements")

    answer = read(pg, "get_top_queries", limit=1)
    (top,) = answer["rows"]
    assert answer["truncated"] and "data_starts_at" in answer["window"]
    assert (top["statement"], top["calls"], top["login"]) == ("SELECT pg_sleep($1)", 3, "app")
    assert top["average_ms"] >= 100 and top["cpu_ms"] is None
    assert read(pg, "get_top_queries", order_by="calls")["rows"][0]["calls"] == 40
    assert read(pg, "get_top_queries", database="postgres", query_id=top["query_id"])["rows"] == []
    history = read(pg, "get_top_queries", query_id=top["query_id"])["history"]
    assert sum(point["calls"] for point in history) == 3


def test_a_running_statement_is_in_the_waits_and_any_later_moment_can_recall_it(pg, postgres):
    with postgres.block(program="billing") as chain:
        wait_for(lambda: read(pg, "get_wait_stats", wait_type="lock:transactionid")["rows"])
        answer = read(pg, "get_wait_stats", wait_type="Lock:transactionid")
        sampled = read(pg, "get_top_queries", sampled=True)
        wait_for(lambda: read(pg, "list_servers") and pg.sessions()[chain.pid]["head_blocker"])
        moment = datetime.now(UTC).isoformat()
    assert answer["rows"][0]["class"] == "lock" and answer["rows"][0]["average_sessions"] > 0
    assert answer["waiters"][0]["statement"].startswith("UPDATE")
    assert answer["waiters"][0]["statement"] in [row["statement"] for row in sampled["rows"]]

    wait_for(lambda: read(pg, "get_active_queries")["rows"] == [])
    head = read(pg, "get_active_queries", as_of=moment)["rows"][0]
    assert (head["is_head_blocker"], head["program"]) == (True, "billing")


def test_a_window_has_no_waits_of_the_pass_that_it_cuts(pg, postgres):
    def since(tool, moment):
        end = datetime.now(UTC)
        hours = (end - moment).total_seconds() / 3600
        return read(pg, tool, as_of=end.isoformat(), hours_back=hours)

    def lock_seconds(moment):
        rows = since("get_wait_stats", moment)["rows"]
        return sum(row["wait_seconds"] for row in rows if row["class"] == "lock")

    pg.collect("activity", "waits", "statements")
    before = datetime.now(UTC)
    with postgres.block():
        wait_for(lambda: (datetime.now(UTC) - before).seconds >= 4 and pg.sessions())
    wait_for(lambda: pg.sessions() == {})
    after, waited = datetime.now(UTC), lock_seconds(before)
    wait_for(lambda: (datetime.now(UTC) - after).seconds >= 4)
    pg.collect("waits", "statements")
    assert lock_seconds(before) == pytest.approx(waited, abs=0.01) and waited > 1
    assert lock_seconds(after) == 0
    assert datetime.fromisoformat(since("get_top_queries", after)["counted_from_at"]) < after


def test_metrics_are_listed_and_a_misspelt_one_gets_the_nearest(pg):
    pg.collect("connections", "database_stats")
    listed = {row["metric_name"]: row for row in read(pg, "get_metric_history")["rows"]}
    assert listed["connections.count"]["unit"] == "connections"
    for name in listed:
        assert read(pg, "get_metric_history", metric_name=name)["status"] in ("ok", "empty")

    (row,) = read(pg, "get_metric_history", metric_name="transactions.committed", database="shop")[
        "rows"
    ]
    assert row["total"] == sum(point["value"] for point in row["points"]) > 0
    wrong = read(pg, "get_metric_history", metric_name="connection.count")
    assert wrong["status"] == "not_found" and '"connections.count"' in wrong["message"]
    absent = read(pg, "get_metric_history", metric_name="memory.page_life_seconds")
    assert absent["status"] == "not_collected"


def test_table_health_has_dead_rows_scans_and_indexes(pg, postgres):
    postgres.query("DELETE FROM orders WHERE id % 5 = 0")

    def table():
        pg.collect("tables")
        (row,) = read(pg, "get_table_health", table="Orders")["rows"]
        return row.get("scanned_rows") and row

    row = wait_for(table)
    assert (row["table"], row["dead_rows"]) == ("public.orders", 1000)
    assert [index["index"] for index in row["indexes"]] == ["public.orders_id"]


def test_events_tell_of_settings_indexes_and_slots_and_a_mode_hides_the_login(pg, postgres):
    pg.collect("slots")
    postgres.query("ALTER ROLE app SET work_mem = '64kB'")
    postgres.query("ALTER ROLE app SET search_path = 'planted'")
    postgres.query("DROP INDEX orders_id")
    postgres.query("SELECT pg_create_physical_replication_slot('spare', true)")
    pg.collect("settings", "indexes", "slots")

    assert {row.get("headline") for row in read(pg, "get_server_events")["rows"]} >= {
        'Setting "work_mem" was set to 64kB for one login.',
        'Index "public.orders_id" on "public.orders" was dropped in database "shop".',
        'Slot "spare" appeared.',
    }
    (slot,) = read(pg, "get_replication_health")["slots"]
    assert (slot["slot"], slot["is_active"]) == ("spare", False)
    agent = pg.instance.agent("wary", "--detail", "metadataOnly")
    hidden = json.dumps(agent.call("get_server_events", server_name=pg.name, kind="setting"))
    assert "work_mem" in hidden and "planted" not in hidden and '"app"' not in hidden

    def health():
        (row,) = pg.instance.call("list_servers")["rows"]
        return row["health"], [alert["metric_name"] for alert in row["holding_alerts"]]

    wait_for(lambda: "Analysis: Setting Change" in health()[1], "the change to alert")
    assert health()[0] == "warning"


def test_what_is_missing_is_named_with_its_remedy(instance):
    with Postgres() as bare:
        bare.query("DROP EXTENSION pg_stat_statements")
        instance.add_server("bare", bare)
        watched = Watched(instance, "bare").wait_for_first_passes("statements")
        answer = read(watched, "get_top_queries")
        instance.ctl("server", "remove", "bare")
    assert answer["status"] == "not_collected"
    assert "CREATE EXTENSION pg_stat_statements" in answer["message"]


def test_a_time_before_the_history_is_not_collected(pg):
    for tool in READS:
        answer = read(pg, tool, as_of="2020-01-01T00:00:00Z")
        if tool != "get_metric_history":
            assert answer["status"] == "not_collected", tool


def test_days_rolled_up_from_hours_give_the_same_totals(pg):
    day = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=3)
    pg.collect("waits")
    pg.query("CALL make_partitions(%(day)s, now())", day=day)
    pg.query("UPDATE collection SET first_success = %(day)s WHERE server_id = %(id)s", day=day)
    pg.query(
        """WITH hour AS (SELECT %(day)s + h * interval '1 h' AS at FROM generate_series(0, 29) h),
        statement AS (
            INSERT INTO statement_hourly (server_id, sampled_at, seconds, keys, calls, duration_ms)
            SELECT %(id)s, at, 3600, ARRAY[(SELECT min(hash) FROM statement_key)], '{10}', '{1e6}'
            FROM hour),
        load AS (
            INSERT INTO load_hourly (server_id, hour, seconds, program, state)
            SELECT %(id)s, at, 70, 'report', 'active' FROM hour)
        INSERT INTO metric_hourly
        SELECT %(id)s, at, 3600, 'waits', ARRAY[hash], '{900}', '{0}', '{60}'
        FROM hour, series WHERE server_id = %(id)s AND object = 'Lock:transactionid'""",
        day=day,
    )
    window = {"as_of": (day + timedelta(days=2)).isoformat(), "hours_back": 720}

    def totals():
        (statement,) = read(pg, "get_top_queries", **window)["rows"]
        (wait,) = read(pg, "get_wait_stats", **window)["rows"]
        (load,) = read(pg, "get_top_queries", sampled=True, **window)["rows"]
        return (
            statement["calls"],
            wait["wait_seconds"],
            wait["average_sessions"],
            load["active_seconds"],
        )

    assert totals() == (300, 27000, 0.25, 2100)
    pg.query("CALL roll_up_day(%(id)s, %(day)s)", day=day)
    assert totals() == (300, 27000, 0.25, 2100)
    for table in "metric_hourly", "load_hourly":
        pg.query(f"DELETE FROM {table} WHERE hour < %(day)s + interval '1 day'", day=day)
    assert totals() == (300, 27000, 0.25, 2100)


def test_sql_server_answers_every_read(watch):  # noqa: F811
    primary, secondary = StandIn(), StandIn(name="SQL02")
    scenarios.availability_group(primary, secondary)
    scenarios.add_table(primary)
    scenarios.missing_index(primary)
    server, watched = watch(primary)
    watched.collect("settings", "waits", "statements", "jobs")
    scenarios.failed_job(server, name="Nightly load", step="Load")
    scenarios.set_setting(server, "max degree of parallelism", 1)
    scenarios.log_error(server, "The log for database 'shop' is full.", number=9002)
    scenarios.cached_statement(server)
    watched.collect("settings", "waits", "statements", "jobs", "error_log", "availability")
    watched.collect("tables", "indexes", "missing_indexes", "services", "backups")

    answers = {tool: read(watched, tool) for tool in READS}
    assert {answer["status"] for answer in answers.values()} <= {"ok", "empty"}
    job = answers["get_jobs"]["rows"][0]
    assert (job["job"], job["last_failure"]["step"]) == ("Nightly load", "Load")
    assert answers["get_jobs"]["agent"]["is_running"] and answers["get_jobs"]["backups"]
    assert answers["get_top_queries"]["rows"][0]["cpu_ms"] > 0
    assert answers["get_table_health"]["rows"][0]["missing_indexes"]
    assert answers["get_replication_health"]["role"] == "primary"
    assert {row["kind"] for row in answers["get_replication_health"]["rows"]} == {
        "replica",
        "replica_database",
    }
    kinds = {row["kind"] for row in answers["get_server_events"]["rows"]}
    assert kinds >= {"setting", "error_log", "job_run"}
