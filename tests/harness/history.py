"""Generated history of a busy server: 10 sessions at work, and 50 statements."""

from datetime import timedelta

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
HOURLY = {"load_hourly": "hour", "metric_hourly": "hour", "statement_hourly": "sampled_at"}
DAILY = {"load_daily": "hour", "metric_daily": "hour", "statement_daily": "sampled_at"}
SESSIONS, STATEMENTS, WAITS = 10, 50, 8
NUMBERS = {"sessions": SESSIONS, "statements": STATEMENTS, "waits": WAITS}

# Each dictionary's key is the server's id and a number, side by side.
DICTIONARIES = (
    """INSERT INTO statement_text (hash, statement)
    SELECT %(base)s + n, 'SELECT * FROM orders_' || n || ' WHERE customer_id = $1 ORDER BY id'
    FROM generate_series(1, %(statements)s) n""",
    """INSERT INTO query_text (server_id, query_id, statement)
    SELECT %(id)s, hash, statement FROM statement_text
    WHERE hash BETWEEN %(base)s + 1 AND %(base)s + %(statements)s""",
    """INSERT INTO statement_key (hash, query_id, database, login)
    SELECT %(base)s + n, %(base)s + n, 'shop', 'app' FROM generate_series(1, %(statements)s) n""",
    """INSERT INTO sampled_session
        (hash, session_id, login_time, login, host, program, database, kind)
    SELECT %(base)s + n, 1000 + n, iso(%(since)s), 'app', '192.0.2.1', 'web' || n %% 2, 'shop',
        'client'
    FROM generate_series(1, %(sessions)s) n""",
    """INSERT INTO sampled_task (hash, statement_hash, query_id, state, wait_type)
    SELECT %(base)s + n, %(base)s + n, %(base)s + n, 'active',
        'IO:Kind' || nullif(n %% %(waits)s, 0)
    FROM generate_series(1, %(statements)s) n""",
    """INSERT INTO series (hash, server_id, metric, collector, database, object)
    SELECT %(base)s + row_number() OVER (), %(id)s, * FROM (
        SELECT 'wait.seconds', 'waits', '', 'IO:Kind' || n FROM generate_series(1, %(waits)s) n
        UNION ALL
        SELECT name, CASE WHEN name ~ '^(cpu|sessions)' THEN 'waits'
                WHEN name ~ '^connections' THEN 'connections'
                WHEN name ~ '^log' THEN 'wal' ELSE 'database_stats' END,
            CASE WHEN name ~ '^(cpu|sessions|connections|log)' THEN '' ELSE 'shop' END, ''
        FROM metric WHERE name ~ ('^(cpu.(sessions|percent)|sessions.(active|blocked)'
            '|connections.(count|percent)|log.(written|size)_bytes|blocks.(read|hit)'
            '|transactions.(committed|rolled_back)|rows.(scanned|written))$')) s""",
)

DETAIL = (
    """INSERT INTO activity
    SELECT %(id)s, at, at, extract(epoch FROM %(every)s), 0, array_agg(%(base)s + n),
        array_agg(%(base)s + 1 + floor(random() * %(statements)s)::int),
        array_agg(((random() * 9000)::bigint << 32) + (random() * 9)::int)
    FROM generate_series(%(since)s, %(until)s - %(every)s, %(every)s) at,
        generate_series(1, %(sessions)s) n
    GROUP BY at ORDER BY at""",
    """INSERT INTO metric_sample
    SELECT %(id)s, at, 60, collector, array_agg(hash), array_agg(round(random() * 50))
    FROM generate_series(%(since)s, %(until)s - interval '1 min', '1 min') at, series
    WHERE server_id = %(id)s GROUP BY at, collector ORDER BY at""",
    """INSERT INTO statement_sample
    SELECT %(id)s, at, 60, array_agg(%(base)s + n), array_agg(ceil(random() * 900)),
        array_agg(n * (90 + random() * 20)), NULL, array_agg(random() * 900),
        array_agg(random() * 9000), array_agg(0), array_agg(0), array_agg(0), array_agg(0)
    FROM generate_series(%(since)s, %(until)s - interval '1 min', '1 min') at,
        generate_series(1, %(statements)s) n
    GROUP BY at ORDER BY at""",
)


def add_detail(db, server_id, since, until, every=timedelta(seconds=1)):
    """Samples as the collector would have stored them.  db is the store's superuser."""
    given = NUMBERS | {"id": server_id, "base": server_id << 32, "every": every}
    given |= {"since": since, "until": until}
    db.execute("SET ROLE darling_owner")
    db.execute("CALL make_partitions(%(since)s, %(until)s)", given)
    for statement in DICTIONARIES:
        db.execute(statement + " ON CONFLICT DO NOTHING", given)
    for statement in DETAIL:
        db.execute(statement, given)
    db.execute("RESET ROLE")


def repeat(db, table, column, span, step, since, until):
    """Copies the rows of one span to every step from since to until, in the order of time."""
    described = db.execute(f"SELECT * FROM {table} LIMIT 0").description
    moved = [f"{c.name} + shift" if c.type_display == "timestamptz" else c.name for c in described]
    db.execute(
        f"CREATE TEMP TABLE span AS SELECT * FROM {table}"
        f" WHERE {column} >= %(span)s AND {column} < %(span)s + %(step)s ORDER BY {column}",
        {"span": span, "step": step},
    )
    for number in range((since - span) // step, (until - span) // step):
        if number != 0:
            copy = f"INSERT INTO {table} SELECT {', '.join(moved)} FROM span"
            db.execute(f"{copy}, (SELECT %s) s (shift) ON CONFLICT DO NOTHING", [number * step])
    db.execute("DROP TABLE span")


def add_month(db, intervals, until):
    """What default retention holds of these servers, given each one's activity interval.

    One generated hour is rolled up as the collector would, and repeated.  until is on the hour.
    """
    hour, midnight = until - HOUR, until.replace(hour=0)
    detail_from, history_from = midnight - 2 * DAY, midnight - 30 * DAY
    for server_id, every in intervals.items():
        add_detail(db, server_id, hour, until, every)
    db.execute("SET ROLE darling_owner")
    db.execute("CALL make_partitions(%s, %s)", [history_from, until])
    for server_id in intervals:
        for what in "load", "metrics", "statements":
            db.execute(f"CALL roll_up_{what}(%s, %s)", [server_id, hour])
    for table in "activity", "metric_sample", "statement_sample":
        repeat(db, table, "sampled_at", hour, HOUR, detail_from, until)
    for table, column in HOURLY.items():
        repeat(db, table, column, hour, HOUR, history_from, until)
    for server_id in intervals:
        db.execute("CALL roll_up_day(%s, %s)", [server_id, history_from])
    for table, column in DAILY.items():
        repeat(db, table, column, history_from, DAY, history_from, midnight)
    db.execute(
        "UPDATE retention SET history_from = %s, detail_from = %s", [history_from, detail_from]
    )
    while db.execute("SELECT pack_partition() AS has_more").fetchone()["has_more"]:
        pass
    db.execute("UPDATE collection SET first_success = %s", [history_from])
    db.execute("RESET ROLE")
