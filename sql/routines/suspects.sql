-- Where alerts look for whom to name.  Each gives entries of a brief's "who".

-- For a headline: 'session 57 of "billing"', 'query 123 of "report"'.
CREATE FUNCTION suspect_label(entry jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN entry ->> 'object' IS NOT NULL THEN concat(
        replace(entry ->> 'role', '_', ' '), ' ', quote_name(entry ->> 'object'))
    WHEN (entry ->> 'sessions')::integer > 1
        OR entry ->> 'session_id' IS NULL AND entry ? 'query_id'
    THEN concat(coalesce('query ' || (entry ->> 'query_id'), 'one statement'),
        ' of ' || quote_name(entry ->> 'program'))
    WHEN entry ->> 'session_id' IS NOT NULL THEN concat('session ',
        entry ->> 'session_id', ' of ' || quote_name(entry ->> 'program'))
    WHEN entry ->> 'kind' = 'prepared_transaction' THEN 'a prepared transaction'
    ELSE 'program ' || quote_name(entry ->> 'program') END;

-- For a headline, which never holds a host: SQL Server's name for a replica.
CREATE FUNCTION replica_label(name text, fact jsonb) RETURNS text
LANGUAGE sql STABLE
RETURN CASE WHEN fact ? 'replica'
    THEN coalesce((SELECT 'Replica ' || quote_name(r.name)
            FROM replica_server(replica_label.name) r), 'A replica')
        || ' of ' || quote_name(fact ->> 'group_name')
    ELSE 'Replica ' || quote_name(name) END;

-- In a PostgreSQL replica's fact about itself, the host is its upstream's.
CREATE FUNCTION replica_host(fact jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN coalesce(fact -> 'replica', CASE WHEN NOT fact ? 'is_paused' THEN fact -> 'host' END);

CREATE FUNCTION replica_context(name text, fact jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_strip_nulls(jsonb_build_object('host', replica_host(fact),
    'object', CASE WHEN fact ? 'replica'
        THEN coalesce((SELECT r.name FROM replica_server(replica_context.name) r),
            'a replica of ' || (fact ->> 'group_name'))
        ELSE name END));

-- A "who" that says why there is no suspect.
CREATE FUNCTION who_unknown(why text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN jsonb_build_array(who_of('unknown', NULL, why));

-- An object, which has none of a session's fields.
CREATE FUNCTION who_object(role text, object text, known jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN who_of(role, coalesce(known, '{}') || jsonb_build_object('object', object),
    'it is no session');

-- A session that a collector saw, with what the activity sample adds.
CREATE FUNCTION who_sampled(role text, server bigint, moment timestamptz,
    known jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN coalesce((
    SELECT known || who(role, s) FROM sessions_at(server, moment) s
    WHERE s.session_id::text = known ->> 'session_id'
        AND s.login IS NOT DISTINCT FROM known ->> 'login' LIMIT 1),
    who_of(role, known, 'the session was not in the last activity sample'));

-- The statements most often sampled in some waits, each with the last session
-- that ran it.  Time on CPU is the wait "CPU".
CREATE FUNCTION sampled_suspects(role text, server bigint, since timestamptz,
    until timestamptz, waits text[])
RETURNS TABLE (query_id bigint, seconds float8, entry jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT (g.last).query_id, g.seconds, who(role, g.last)
        || jsonb_build_object('sessions', g.sessions,
            'sampled_seconds', round(g.seconds::numeric, 1),
            'share_percent', round(100 * g.seconds / nullif(g.total, 0)))
    FROM (
        SELECT (array_agg(s ORDER BY s.kind = 'parallel', s.sampled_at DESC))[1]
                AS last,
            count(DISTINCT s.session_id) FILTER (WHERE s.kind <> 'parallel')
                AS sessions,
            sum(a.seconds)::float8 AS seconds,
            sum(sum(a.seconds)) OVER () AS total
        FROM samples_between(server, since, until) a, sessions_of(a) s
        WHERE s.state = 'active' AND s.kind NOT IN ('darling', 'replication')
            AND coalesce(s.wait_type, 'CPU') = ANY (waits)
        GROUP BY s.database, s.program, coalesce(s.query_id, s.statement_hash)
        ORDER BY 3 DESC LIMIT 4) g;
END;

-- A statement that is known only by the server's totals for it.
CREATE FUNCTION who_statement(role text, server bigint, t statement_row)
RETURNS jsonb
LANGUAGE sql STABLE
RETURN who_of(role, jsonb_build_object('query_id', t.query_id::text,
        'database', t.database, 'login', t.login, 'calls', t.calls,
        'cpu_ms', t.cpu_ms, 'log_bytes', t.log_bytes, 'writes', t.writes,
        'statement', (SELECT x.statement FROM query_text x
            WHERE x.server_id = server AND x.query_id = t.query_id)),
    'the server''s totals for a statement name no session');

-- The oldest open transactions of one database, or with NULL of all.
CREATE FUNCTION oldest_transactions(server bigint, moment timestamptz,
    in_database text, at_least_seconds float8) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    SELECT jsonb_agg(entry) FROM (
        SELECT who('oldest_transaction', s) AS entry
        FROM sessions_at(server, moment) s
        WHERE s.kind NOT IN ('darling', 'parallel', 'replication')
            AND s.transaction_seconds >= at_least_seconds
            AND (in_database IS NULL OR s.database = in_database)
        ORDER BY s.transaction_seconds DESC LIMIT 3) t);

-- What holds vacuum back, oldest first.  A snapshot is as old as the oldest
-- transaction that it saw, so of equals the first to begin is the cause.
CREATE FUNCTION horizon_holders(server bigint, moment timestamptz)
RETURNS TABLE (place bigint, xmin_age float8, entry jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT row_number() OVER (ORDER BY (f.value -> 'xmin_age')::float8 DESC,
            (f.value -> 'transaction_seconds')::float8 DESC NULLS FIRST),
        (f.value -> 'xmin_age')::float8,
        CASE f.value ->> 'holder'
            WHEN 'slot' THEN who_object('replication_slot', f.value ->> 'name', k)
            WHEN 'replica' THEN who_object('replica', f.value ->> 'name', k)
            WHEN 'prepared_transaction' THEN who_of('horizon_holder', k
                || jsonb_build_object('kind', 'prepared_transaction',
                    'gid', f.value -> 'name'),
                'it is no session, so it cannot be killed')
            ELSE who_of('horizon_holder', k, 'the server gave none') END
    FROM facts_at(server, 'horizon_holder', moment) f,
        jsonb_concat(f.value - '{holder,name}'::text[],
            jsonb_build_object('database', nullif(f.database, ''))) k;
END;

-- The files that grew most in the last hour or two passes.
CREATE FUNCTION grown_files(server bigint, moment timestamptz)
RETURNS TABLE (database text, path text, grown_bytes float8, entry jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT f.database, f.value ->> 'path', g.bytes,
        who_object('file', f.key, f.value - 'path' || jsonb_build_object(
            'database', f.database, 'grown_bytes', g.bytes))
    FROM facts_at(server, 'file', moment) f
    CROSS JOIN LATERAL (
        SELECT (f.value -> 'size_bytes')::float8 - min(m.value) AS bytes
        FROM metric_between(server, 'file.size_bytes', moment
            - greatest('70 min', duration_of_passes(server, 'files', 2)), moment) m
        WHERE m.database = f.database AND m.object = f.key) g
    ORDER BY g.bytes DESC NULLS LAST, (f.value -> 'size_bytes')::float8 DESC;
END;

-- The last sample before a moment, for a server that then went silent.
CREATE FUNCTION last_seen_running(server bigint, moment timestamptz)
RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    SELECT jsonb_agg(entry) FROM (
        SELECT who('last_seen_running', s)
            || jsonb_build_object('sampled_at', iso(s.sampled_at)) AS entry
        FROM sessions_at(server, (SELECT max(a.sampled_at)
            FROM samples_between(server, moment - interval '1 day', moment) a)) s
        WHERE s.state = 'active' AND s.kind = 'client'
        ORDER BY s.statement_seconds DESC NULLS LAST LIMIT 3) t);

-- 'SQL Agent is stopped on "a", "b"', of a server's group; else NULL.
CREATE FUNCTION stopped_agents(server bigint, moment timestamptz) RETURNS text
LANGUAGE sql STABLE
RETURN (
    SELECT 'SQL Agent is stopped on '
        || string_agg(quote_name(g.name), ', ' ORDER BY g.name)
        || coalesce((SELECT format('; %s is the preferred backup replica of %s, so log'
                    ' backups that follow that preference have stopped',
                quote_name(b.name), quote_name(b.group_name))
            FROM backup_replicas(server, moment) b WHERE NOT b.is_agent_running
            ORDER BY b.group_name LIMIT 1), '')
    FROM group_members(server) g, facts_at(g.id, 'service', moment) f
    WHERE f.key = 'agent' AND NOT (f.value ->> 'is_running')::boolean);

-- The last lines of the error log, and severe errors, up to a moment.
CREATE FUNCTION last_errors(server bigint, moment timestamptz) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    SELECT jsonb_agg(line) FROM (
        SELECT jsonb_strip_nulls(jsonb_build_object(
            'happened_at', iso(e.happened_at),
            'error_number', e.value -> 'error_number',
            'server_message', left(e.value ->> 'server_message', 300))) AS line
        FROM events_between(server, moment - interval '30 min', moment) e
        WHERE e.kind IN ('error_log', 'severe_error')
        ORDER BY e.value ? 'error_number' DESC, e.happened_at DESC LIMIT 5) t);

-- For the start of a headline.
CREATE FUNCTION program_label(program text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN coalesce('Program ' || quote_name(nullif(program, '')), 'A program with no name');

-- The group of logged errors that has grown most of late, of some categories.
-- A database or SQLSTATE of NULL is any, and the SQLSTATE "unknown" is none.
CREATE FUNCTION commonest_error(server bigint, since timestamptz, until timestamptz,
    in_database text, state text, categories text[])
RETURNS TABLE (database text, value jsonb, count float8)
LANGUAGE sql STABLE ROWS 1
BEGIN ATOMIC
    SELECT nullif(e.database, ''), (array_agg(e.value ORDER BY e.happened_at DESC))[1],
        sum((e.value->'count')::float8)
    FROM events_between(server, since - interval '1 min', until) e
    WHERE e.kind = 'error_log' AND e.value->>'category' = ANY (categories)
        AND e.database = coalesce(in_database, e.database)
        AND coalesce(coalesce(e.value->>'sqlstate', 'unknown') = state, true)
    GROUP BY e.database, e.value->>'group_key'
    ORDER BY bool_or(e.value ? 'is_overflow'),
        sum((e.value->'count')::float8 * CASE WHEN e.happened_at >= since THEN 1 ELSE 0.5 END)
        DESC
    LIMIT 1;
END;

-- The fields of "who" that a logged error gives.
CREATE FUNCTION error_who(error jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (SELECT jsonb_object_agg(key, value) FROM jsonb_each(error)
    WHERE key IN ('login', 'host', 'program', 'statement', 'query_id', 'sqlstate',
        'server_message'));

-- For a headline: ' with SQLSTATE 2200H (at its limit) about sequence "ids"'.
CREATE FUNCTION error_suffix(state text, message text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN concat(' with SQLSTATE ' || CASE WHEN state ~ '^(\d|P0|XX)' THEN state
        ELSE quote_name(nullif(state, 'unknown')) END,
    ' (' || error_meaning(state) || ')',
    (SELECT ' about ' || m[1] || ' ' || quote_name(m[2]) FROM error_object(message) m
        -- PostgreSQL takes a customer's name in double quotes for a missing column.
        WHERE state <> '42703' OR m[2] ~ '^[a-z_][a-z0-9_.]*$'));

-- The kind and the name of the first object that an error's message quotes.  It
-- comes before any colon, and so before any value.
CREATE FUNCTION error_object(message text) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN regexp_match(message, '^(?:nextval: )?[^:"]*\m'
    '(sequence|constraint|relation|column|index|table|view) "([^"]+)"');
