"""What one busy server pays for being watched, with every script, and what the store pays."""

import collections
import contextlib
import os
import subprocess
import time
from datetime import timedelta

from harness import Postgres, wait_for
from harness.bench import MIB, family_cpu_seconds, heading, installed, is_listed, note, report
from harness.history import DAILY, DAY, HOUR, HOURLY
from harness.postgres import postgres_program
from harness.watched import Watched

SESSIONS, STATEMENTS, SECONDS = 10, 50, 60
MINUTE = timedelta(minutes=1)
SLOW = {
    300: ("wraparound", "vacuum_progress", "tables", "index_usage"),
    3600: ("sizes", "relation_sizes", "settings", "indexes", "health", "health_objects"),
}
# A new server's peeks are stored for its first two minutes, which never recur.
HAS_BASELINE = "SELECT min(first_success) < now() - interval '122 s' FROM collection"
# The default retention.  At the peak each table also holds one partition that has all but expired.
DETAIL_DAYS, HISTORY_DAYS, TARGET_MIB = 2, 30, 100
DETAIL = ("metric_sample", "statement_sample")
# Tables without partitions are cleared once a day, and keep a day to spare.
SHORT_LIVED, SPARE_DAYS = ("analysis", "sampled_session", "sampled_task", "statement_text"), 2
# These have a row for each shape of statement or series, however long the same work runs.
STORED_ONCE = ("query_text", "series", "statement_key", "statement_plan")
ANALYSIS_SECONDS, PACK_DELAY = 1800, 65 * MINUTE
PLAIN_TABLES = """
SELECT relname, (SELECT count(*) FROM pg_index WHERE indrelid = c.oid) AS indexes FROM pg_class c
WHERE relnamespace = 'darling'::regnamespace AND relkind = 'r' AND NOT relispartition"""


@contextlib.contextmanager
def pgbench(server):
    """Each statement has literals that vary, and a pause that keeps its session active."""
    script = "\\set id random(1, 100000)\n"
    for n in range(STATEMENTS):
        shape = "".join(f" {'+-'[n >> bit & 1]} 1" for bit in range(6))
        script += f"UPDATE pgbench_accounts SET abalance = abalance{shape} WHERE aid = :id"
        script += " RETURNING abalance, pg_sleep(0.02);\n"
    (server.directory / "load.sql").write_text(script)
    command = [postgres_program("pgbench"), "-h", "127.0.0.1", "-p", str(server.port), "-U", "app"]
    options = {"env": os.environ | {"PGPASSWORD": server.passwords["app"], "PGDATABASE": "shop"}}
    subprocess.run([*command, "-iq"], capture_output=True, check=True, **options)
    command += ["-n", "-c", str(SESSIONS), "-T", "900", "-f", server.directory / "load.sql"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as load:
        try:
            yield
            assert load.poll() is None
        finally:
            load.kill()


def backends(server, login="darling_monitor"):
    rows = server.query("SELECT pid FROM pg_stat_activity WHERE usename = %s", [login])
    return {row["pid"] for row in rows}


def slow_share(server, watched, lasting):
    """Their backends come and go, so this is all of the idle server's CPU meanwhile."""
    share = 0
    for every, collectors in SLOW.items():
        before = family_cpu_seconds(server.pid)
        for _ in range(5):
            watched.collect(*collectors)
        share += (family_cpu_seconds(server.pid) - before) / 5 / every
    assert lasting <= backends(server)
    return share


@contextlib.contextmanager
def growth(db, a_day, every):
    """Adds a day's bytes to each table without partitions, were the block to recur so often."""

    def count():
        # Beside a row are its line pointer, its padding and its entry in each index.
        return {
            table["relname"]: db.execute(
                f"SELECT count(*) AS rows, avg(pg_column_size(t.*))::float8 + %s AS bytes"
                f" FROM {table['relname']} t",
                [8 + 40 * table["indexes"]],
            ).fetchone()
            for table in db.execute(PLAIN_TABLES).fetchall()
        }

    before = count()
    yield
    for table, after in count().items():
        if (added := after["rows"] - before[table]["rows"]) > 0 and table not in STORED_ONCE:
            a_day[table] += added * after["bytes"] * 86400 / every


def analyse(darling):
    """An empty one of an hour ago makes the scheduled analysis due."""
    darling.query("UPDATE analysis SET window_end = window_end - interval '2 h'")
    earlier = darling.value("SELECT now() - interval '1 h'")
    darling.query(
        "INSERT INTO analysis VALUES (1, %(t)s, %(t)s, false, '{}', '[]')", {"t": earlier}
    )
    newer = "SELECT count(*) FROM analysis WHERE window_end > %s"
    wait_for(lambda: darling.value(newer, [earlier]), "an analysis", 90, 0.5)
    darling.query("DELETE FROM analysis WHERE window_end = %s", [earlier])


def size(db, table):
    parts = "SELECT relid FROM pg_partition_tree(%(t)s) UNION SELECT %(t)s::regclass"
    statement = f"SELECT sum(pg_total_relation_size(relid))::float8 FROM ({parts}) p"
    return db.execute(statement, {"t": table}).fetchone()["sum"]


def repeat(db, table, column, window, start, step, times, only="true"):
    """Copies a window's rows to so many steps from start, and returns the bytes of a day."""
    before = size(db, table)
    db.execute(
        f"INSERT INTO {table} SELECT (jsonb_populate_record(t, jsonb_build_object('{column}',"
        f" %(start)s::timestamptz + ({column} - %(since)s) + n * %(step)s::interval))).*"
        f" FROM generate_series(0, %(times)s - 1) n, {table} t WHERE {column} >= %(since)s"
        f" AND {column} < %(until)s AND {only} ORDER BY n, {column}",
        {"since": window[0], "until": window[1], "start": start, "step": step, "times": times},
    )
    return (size(db, table) - before) * (DAY / (times * step))


def samples_bytes(db, since, hour, days):
    """Those that await packing, and the packs.

    Samples are repeated after three minutes, which is further back than compression looks.
    """
    window = since - 2 * MINUTE, since + MINUTE
    plain = repeat(db, "activity", "sampled_at", window, hour, 3 * MINUTE, 120)
    before = size(db, "activity_pack")
    db.execute("CALL pack_samples(1, %s, %s)", [hour, hour + 6 * HOUR])
    packed = (size(db, "activity_pack") - before) * (DAY / (6 * HOUR))
    kept = "SELECT count(*) FROM activity WHERE NOT is_packable(blocked, sessions)"
    assert db.execute(kept).fetchone()["count"] == 0
    # A partition is packed by the first upkeep that finds all of it an hour old.
    waiting = days["activity"] - DETAIL_DAYS + PACK_DELAY / DAY
    return plain * waiting, packed * (days["activity_pack"] - waiting)


def projected_mib(db, since, slow_passes, a_day):
    """What was measured is repeated for six hours, and its roll-up for four days."""
    hour = db.execute("SELECT date_trunc('hour', now()) - interval '20 h' AS h").fetchone()["h"]
    days = {
        row["name"]: (DETAIL_DAYS if row["is_detail"] else HISTORY_DAYS) + row["span"] / DAY
        for row in db.execute("SELECT * FROM sample_table").fetchall()
    }
    db.execute("SET ROLE darling_owner")
    db.execute("CALL make_partitions(now() - interval '9 days', now())")
    # PostgreSQL's catalogs, empty tables and partitions, and all that is stored only once.
    parts = db.execute("SELECT pg_database_size(current_database()) AS at_the_start").fetchone()
    for table, added in a_day.items():
        kept = DETAIL_DAYS if table in SHORT_LIVED else HISTORY_DAYS
        parts[table] = added * (kept + SPARE_DAYS)
    parts["activity"], parts["activity_pack"] = samples_bytes(db, since, hour, days)
    for table in DETAIL:
        added = repeat(db, table, "sampled_at", (since, since + MINUTE), hour, MINUTE, 360)
        parts[table] = added * days[table]
    for every, window in slow_passes.items():
        step, only = timedelta(seconds=every), f"collector IN {SLOW[every]}"
        added = repeat(
            db, "metric_sample", "sampled_at", window, hour, step, 6 * HOUR // step, only
        )
        parts["metric_sample"] += added * days["metric_sample"]
    for what in "load", "metrics", "statements":
        db.execute(f"CALL roll_up_{what}(1, %s)", [hour])
    for table, column in HOURLY.items():
        added = repeat(db, table, column, (hour, hour + HOUR), hour - 5 * DAY, HOUR, 96)
        parts[table] = added * days[table]
    midnight = (hour - 3 * DAY).replace(hour=0)
    db.execute("CALL roll_up_day(1, %s)", [midnight])
    db.execute("CALL make_partitions(%s, now())", [midnight - 14 * DAY])
    for table, column in DAILY.items():
        added = repeat(db, table, column, (midnight, midnight + DAY), midnight - 14 * DAY, DAY, 14)
        parts[table] = added * days[table]
    assert days.keys() <= parts.keys()
    return {name: parts[name] / MIB for name in sorted(parts, key=parts.get, reverse=True)}


def main():
    with Postgres() as server, installed() as darling, darling.connect() as db:
        with pgbench(server):
            for script in "logs", "host", "plans":
                server.run_script(script)
            darling.add_server("shop", server)
            watched = Watched(darling, "shop").wait_for_first_passes("statements", "indexes")
            # By then it has used its allowance of texts with literals, and knows every shape.
            texts = "SELECT count(*) >= 300 + %s FROM statement_text"
            wait_for(lambda: darling.value(texts, [STATEMENTS]), "a steady state", 120, 1)
            wait_for(lambda: darling.value(HAS_BASELINE), "a baseline", 180, 1)
            # What these find the first time is stored once, and so counts in the size at the start.
            watched.collect(*SLOW[300], *SLOW[3600])
            analyse(darling)
            heading("One server under pgbench, at the default intervals")
            # The slower collectors' connection comes and goes.
            lasting = wait_for(
                lambda: len(found := backends(server)) == 2 and found, "two backends", 120, 0.5
            )
            since = darling.value("SELECT now()")
            clients = backends(server, "app")
            a_day, slow_passes = collections.Counter(), {}
            # A backend's children are the runs of df.
            with growth(db, a_day, SECONDS):
                before = sum(map(family_cpu_seconds, lasting))
                time.sleep(SECONDS)
                share = (sum(map(family_cpu_seconds, lasting)) - before) / SECONDS
            health = watched.health()
            assert [health[name]["cause"] for name in ("error_log", "host", "volumes")] == [
                None
            ] * 3
            for every, collectors in SLOW.items():
                with growth(db, a_day, every):
                    began = darling.value("SELECT now()")
                    watched.collect(*collectors)
                    slow_passes[every] = began, darling.value("SELECT now()")
            with growth(db, a_day, ANALYSIS_SECONDS):
                analyse(darling)
        # A backend that ended during a reading would be counted in only one of the two.
        wait_for(lambda: not any(map(is_listed, clients)), "pgbench's backends to end")
        share += slow_share(server, watched, lasting)
        report("CPU of Darling's backends there", f"{share:.2%} of a core", "1%", share < 0.01)

        sessions = darling.value(
            "SELECT avg(cardinality(sessions)) FROM activity"
            " WHERE sampled_at BETWEEN %(t)s AND %(t)s + interval '1 min'",
            {"t": since},
        )
        passes = darling.value(
            "SELECT count(DISTINCT sampled_at) FROM statement_sample"
            " WHERE sampled_at BETWEEN %(t)s AND %(t)s + interval '1 min'",
            {"t": since},
        )
        note("Stored passes of statements in that minute", f"{passes}; a burst makes it over 1")
        parts = projected_mib(db, since, slow_passes, a_day)
        total = sum(parts.values())
        figure = f"{total:.0f} MiB, at {sessions:.1f} sessions"
        report("The store's peak over 30 days", figure, f"{TARGET_MIB} MiB", total <= TARGET_MIB)
        note("", ", ".join(f"{name} {part:.1f}" for name, part in parts.items()))


if __name__ == "__main__":
    main()
