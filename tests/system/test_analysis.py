"""Real faults beneath a real load, and what the analysis and the brief make of them."""

import contextlib
import json
import threading

import pytest
from harness import wait_for
from harness.base import REPOSITORY
from harness.cases import BRIEF
from harness.watched import Watched
from standin import StandIn, scenarios
from standin.fixtures import watch  # noqa: F401

SETTINGS = {
    "collect.activity_interval": "250ms",
    "collect.minute_interval": "1s",
    "broker.analysis_interval": "3s",
}
ROWS = 60_000


@pytest.fixture(scope="module")
def pg(instance, postgres, shop):
    instance.add_route("all", 1)
    return Watched(instance, shop).wait_for_first_passes("statements", "settings", "indexes")


@pytest.fixture(scope="module")
def agent(instance):
    return instance.agent("reader")


@contextlib.contextmanager
def repeating(postgres, statement, program, login="app", pause=0.05):
    """On a new connection each half second, which takes up a role's settings."""
    stop = threading.Event()

    def work():
        while not stop.is_set():
            with postgres.connect(login, application_name=program) as db:
                for _ in range(10):
                    db.execute(statement, prepare=False)
                    stop.wait(pause)

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def add_table(pg, postgres, name, login="app"):
    with postgres.connect() as db:
        db.execute(
            f"CREATE TABLE {name} AS SELECT g AS id, md5(g::text) AS note"
            f" FROM generate_series(1, {ROWS}) g;"
            f"CREATE INDEX {name}_id ON {name} (id); GRANT SELECT ON {name} TO {login}"
        )
        db.execute(f"VACUUM ANALYZE {name}")
    pg.collect("indexes", "tables")


def wait_for_baseline(pg, table):
    def passes():
        return pg.query(
            "SELECT 1 FROM statements_between(%(id)s, now() - interval '1 min', now()) s"
            " JOIN query_text t USING (query_id) WHERE statement LIKE %(like)s",
            like=f"SELECT%{table} WHERE%",
        )

    wait_for(lambda: len(passes()) >= 4, f"a history of {table}")


def alert_on(pg, metric, naming):
    rows = pg.query(
        "SELECT * FROM alert WHERE server_id = %(id)s AND metric = %(metric)s ORDER BY id",
        metric=metric,
    )
    return next((row for row in rows if naming in json.dumps(row["who"][0])), None)


def brief_of(agent, request_id):
    """Reads it, works through its next calls, and reports."""
    claimed = agent.call("claim_investigation_request", request_id=str(request_id))
    brief = claimed["brief"]
    BRIEF.validate(brief)
    assert brief.keys() <= BRIEF.schema["properties"].keys() - {"unavailable"}
    assert brief["next_calls"]
    for call in brief["next_calls"]:
        answer = agent.call(call["tool"], **call["arguments"])
        assert answer["status"] in ("ok", "empty", "not_collected"), answer
    agent.call(
        "submit_investigation_report",
        report_format=2,
        claim_id=claimed["claim_id"],
        summary="Seen.",
        root_cause="As the brief says.",
        verdict="real",
        evidence=[{"statement": "The brief.", "basis": "inferred"}],
    )
    return brief


def findings(pg, **arguments):
    return pg.instance.call("get_analysis_findings", server_name=pg.name, **arguments)["rows"]


def test_two_unrelated_faults_are_two_stories_and_each_names_its_culprit(pg, postgres, agent):
    postgres.query("CREATE ROLE clerk LOGIN")
    postgres.set_password("clerk")
    add_table(pg, postgres, "parcels")
    add_table(pg, postgres, "invoices", "clerk")
    with (
        repeating(postgres, "SELECT note FROM parcels WHERE id = 77", "tracker"),
        repeating(postgres, "SELECT note FROM invoices WHERE id = 77", "ledger", "clerk"),
    ):
        wait_for_baseline(pg, "parcels")
        wait_for_baseline(pg, "invoices")
        assert pg.query("SELECT headline FROM alert") == []
        postgres.query("DROP INDEX parcels_id")
        postgres.query("ALTER ROLE clerk SET random_page_cost = 100000")
        index = wait_for(lambda: alert_on(pg, "Analysis: Plan Regression", "parcels_id"))
        setting = wait_for(lambda: alert_on(pg, "Analysis: Setting Change", "random_page_cost"))
        slowed, changed = (brief_of(agent, alert["request_id"]) for alert in (index, setting))
        postgres.query("CREATE INDEX parcels_id ON parcels (id); ALTER ROLE clerk RESET ALL")
        wait_for(lambda: alert_on(pg, index["metric"], "parcels_id")["recovered_at"], "recovery")
        # The slow minutes are still in the window of the analysis that a question starts.
        before = pg.instance.value("SELECT max(id) FROM alert")
        asked = pg.instance.json("request", "open", pg.name, "--question", "Is it well again?")
        runs = "SELECT count(*) >= 2 FROM analysis a, request r WHERE r.id = %s"
        runs += " AND a.window_end > r.opened_at"
        wait_for(lambda: pg.instance.value(runs, [asked["request_id"]]), "two more runs")
        brief_of(agent, asked["request_id"])
        assert pg.query("SELECT headline FROM alert WHERE id > %(last)s", last=before) == []

    assert (slowed["family"], changed["family"]) == ("queries", "resources")
    assert slowed["headline"].startswith(
        'Index "public.parcels_id" on "public.parcels" was dropped'
    )
    assert slowed["who"][0]["statement"] == "SELECT note FROM parcels WHERE id = $1"
    assert slowed["finding"]["story_path"][-3:] == [
        "statement_slower",
        "statement_reads",
        "index_dropped",
    ]
    assert "CREATE INDEX parcels_id" in slowed["finding"]["detail"]["create_statement"]
    assert slowed["finding"]["drill_down"]["objects"][0]["table"] == "public.parcels"
    assert "random_page_cost" in slowed["other_findings"][0]["headline"]
    assert {change["kind"] for change in slowed["server_changes"]} - {"schema_change"} == {
        "index",
        "setting",
    }
    assert (changed["who"][0]["login"], changed["who"][0]["role"]) == ("clerk", "setting")
    assert "invoices" in changed["who"][0]["statement"]
    assert "clerk" not in changed["headline"]


def test_a_sort_that_spills_names_its_statement(pg, postgres, agent):
    sort = (
        "SET work_mem = '64kB'; SELECT count(pad) FROM"
        " (SELECT repeat('x', 1900) || g AS pad FROM generate_series(1, 30000) g"
        " ORDER BY -g) spilled"
    )
    with repeating(postgres, sort, "exporter"):
        alert = wait_for(lambda: alert_on(pg, "Analysis: Temp Spill", "spilled"))
    brief = brief_of(agent, alert["request_id"])
    print(brief["headline"])
    assert brief["who"][0]["program"] == "exporter" and "to disk" in brief["headline"]


def test_a_leak_is_told_from_a_pool_that_fills_at_once(pg, postgres, agent):
    with contextlib.ExitStack() as held:

        def connect(program, count):
            # So that it is one step, however slow the machine.
            with pg.instance.frozen("darling-collect"):
                for _ in range(count):
                    held.enter_context(postgres.connect("app", application_name=program))
            passes = pg.health()["connections"]["last_success"]
            wait_for(lambda: pg.health()["connections"]["last_success"] > passes)

        connect("pool", 25)
        for _ in range(7):
            connect("leaky", 5)
        alert = wait_for(lambda: alert_on(pg, "Analysis: Connection Leak", "leaky"))
        brief = brief_of(agent, alert["request_id"])
    print(brief["headline"])
    assert '"leaky"' in brief["headline"] and brief["who"][0]["login"] == "app"
    assert alert_on(pg, "Analysis: Connection Leak", "pool") is None


def test_a_question_is_answered_with_the_runaway_statement(pg, postgres, agent):
    with postgres.connect("app", application_name="analyst") as db:
        db.pgconn.send_query(b"SELECT pg_sleep(60) AS runaway")
        wait_for(lambda: any("long_statement" in f["story_path"] for f in findings(pg)))
        opened = pg.instance.json("request", "open", pg.name, "--question", "Why so slow?")
        brief = brief_of(agent, opened["request_id"])
        pid = db.info.backend_pid
        postgres.query("SELECT pg_terminate_backend(%s)", [pid])
        db.close()
    print(brief["headline"])
    assert brief["who"][0]["session_id"] == str(pid) and '"analyst"' in brief["headline"]


def test_dead_rows_are_traced_to_the_snapshot_that_keeps_them(pg, postgres, agent):
    add_table(pg, postgres, "tickets")
    with postgres.connect("app", application_name="forgetful") as db:
        db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        for _ in range(3):
            postgres.query("UPDATE tickets SET note = ''")

        def bloat():
            pg.collect("tables")
            return alert_on(pg, "Analysis: Table Bloat", "forgetful")

        brief = brief_of(agent, wait_for(bloat)["request_id"])
        assert brief["who"][0]["session_id"] == str(db.info.backend_pid)
    print(brief["headline"])
    assert '"public.tickets"' in brief["headline"] and "dead rows" in brief["headline"]


@pytest.mark.parametrize("recompile, verdict", [(False, "force"), (True, "do_not_force")])
def test_a_worse_plan_comes_with_advice(pg, watch, agent, recompile, verdict):  # noqa: F811
    # Query Store's past is read once, so it must be there before the first pass.
    regression = scenarios.plan_regression(server := StandIn(), recompile=recompile)
    _, watched = watch(server)
    watched.collect("query_store_options", "query_store")
    alert = wait_for(lambda: alert_on(watched, "Analysis: Plan Regression", ""))
    brief = brief_of(agent, alert["request_id"])
    print(json.dumps(brief, indent=1) * recompile)
    suspect, advice = brief["who"][0], brief["structured_remediation"]
    assert suspect["query_id"] == advice["query_id"] == str(regression.query_id)
    assert regression.text in suspect["statement"]
    assert (advice["verdict"], advice["instead_of_plan_id"]) == (verdict, suspect["plan_id"])


def test_a_muted_story_is_hidden_and_opens_no_request(pg, postgres):
    def switch(value):
        postgres.query(f"ALTER DATABASE shop SET enable_hashjoin = {value}")
        pg.collect("settings")

    def alerts():
        return pg.query("SELECT * FROM alert WHERE headline LIKE '%%enable_hashjoin%%' ORDER BY id")

    switch("off")
    story = wait_for(alerts)[0]["context"]["story_path_hash"]
    switch("on")
    wait_for(lambda: alerts()[0]["recovered_at"], "recovery")
    muted = pg.instance.call(
        "mute_analysis_finding",
        server_name=pg.name,
        story_path_hash=story,
        reason="Intended.",
        evidence="The change ticket.",
    )
    assert muted["status"] == "muted"
    switch("off")
    again = wait_for(lambda: alerts()[1:])
    assert {(a["context"]["story_path_hash"], a["request_id"]) for a in again} == {(story, None)}
    assert findings(pg, story_path_hash=story) == []
    assert findings(pg, story_path_hash=story, include_muted=True)[0]["is_muted"]


def test_no_source_failed_and_every_field_is_classified(pg, instance):
    assert pg.query("SELECT failed_sources FROM analysis WHERE failed_sources <> '{}'") == []
    wary = instance.agent("wary", "--detail", "metadataOnly")
    for tool in ("get_analysis_findings", "get_analysis_facts"):
        answer = wary.call(tool, server_name=pg.name)
        shown = json.dumps(answer)
        assert answer["rows"] and "unclassified" not in shown
        assert "clerk" not in shown and "SELECT" not in shown


def test_every_metric_feeds_a_fact_or_is_context(instance):
    def names(source):
        return {row["name"] for row in instance.query(f"SELECT {source}")}

    fed = names("metric AS name FROM metric_use WHERE kind IS NOT NULL")
    context = names("metric AS name FROM metric_use WHERE kind IS NULL")
    assert not fed & context
    assert names("name FROM metric") - fed - context == set(), "see analysis_metrics.sql"
    declared = (REPOSITORY / "darling-brokerd/analysis/facts.c").read_text()
    kinds = names("kind AS name FROM metric_use") - {None}
    assert [k for k in kinds if f'{{ "{k}",' not in declared] == []
