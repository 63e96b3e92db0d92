-- For each of :facts, in order: its statement, who runs it, and what it touches.
WITH counted AS MATERIALIZED (
    SELECT k.query_id, k.database, k.login, k.object, k.plan_hash, d.*
    FROM (SELECT key, sum(calls * w) AS calls, sum(duration_ms * w) AS duration_ms,
                sum(log_bytes * w) AS log_bytes, sum(logical_reads) AS reads,
                min(sampled_at) AS first_at
            FROM statement_deltas(:server_id, :window_start, :window_end, '4 hours'),
                recency(sampled_at, :window_end) w
            GROUP BY key) d,
        LATERAL (SELECT * FROM statement_key WHERE hash = d.key OFFSET 0) k
), connection_group AS MATERIALIZED (
    SELECT database, jsonb_strip_nulls(value) AS value FROM current_fact
    WHERE server_id = :server_id AND kind = 'connection_group'
), fact AS MATERIALIZED (
    SELECT f.place, f.value AS given,
        coalesce((f.value->>'query_id')::bigint, alike.query_id) AS query_id,
        coalesce(f.value->>'database', alike.database, (SELECT database
            FROM connection_group WHERE value->'login' = f.value->'who'->'login'
            ORDER BY value->'connections' DESC LIMIT 1)) AS database,
        (f.value->>'began_at')::timestamptz - least(:step::interval * 3, '10 s')
            AS well_before,
        coalesce(f.value->'who'->>'statement', (SELECT statement FROM query_text
            WHERE server_id = :server_id
                AND query_id = (f.value->>'query_id')::bigint)) AS statement
    FROM jsonb_array_elements(:facts) WITH ORDINALITY f (value, place)
        -- The log may give a statement's text, but not its id or its database.
        LEFT JOIN LATERAL (SELECT c.query_id, c.database
            FROM counted c JOIN query_text t USING (query_id)
            WHERE f.value->>'kind' = 'errors' AND NOT f.value ? 'query_id'
                AND t.server_id = :server_id
                AND c.database = coalesce(f.value->>'database', c.database)
                AND left(t.statement, 12) = left(f.value->'who'->>'statement', 12)
                AND statement_shape(t.statement)
                    = statement_shape(f.value->'who'->>'statement')
            ORDER BY c.login = f.value->'who'->>'login' DESC LIMIT 1) alike ON true
), sampled AS MATERIALIZED (
    SELECT t.query_id, s.database, s.login, s.host, s.program, t.state,
        wait_class(t.wait_type) AS wait_class, sum(u.weight) AS weight
    FROM (SELECT session, task, sum(weight) AS weight
            FROM (SELECT seconds * recency(sampled_at, :window_end) AS weight,
                    unnest(sessions) AS session, unnest(tasks) AS task
                FROM samples_between(:server_id, :window_start, :window_end)) a
            GROUP BY 1, 2) u,
        LATERAL (SELECT * FROM sampled_task WHERE hash = u.task OFFSET 0) t,
        LATERAL (SELECT * FROM sampled_session WHERE hash = u.session OFFSET 0) s
    WHERE s.kind <> 'parallel'
    GROUP BY 1, 2, 3, 4, 5, 6, 7
), present AS MATERIALIZED (
    SELECT query_id, database, program, session_id, login_time, statement_seconds, extra
    FROM sessions_at(:server_id, :window_end) WHERE kind = 'client' AND state = 'active'
), connected AS MATERIALIZED (
    SELECT object AS program, min(sampled_at) AS since
    FROM metric_between(:server_id, 'connections.by_program',
        series_detail_from(:window_start), :window_end)
    GROUP BY 1
), known AS MATERIALIZED (
    -- With the tables that have lately gone, which a statement may still name.
    SELECT DISTINCT f.database, n.name,
        lower(substr(n.name, strpos(n.name, '.') + 1)) AS word
    FROM (SELECT * FROM fact_changes(:server_id,
                :window_end::timestamptz - interval '24 hours', :window_end)
            UNION ALL
            SELECT since, kind, database, key, value, NULL FROM current_fact
            WHERE server_id = :server_id AND kind IN ('table', 'index')) f,
        LATERAL (SELECT CASE f.kind WHEN 'table' THEN f.key
            WHEN 'index' THEN f.old_value->>'table' END AS name) n
    WHERE f.database IN (SELECT database FROM fact) AND n.name IS NOT NULL
), touched AS MATERIALIZED (
    SELECT s.database, s.statement,
        array_agg(o.name ORDER BY o.depth, o.place) FILTER (WHERE o.is_table) AS tables,
        array_agg(o.name) AS objects
    FROM (SELECT DISTINCT database, statement FROM fact) s,
        LATERAL (SELECT lower(s.statement) AS text,
            regexp_split_to_array(lower(s.statement), '\W+') AS words OFFSET 0) w,
        LATERAL (SELECT name, bool_or(is_table) AS is_table, min(depth) AS depth,
                min(place) AS place
            FROM (SELECT t.name, true AS is_table, 0 AS depth,
                    strpos(w.text, t.word) AS place
                FROM known t
                WHERE t.database = s.database AND strpos(w.text, t.word) > 0
                    AND (t.word = ANY (w.words) OR t.word ~ '\W')
                UNION ALL
                SELECT object_name, object_type ~ 'table|view', depth, NULL
                FROM statement_objects(:server_id, s.database, s.statement)) o
            GROUP BY name) o
    GROUP BY 1, 2
)
SELECT jsonb_strip_nulls(jsonb_build_object(
    'database', f.database, 'query_id', f.query_id::text,
    'wait_class', coalesce(f.given->>'wait_class', (
        SELECT wait_class FROM sampled s
        WHERE (s.query_id, s.database) = (f.query_id, f.database) AND state = 'active'
        GROUP BY 1 HAVING sum(weight) > 0.005 ORDER BY sum(weight) DESC LIMIT 1)),
    'tables', coalesce(f.given->>'tables', fact_list(t.tables)),
    'objects', fact_list(t.objects || btrim(f.given->>'objects', E'\n')),
    'call_ms', greatest(c.duration_ms / nullif(c.calls, 0), 1000 * p.statement_seconds),
    'is_write', f.statement ~* '\m(insert|update|delete|merge|copy)\M'
        OR c.log_bytes > 40 * c.calls,
    -- A statement that has long worked does not begin to fail by itself.
    'is_victim', CASE WHEN f.given->>'kind' = 'errors' AND c.first_at < f.well_before
        THEN true END,
    'is_reported', CASE WHEN f.given->>'kind' = 'statement_stopped'
        THEN reads_error_log(:server_id) END,
    'is_lookup', is_lookup_statement(f.statement),
    'is_old_caller', (SELECT since FROM connected WHERE program = w.who->>'program')
        < f.well_before,
    'is_busy_caller', CASE WHEN f.given->>'kind' = 'statement_new' THEN EXISTS (
        SELECT FROM (SELECT jsonb_array_elements_text(value->'query_ids')::bigint
                FROM connection_group WHERE value->'program' = w.who->'program'
            UNION ALL
            SELECT query_id FROM sampled WHERE program = w.who->>'program') r (query_id)
            JOIN counted o USING (query_id)
        WHERE o.query_id <> f.query_id AND o.first_at < f.well_before AND o.reads > 0) END,
    -- A pool's connections are older than the work that now fills them.
    'holds_pool', (SELECT sum((value->'idle')::integer) = 0
            AND :window_end::timestamptz - max((value->'oldest_seconds')::float8)
                * interval '1 s' < f.well_before
        FROM connection_group
        WHERE value->'program' = w.who->'program' AND database = f.database),
    'who', w.who))
FROM fact f
    LEFT JOIN touched t USING (database, statement)
    LEFT JOIN LATERAL (SELECT login, host, program FROM sampled s
        WHERE (s.query_id, s.database) = (f.query_id, f.database)
        GROUP BY 1, 2, 3 HAVING sum(weight) > 0.005
        ORDER BY sum(weight) DESC LIMIT 1) s ON true
    LEFT JOIN LATERAL (SELECT * FROM counted c
        WHERE (c.query_id, c.database) = (f.query_id, f.database)
        ORDER BY duration_ms DESC LIMIT 1) c ON true
    -- Too quick to be sampled: whoever ran it last, or its login's only program.
    LEFT JOIN LATERAL (SELECT value->>'program' AS program, value->>'host' AS host
        FROM (SELECT value, value->'query_ids' ? f.query_id::text AS ran_it, u.has_no_id,
                count(*) OVER () AS groups,
                count(*) FILTER (WHERE u.has_no_id) OVER () AS groups_without_id
            FROM connection_group,
                -- A statement that does not parse has no id, and is never sampled.
                LATERAL (SELECT f.given->>'kind' IN ('errors', 'statement_stopped')
                    AND NOT value ? 'query_ids' AND value->'unused' < value->'connections'
                    AND NOT EXISTS (SELECT FROM sampled o
                        WHERE o.program = value->>'program' AND o.weight > 0.1)
                    AS has_no_id) u
            WHERE database = f.database
                AND value->>'login' = coalesce(f.given->'who'->>'login', c.login)) g
        WHERE (ran_it OR groups = 1 OR has_no_id AND groups_without_id = 1)
            -- In a pool, a newcomer's name has replaced that of the statement's caller.
            AND (f.given->>'kind' <> 'statement_stopped' OR (SELECT since FROM connected
                WHERE program = value->>'program') < f.well_before)
            AND value->>'program' <> ''
        ORDER BY ran_it DESC NULLS LAST, value->'connections' DESC LIMIT 1) g ON true
    LEFT JOIN LATERAL (SELECT * FROM present p
        WHERE (p.query_id, p.database) = (f.query_id, f.database)
            AND p.program IS NOT DISTINCT FROM s.program
        ORDER BY statement_seconds DESC LIMIT 1) p ON true
    CROSS JOIN LATERAL (SELECT CASE WHEN f.given->'who' ? 'session_id' THEN '{}'
            ELSE jsonb_strip_nulls(jsonb_build_object('session_id', p.session_id::text,
                'login_time', p.login_time, 'job', p.extra->'job',
                'step', p.extra->'step')) END
        || jsonb_strip_nulls(jsonb_build_object('statement', f.statement,
            'query_id', f.query_id::text, 'login', coalesce(s.login, c.login),
            'host', coalesce(s.host, g.host), 'program', coalesce(s.program, g.program),
            'procedure', nullif(c.object, 'nested'), 'plan_hash', c.plan_hash))
        || coalesce(f.given->'who', '{}') AS who) w
ORDER BY f.place
