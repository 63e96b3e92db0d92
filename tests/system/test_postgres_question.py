"""A question's brief, and the reads that say what is different."""

import json
from datetime import UTC, datetime

import pytest
from harness import free_port, wait_for
from harness.cases import Investigator
from harness.watched import Watched

PORT = free_port()
SETTINGS = {"mcp.listen": f"127.0.0.1:{PORT}", "collect.burst_servers": "0"}
LOOKUP = "SELECT max(note) FROM orders WHERE customer = $1"


@pytest.fixture(scope="module")
def split(instance, postgres):
    """The moment after which checkout lost its index.  Darling's login also owns a table."""
    postgres.query(
        "CREATE TABLE orders AS SELECT g AS customer, 'x' AS note FROM generate_series(1, 60000) g;"
        "CREATE INDEX orders_customer ON orders (customer); GRANT ALL ON orders TO app;"
        "CREATE TABLE owned (); ALTER TABLE owned OWNER TO darling_monitor; ANALYZE orders"
    )
    postgres.run_script("plans")
    instance.add_server("shop", postgres)
    watched = Watched(instance, "shop").wait_for_first_passes("server", "databases")

    def work(other):
        with postgres.connect("app", application_name="checkout") as db:
            for customer in range(30):
                db.execute(LOOKUP.replace("$1", str(customer)))
            db.execute(other)
        watched.collect("statements")

    watched.collect("statements", "settings", "schema", "indexes")
    work("SELECT 1 AS retired FROM orders LIMIT 1")
    # A change of schema is dated only to within some seconds.
    instance.query("UPDATE statement_sample SET sampled_at = sampled_at - interval '1 min'")
    moment = datetime.now(UTC).isoformat()
    watched.collect("schema")
    postgres.query("DROP INDEX orders_customer")
    work("SELECT count(*) AS deployed FROM orders")
    watched.collect("schema")
    return moment


@pytest.fixture(scope="module")
def agent(instance, split):
    return Investigator(instance, PORT, "asked")


def test_a_question_is_answered_by_its_brief_and_next_calls(instance, agent):
    question = "Why is checkout slow, and what index should I add?"
    instance.ctl("request", "open", "shop", "--question", question)
    claim = agent.claim(kind="question")
    brief = claim["brief"]
    top = brief["top_statements"][0]
    assert top["statement"] == LOOKUP and top["query_id"] in brief["headline"]
    assert top["average_ms"] > top["before"]["average_ms"]
    assert "orders_customer" in brief["server_changes"][0]["headline"]
    assert json.dumps(brief).count("CREATE INDEX CONCURRENTLY orders_customer") == 1
    assert "error_log" in [row["source"] for row in brief["not_collected"]]

    answers = {c["tool"]: agent.call(c["tool"], **c["arguments"]) for c in brief["next_calls"]}
    assert list(answers)[:2] == ["get_plan", "get_table_health"]
    assert {answer["status"] for answer in answers.values()} <= {"ok", "empty"}, answers
    assert "Seq Scan" in json.dumps(answers["get_plan"])
    assert answers["get_top_queries"]["rows"][0]["statement"] == LOOKUP
    agent.report(claim)


def test_statements_are_ranked_by_their_change_without_darlings_own(instance, agent, split):
    rows = agent.call("get_top_queries", server_name="shop", compared_to=split)["rows"]
    changes = {row["statement"]: row["change"] for row in rows}
    assert rows[0]["statement"] == LOOKUP and rows[0]["before"]["calls"] == 30
    assert changes["SELECT count(*) AS deployed FROM orders"] == "new"
    assert changes["SELECT $1 AS retired FROM orders LIMIT $2"] == "gone"

    assert instance.query("SELECT FROM query_text WHERE statement LIKE '%%pg_stat_statements%%'")
    rows = agent.call("get_top_queries", server_name="shop")["rows"]
    own = [row["statement"] for row in rows if row["login"] == "darling_monitor"]
    assert not [statement for statement in own if "pg_" in (statement or "")]


@pytest.mark.parametrize(
    ("tool", "more"),
    [("get_top_queries", {}), ("get_top_queries", {"sampled": True}), ("get_wait_stats", {})],
)
def test_a_window_without_data_is_not_compared(agent, split, tool, more):
    def compare(when):
        return agent.call(tool, server_name="shop", compared_to=when, **more)

    answer = compare("7d")
    assert answer["status"] == "not_collected" and "earlier window" in answer["message"]
    assert not any("change" in row for row in answer["rows"])
    wait_for(
        lambda: (
            compare(datetime.now(UTC).isoformat()).get("compared_window", {}).get("covered_seconds")
        )
    )
    assert {compare(bad)["status"] for bad in ("7", "0d", "soon", "2999-01-01T00:00:00Z")} == {
        "invalid"
    }


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ("ALTER SYSTEM SET work_mem = '7MB'", "ALTER SYSTEM SET work_mem = '1MB'"),
        ("ALTER ROLE app RESET lock_timeout", "ALTER ROLE app SET lock_timeout = '5s'"),
        (
            "ALTER ROLE app IN DATABASE shop SET search_path = \"$user\", 'a''; b'",
            "ALTER ROLE app IN DATABASE shop SET search_path = public",
        ),
        ("ALTER DATABASE shop SET jit = off", "ALTER DATABASE shop RESET jit"),
    ],
)
def test_a_settings_change_can_be_undone_and_made_again(instance, postgres, agent, before, change):
    name = change.split("SET ")[1].split()[0]

    def run(statements):
        for statement in (
            statements.removesuffix(" SELECT pg_reload_conf();"),
            "SELECT pg_reload_conf()",
        ):
            postgres.query(statement)
        return postgres.query(
            "SELECT setconfig FROM pg_db_role_setting"
            " UNION SELECT ARRAY[pg_size_bytes(setting)::text] FROM pg_file_settings"
            " WHERE name = 'work_mem' AND applied ORDER BY 1"
        )

    def latest():
        Watched(instance, "shop").collect("settings")
        rows = agent.call("get_server_events", server_name="shop", kind="setting")["rows"]
        return next((row for row in rows if row["object"] == name), None)

    old = run(before)
    first = latest() if "RESET" in before else wait_for(latest)
    new = run(change)
    event = wait_for(lambda: (row := latest()) != first and row)
    assert run(event["undo_statement"]) == old != new == run(event["ddl_statement"])


def test_a_headline_says_the_likely_cause_once(instance):
    server = instance.value(
        "INSERT INTO server (name, engine, url, paused)"
        " VALUES ('idle', 'postgresql', 'postgresql://x@localhost/x', true) RETURNING id"
    )
    instance.query(
        "INSERT INTO finding (server_id, story_path_hash, story_path, kinds, score, is_ongoing,"
        " began_at, first_seen_at, last_seen_at, headline, who, detail)"
        " VALUES (%s, 'x', '{load}', '{load}', 1, true, now(), now(), now(), %s, %s, '{}')",
        [server, "It is busy; the likely cause: query 1 is new.", '[{"role": "statement"}]'],
    )
    opened = instance.json("request", "open", "idle", "--question", "Why?")
    brief = instance.agent("asker").claim(request_id=str(opened["request_id"]))["brief"]
    assert "cause: it is busy, probably because query 1 is new." in brief["headline"]
