"""This build opens what each release in tests/releases/ stored, and what it saves itself."""

import base64
import difflib
import hmac
import json
import re

import pytest
from harness import REPOSITORY, Instance
from harness.base import run, side_by_side, wait_for
from harness.instance import darlingctl
from harness.postgres import postgres_program
from harness.receivers import HttpReceiver
from harness.release import (
    DIRECTORY,
    FOUND,
    WEBHOOK_KEY,
    WEBHOOK_PORT,
    client_program,
    put_state,
    roles,
    row_counts,
    save_release,
    store_alone,
)

RELEASES = sorted((REPOSITORY / "tests" / "releases").glob("*"))
CATALOG_TEXT = "".join(file.read_text() for file in REPOSITORY.glob("sql/catalog/*.sql"))
CATALOG = sorted(set(re.findall(r"^INSERT INTO (\w+)", CATALOG_TEXT, re.MULTILINE)))
PARTITIONS = "darling.*_[0-9]{8}(_[0-9]{2}|)"


def definition(instance):
    """The store's tables, routines, grants and catalog, as lines that each name their object."""
    dump = client_program(instance, "pg_dump", "--schema-only", f"--exclude-table={PARTITIONS}")
    lines = []
    for entry in sorted(dump.split("\n-- Name: ")[1:]):
        heading, *text = entry.splitlines()
        name = re.split("[;(]", heading)[0]
        text = [line for line in text if line and not line.startswith(("--", "\\"))]
        # A check that has been through pg_dump has its ANDs grouped differently.
        text = [re.sub("[()]", "", line) if " CHECK (" in line else line for line in text]
        lines += [f"{name}: {line}" for line in (sorted(text) if "ACL;" in heading else text)]
    for table in CATALOG:
        rows = instance.query(f"SELECT t::text FROM {table} t ORDER BY 1")
        lines += [f"{table}: {row['t']}" for row in rows]
    return lines


def assert_same(wanted, got):
    if wanted != got:
        lines = difflib.unified_diff(wanted, got, "new store", "upgraded store", n=1, lineterm="")
        advice = "sql/migrations must do what sql/schema does, and a new column comes last:"
        pytest.fail("\n".join([advice, *lines]), pytrace=False)


@pytest.fixture(scope="module")
def new():
    with Instance(start=False) as instance, store_alone(instance):
        instance.definition, instance.rows = definition(instance), row_counts(instance)
        instance.roles = roles(instance)
        yield instance


def restore_backup(instance, saved):
    (instance.state / "darling.conf").unlink()
    instance.ctl("restore", saved / "backup")


@pytest.fixture(
    scope="module",
    params=[(r, how) for r in RELEASES for how in (put_state, restore_backup)]
    + [(None, restore_backup)],
    ids=lambda p: f"{p[0].name if p[0] else 'current'}-{p[1].__name__}",
)
def upgraded(request, tmp_path_factory):
    saved, how = request.param
    if not saved:
        save_release(saved := tmp_path_factory.mktemp("release"))
    with Instance(start=False, fresh=how is restore_backup, directory=DIRECTORY) as instance:
        instance.saved, instance.found = saved, json.loads((saved / FOUND).read_text())
        how(instance, saved)
        with store_alone(instance):
            # As any later build will, this one replaces the routines of its own release too.
            if how is put_state and saved == RELEASES[-1]:
                instance.query("UPDATE store_version SET hash = 'saved'")
            instance.ctl("migrate")
            instance.rows = row_counts(instance)
        instance.up()
        yield instance


def test_it_equals_a_new_store(upgraded, new):
    assert_same(new.definition, definition(upgraded))
    assert upgraded.found["roles"] == new.roles, "no migration can change the roles of sql/grants"
    assert [name for name, rows in new.rows.items() if rows and not upgraded.rows[name]] == []


def test_no_table_has_lost_a_row(upgraded):
    had = {name: rows for name, rows in upgraded.found["rows"].items() if name not in CATALOG}
    assert all(had[name] for name in ("activity", "metric_sample", "alert", "server_action"))
    assert [name for name in had if upgraded.rows.get(name, 0) < had[name]] == []


def test_the_catalog_still_has_what_is_stored(upgraded):
    assert not upgraded.query(
        "(SELECT metric FROM series EXCEPT SELECT name FROM metric)"
        " UNION (SELECT kind FROM fact EXCEPT SELECT name FROM fact_kind)"
    )


def test_the_journal_is_the_same_and_goes_on_under_its_key(upgraded):
    had = (upgraded.saved / "journal.jsonl").read_text()
    assert upgraded.ctl("journal", "export").stdout.startswith(had)
    assert upgraded.ctl("journal", "key").stdout == (upgraded.saved / "public.key").read_text()
    upgraded.add_route("later", 0)
    newest = upgraded.journal(target="later")[0]["id"]
    wait_for(lambda: int(upgraded.json("journal", "verify")["proven_through_id"]) >= newest)


@pytest.mark.parametrize("saved", RELEASES, ids=lambda release: release.name)
def test_its_export_verifies_without_a_store(saved, tmp_path):
    verify = ("--state", tmp_path / "none", "--json", "journal", "verify")
    verify += ("--checkpoints", saved / "backup/checkpoints/signed", "--key", saved / "public.key")
    export = (saved / "journal.jsonl").read_text()
    answer = json.loads(darlingctl(*verify, saved / "journal.jsonl").stdout)
    assert answer["proven_rows"] == len(export.splitlines())
    (tmp_path / "altered").write_text(export.replace("it blocks checkout", "it was a whim"))
    darlingctl(*verify, tmp_path / "altered", status=1)


def test_commands_find_everything(upgraded):
    for command, words in upgraded.found["shown"]:
        assert words in upgraded.ctl(*command).stdout, command


def test_settings_secrets_and_pins_are_in_use(upgraded):
    kept = upgraded.saved / "state"
    for file in (kept / "darling.conf", *kept.glob("*/secrets/*")):
        assert (upgraded.state / file.relative_to(kept)).read_bytes() == file.read_bytes()
    assert "saved" in upgraded.ctl("node", "list").stdout
    with HttpReceiver(port=WEBHOOK_PORT) as hook:
        upgraded.ctl("channel", "test", "hook")
        post = hook.wait()[0]
    signed = f"{post.headers['webhook-id']}.{post.headers['webhook-timestamp']}.".encode()
    signature = base64.b64encode(hmac.digest(WEBHOOK_KEY, signed + post.body, "sha256"))
    assert post.headers["webhook-signature"] == f"v1,{signature.decode()}"


def test_a_channel_that_was_full_by_default_is_masked(upgraded):
    assert [row["detail"] for row in upgraded.json("channel", "list")] == ["maskLiterals"]
    changes = upgraded.query(
        "SELECT before ->> 'data_mode' AS was FROM journal"
        " WHERE action = 'policy.channel' AND result = 'changed'"
    )
    assert changes == ([{"was": "full"}] if upgraded.saved.name == "0.1.0" else [])


def test_what_is_signed_never_changes(new):
    line = """SELECT journal_line(%s, %s, jsonb_populate_record(NULL::journal, %s))"""
    row = {"id": 9007199254740993, "at": "2001-02-03 04:05:06.7+01", "writer": "w"}
    row |= {"actor": 'é "a"\\\n\x01', "action": "a.b", "result": "done", "data_mode": "full"}
    start = (
        '"id":"9007199254740993","at":"2001-02-03T03:05:06.700000Z","writer":"w",'
        '"actor":"é \\"a\\"\\\\\\n\\u0001","action":"a.b","result":"done",'
    )
    assert new.value(line, [None, None, json.dumps(row)]) == (
        f'{{"seq":null,"prev":null,{start}"server_id":null,"request_id":null,"target":null,'
        '"reason":null,"evidence":null,"before":null,"detail":null,"data_mode":"full"}'
    )
    row |= {"server_id": 1, "request_id": 2, "target": "t", "reason": "r", "evidence": "<e>/"}
    row |= {"before": {"bb": 1.5, "c": [None]}, "detail": {}, "data_mode": "maskLiterals"}
    assert new.value(line, [7, b"\x00\xff", json.dumps(row)]) == (
        f'{{"seq":7,"prev":"00ff",{start}"server_id":"1","request_id":"2","target":"t",'
        '"reason":"r","evidence":"<e>/","before":{"c": [null], "bb": 1.5},"detail":{},'
        '"data_mode":"maskLiterals"}'
    )


def test_a_failed_upgrade_changes_nothing_and_racing_ones_take_turns(new):
    def everything():
        dump = client_program(old, "pg_dump")
        # A sequence is never rolled back, and pg_dump's own key is new each time.
        return re.sub(r"(?m)^(SELECT pg_catalog.setval|\\(un)?restrict).*", "", dump)

    with Instance(start=False) as old:
        put_state(old, RELEASES[0])
        with store_alone(old):
            assert "runs `darlingctl migrate`" in old.ctl("server", "list", status=1).stderr
            # Making the routines fails, after every migration has run.
            old.query("CREATE VIEW active_shadow AS SELECT")
            before = everything()
            said = old.ctl("migrate", status=1).stderr
            assert "sql/routines/shadows.sql failed, so the store is as it was" in said
            assert everything() == before
            old.query("DROP VIEW active_shadow")

            with old.connect(autocommit=False) as holder:
                holder.execute("SELECT pg_advisory_xact_lock(hashtext('darling.migrate'))")

                def release():
                    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
                    try:
                        wait_for(lambda: old.value(waiting) == 2, "both to wait")
                    finally:
                        holder.rollback()

                *answers, _ = side_by_side(*[lambda: old.json("migrate")] * 2, release)
            steps = len(list(REPOSITORY.glob("sql/migrations/**/*.sql")))
            assert sorted(answer["applied"] for answer in answers) == [0, steps]
            assert_same(new.definition, definition(old))


def test_an_old_store_is_backed_up_first_and_its_alerts_get_their_whole_keep_time(tmp_path):
    def expire():
        text = (REPOSITORY / "sql/store/request/expire_unreported.sql").read_text()
        text = text.replace(":keep_ms", str(90 * 86400_000)).replace(":most", "100")
        old.query(text, role="darling_broker")
        return old.query(
            "SELECT count(*) AS alerts, (SELECT count(*) FROM receipt) AS briefs FROM alert"
        )[0]

    with Instance(start=False) as old:
        put_state(old, RELEASES[0])
        with store_alone(old):
            old.query(
                """SET session_replication_role = replica;
                DELETE FROM report;
                UPDATE claim SET ended_at = now() - interval '1 year';
                UPDATE alert SET fired_at = now() - interval '1 year',
                    recovered_at = '2001-01-01'"""
            )
            had = {"alerts": row_counts(old)["alert"], "briefs": row_counts(old)["receipt"]}
            old.ctl("backup", "--secrets", tmp_path / "backup")
            dump = run(postgres_program("pg_restore"), "--list", tmp_path / "backup/store.dump")
            assert "TABLE DATA darling alert " in dump
            assert "store_version" not in dump

            old.ctl("migrate")
            (row,) = old.journal(action="store.backup", target=str(tmp_path / "backup"))
            assert row["detail"]["secrets"] is True
            assert all(had.values())
            assert expire() == had
            old.query("UPDATE store_version SET keep_from = keep_from - interval '89 days'")
            assert expire() == had
            old.query("UPDATE store_version SET keep_from = keep_from - interval '2 days'")
            assert expire() == {"alerts": 0, "briefs": 0}


def test_the_store_is_not_migrated_under_running_daemons():
    with Instance() as darling:
        darling.query("UPDATE store_version SET hash = 'another'")
        assert "stop Darling on every node" in darling.ctl("migrate", status=1).stderr
        assert darling.value("SELECT hash FROM store_version") == "another"
        status = darling.ctl("status", "--json", status=1)
        assert {row["state"] for row in json.loads(status.stdout)["processes"]} == {"running"}
        assert "restart Darling" in status.stderr
        darling.ctl("restart")
        assert darling.json("migrate")["applied"] == 0


def test_doctor_names_an_operator_that_a_route_limits(upgraded):
    def warned():
        findings = json.loads(upgraded.ctl("doctor", "--no-probe", "--json", status=None).stdout)
        return [row["fix"] for row in findings if "operator" in row["message"]]

    upgraded.ctl("route", "add", "narrow", "--level", "1")
    upgraded.ctl("agent", "add", "keeper", "--token", "--operator", "--route", "narrow")
    assert warned() == []
    upgraded.ctl("route", "set", "narrow", "--server", "shop")
    assert warned() == ["darlingctl agent set keeper --no-operator"]


def test_a_change_of_routines_and_catalog_alone_is_applied(new):
    new.query(
        """CREATE OR REPLACE FUNCTION pluralize(amount bigint, noun text) RETURNS text RETURN '';
        CREATE FUNCTION retired() RETURNS integer RETURN 1;
        REVOKE EXECUTE ON FUNCTION journal_append FROM darling_broker;
        UPDATE metric SET meaning = 'outdated' WHERE name = 'cpu.percent';
        INSERT INTO fact_kind (name) VALUES ('retired');
        UPDATE store_version SET hash = 'another'""",
        role="darling_owner",
    )
    assert definition(new) != new.definition
    assert "runs `darlingctl migrate`" in new.ctl("server", "list", status=1).stderr
    assert [new.json("migrate")["applied"] for _ in range(2)] == [1, 0]
    assert_same(new.definition, definition(new))


def test_only_the_routines_that_tables_need_outlast_the_drop(new):
    with new.connect("darling_owner", autocommit=False) as store:
        store.execute(
            """CREATE FUNCTION inner_default() RETURNS integer RETURN 1;
            CREATE FUNCTION outer_default() RETURNS integer RETURN inner_default();
            ALTER TABLE server ALTER activity_ms SET DEFAULT outer_default();
            CREATE TRIGGER on_partitions AFTER UPDATE OF blocked ON activity
                FOR EACH ROW EXECUTE FUNCTION refuse_change()"""
        )
        store.execute((REPOSITORY / "sql/store/instance/migrate/drop_routines.sql").read_text())
        store.execute("ALTER TABLE server ALTER cores TYPE bigint")
        store.execute("ALTER TABLE alert ALTER disposition TYPE varchar")
        store.execute("ALTER TABLE activity ALTER blocked TYPE bigint")
        left = "SELECT proname FROM pg_proc WHERE pronamespace = 'darling'::regnamespace"
        names = {row["proname"] for row in store.execute(left)}
        store.rollback()
    schema = "".join(file.read_text() for file in REPOSITORY.glob("sql/schema/*.sql"))
    in_schema = re.findall(r"^CREATE FUNCTION (\w+)", schema, re.MULTILINE)
    assert names == {*in_schema, "inner_default", "outer_default"}


@pytest.mark.parametrize(
    ("change", "undo", "words"),
    [
        (
            "UPDATE store_version SET version = '99.' || version",
            "UPDATE store_version SET version = substr(version, 4)",
            "from a newer release (99.",
        ),
        (
            "INSERT INTO migration (name) VALUES ('0.1.0/draft 00')",
            "DELETE FROM migration WHERE name LIKE '%/draft 00'",
            "unreleased migration (0.1.0/draft 00)",
        ),
        (
            "CREATE VIEW public.ours AS SELECT name FROM live_server",
            "DROP VIEW public.ours",
            "view public.ours depends on view live_server; drop the former",
        ),
    ],
)
def test_a_store_that_cannot_be_migrated_is_left_alone(new, change, undo, words):
    own_hash = new.value("SELECT hash FROM store_version")
    new.query(f"UPDATE store_version SET hash = 'another'; {change}")
    try:
        assert words in new.ctl("migrate", status=1).stderr
        new.ctl("route", "add", "late", status=1)
        assert new.query("SELECT FROM route WHERE name = 'late'") == []
        assert new.value("SELECT hash FROM store_version") == "another"
    finally:
        new.query(f"UPDATE store_version SET hash = '{own_hash}'; {undo}")
