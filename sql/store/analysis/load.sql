-- Sampled sessions: at work in all, by program and by statement; and waiting,
-- by what for.
WITH sample AS MATERIALIZED (
    SELECT series_point(sampled_at, :window_end, :step) AS point, sampled_at,
        seconds::float8, sessions, tasks, ages
    FROM samples_between(:server_id, series_detail_from(:window_start), :window_end)
), hour AS MATERIALIZED (
    SELECT h.period, date_part('epoch', h.hour) AS point, h.hour, m.seconds::float8
    FROM series_hours(:window_start, :window_end) h, LATERAL (
        SELECT seconds FROM metric_hourly WHERE server_id = :server_id
            AND collector IN ('waits', 'load') AND hour = h.hour
        ORDER BY collector LIMIT 1) m
), span AS MATERIALIZED (
    SELECT 'recent' AS period, point, max(sampled_at) AS at, sum(seconds) AS seconds
    FROM sample GROUP BY point
    UNION ALL
    SELECT period, point, hour + '1 hour', seconds FROM hour
), seen AS MATERIALIZED (
    SELECT *, coalesce(query_id, statement_hash) AS statement,
        CASE WHEN state = 'active' THEN wait_class(wait_type) ELSE 'idle' END
            AS wait_class
    FROM (SELECT 'recent' AS period, u.point, u.at, u.seconds, u.has_paused,
            t.query_id, t.statement_hash, s.login, s.host, s.program, s.database,
            s.kind, t.state, t.wait_type
        FROM (SELECT point, session, task, (age & 4294967295) >= 200 AS has_paused,
                    max(sampled_at) AS at, sum(seconds) AS seconds
                FROM (SELECT point, sampled_at, seconds, unnest(sessions) AS session,
                    unnest(tasks) AS task, unnest(ages) AS age FROM sample) a
                GROUP BY 1, 2, 3, 4) u,
            LATERAL (SELECT * FROM sampled_session WHERE hash = u.session OFFSET 0) s,
            LATERAL (SELECT * FROM sampled_task WHERE hash = u.task OFFSET 0) t
        UNION ALL
        SELECT h.period, h.point, h.hour, l.seconds, true, l.query_id,
            l.statement_hash, l.login, l.host, l.program, l.database, l.kind, l.state,
            l.wait_type
        FROM hour h, LATERAL (SELECT * FROM load_hourly
            WHERE server_id = :server_id AND hour = h.hour OFFSET 0) l) s
    WHERE (state = 'active' OR state = 'idle_in_transaction' AND has_paused)
        AND coalesce(kind NOT IN ('darling', 'replication'), true)
), keyed AS MATERIALIZED (
    SELECT k.*, s.period, s.point, s.at, s.seconds, s.query_id, s.statement_hash,
        s.login, s.host, s.program, s.database AS its_database, s.wait_type,
        s.wait_class, s.seconds * recency(s.at, :window_end) AS weight
    FROM seen s, LATERAL (VALUES ('load', '', '', s.state = 'active'),
        ('caller', s.program, '', s.state = 'active' AND s.kind = 'client'),
        ('statement_load', s.statement::text, coalesce(s.database, ''),
            s.state = 'active' AND s.kind IS DISTINCT FROM 'parallel'),
        ('pile_up', s.wait_class, '', coalesce(s.kind, 'client') = 'client'
            AND s.wait_class NOT IN ('cpu', 'parallelism', 'backup')))
        k (kind, key, database, applies)
    WHERE k.key IS NOT NULL AND k.applies
), leading_key AS MATERIALIZED (
    SELECT kind, key, database FROM (SELECT kind, key, database,
            row_number() OVER (PARTITION BY kind ORDER BY sum(seconds) DESC) <= 5
            OR row_number() OVER (PARTITION BY kind ORDER BY sum(weight) DESC) <= 10
                AS leads
        FROM keyed WHERE at >= :window_start GROUP BY 1, 2, 3) k
    WHERE leads
), main AS (
    SELECT DISTINCT ON (kind, key, database) *,
        sum(weight) OVER (PARTITION BY kind, key, database, program)
            >= 0.75 * sum(weight) OVER (PARTITION BY kind, key, database) AS is_most
    FROM (SELECT kind, key, database, query_id, login, host, program, its_database,
            wait_class, mode() WITHIN GROUP (ORDER BY wait_type) AS wait_type,
            min(statement_hash) AS statement_hash, sum(weight) AS weight
        FROM keyed JOIN leading_key USING (kind, key, database)
        WHERE at >= :window_start GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9) m
    ORDER BY kind, key, database, weight DESC
), history AS (
    SELECT k.kind, k.key, k.database, series_of(array_agg((p.period, p.at, p.seconds,
            coalesce(s.seconds, 0) / nullif(p.seconds, 0), NULL)::reading)) AS history
    FROM leading_key k CROSS JOIN span p
        LEFT JOIN (SELECT kind, key, database, period, point, sum(seconds) AS seconds
                FROM keyed JOIN leading_key USING (kind, key, database)
                GROUP BY 1, 2, 3, 4, 5) s
            USING (kind, key, database, period, point)
    GROUP BY 1, 2, 3
)
SELECT jsonb_strip_nulls(jsonb_build_object('kind', kind, 'key', key)
    || CASE kind
    WHEN 'load' THEN '{"subject": "The server"}'
    WHEN 'caller' THEN jsonb_build_object('subject', program_label(key),
        'who', jsonb_build_object('login', m.login, 'host', m.host, 'program', key))
    ELSE jsonb_build_object('query_id', m.query_id::text, 'database', m.its_database,
        'wait_class', m.wait_class,
        'subject', CASE WHEN kind = 'pile_up' THEN coalesce(
            'Wait ' || quote_name(m.wait_type),
            'Idling in a transaction') END,
        'suffix', CASE WHEN kind = 'pile_up' THEN CASE WHEN m.is_most THEN ' of '
            ELSE ', some of ' END || quote_name(m.program) END,
        'who', jsonb_build_object('login', m.login, 'host', m.host,
            'program', m.program, 'wait_type', m.wait_type,
            'statement', (SELECT left(statement, 8000)
                FROM statement_text WHERE hash = m.statement_hash))) END),
    h.history
FROM history h JOIN main m USING (kind, key, database)
