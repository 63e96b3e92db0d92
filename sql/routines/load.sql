CREATE TYPE load_row AS (
    hour timestamptz, query_id bigint, statement_hash bigint, seconds float8,
    login text, host text, program text, database text, kind text, state text,
    wait_type text
);

-- The load from detail alone, and without the window's last instant.
CREATE FUNCTION load_sampled(server bigint, since timestamptz,
    before timestamptz) RETURNS SETOF load_row
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT u.hour, t.query_id, t.statement_hash, u.seconds, s.login, s.host,
        s.program, s.database, s.kind, t.state, t.wait_type
    FROM (SELECT hour, session, task, sum(seconds) AS seconds
            FROM (SELECT date_bin('1 hour', sampled_at, 'epoch') AS hour,
                    seconds::float8, unnest(sessions) AS session,
                    unnest(tasks) AS task
                FROM samples_between(server, since, before - interval '1 us')) a
            GROUP BY 1, 2, 3) u,
        LATERAL (SELECT * FROM sampled_session
            WHERE hash = u.session OFFSET 0) s,
        LATERAL (SELECT * FROM sampled_task WHERE hash = u.task OFFSET 0) t;
END;

-- Sum seconds over the columns of interest; divided by the window's length it
-- is average sessions.  statement_hash names one example in statement_text.
CREATE FUNCTION load_between(server bigint, since timestamptz,
    until timestamptz, detail_up_to interval DEFAULT '1 hour')
RETURNS SETOF load_row
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT l.*
    FROM rolled_hours(since, until, detail_up_to) r, LATERAL (
        SELECT * FROM load_sampled(server, since, r.first_hour)
        UNION ALL
        SELECT h.hour, h.query_id, h.statement_hash, h.seconds, h.login, h.host,
            h.program, h.database, h.kind, h.state, h.wait_type
        FROM load_hourly h
        WHERE h.server_id = server
            AND h.hour >= r.first_hour AND h.hour < r.end_hour
        UNION ALL
        SELECT * FROM load_sampled(server, r.end_hour, until + interval '1 us')
        OFFSET 0) l;
END;

-- load_between(), with whole days in place of their hours.
CREATE FUNCTION load_with_days(server bigint, since timestamptz, until timestamptz)
RETURNS SETOF load_row
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH days AS MATERIALIZED (
        SELECT hour, query_id, statement_hash, seconds::float8, login, host,
            program, database, kind, state, wait_type
        FROM load_daily
        WHERE server_id = server AND hour >= since
            AND hour <= until - interval '24 hours')
    SELECT * FROM days
    UNION ALL
    SELECT l.*
    FROM (SELECT min(hour), max(hour) + interval '24 hours' FROM days) d (a, b),
        LATERAL (VALUES (since, coalesce(d.a - interval '1 us', until)),
            (d.b, until)) edge (a, b),
        LATERAL (SELECT * FROM load_between(server, edge.a, edge.b,
            CASE WHEN d.a IS NULL THEN interval '1 hour' ELSE interval '0' END)
            WHERE edge.a <= edge.b OFFSET 0) l;
END;

-- Both engines' wait types, by what the session is short of.
CREATE FUNCTION wait_class(wait_type text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN wait_type IS NULL OR wait_type IN ('CPU', 'SOS_SCHEDULER_YIELD')
        THEN 'cpu'
    WHEN wait_type ~ '^(Lock:|LCK_M_)' THEN 'lock'
    WHEN wait_type ~* '^(IO:Buffile|IO_COMPLETION$)' THEN 'temp'
    WHEN wait_type ~* '^((IO|LWLock):WAL|WRITELOG|LOGBUFFER|LOG_RATE)' THEN 'log'
    WHEN wait_type ~ '^(IPC:SyncRep|HADR_|DBMIRROR)' THEN 'replication'
    WHEN wait_type ~ '^(IO:|PAGEIOLATCH_|ASYNC_IO_|WRITE_COMPLETION)' THEN 'disk'
    WHEN wait_type ~ '^(RESOURCE_SEMAPHORE|CMEMTHREAD)' THEN 'memory'
    WHEN wait_type = 'THREADPOOL' THEN 'workers'
    WHEN wait_type ~ '^(LWLock:|BufferPin:|Buffer:|(PAGE)?LATCH_)' THEN 'latch'
    WHEN wait_type ~ '^(Client:|ASYNC_NETWORK_IO)' THEN 'client'
    WHEN wait_type ~ '^(CX|IPC:(Parallel|Hash|MessageQueue|Execute|B[gG]Worker))'
        THEN 'parallelism'
    WHEN wait_type ~ '^(Timeout:|WAITFOR)' THEN 'sleep'
    WHEN wait_type ~ '^BACKUP' THEN 'backup'
    ELSE 'other' END;

-- The average number of working sessions in each step, by what they waited for.
-- A step without a sample has no row.  Once detail is gone, a step is an hour.
CREATE FUNCTION load_by_wait(server bigint, since timestamptz,
    until timestamptz, step interval)
RETURNS TABLE (at timestamptz, blocked integer, waits jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH sample AS MATERIALIZED (
        SELECT date_bin(step, a.sampled_at, since) AS at, a.seconds, a.blocked,
            a.sessions, a.tasks
        FROM samples_between(server, since, until - interval '1 us') a
        WHERE step < '1 hour'
    ), part AS (
        SELECT u.at, u.seconds, s.kind, t.state, t.wait_type
        FROM (SELECT at, session, task, sum(seconds) AS seconds
                FROM sample, unnest(sessions, tasks) one (session, task)
                GROUP BY 1, 2, 3) u,
            LATERAL (SELECT * FROM sampled_session
                WHERE hash = u.session OFFSET 0) s,
            LATERAL (SELECT * FROM sampled_task WHERE hash = u.task OFFSET 0) t
        UNION ALL
        SELECT l.hour, l.seconds, l.kind, l.state, l.wait_type
        FROM load_between(server, since, until - interval '1 us') l
        WHERE step >= '1 hour'
    ), covered AS (
        SELECT at, sum(seconds) AS seconds, max(blocked) AS blocked
        FROM sample GROUP BY at
        UNION ALL
        SELECT DISTINCT at, 3600, NULL::integer FROM part WHERE step >= '1 hour'
    )
    SELECT c.at, c.blocked, coalesce(jsonb_object_agg(w.wait,
            round((w.seconds / nullif(c.seconds, 0))::numeric, 2))
        FILTER (WHERE w.wait IS NOT NULL), '{}')
    FROM covered c LEFT JOIN (
        SELECT at, coalesce(wait_type, 'CPU') AS wait, sum(seconds) AS seconds
        FROM part
        WHERE state = 'active'
            AND coalesce(kind, '') NOT IN ('background', 'darling', 'replication')
        GROUP BY 1, 2) w USING (at)
    GROUP BY c.at, c.blocked;
END;
