"""PostgreSQL: sessions in each other's way."""

import threading
import time

import psycopg
from harness.pooler import Pooler

from .judge import Culprit
from .scene import drill


def hold_a_row(scene, server, waiters, **options):
    """A transaction that changed a row, ran something innocent, and went idle."""
    table = scene.table(server, **options)
    change = f"UPDATE {table} SET amount = amount + 1 WHERE id = 2"
    head = scene.session(server, "BEGIN", change, "SELECT now()", **options)
    for _ in range(waiters):
        scene.queue(server, scene.session(server, **options), change)
    return head, table


def burn_transactions(server, amount):
    """Darling takes no transaction under a second old for a holder, and this can take less."""
    time.sleep(1)
    loop = f"FOR n IN 1..{amount} LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP"
    server.query(f"DO $$ BEGIN {loop}; END $$")


@drill("Blocking Detected")
def idle_transaction(scene):
    """An idle transaction blocks others."""
    server = scene.postgres()
    scene.begin()
    head, table = hold_a_row(scene, server, scene.random.randint(1, 5))
    yield Culprit("blocking", (head.program, table), head.pid)


@drill("Blocking Detected")
def three_deep(scene):
    """A chain three deep."""
    server = scene.postgres()
    tables = [scene.table(server) for _ in range(3)]
    lock = "SELECT FROM {} WHERE id = 1 FOR UPDATE".format
    scene.begin()
    # The head is the youngest, and the last to wait has waited least.
    third, second, head = (scene.session(server, "BEGIN", lock(t)) for t in reversed(tables))
    for session, table in zip((scene.session(server), third, second), tables[::-1], strict=True):
        scene.queue(server, session, lock(table))
    yield Culprit("blocking", (head.program,), head.pid)


@drill("Blocking Detected")
def ddl_behind_reader(scene):
    """DDL queues behind a long reader."""
    server = scene.postgres()
    table = scene.table(server)
    scene.begin()
    reader = scene.session(server, "BEGIN", f"SELECT FROM {table}")
    scene.send(reader, f"SELECT pg_sleep(600) FROM {table}")
    change = scene.random.choice(["ALTER TABLE {} ADD extra int", "TRUNCATE {}", "VACUUM FULL {}"])
    scene.queue(server, scene.session(server), change.format(table))
    for _ in range(3):
        scene.queue(server, scene.session(server), f"SELECT count(*) FROM {table}")
    yield Culprit("blocking", (reader.program, table), reader.pid)


@drill("Blocking Detected")
def second_database(scene):
    """Blocking in a second database."""
    server = scene.postgres()
    database = scene.database(server)
    scene.begin()
    head, table = hold_a_row(scene, server, 2, database=database)
    yield Culprit("blocking", (head.program, table, database), head.pid)


@drill("Blocking Detected")
def behind_pgbouncer(scene):
    """Blocking behind PgBouncer."""
    server = scene.postgres()
    table, program = scene.table(server), scene.name()
    pooler = scene.enter_context(Pooler(server))
    with pooler.connect() as earlier_client:
        earlier_client.execute(f"SET application_name = {scene.name()}")
    client = pooler.connect()
    scene.callback(client.close)
    scene.begin()
    client.execute(f"SET application_name = {program}")
    pid = client.execute(f"DELETE FROM {table} RETURNING pg_backend_pid()").fetchone()[0]
    scene.queue(server, scene.session(server), f"UPDATE {table} SET amount = 0")
    yield Culprit("blocking", (program, table), pid)


@drill("Blocking Detected")
def prepared_transaction(scene):
    """A prepared transaction blocks, with no session."""
    server = scene.postgres(max_prepared_transactions=2)
    table = scene.table(server)
    change = f"UPDATE {table} SET amount = 0"
    scene.begin()
    scene.session(server, "BEGIN", change, f"PREPARE TRANSACTION '{scene.name()}'").close()
    scene.queue(server, scene.session(server), change)
    yield Culprit("blocking", ("prepared transaction", table))


@drill("Blocking Wait Time", has_decoy=True, is_urgent=True)
def pile_up(scene):
    """Many short waits pile up behind one session."""
    server = scene.postgres()
    scene.threshold("Blocking Detected", "1h")
    scene.threshold("Blocking Wait Time", "10s")
    scene.begin()
    hold_a_row(scene, server, 1)
    head, _ = hold_a_row(scene, server, 12)
    yield Culprit("blocking", (head.program,), head.pid)


@drill("Deadlocks Detected", collectors="activity database_stats")
def repeating_deadlock(scene):
    """A deadlock repeats."""
    server = scene.postgres()
    scene.threshold("Blocking Detected", "5s")
    tables = scene.table(server), scene.table(server)
    sessions = scene.session(server), scene.session(server)
    both_hold_one = threading.Barrier(2)
    scene.callback(both_hold_one.abort)

    def cross(db, first, second):
        try:
            both_hold_one.wait()
            with db.transaction():
                db.execute(f"UPDATE {first} SET amount = 1 WHERE id = 1")
                both_hold_one.wait()
                db.execute(f"UPDATE {second} SET amount = 2 WHERE id = 1")
        except threading.BrokenBarrierError as ended:
            raise psycopg.Error from ended

    scene.begin()
    scene.repeat(lambda: cross(sessions[0], *tables), pause=0.4)
    scene.repeat(lambda: cross(sessions[1], *tables[::-1]), pause=0.4)
    yield Culprit("blocking", tuple(db.program for db in sessions))


@drill("PostgreSQL Vacuum Horizon Blocked", collectors="horizon", has_decoy=True)
def old_snapshot(scene):
    """An old snapshot holds back vacuum."""
    server = scene.postgres()
    scene.threshold("PostgreSQL Vacuum Horizon Blocked", 5000)
    read = f"SELECT count(*) FROM {scene.table(server)}"
    scene.begin()
    # Older, but at READ COMMITTED it holds no snapshot.
    scene.session(server, "BEGIN", read)
    holder = scene.session(server, "BEGIN ISOLATION LEVEL REPEATABLE READ", read)
    burn_transactions(server, 6000)
    scene.session(server, "BEGIN ISOLATION LEVEL REPEATABLE READ", read)
    yield Culprit("blocking", (holder.program,), holder.pid)


@drill("PostgreSQL Wraparound Risk", collectors="horizon wraparound")
def wraparound(scene):
    """A forgotten transaction keeps rows from being frozen."""
    server = scene.postgres(autovacuum_freeze_max_age=100_000)
    table = scene.table(server)
    scene.begin()
    holder = scene.session(server, "BEGIN", f"DELETE FROM {table}")
    burn_transactions(server, 101_000)
    scene.start_clock()
    yield Culprit("availability", (holder.program,), holder.pid)
