"""PostgreSQL's schema changes, descriptions and sizes, with only pg_monitor."""

import json
import re

import psycopg
import pytest
from harness import wait_for
from harness.watched import Watched

SETTINGS = {"collect.minute_interval": "1h", "collect.five_minute_interval": "1h"}
POSTGRES_SETTINGS = {"log_line_prefix": "%m [%p] %q%u@%d "}

SCHEMA = """
CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL, api_key text);
CREATE TABLE orders (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    customer_id int REFERENCES customers, status text DEFAULT 'new', total int);
CREATE INDEX orders_status ON orders (status);
CREATE TABLE lines (order_id bigint REFERENCES orders ON DELETE CASCADE, amount int);
CREATE TABLE audit_log (note text);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN INSERT INTO audit_log VALUES ('card of Yara'); RETURN NEW; END $$;
CREATE TRIGGER audited AFTER UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION audit();
CREATE VIEW open_orders AS SELECT id, total FROM orders WHERE status = 'new';
CREATE TABLE visits (day date, page text) PARTITION BY RANGE (day);
CREATE TABLE visits_1 PARTITION OF visits FOR VALUES FROM ('2020-01-01') TO ('2021-01-01');
CREATE INDEX visits_page ON visits (page);
CREATE TABLE "Odd ""one"".x" ("Its key" serial PRIMARY KEY, n int CHECK (n > 0) DEFAULT 7)
    WITH (fillfactor = 70);
CREATE SEQUENCE tickets;
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN price AS int DEFAULT 1 CONSTRAINT positive CHECK (VALUE > 0);
CREATE PUBLICATION everything FOR TABLE customers;
GRANT SELECT, INSERT ON orders, "Odd ""one"".x" TO web;
"""

# A statement, and the change, type and name of the one event that it makes.
CHANGES = [
    ("ALTER TABLE orders ADD note text NOT NULL DEFAULT 'x'", "created column note"),
    ("ALTER TABLE lines ALTER amount TYPE bigint", "altered column amount"),
    ("ALTER TABLE lines ALTER amount SET NOT NULL", "altered column amount"),
    ("ALTER TABLE orders ALTER status SET DEFAULT 'open'", "altered column status"),
    ("ALTER TABLE orders ALTER status SET STATISTICS 0", "altered column status"),
    ("ALTER TABLE orders RENAME status TO state", "renamed column state"),
    ("ALTER TABLE visits ADD agent text", "created column agent"),
    ("DROP INDEX orders_status", "dropped index public.orders_status"),
    ("DROP INDEX visits_page", "dropped index public.visits_page"),
    ("CREATE INDEX CONCURRENTLY ON lines (amount)", "created index public.lines_amount_idx"),
    ("ALTER TABLE lines ADD CONSTRAINT small CHECK (amount < 9)", "created constraint small"),
    (
        "ALTER TABLE lines DROP CONSTRAINT lines_order_id_fkey",
        "dropped constraint lines_order_id_fkey",
    ),
    ("ALTER TABLE lines ADD CONSTRAINT one UNIQUE (amount)", "created constraint one"),
    ("ALTER TABLE orders DISABLE TRIGGER audited", "altered trigger audited"),
    ("DROP TRIGGER audited ON orders", "dropped trigger audited"),
    ("ALTER FUNCTION audit() SET work_mem = '1MB'", "altered function public.audit"),
    (
        "CREATE FUNCTION two(int) RETURNS int LANGUAGE sql AS 'SELECT 2'",
        "created function public.two",
    ),
    ("DROP TABLE visits_1", "dropped partition public.visits_1"),
    ("CREATE TABLE visits_2 PARTITION OF visits DEFAULT", "created partition public.visits_2"),
    ("REVOKE INSERT ON orders FROM web", "altered grant public.orders"),
    ("REVOKE DELETE ON orders FROM app", "altered grant public.orders"),
    ("GRANT UPDATE (name) ON customers TO web", "created grant public.customers"),
    ("REVOKE EXECUTE ON FUNCTION audit FROM PUBLIC", "dropped grant public.audit"),
    ("REVOKE TEMP ON DATABASE shop FROM PUBLIC", "altered grant shop"),
    ("GRANT USAGE ON SCHEMA public TO web", "created grant public"),
    ("ALTER TABLE audit_log OWNER TO web", "altered grant public.audit_log"),
    ("ALTER TABLE orders SET (autovacuum_enabled = off)", "altered storage public.orders"),
    ("ALTER TABLE audit_log SET UNLOGGED", "altered storage public.audit_log"),
    ("ALTER TABLE lines ENABLE ROW LEVEL SECURITY", "altered storage public.lines"),
    ("CREATE POLICY mine ON lines TO web USING (amount > 1)", "created policy mine"),
    ("CREATE STATISTICS pair ON customer_id, status FROM orders", "created statistics public.pair"),
    ("CREATE RULE keep AS ON DELETE TO lines DO INSTEAD NOTHING", "created rule keep"),
    (
        "CREATE OR REPLACE VIEW open_orders AS SELECT id, total FROM orders",
        "altered view public.open_orders",
    ),
    ("ALTER SEQUENCE tickets MAXVALUE 10", "altered sequence public.tickets"),
    ("ALTER TABLE customers RENAME TO clients", "renamed table public.clients"),
    ('DROP TABLE "Odd ""one"".x"', 'dropped table public.Odd "one".x'),
    ("ALTER PUBLICATION everything DROP TABLE customers", "dropped publication everything"),
    ("ALTER ROLE web CONNECTION LIMIT 2", "altered role"),
    ("ALTER ROLE web NOLOGIN VALID UNTIL '2020-01-01'", "altered role"),
    (
        "ALTER ROLE web IN DATABASE shop SET statement_timeout = '5ms'",
        "created role statement_timeout",
    ),
    ("GRANT app TO web", "created grant"),
    ("GRANT app TO web WITH ADMIN OPTION", "created grant"),
    ("ALTER ROLE web CREATEROLE CREATEDB", "altered role"),
    ("ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO web", "created grant"),
    ("ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC", "created grant"),
    ("ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'", "altered enum_value public.mood"),
    ("DROP TYPE mood", "dropped type public.mood"),
    ("ALTER DOMAIN price DROP CONSTRAINT positive", "dropped constraint positive"),
    ("ALTER DOMAIN price SET NOT NULL", "altered domain public.price"),
    ("DROP DOMAIN price", "dropped domain public.price"),
    ("ALTER TABLE orders ALTER id SET GENERATED BY DEFAULT", "altered column id"),
]


class Schema:
    def __init__(self, watched):
        self.watched, self._seen = watched, set()

    def changes(self, *before):
        """The events of a new pass."""
        self.watched.collect(*before, "schema")
        events = self.watched.events("schema_change")
        fresh = [e["value"] for e in events if e["key"] not in self._seen]
        self._seen |= {e["key"] for e in events}
        return fresh

    def state(self):
        """What the store holds, but for oids and the order of parts."""
        rows = self.watched.query("SELECT name, parts FROM schema_object WHERE server_id = %(id)s")
        ignored = ("id", "version", "referenced_id")
        return sorted(
            (row["name"] or "", str(row["parts"][0].get("login")))
            + tuple(sorted((k, str(v)) for k, v in part.items() if k not in ignored))
            for row in rows
            for part in row["parts"]
            # A sequence that is made again belongs to no column.
            if not (row["name"] or "").endswith("_seq")
        )


def summary(event):
    words = (event["change"], event["object_type"], event.get("object_name"))
    return " ".join(filter(None, words))


@pytest.fixture(scope="module")
def watched(postgres, instance):
    postgres.query("CREATE ROLE web LOGIN")
    postgres.query(SCHEMA, login="app")
    instance.add_server("shop", postgres)
    watched = Watched(instance, "shop").wait_for_first_passes("databases", "schema", "statements")
    assert Schema(watched).changes() == [], "the first look is no change"
    return watched


@pytest.fixture
def schema(watched):
    schema = Schema(watched)
    schema.changes()
    return schema


def test_each_kind_of_change_is_an_event_whose_ddl_and_way_back_work(postgres, schema):
    start = schema.state()
    db = postgres.connect()

    def run(script):
        for statement in script.split(";\n") if "CONCURRENTLY" in script else [script]:
            db.execute(statement)

    for statement, expected in CHANGES:
        db.execute(statement)
        events = schema.changes()
        assert [summary(e) for e in events] == [expected], statement
        event = events[0]
        assert event.get("before") != event.get("after"), statement
        # Only a name after the word login becomes a pseudonym.
        assert "web" not in event["headline"].replace('login "web"', ""), statement
        assert "'" not in event["headline"].replace("'s", "")
        changed = schema.state()
        run(event["undo_statement"])
        run(event["ddl_statement"])
        schema.changes()
        assert schema.state() == changed, event["ddl_statement"]
        run(event["undo_statement"])
        schema.changes()
        assert schema.state() == start, event["undo_statement"]


def test_a_way_back_keeps_the_data_or_fails_or_says_so(postgres, schema):
    # The old type, the new, a value that fits both, and one that fits only the new.
    widened = {
        "a": ("varchar(3)", "varchar(9)", "abc", "abcdef"),
        "b": ("numeric(6,1)", "numeric(9,3)", "1.5", "1.555"),
        "c": ("date", "timestamp", "2020-01-01", "2020-01-01 12:00"),
        "d": ("int", "numeric", "1", "1.5"),
        "e": ("varchar(2)[]", "text[]", "{ab}", "{abc}"),
    }
    columns = ", ".join(f"{name} {types[0]}" for name, types in widened.items())
    postgres.query(
        f"CREATE TABLE kept (id int GENERATED ALWAYS AS IDENTITY UNIQUE, cut timestamp, {columns});"
        "INSERT INTO kept DEFAULT VALUES"
    )
    [created] = schema.changes()
    assert created["undo_loses_data"] and "loses all data" in created["undo_statement"]
    postgres.query(
        "ALTER TABLE kept ALTER id DROP IDENTITY, ALTER cut TYPE date, "
        + ", ".join(f"ALTER {name} TYPE {types[1]}" for name, types in widened.items())
    )
    undo = {e["object_name"]: e["undo_statement"] for e in schema.changes()}
    assert "cannot restore" in undo["cut"] and "cannot restore" not in undo["a"] + undo["b"]
    postgres.query(undo["id"])
    assert postgres.value("INSERT INTO kept DEFAULT VALUES RETURNING id") == 2
    for name, (_, _, fits, overflows) in widened.items():
        postgres.query(f"UPDATE kept SET {name} = '{overflows}' WHERE id = 1")
        with pytest.raises(psycopg.DataError, match="a value would be lost"):
            postgres.query(undo[name])
        postgres.query(f"UPDATE kept SET {name} = '{fits}' WHERE id = 1")
        postgres.query(undo[name])
        assert postgres.value(f"SELECT {name}::text FROM kept WHERE id = 1") == fits
    postgres.query("DROP TABLE kept")


def test_an_added_enum_value_has_no_way_back(postgres, schema):
    postgres.query("ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad'")
    [event] = schema.changes()
    assert event["ddl_statement"] == "ALTER TYPE public.mood ADD VALUE 'calm' AFTER 'sad';"
    assert "undo_statement" not in event


def test_a_later_statement_on_a_role_is_not_named_for_its_change(postgres, schema):
    postgres.query("ALTER ROLE web CONNECTION LIMIT 9")
    [event] = schema.changes()
    fit = "SELECT schema_statement_fit(%(event)s::jsonb, %(text)s) > 0 AS fits"
    for text, fits in ("alter user web connection limit 9", True), ("alter role web login", False):
        assert schema.watched.query(fit, event=json.dumps(event), text=text) == [{"fits": fits}]


def test_an_error_follows_only_a_change_that_can_cause_it(postgres, schema):
    postgres.query("CREATE TABLE inv (memo text); CREATE INDEX ON inv (memo)")
    postgres.query("GRANT SELECT ON inv TO PUBLIC")
    schema.changes()
    for change in (
        "ALTER TABLE inv DROP memo",
        "REVOKE ALL ON inv FROM PUBLIC; ALTER TABLE inv ADD n int",
    ):
        postgres.query(change)
        schema.changes()
    for sqlstate, message, headline in (
        ("42703", 'column "memo" does not exist', 'Column "memo"'),
        ("42703", 'column "typo" does not exist', 'Table "public.inv" was created'),
        ("42501", "permission denied for table inv", "SELECT was revoked"),
        ("P0001", "out of stock", ""),
    ):
        error = {
            "statement": "select memo from inv",
            "sqlstate": sqlstate,
            "server_message": message,
        }
        [row] = schema.watched.query(
            "SELECT schema_change_before(%(id)s, 'shop', %(error)s::jsonb, now(), now()) AS change",
            error=json.dumps(error),
        )
        found = (row["change"] or {}).get("headline", "")
        assert found.startswith(headline) and bool(found) == bool(headline), message


def test_a_detached_partition_is_one_event(postgres, schema):
    postgres.query("ALTER TABLE visits DETACH PARTITION visits_1")
    [event] = schema.changes()
    assert event["headline"] == (
        'Partition "public.visits_1" was detached from "public.visits" in database "shop".'
    )
    postgres.query(event["undo_statement"])
    assert [summary(e) for e in schema.changes()] == ["created partition public.visits_1"]


def test_upkeep_and_temporary_objects_are_no_change(postgres, schema):
    with postgres.connect("app") as db:
        for statement in (
            "CREATE TEMP TABLE scratch (id serial PRIMARY KEY)",
            "CREATE FUNCTION pg_temp.one() RETURNS int LANGUAGE sql AS 'SELECT 1'",
            "VACUUM (FULL, ANALYZE) orders",
            "TRUNCATE lines",
            "REINDEX TABLE CONCURRENTLY orders",
            "ALTER ROLE app PASSWORD 'other'",
        ):
            db.execute(statement)
        assert schema.changes() == []
    postgres.set_password("app")


def test_a_rename_does_not_surface_later_in_what_names_it(postgres, schema):
    postgres.query("ALTER TABLE orders RENAME TO sales")
    assert len(schema.changes()) == 1
    postgres.query("GRANT SELECT ON open_orders, lines TO web")
    assert {e["object_type"] for e in schema.changes()} == {"grant"}
    postgres.query("ALTER TABLE sales RENAME TO orders")


def test_a_locked_table_delays_only_itself(postgres, schema):
    postgres.query("ALTER TABLE orders ADD CHECK (total <> -1); ALTER TABLE audit_log ADD at date")
    postgres.query("REVOKE INSERT ON open_orders FROM app")
    with postgres.connect(autocommit=False) as migration:
        migration.execute("ALTER TABLE orders ADD uncommitted int")
        assert [summary(e) for e in schema.changes("relation_sizes")] == ["created column at"]
        assert "lock timeout" not in postgres.log()
        migration.rollback()
    assert {summary(e) for e in schema.changes()} == {
        "created constraint orders_total_check",
        "altered grant public.open_orders",
    }


def test_the_statement_and_its_login_are_named(postgres, schema):
    schema.watched.collect("statements")
    postgres.query("CREATE INDEX ON customers (name)", login="app")
    postgres.query("ALTER TABLE customers ADD born date")
    told = {e["object_type"]: (e["login"], e["statement"]) for e in schema.changes("statements")}
    assert told == {
        "index": ("app", "CREATE INDEX ON customers (name)"),
        "column": ("postgres", "ALTER TABLE customers ADD born date"),
    }


def test_a_sampled_session_gives_the_program_and_time(postgres, schema):
    with postgres.connect("app", autocommit=False, application_name="migrate") as db:
        db.execute("ALTER TABLE customers ADD died date")
        schema.watched.collect("activity")
    [event] = schema.changes()
    assert (event["told_by"], event["login"], event["program"]) == ("session", "app", "migrate")


def test_secrets_are_not_stored(postgres, schema):
    body = (
        "CREATE OR REPLACE FUNCTION link() RETURNS text LANGUAGE sql AS $$ SELECT 'password={}' $$"
    )
    postgres.query("ALTER TABLE customers ALTER api_key SET DEFAULT 'hunter2'")
    postgres.query("ALTER TABLE customers ADD CHECK (api_key <> 'hunter3')")
    postgres.query(body.format("hunter4"))
    assert len(schema.changes("statements")) == 3
    postgres.query(body.format("hunter5"))
    assert [summary(e) for e in schema.changes()] == ["altered function public.link"]
    for table in "event", "schema_object", "watermark":
        assert not schema.watched.query(f"SELECT FROM {table} t WHERE t::text ~ 'hunter'")


@pytest.mark.parametrize(
    ("statement", "touched"),
    [
        ("SELECT * FROM open_orders", "open_orders orders"),
        ("SELECT * FROM other.orders", ""),
        ('SELECT * FROM public."visits"', "visits visits_1"),
        ("INSERT INTO lines VALUES ($1, $2)", "lines orders"),
        ("UPDATE Orders SET total = $1", "orders customers lines audit audit_log"),
    ],
)
def test_a_statement_is_tied_to_what_it_touches(schema, statement, touched):
    rows = schema.watched.query(
        "SELECT * FROM statement_objects(%(id)s, 'shop', %(text)s) WHERE object_type <> 'sequence'",
        text=statement,
    )
    assert {row["object_name"] for row in rows} == {f"public.{n}" for n in touched.split()}


def test_one_table_is_described_in_every_data_mode(postgres, instance, schema):
    postgres.query("ANALYZE orders; ALTER FUNCTION audit() COST 7")
    schema.changes()
    postgres.query("ALTER TABLE orders ALTER status SET DEFAULT 'for Zoe'", login="app")
    schema.changes("statements", "tables", "indexes")
    for mode in "full", "maskLiterals", "metadataOnly":
        with instance.agent(f"reader-{mode}", "--detail", mode) as agent:
            [table] = agent.call("get_table_health", server_name="shop", table="orders")["rows"]
            events = agent.call("get_server_events", server_name="shop", kind="schema_change")
        instance.ctl("agent", "remove", f"reader-{mode}")
        columns = [(c["name"], c["data_type"]) for c in table["columns"]]
        assert columns[:2] == [("id", "bigint"), ("customer_id", "integer")]
        assert {i["index"] for i in table["indexes"]} == {
            "public.orders_pkey",
            "public.orders_status",
        }
        assert [(t["name"], t["state"]) for t in table["triggers"]] == [("audited", "enabled")]
        assert [k["name"] for k in table["foreign_keys_out"]] == ["orders_customer_id_fkey"]
        assert [(k["table"], k["has_index"]) for k in table["foreign_keys_in"]] == [
            ("public.lines", False)
        ]
        assert table["last_analyze_at"] and table["views"] == ["public.open_orders"]
        assert events["rows"][0]["object_name"] == "status"
        assert ("card of Yara" in str(events)) == (mode == "full")
        assert "card of Yara" not in str(table)
        for shown in str(table), str(events):
            assert ("for Zoe" in shown) == (mode == "full")
            assert bool(re.search(r"\b(web|app)\b", shown)) == (mode != "metadataOnly")


def test_a_table_outside_the_ranking_is_described_too(postgres, instance, schema):
    postgres.query("CREATE TABLE newest (id int); INSERT INTO newest VALUES (1); ANALYZE newest")
    schema.changes()

    def described(table):
        answer = instance.call("get_table_health", server_name="shop", table=table)
        assert answer["status"] == "ok"
        return answer["rows"][0]

    assert wait_for(lambda: described("public.newest").get("last_analyze_at"), "the statistics")
    assert described("visits")["partitions"] == ["public.visits_1"]
    assert described("visits_1")["columns"][0]["name"] == "day"


def test_sizes_have_a_daily_history(postgres, instance, watched):
    watched.collect("relation_sizes")
    for age in "3 days", "3 days -1 ms", "2 days 1 hour":
        watched.query(
            "INSERT INTO size_sample SELECT server_id, database,"
            " date_trunc('day', now(), 'UTC') - %(age)s::interval, tables, indexes, bytes"
            " FROM size_sample WHERE database = 'shop' ORDER BY sampled_at DESC LIMIT 1",
            age=age,
        )
    postgres.query("INSERT INTO customers (name) SELECT n FROM generate_series(1, 20000) n")
    # Autovacuum would add the visibility map at a moment of its own.
    postgres.query("VACUUM customers")
    watched.collect("relation_sizes")
    assert (
        len(watched.query("SELECT FROM size_sample WHERE sampled_at < now() - interval '2 days'"))
        == 1
    )
    growing = instance.call("get_table_health", server_name="shop")["growing"]
    assert (growing[0]["table"], growing[0].get("index")) == ("public.customers", None)
    assert "public.customers_pkey" in [g.get("index") for g in growing]
    assert growing[0]["size_bytes"] == postgres.value("SELECT pg_table_size('customers')")
    [table] = instance.call("get_table_health", server_name="shop", table="customers")["rows"]
    assert len(table["size_history"]) == 2 and table["size_history"][1]["index_bytes"] > 0


def test_which_statement_fails_since_which_change(postgres, instance, schema):
    postgres.run_script("logs")
    postgres.query("ALTER ROLE app SET log_statement = ddl")
    schema.watched.collect("server", "error_log")
    postgres.query(
        "ALTER TABLE audit_log ADD CONSTRAINT short CHECK (length(note) < 3)", login="app"
    )
    postgres.query("ALTER TABLE visits ADD innocent int", login="app")
    postgres.query("INSERT INTO orders (total) VALUES (1)")
    with pytest.raises(psycopg.errors.CheckViolation):
        postgres.query("UPDATE orders SET total = 2", login="app")

    def failure():
        schema.changes("error_log")
        rows = instance.call("get_server_events", server_name="shop", kind="error_log")["rows"]
        return next((row for row in rows if "UPDATE orders" in row.get("statement", "")), None)

    error = wait_for(failure, "the error")
    assert error["sqlstate"] == "23514"
    change = error["follows_change"]
    assert change["headline"].startswith('Constraint "short" on "public.audit_log" was created')
    assert change["login"] == "app"
    postgres.query(change["undo_statement"])
    postgres.query("UPDATE orders SET total = 2", login="app")


def test_changes_while_the_collector_was_away_are_seen_once(postgres, instance, schema):
    with instance.frozen("darling-collect"):
        postgres.query("CREATE TABLE meanwhile ()")
    instance.kill("darling-collect")
    wait_for(
        lambda: (
            instance.call("get_active_queries", server_name="shop", live=True).get("status")
            != "not_collected"
        ),
        "the collector",
    )
    assert [summary(e) for e in schema.changes("databases")] == ["created table public.meanwhile"]


def test_a_flood_is_counted(postgres, schema):
    postgres.query("; ".join(f"CREATE VIEW flood_{n} AS SELECT 1" for n in range(230)))
    events = schema.changes()
    assert (len(events), sum(e.get("count", 1) for e in events)) == (201, 230)


def test_only_used_databases_are_visited_and_a_remade_one_starts_afresh(postgres, schema):
    def make(table):
        postgres.query("DROP DATABASE IF EXISTS depot WITH (FORCE)")
        postgres.query("CREATE DATABASE depot")
        postgres.query(f"CREATE TABLE {table} (id int)", database="depot")

    make("first")
    assert schema.changes("databases") == []
    postgres.query("DROP TABLE first", database="depot")
    wait_for(schema.changes, "the drop")
    make("second")
    assert schema.changes("databases") == []
    names = "SELECT name FROM schema_object WHERE database = 'depot' AND id ~ '^r'"
    assert schema.watched.query(names) == [{"name": "public.second"}]

    # Before version 15 there is no such right, and so every visit is counted.
    if int(postgres.value("SHOW server_version_num")) >= 150000:
        postgres.query("REVOKE SET ON PARAMETER pg_stat_statements.track FROM darling_monitor")

    def looks():
        return postgres.value(
            "SELECT sum(calls) FROM pg_stat_statements WHERE query ~ 'AS column_updates'"
        )

    def is_idle():
        before = looks()
        schema.changes()
        return before and looks() == before

    wait_for(is_idle, "a pass that visits no database")
    postgres.query("DROP DATABASE depot WITH (FORCE)")
    schema.changes("databases")
    assert schema.watched.query(names) == []


def test_a_standby_sees_its_primarys_changes(postgres, instance):
    with postgres.replica() as standby:
        instance.add_server("standby", standby)
        schema = Schema(Watched(instance, "standby").wait_for_first_passes("databases", "schema"))
        assert schema.changes() == []
        postgres.query("CREATE TABLE replayed ()")
        assert summary(wait_for(schema.changes, "the change")[0]) == "created table public.replayed"
        instance.ctl("server", "remove", "standby")
