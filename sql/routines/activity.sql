CREATE TYPE session_row AS (
    sampled_at          timestamptz,
    session_id          integer,    -- <= 0 for a blocker that is no session
    login_time          text,       -- the exact token that a kill takes back
    login               text,
    host                text,
    program             text,
    database            text,
    -- client, parallel, replication, backup, maintenance, background, darling,
    -- prepared_transaction, ...
    kind                text,
    state               text,       -- active, idle_in_transaction, idle, ...
    wait_type           text,       -- NULL on CPU, and when not active
    wait_seconds        float8,     -- on PostgreSQL, for lock waits only
    blocked_by          integer,    -- one parent
    head_blocker        integer,    -- its chain's root; NULL outside a chain
    transaction_start   text,       -- a token too
    transaction_seconds float8,
    statement_seconds   float8,     -- while active
    idle_seconds        float8,     -- while not
    statement_hash      bigint,
    query_id            bigint,
    statement           text,       -- the last one, if it is not active
    -- Never NULL.  On PostgreSQL: lock_mode and lock_object (waiters),
    -- locked_tables (blockers), leader_id (parallel workers), gid (prepared
    -- transactions), xmin_age (from 10,000), in_cycle (a deadlock, whose
    -- oldest transaction stands as the root).
    extra               jsonb
);

CREATE FUNCTION sessions_of(a activity) RETURNS SETOF session_row
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT a.sampled_at, s.session_id, s.login_time, s.login, s.host, s.program,
        s.database, s.kind, t.state, t.wait_type,
        (u.detail->'wait_seconds')::float8,
        (u.detail->'blocked_by')::integer,
        (u.detail->'head_blocker')::integer,
        coalesce(u.detail->>'transaction_start',
            iso(a.server_clock - age.transaction_us * interval '1 us')),
        coalesce((u.detail->'transaction_seconds')::float8,
            (age.transaction_us + abs(age.transaction_us)) / 2e6::float8),
        coalesce((u.detail->'statement_seconds')::float8,
            CASE WHEN t.state = 'active' THEN age.state_ms / 1e3::float8 END),
        coalesce((u.detail->'idle_seconds')::float8,
            CASE WHEN t.state <> 'active' THEN age.state_ms / 1e3::float8 END),
        t.statement_hash, t.query_id,
        (SELECT x.statement FROM statement_text x
            WHERE x.hash = t.statement_hash),
        coalesce(u.detail->'extra', '{}')
    FROM unnest(a.sessions, a.tasks, a.ages, a.details)
            u (session, task, ages, detail)
        CROSS JOIN LATERAL (SELECT
            nullif(u.ages >> 32, -2147483648) AS transaction_us,
            nullif(u.ages & 4294967295, 4294967295) AS state_ms) age
        -- OFFSET keeps these as lookups, never a hash of the whole table.
        LEFT JOIN LATERAL (SELECT * FROM sampled_session
            WHERE hash = u.session OFFSET 0) s ON true
        LEFT JOIN LATERAL (SELECT * FROM sampled_task
            WHERE hash = u.task OFFSET 0) t ON true;
END;

-- Every session of every sample.  For more than minutes, use load_between().
CREATE FUNCTION sessions_between(server bigint, since timestamptz,
    until timestamptz) RETURNS SETOF session_row
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.* FROM samples_between(server, since, until) a, sessions_of(a) s;
END;

-- Only sessions in a chain; samples without one cost nothing.  On PostgreSQL,
-- chains are traced once a waiting statement is 100 ms old.
CREATE FUNCTION blocking_between(server bigint, since timestamptz,
    until timestamptz) RETURNS SETOF session_row
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.* FROM activity a, sessions_of(a) s
    WHERE a.server_id = server AND a.sampled_at BETWEEN since AND until
        AND a.blocked > 0 AND s.head_blocker IS NOT NULL;
END;

-- A row for each chain in each sample.
CREATE FUNCTION chains_between(server bigint, since timestamptz, until timestamptz)
RETURNS TABLE (sampled_at timestamptz, head_blocker integer, login_time text,
    transaction_start text, blocked integer, longest float8)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT a.sampled_at, (c ->> 0)::integer, c ->> 1, c ->> 2, (c ->> 3)::integer,
        (c ->> 4)::float8
    FROM activity a, jsonb_array_elements(a.chains) c
    WHERE a.server_id = server AND a.sampled_at BETWEEN since AND until AND a.blocked > 0
    UNION ALL
    SELECT s.sampled_at, s.head_blocker,
        max(s.login_time) FILTER (WHERE s.session_id = s.head_blocker),
        max(s.transaction_start) FILTER (WHERE s.session_id = s.head_blocker),
        count(s.blocked_by)::integer, max(s.wait_seconds)
    FROM activity a, sessions_of(a) s
    WHERE a.server_id = server AND a.sampled_at BETWEEN since AND until AND a.blocked > 0
        AND a.chains IS NULL AND s.head_blocker IS NOT NULL
    GROUP BY 1, 2;
END;

-- A scalar function in SQL is planned anew by each statement that calls it, so
-- those on a hot path are PL/pgSQL, which keeps its plans.
CREATE FUNCTION newest_sample(server bigint, since timestamptz, until timestamptz)
RETURNS activity
LANGUAGE plpgsql STABLE
SET search_path = darling, pg_temp SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    newest activity;
BEGIN
    -- Alerts read each sample as it comes, and should not pay for the packs.
    IF since > now() - pack_age() THEN
        SELECT * INTO newest FROM activity a
        WHERE a.server_id = server AND a.sampled_at BETWEEN since AND until
        ORDER BY a.sampled_at DESC LIMIT 1;
    ELSE
        SELECT * INTO newest FROM samples_between(server, since, until) a
        ORDER BY a.sampled_at DESC LIMIT 1;
    END IF;
    RETURN newest;
END
$$;

-- The newest sample at or shortly before a moment, or a row of NULLs.
CREATE FUNCTION sample_at(server bigint, moment timestamptz) RETURNS activity
LANGUAGE plpgsql STABLE
SET search_path = darling, pg_temp SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    earliest    timestamptz := moment - interval '3 s';
    newest      activity := newest_sample(server, earliest, moment);
BEGIN
    -- Most calls find their sample without having to know the server's interval.
    IF newest.sampled_at IS NOT NULL THEN
        RETURN newest;
    END IF;
    earliest := earliest - interval '2 ms' * coalesce((SELECT c.interval_ms
        FROM collection c WHERE c.server_id = server AND c.collector = 'activity'), 5000);
    newest := newest_sample(server, earliest, moment);
    IF newest.sampled_at IS NOT NULL THEN
        RETURN newest;
    END IF;
    -- While the budget drops samples, the last that was stored stands for them.
    IF EXISTS (SELECT FROM budget_drop d
        WHERE d.server_id = server AND d.what = 'samples'
            AND d.hour BETWEEN earliest - interval '1 hour' AND moment
            AND d.first_at <= moment AND d.last_at >= earliest) THEN
        RETURN newest_sample(server, moment - interval '1 hour', moment);
    END IF;
    RETURN newest;
END
$$;

CREATE FUNCTION activity_at(server bigint, moment timestamptz) RETURNS timestamptz
LANGUAGE sql STABLE
RETURN (sample_at(server, moment)).sampled_at;

CREATE FUNCTION sessions_at(server bigint, moment timestamptz)
RETURNS SETOF session_row
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.* FROM sample_at(server, moment) a, sessions_of(a) s;
END;

-- As blocking_between(), for that one sample.
CREATE FUNCTION blocking_at(server bigint, moment timestamptz)
RETURNS SETOF session_row
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.* FROM sample_at(server, moment) a, sessions_of(a) s
    WHERE a.blocked > 0 AND s.head_blocker IS NOT NULL;
END;
