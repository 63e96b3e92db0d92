"""Where SQL Server departs from a plain reading of its views.  Each test names its source."""

import pytest
from harness import REPOSITORY, wait_for
from harness.watched import Watched
from standin import SqlError, StandIn, scenarios
from standin.fixtures import watch  # noqa: F401
from standin.scenarios.availability import id_of

SETTINGS = {"collect.activity_interval": "1m"}
ALTER = "ALTER PROCEDURE dbo.checkout AS SELECT 2"


@pytest.fixture(scope="module")
def shared(instance):
    with StandIn() as server:
        instance.add_server("shared", server)
        yield server, Watched(instance, "shared").wait_for_first_passes("statements", "query_store")


@pytest.fixture
def sql(shared):
    """The shared server, whose sessions, locks and delays end with each test."""
    yield shared
    server = shared[0]
    server.locked.clear()
    server.delays.clear()
    for row in server.rows("sys.dm_exec_sessions", is_user_process=1):
        if row["session_id"] not in server.clients:
            scenarios.Planted(server, row["session_id"], "", row).end()


def totals(watched, cached):
    """What the store has counted of a cached statement, with its text."""
    return watched.query(
        "SELECT s.object, s.calls, s.cpu_ms, t.statement"
        " FROM statement_totals(%(id)s, '-infinity', now()) s"
        " LEFT JOIN query_text t ON t.server_id = %(id)s AND t.query_id = s.query_id"
        " WHERE s.query_id = %(query)s",
        query=int.from_bytes(cached["query_hash"], signed=True),
    )


def test_a_locked_module_costs_the_sample_only_its_own_text(sql):
    """sp_WhoIsActive traps 1222 around dm_exec_sql_text; opentelemetry-collector-contrib 49983."""
    server, watched = sql
    module = scenarios.cached_procedure(server, "checkout", "UPDATE dbo.carts SET paid = 1")
    head = scenarios.sleeping_head_blocker(server, ALTER, waiters=0)
    caller = scenarios.block(server, head, "EXEC dbo.checkout")
    caller.request["sql_handle"] = module.statement["sql_handle"]
    other = scenarios.running_session(server, "PRINT 1; SELECT total FROM dbo.orders")
    other.request["statement_start_offset"] = 18
    module.lock()
    sessions = watched.sessions()

    assert sessions[caller.session_id]["head_blocker"] == head.session_id
    assert [sessions[each.session_id]["statement"] for each in (head, caller, other)] == [
        ALTER,
        "EXEC dbo.checkout",
        "SELECT total FROM dbo.orders",
    ]
    assert len([row for row in watched.live("activity") if row["statement"]]) == 3


def test_a_locked_module_is_still_counted_under_its_name(sql):
    """Aaron Bertrand, "Bad habits: using (certain) metadata helper functions": they take locks."""
    server, watched = sql
    watched.collect("statements")
    module = scenarios.cached_procedure(server, "refund", "UPDATE dbo.carts SET paid = 0")
    plain = scenarios.cached_statement(server, "SELECT 'beside a lock'", per_second=0)
    filler = scenarios.running_session(server, "UPDATE dbo.carts SET paid = 0")
    server.plant(
        "sys.dm_db_task_space_usage",
        session_id=filler.session_id,
        user_objects_alloc_page_count=9000,
        user_objects_dealloc_page_count=0,
        internal_objects_alloc_page_count=0,
        internal_objects_dealloc_page_count=0,
    )
    module.lock()
    watched.collect("statements", "procedures", "tempdb")
    module.totals["execution_count"] = 8
    watched.collect("procedures")

    assert [(row["object"], row["calls"]) for row in totals(watched, module.statement)] == [
        ("dbo.refund", 1)
    ]
    assert totals(watched, plain)[0]["statement"] == "SELECT 'beside a lock'"
    assert watched.metric("procedure.calls")["shop", "dbo.refund"] == 7
    assert str(filler.session_id) in watched.facts("temp_user")


def test_a_slow_view_of_locks_or_tasks_loses_no_sample(watch):  # noqa: F811
    """Docs, "sys.dm_tran_locks": it has a row for every lock that is held."""
    server, watched = watch()
    head = scenarios.sleeping_head_blocker(server, waiters=1)
    server.delays.update({"sys.dm_tran_locks": 60, "sys.dm_os_waiting_tasks": 60})
    sessions = watched.sessions()

    assert sessions[head.waiters[0].session_id]["head_blocker"] == head.session_id
    assert sessions[head.session_id]["statement"].startswith("UPDATE dbo.orders")
    assert watched.health()["activity"]["failures"] == 0


def test_the_servers_own_endless_calls_are_not_clients(sql):
    """The procedures' pages; PerformanceMonitor, pull 1622 and issue 1096, for the waits."""
    server, watched = sql
    calls = {
        ("sp_server_diagnostics", None): "background",
        ("exec master.[sys].[sp_server_diagnostics] 5;", None): "background",
        ("create procedure [sys].[sp_cdc_scan] (@maxtrans int) as begin", None): "replication",
        ("exec @retcode = sp_replcmds @maxtrans, 0, -1", None): "replication",
        ("insert cdc.dbo_orders_CT values (@p1)", "sys.sp_MScdc_capture_job"): "replication",
        ("sp_replcmds", "master.sys.sp_replcmds;1"): "replication",
        ("SELECT 'sp_server_diagnostics' -- sp_cdc_scan", None): "client",
        ("EXEC dbo.sp_cdc_scan_report", None): "client",
        ("DELETE dbo.orders", "EXEC sys.sp_cdc_scan; DELETE dbo.orders"): "client",
    }
    ids = {}
    for statement, sent in calls:
        ids[statement, sent] = id_ = scenarios.running_session(
            server, statement, seconds=300_000, wait_type="PREEMPTIVE_XE_GETTARGETSTATE"
        ).session_id
        server.row("sys.dm_exec_input_buffer", session_id=id_)["event_info"] = sent or statement
    sessions = watched.sessions()

    assert {call: sessions[id_]["kind"] for call, id_ in ids.items()} == calls


def test_the_clusters_lease_and_health_check_are_idle_waits(sql):
    """Docs, "How It Works: SQL Server AlwaysOn Lease Timeout": their threads wait all the time."""
    server, watched = sql
    idle = "PREEMPTIVE_HADR_LEASE_MECHANISM", "PREEMPTIVE_SP_SERVER_DIAGNOSTICS"
    for name in (*idle, "WRITELOG"):
        scenarios.set_wait(server, name, 10**6)
    watched.collect("waits", "waits", "waits")
    stored = "SELECT object FROM series WHERE server_id = %(id)s AND metric = 'wait.seconds'"
    names = {row["object"] for row in watched.query(stored)}
    assert "WRITELOG" in names and not names & set(idle)


def finished(server, text, seconds, compiled_seconds, runs=1):
    """A statement whose last run took so long, all on CPU, and has just ended."""
    with server.lock:
        cached = scenarios.cached_statement(server, text, per_second=0, cpu_ms=seconds * 1000)
        cached.update(
            creation_time=server.ago(seconds=compiled_seconds),
            last_execution_time=server.ago(seconds=seconds),
            last_elapsed_time=seconds * 10**6,
            total_worker_time=runs * seconds * 10**6,
            execution_count=runs,
        )
    return cached


def test_a_run_that_spans_passes_is_counted_once_when_it_ends(sql):
    """Docs, "sys.dm_exec_query_stats": it shows finished runs, by when they began."""
    server, watched = sql
    watched.collect("statements")
    runs = [
        (finished(server, "SELECT 'first run'", 280, 281), 1, 280),
        (finished(server, "SELECT 'three at once'", 280, 281, runs=3), 3, 840),
        (finished(server, "SELECT 'four hours'", 14_400, 14_401), 1, 14_400),
        (finished(server, "SELECT 'nightly'", 280, 5 * 86_400, runs=6), 1, 280),
    ]
    watched.collect("statements")
    # A procedure shows only once all of it has ended, and then gives its statements a name.
    module = scenarios.cached_procedure(server, "load", "SELECT 'its last statement'")
    module.totals["plan_handle"] = runs[0][0]["plan_handle"]
    watched.collect("statements", "statements")

    for cached, calls, seconds in runs:
        counted = [(row["calls"], row["cpu_ms"]) for row in totals(watched, cached)]
        assert counted == [(calls, seconds * 1000)]


def test_texts_and_plans_are_fetched_by_handle(sql):
    """Docs, "sys.dm_exec_query_stats" has no index: each read of it walks the whole plan cache."""
    server, watched = sql
    cached = scenarios.cached_statement(server, "SELECT 'by handle'", per_second=0, cpu_ms=10**8)
    before = len(server.log)
    watched.collect("statements", "plans")

    assert totals(watched, cached)[0]["statement"] == "SELECT 'by handle'"
    assert watched.query(
        "SELECT 1 FROM plan WHERE server_id = %(id)s AND plan_hash = %(hash)s",
        hash="0x" + cached["query_plan_hash"].hex().upper(),
    )
    fetches = [batch for batch in server.log[before:] if "@wanted" in batch.parameters]
    assert fetches and not any("dm_exec_query_stats" in batch.text for batch in fetches)


def stored_runs(watched, database):
    return watched.query(
        "SELECT sum(executions)::int AS n FROM query_store_runtime"
        " WHERE server_id = %(id)s AND database = %(database)s",
        database=database,
    )[0]["n"]


def read_query_store(server, watched, database, found):
    """The executions that the collector and the live reads see."""
    watched.collect("databases", "query_store")
    query = str(found.query_id)
    assert watched.live("stored_plan", database, plan_id=found.good_plan_id)[0]["statement"]
    return (
        stored_runs(watched, database),
        sum(row["executions"] for row in watched.live("query_plans", database, query_id=query)),
        sum(row["executions"] for row in watched.live("open_intervals", database, query_id=query)),
    )


def test_query_store_is_read_at_compatibility_level_100(sql):
    """Docs, "TRY_CONVERT": it is a new keyword from level 110.  PerformanceMonitor, pull 2688."""
    server, watched = sql
    with server.lock:
        scenarios.add_database(server, "old", compatibility_level=100)
        found = scenarios.plan_regression(server, database="old")
    assert read_query_store(server, watched, "old", found)[:2] == (3100, 3100)


def test_query_stores_views_are_not_joined_row_by_row(sql):
    """PerformanceMonitor, issue 2133: over 30 s joined at 82,000 plans, and 0.5 s staged."""
    server, watched = sql
    server.failures["Query Store join"] = SqlError(50000, "This would take minutes.")
    try:
        with server.lock:
            scenarios.add_database(server, "large")
            found = scenarios.plan_regression(server, database="large")
        assert read_query_store(server, watched, "large", found)[:2] == (3100, 3100)
    finally:
        server.failures.clear()


@pytest.mark.parametrize(("share", "intervals"), [(100, 12), (50, 6), (3, 1)])
def test_query_store_is_asked_for_fewer_intervals_after_a_timeout(share, intervals):
    """The collector halves @share after each timeout.  The watermark stops at the first unread."""
    server = StandIn()
    plan = scenarios.stored_plan(server, scenarios.stored_query(server))
    runs = [scenarios.run_plan(server, plan, 1, 5, hours_ago=hours) for hours in range(20, 0, -1)]
    text = (REPOSITORY / "sql/sqlserver/collect/query_store.sql").read_text()
    declared = f"DECLARE @watermark nvarchar(max), @share int = {share};\n"
    [progress] = server.sql(declared + text, database="shop")

    unread = runs[intervals]["last_execution_time"].replace(minute=0, second=0, microsecond=0)
    assert progress == {"watermark": unread, "is_behind": 1}


def test_secondaries_runs_in_the_primarys_query_store_are_left_out(sql):
    """Docs, "sys.query_store_plan_forcing_locations": replica group 1 is the primary."""
    server, watched = sql
    with server.lock:
        scenarios.add_database(server, "grouped")
        found = scenarios.plan_regression(server, database="grouped")
        scenarios.run_plan(server, found.good_plan_id, 70_000, 9, "grouped")["replica_group_id"] = 2
    stored, live, still_open = read_query_store(server, watched, "grouped", found)
    assert (stored, live) == (3100, 3100) and 200 <= still_open <= 400


def test_business_critical_is_watched_on_its_primary(watch):  # noqa: F811
    """Docs, "Use read-only replicas to offload read-only query workloads": the intent redirects."""
    server = StandIn(platform="managed")
    server.read_replica = StandIn(platform="managed")
    head = scenarios.sleeping_head_blocker(server, waiters=1)
    _, watched = watch(server)

    assert head.session_id in watched.sessions()
    assert not any(asked.read_only for asked in server.sign_ins)


def test_each_database_gets_the_intent_that_its_replica_allows(watch):  # noqa: F811
    """Docs, "Database Engine events and errors", 978 and 979."""
    names = "shop", "reports"
    here, there = StandIn(databases=names), StandIn(name="SQL02", databases=names)

    def assign_roles(primary_of, secondary_of):
        scenarios.availability_group(here, there, name=primary_of, database=primary_of)
        scenarios.availability_group(
            there, here, name=secondary_of, database=secondary_of, readable="READ_ONLY"
        )
        replica = here.row("sys.availability_replicas", replica_id=id_of(primary_of, here.name))
        replica["primary_role_allow_connections_desc"] = "READ_WRITE"

    assign_roles(*names)
    _, watched = watch(here)
    for table, roles in (("before", names), ("after", names[::-1])):
        with here.lock:
            assign_roles(*roles)
        for name in names:
            scenarios.add_table(here, table, name)
        watched.collect("databases", "tables")
        assert all(f"dbo.{table}" in watched.facts("table", name) for name in names)


def test_a_url_may_name_a_database_on_a_read_only_secondary(instance):
    """Docs, "Configure read-only access to a secondary replica": error 978 at sign-in."""
    with StandIn(name="SQL02") as secondary:
        scenarios.availability_group(StandIn(), secondary, readable="READ_ONLY")
        instance.add_server("named", secondary, database="shop")
        watched = Watched(instance, "named")
        assert wait_for(lambda: watched.facts("database"))["shop"]["is_readable"]
        instance.ctl("server", "remove", "named")


def test_no_function_opens_an_unreadable_secondary(watch):  # noqa: F811
    """Microsoft's answer in Ola Hallengren's issues 911 and 989; mended in 2022 CU26."""
    names = "shop", "closed"
    secondary = StandIn(name="SQL02", databases=names)
    scenarios.availability_group(
        StandIn(databases=names), secondary, database="closed", readable="NO"
    )
    _, watched = watch(secondary)
    watched.collect("volumes", "log_files")

    assert secondary.errors == []
    assert list(watched.facts("volume")) == ["D:\\"]
    assert {name for name, _ in watched.metric("log.virtual_files")} & set(names) == {"shop"}
    assert watched.health()["volumes"]["cut_at"] is None

    id_ = secondary.database("closed")["database_id"]
    secondary.row("sys.master_files", database_id=id_, type=1)["physical_name"] = "L:\\closed.ldf"
    watched.collect("volumes")
    assert watched.health()["volumes"]["cut_at"] is not None
