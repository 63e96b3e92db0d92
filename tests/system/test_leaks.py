"""With default settings no literal reaches a channel, and no secret the store or an agent."""

import contextlib
import itertools
import json
import re
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import psycopg
import pytest
from harness import REPOSITORY, Instance, free_port, side_by_side, wait_for
from harness.base import Scratch
from harness.cases import Investigator
from harness.receivers import HttpReceiver, MailReceiver, syslog_socket
from harness.release import client_program
from harness.walk import call_all, leaves, objects
from harness.watched import Watched
from standin import StandIn, scenarios
from standin.scenarios.events import HEALTH, process, record_event
from standin.scenarios.showplan import element

PORT = free_port()
POSTGRES_SETTINGS = {
    "max_prepared_transactions": 3,
    "log_line_prefix": "%m [%p] %e %q%u@%d %h [%a] ",
    "log_statement": "ddl",
    "deadlock_timeout": "100ms",
}
MODES = ("full", "maskLiterals", "metadataOnly")
PATHS = {
    "webhook": "webhook",
    "slack": "slack",
    "teams": "teams",
    "v2": "pagerduty",
    "": "pagerduty",
}
OUT_OF_TURN = {"claim_investigation_request", "submit_investigation_report", "remove_server"}

# What is planted ends in the name of its place, so that a failure says where to look.
CARD = "4111111111111111"
LITERAL = re.compile(rf"zqliteral\w*|{CARD}", re.IGNORECASE)
SECRET = re.compile(r"zq(password|key)\w*", re.IGNORECASE)
PROGRAMS = (f"till {CARD}", "job password=zqpasswordprogram", "sk_live_zqkeyprogram")
KEY_NAMES = (("note", "zqliteral"), ("password", "zqpassword"), ("api_key", "zqkey"))


def planted(place):
    """A literal, a password and a key, each with the name that a client would give it."""
    return [(name, value + place) for name, value in KEY_NAMES]


def found(pattern, answers):
    return {
        path: match[0]
        for source, answer in answers
        for path, value in leaves(answer, source)
        if (match := pattern.search(f"{path} {value}"))
    }


@pytest.fixture(scope="module")
def files():
    with contextlib.closing(Scratch()) as scratch:
        yield scratch.path


@pytest.fixture(scope="module")
def instance(files):
    settings = {"mcp.listen": f"127.0.0.1:{PORT}", "notify.syslog_socket": files / "log"}
    with Instance(settings) as darling:
        yield darling


def add_channels(instance, files, stack):
    """One of each type.  Returns the types, and what gives the messages at the end."""
    stamps = itertools.count(1)
    web = stack.enter_context(
        HttpReceiver(lambda _: (200, {}, {"ok": True, "ts": f"17.{next(stamps):06}"}))
    )
    mail = stack.enter_context(MailReceiver())
    log = stack.enter_context(syslog_socket(files / "log"))
    log.settimeout(0.05)
    token = instance.secret("notify", "token", "a" * 32)
    channels = {
        "webhook": ("--url", f"{web.url}/webhook"),
        "slack": ("--url", f"{web.url}/slack", "--secret", token, "--to", "C1"),
        "teams": ("--url", instance.secret("notify", "teams", f"{web.url}/teams")),
        "pagerduty": ("--url", web.url, "--secret", token),
        "smtp": ("--url", mail.url, "--from", "darling@example.org", "--to", "dba@example.org"),
        "syslog": (),
    }
    for kind, options in channels.items():
        instance.ctl("channel", "add", kind, kind, *options)
    instance.add_route("all", 1, *(word for kind in channels for word in ("--channel", kind)))
    lines, done = [], threading.Event()

    def read_log():
        while True:
            try:
                lines.append(log.recv(9000).decode())
            except TimeoutError:
                if done.is_set():
                    return

    reader = threading.Thread(target=read_log, daemon=True)
    reader.start()

    def messages():
        done.set()
        reader.join()
        return [
            *((PATHS[post.path.split("/")[1]], post.json) for post in web.posts),
            *(("smtp", f"{m['Subject']} {m.get_content()}") for _, m in mail.letters),
            *(("syslog", line) for line in lines),
        ]

    return set(channels), messages


def attempt(db, statement):
    with contextlib.suppress(psycopg.Error):
        db.execute(statement)


def deadlock(postgres, name, value, program):
    pair = [postgres.connect("app", application_name=program) for _ in range(2)]
    for row, db in enumerate(pair, 1):
        db.execute(f"BEGIN; UPDATE users SET age = 1 WHERE id = {row}")

    def cross(db, row):
        with db:
            attempt(db, f"UPDATE users SET {name} = '{value}' WHERE id = {row}; ROLLBACK")

    side_by_side(lambda: cross(pair[0], 2), lambda: cross(pair[1], 1))


def plant_postgres(postgres, stack):
    for i, ((name, value), program) in enumerate(zip(planted(""), PROGRAMS, strict=True)):
        with postgres.connect("app", application_name=program) as db:
            for statement in (
                f"ALTER TABLE users ALTER {name} SET DEFAULT '{value}default'",
                f"CREATE INDEX ON users (id) WHERE {name} = '{value}index'",
                f"ALTER TABLE users ADD CHECK ({name} <> '{value}check')",
                f"CREATE VIEW v{i} AS SELECT id FROM users WHERE {name} = '{value}view'",
                f"CREATE POLICY p{i} ON users USING ({name} = '{value}policy')",
                f"CREATE FUNCTION f{i}() RETURNS text LANGUAGE plpgsql"
                f" AS $$ DECLARE {name} text := '{value}body'; BEGIN RETURN {name}; END $$",
                f"COMMENT ON TABLE users IS '{name}: {value}remark'",
                f"SELECT count(*) FROM users /* {name}={value}comment */",
                f"BEGIN; CREATE TABLE t{i} (); PREPARE TRANSACTION '{name}={value}gid'",
            ):
                db.execute(statement)
            for statement in (
                f"DO $$ BEGIN RAISE 'bad {name}: {value}raised'"
                f" USING DETAIL = '{name}={value}detail', HINT = '{name}={value}hint'; END $$",
                f"SELECT '{value}cast'::int AS {name}",
                f"INSERT INTO users (id, age, {name}) VALUES (9, -1, '{value}row')",
                f"UPDATE users SET {name} = '{value}syntax' WHERE",
            ):
                attempt(db, statement)
        with postgres.connect(application_name=program) as db:
            db.execute(f"ALTER ROLE app SET app.{name} = '{value}setting'")
            db.execute("LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0")
            db.execute(f"SELECT * FROM users WHERE {name} = '{value}plan'")
        deadlock(postgres, name, f"{value}deadlock", program)
    for name, value in planted("refused")[1:]:
        for login, database in (f"{name}={value}", "shop"), ("app", f"{name}={value}"):
            with pytest.raises(psycopg.OperationalError):
                postgres.connect(login, database)
    postgres.query("CREATE ROLE ann PASSWORD 'zqpasswordrole'")
    for (name, value), program in zip(planted("statement"), PROGRAMS, strict=True):
        chain = stack.enter_context(postgres.block(program=program))
        chain.blocker.execute(f"SELECT '{value}' AS {name}")


def plant_sqlserver(server):
    for i, ((name, value), program) in enumerate(zip(planted(""), PROGRAMS, strict=True)):

        def statement(place, name=name, value=value):
            return f"UPDATE dbo.users SET {name} = N'{value}{place}' /* {value}comment */"

        scenarios.sleeping_head_blocker(server, statement("statement"), program=program)
        values = {f"@{name}": f"N'{value}plan'"}
        scenarios.cached_statement(server, statement("cached"), parameters=values)
        scenarios.plan_regression(server, statement("stored"))
        scenarios.client_timeout(server, statement("timeout"))
        scenarios.failed_job(server, f"Load {i}", message=f"It failed: {name}={value}job")
        scenarios.severe_error(server, message=f"Bad {name}: {value}raised")
        scenarios.log_error(server, f"Bad {name}: {value}log", 50000, 17)

        pair = 81 + 2 * i, 82 + 2 * i
        sides = [process(server, spid, statement("deadlock"), program, "shop") for spid in pair]
        locks = [
            element(
                "keylock",
                element("owner-list", element("owner", id=f"process{owner}", mode="X"))
                + element("waiter-list", element("waiter", id=f"process{waiter}", mode="X")),
                objectname="shop.dbo.users",
            )
            for owner, waiter in (pair, pair[::-1])
        ]
        graph = element("victim-list", element("victimProcess", id=f"process{pair[0]}"))
        graph += element("process-list", "".join(sides)) + element("resource-list", "".join(locks))
        report = {"xml_report": element("deadlock", graph)}
        record_event(server, HEALTH, "xml_deadlock_report", report)


def plant_outside(instance):
    for name, value in planted("outside"):
        text = f"{name}={value}"
        instance.ctl("alert", "raise", "shop", "Outside", "--summary", text, "--key", text)


def collect(watched):
    watched.collect(*(name for name, row in watched.health().items() if row["cause"] is None))


def first_passes(instance, name, *more):
    watched = Watched(instance, name).wait_for_first_passes("server", "databases", "activity")
    wanted = {"settings", "tables", "statements", *more}
    wait_for(lambda: wanted <= watched.health().keys(), "slow passes")
    return watched


def repeat_all(agent, claim, answers):
    """Reports every literal that it was shown, bare and in capitals."""
    shown = " ".join(sorted({word.upper() for word in LITERAL.findall(json.dumps(answers))}))
    texts = ("root_cause", "what_to_do", "what_to_watch", "not_checked")
    figure = {"field": "brief_format", "value": 1}
    measured = {"basis": "measured", "call_id": claim["call_id"], "values": [figure]}
    statement = claim["brief"]["who"][0].get("statement") if claim["brief"].get("who") else None
    if statement:
        measured["values"].append({"field": "statement", "value": statement})
    agent.report(
        claim,
        summary=f"Checkout stalled. {shown}",
        **dict.fromkeys(texts, f"See {shown}. It sent password=zqpasswordreport."),
        evidence=[measured | {"statement": "Sessions waited."}],
    )


@pytest.fixture(scope="module")
def seen(instance, files, postgres, shop):
    with ExitStack() as stack:
        kinds, messages = add_channels(instance, files, stack)
        instance.set_threshold("Blocking Detected", "0.5")
        agents = {mode: Investigator(instance, PORT, mode, "--detail", mode) for mode in MODES}
        postgres.query(
            "CREATE TABLE users (id int PRIMARY KEY, age int CHECK (age > 0), note text,"
            " password text, api_key text);"
            "INSERT INTO users VALUES (1, 1, 'a', 'zqpasswordcell', 'zqkeycell');"
            "INSERT INTO users VALUES (2, 2);"
            "GRANT SELECT ON users TO darling_monitor",
            login="app",
        )
        instance.ctl("server", "set", shop, "adhoc_reads", "on")
        standin = stack.enter_context(StandIn())
        plant_sqlserver(standin)
        instance.add_server("erp", standin)
        servers = [first_passes(instance, shop, "schema"), first_passes(instance, "erp")]
        for script in "logs", "plans":
            postgres.run_script(script)
        servers[0].collect("server")
        servers[0].collect("error_log", "schema")
        plant_postgres(postgres, stack)
        plant_outside(instance)
        side_by_side(*(lambda watched=watched: collect(watched) for watched in servers))

        answers = {mode: [] for mode in MODES}
        for server, mode in itertools.product((shop, "erp"), reversed(MODES)):
            claim = agents[mode].claim(server_name=server, family="blocking")
            mine = [("claim", claim)]
            known = {"server_names": [server]}
            mine += call_all(agents[mode], server, OUT_OF_TURN, known, list(objects(claim)))
            answers[mode] += mine
            if mode == "full":
                repeat_all(agents[mode], claim, mine)
            instance.query(
                "UPDATE claim SET ended_at = now() WHERE ended_at IS NULL;"
                "UPDATE request SET state = 'open' WHERE state = 'claimed'"
            )
        for request in agents["full"].requests():
            claim = agents["full"].claim(request_id=request["request_id"])
            answers["full"].append(("claim", claim))
            repeat_all(agents["full"], claim, claim)

        pending = "SELECT id FROM outbox WHERE state = 'pending'"
        wait_for(lambda: not instance.query(pending), "every message")
        yield SimpleNamespace(
            kinds=kinds,
            messages=messages(),
            answers=answers,
            agents=agents,
            dump=client_program(instance, "pg_dump", "--data-only"),
        )


def test_every_place_was_collected(seen):
    places = "statement comment default index check view policy body gid raised detail hint cast"
    places += " row syntax plan deadlock cached stored timeout job log outside"
    stored = {word.removeprefix("zqliteral") for word in LITERAL.findall(seen.dump)}
    assert {*places.split(), CARD} - stored == set()
    assert '"login": "password=********"' in seen.dump


def test_no_secret_is_stored(seen):
    tables = re.findall(r"^COPY (\S+) (.*?)^\\\.$", seen.dump, re.MULTILINE | re.DOTALL)
    assert len(tables) > 20
    assert {(table, m[0]) for table, rows in tables for m in SECRET.finditer(rows)} == set()


@pytest.mark.parametrize("mode", MODES)
def test_no_agent_is_given_a_secret(seen, mode):
    assert found(SECRET, seen.answers[mode]) == {}
    if mode != "full":
        assert found(LITERAL, seen.answers[mode]) == {}


def test_no_channel_is_given_a_literal_or_a_secret(seen):
    assert found(SECRET, seen.messages) == {}
    assert found(LITERAL, seen.messages) == {}


def test_every_channel_gets_a_report_that_reads(instance, seen):
    told = {kind for kind, message in seen.messages if "Checkout stalled. ?" in json.dumps(message)}
    assert told == seen.kinds
    reports = [m["report"] for kind, m in seen.messages if kind == "webhook" and m["report"]]
    figures = {" ".join(report["measured"][0].split()[:3]).rstrip(",") for report in reports}
    # A word of the field's name is masked if its writer happened to read it in a literal.
    is_literal = instance.value("SELECT bool_or(literals ? 'format') FROM report")
    assert figures - ({"brief_? = 1"} if is_literal else set()) == {"brief_format = 1"}
    assert {report["measured"][0].rpartition("(")[2] for report in reports} == {
        '"Sessions waited.")'
    }


def test_a_star_brings_no_column_that_is_named_like_a_secret(seen):
    answer = seen.agents["full"].call(
        "fan_out_query", server_names=["shop"], statement="SELECT * FROM users WHERE id = 1"
    )
    (row,) = [row for row in objects(answer) if row.get("note") == "a"]
    assert (row["password"], row["api_key"]) == ("********", "********")


def test_a_secret_that_an_earlier_release_stored_is_not_shown(instance, seen):
    old = {"statement": "UPDATE t SET api_key = 'zqkeyold'", "program": "pwd=zqpasswordold"}
    instance.query(
        "UPDATE alert SET who = %s, headline = 'Session 7 of \"pwd=zqpasswordold\" blocks.'"
        " WHERE metric = 'Blocking Detected'",
        [json.dumps([old])],
    )
    request = instance.value(
        "SELECT max(request_id) FROM alert WHERE metric = 'Blocking Detected' AND server_id = %s",
        [instance.server_id("shop")],
    )
    answer = seen.agents["full"].call("get_alert_history", server_name="shop", request_id=request)
    assert "api_key = '********'" in json.dumps(answer)
    assert found(SECRET, [("alert", answer)]) == {}


def test_an_upgrade_leaves_full_only_where_the_journal_shows_that_it_was_chosen(instance):
    instance.ctl("channel", "add", "unproven", "syslog", "--detail", "full")
    instance.ctl("channel", "set", "unproven", "--facility", "local1")
    instance.ctl("channel", "add", "chosen", "syslog", "--detail", "metadataOnly")
    instance.ctl("channel", "set", "chosen", "--detail", "full")
    instance.query((REPOSITORY / "sql/migrations/0.1.0/after/mask_channels.sql").read_text())
    modes = {row["name"]: row["detail"] for row in instance.json("channel", "list")}
    assert (modes["unproven"], modes["chosen"]) == ("maskLiterals", "full")
