-- The costliest and the commonest statements, each against its own history.
WITH pass AS MATERIALIZED (
    SELECT 'recent' AS period, series_point(sampled_at, :window_end, :step) AS point,
        sampled_at AS at, s.*
    FROM statement_sample s
    WHERE server_id = :server_id
        AND sampled_at BETWEEN series_detail_from(:window_start) AND :window_end
    UNION ALL
    SELECT h.period, date_part('epoch', h.hour), h.hour + '1 hour', s.*
    FROM series_hours(:window_start, :window_end) h, LATERAL (
        SELECT * FROM statement_hourly
        WHERE server_id = :server_id AND sampled_at = h.hour OFFSET 0) s
), span AS MATERIALIZED (
    SELECT period, point, max(at) AS at, nullif(sum(seconds::float8), 0) AS seconds
    FROM pass GROUP BY 1, 2
), delta AS MATERIALIZED (
    SELECT period, point, at, recency(at, :window_end) AS weight, unnest(keys) AS key,
        unnest(calls) AS calls, unnest(duration_ms) AS duration_ms,
        unnest(rows) AS rows, unnest(logical_reads) AS reads,
        unnest(physical_reads) AS disk_reads, unnest(temp_bytes) AS temp_bytes,
        unnest(log_bytes) AS log_bytes
    FROM pass
), keyed AS MATERIALIZED (
    SELECT d.*, k.query_id, coalesce(k.database, '') AS database
    FROM (SELECT key, sum(duration_ms * weight) AS recent_ms,
                sum(log_bytes * weight) AS log_bytes,
                sum(duration_ms::float8) FILTER (WHERE at >= :window_start) AS duration_ms,
                sum(calls::float8) FILTER (WHERE at >= :window_start) AS calls,
                sum(temp_bytes::float8) FILTER (WHERE at >= :window_start) AS temp_bytes
            FROM delta GROUP BY key) d,
        LATERAL (SELECT * FROM statement_key WHERE hash = d.key OFFSET 0) k
), chosen AS MATERIALIZED (
    SELECT r.query_id, r.database, is_control_statement(t.statement) AS is_control,
        is_maintenance_statement(t.statement) AS is_maintenance
    FROM (SELECT query_id, database,
                row_number() OVER (ORDER BY sum(recent_ms) DESC NULLS LAST) <= 25
                OR row_number() OVER (ORDER BY sum(duration_ms) DESC NULLS LAST) <= 15
                OR row_number() OVER (ORDER BY sum(calls) DESC NULLS LAST) <= 25
                OR row_number() OVER (ORDER BY sum(log_bytes) DESC NULLS LAST) <= 3
                OR row_number() OVER (ORDER BY sum(temp_bytes) DESC NULLS LAST) <= 5
                    AND sum(temp_bytes) > 0 AS is_chosen
            FROM keyed GROUP BY 1, 2 HAVING sum(calls) > 0) r
        LEFT JOIN LATERAL (SELECT statement FROM query_text
            WHERE server_id = :server_id AND query_id = r.query_id OFFSET 0) t ON true
    WHERE r.is_chosen
), summed AS MATERIALIZED (
    SELECT k.query_id, k.database, d.period, d.point, sum(d.calls::float8) AS calls,
        sum(d.duration_ms::float8) AS duration_ms, sum(d.rows::float8) AS rows,
        sum(d.reads::float8) AS reads, sum(d.disk_reads::float8) AS disk_reads,
        sum(d.temp_bytes::float8) AS temp_bytes, sum(d.log_bytes::float8) AS log_bytes
    FROM delta d JOIN keyed k USING (key) JOIN chosen USING (query_id, database)
    GROUP BY 1, 2, 3, 4
), point AS (
    SELECT c.*, p.period, p.at, p.seconds, nullif(s.calls, 0) AS calls, s.duration_ms,
        s.rows, s.reads, s.disk_reads, s.temp_bytes, s.log_bytes,
        p.at < min(p.at) FILTER (WHERE s.calls > 0)
            OVER (PARTITION BY c.query_id, c.database) AS is_before_first
    FROM chosen c CROSS JOIN span p
        LEFT JOIN summed s USING (query_id, database, period, point)
    WHERE NOT c.is_control
)
SELECT jsonb_strip_nulls(jsonb_build_object('kind', m.kind, 'key', p.query_id::text,
        'query_id', p.query_id::text, 'database', nullif(p.database, ''))),
    series_of(array_agg((p.period, p.at, p.seconds, m.value,
        CASE WHEN m.is_per_call THEN coalesce(p.calls, 0) END)::reading))
FROM point p, LATERAL (VALUES
    -- A series that never reaches its least value is left out.
    ('statement_slower', p.duration_ms / p.calls, true, 0),
    ('statement_reads', p.reads / p.calls, true, 12),
    ('statement_rows', p.rows / p.calls, true, 20),
    ('statement_spills', CASE WHEN p.is_before_first THEN 0
        ELSE p.temp_bytes / p.calls END, true, 1),
    ('statement_calls', coalesce(p.calls, 0) / p.seconds, false, 0.2),
    ('statement_stopped', coalesce(p.calls, 0) / p.seconds, false, 0.2),
    ('statement_scans', CASE WHEN p.reads >= 150 * p.calls AND p.reads >= 10 * p.rows
        THEN p.reads ELSE 0 END / p.seconds, false, 500),
    ('statement_writes', p.log_bytes / p.calls, true, 500),
    -- A run is counted when it ends, though it may have spanned many readings.
    ('statement_new', coalesce(p.duration_ms, 0) / CASE WHEN p.seconds > 0
        THEN greatest(p.seconds, p.duration_ms / p.calls / 1000) END, false, 4),
    ('statement_log', coalesce(p.log_bytes, 0) / p.seconds, false, 5e5),
    ('statement_disk', coalesce(p.disk_reads, 0) / p.seconds, false, 2000))
    m (kind, value, is_per_call, least_value)
WHERE m.value IS NOT NULL
    AND (NOT p.is_maintenance OR m.kind IN ('statement_log', 'statement_disk'))
GROUP BY m.kind, p.query_id, p.database
HAVING max(m.value - m.least_value) >= 0 AND (m.kind <> 'statement_new'
    OR bool_or(p.is_before_first AND p.at >= :window_start))
