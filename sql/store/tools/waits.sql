-- PostgreSQL's waits are sampled, so samples stand in at both ends of the window:
-- for a pass that began before it, and for the time since the last pass.
WITH pass AS NOT MATERIALIZED (
    SELECT sampled_at, sampled_at - seconds * interval '1 s' AS began_at
    FROM metric_sample
    WHERE server_id = :server_id AND collector = 'waits'
        AND sampled_at BETWEEN :window_start AND :window_end
), edge AS MATERIALIZED (
    SELECT e.* FROM server, retention, LATERAL (
        SELECT true, :window_start::timestamptz,
            (SELECT CASE WHEN began_at < :window_start THEN sampled_at END
                FROM pass ORDER BY sampled_at LIMIT 1)
        WHERE :window_start >= detail_from
        UNION ALL
        SELECT false, greatest(:window_start, :window_end::timestamptz - interval '2 min',
            (SELECT sampled_at + interval '1 us' FROM pass
                ORDER BY sampled_at DESC LIMIT 1)), :window_end
        WHERE :window_end >= detail_from) e (is_first, since, until)
    WHERE id = :server_id AND engine = 'postgresql' AND e.until IS NOT NULL
), measured AS MATERIALIZED (
    SELECT metric, object, total, seconds
    FROM (SELECT coalesce(max(until) + interval '1 us', :window_start) AS since
            FROM edge WHERE is_first) whole,
        metric_sums(:server_id, 'waits', whole.since, :window_end)
    WHERE metric IN ('wait.seconds', 'wait.count')
    UNION ALL
    SELECT 'wait.seconds', coalesce(l.wait_type, 'CPU'), l.seconds, NULL
    FROM edge, load_sampled(:server_id, since, until + interval '1 us') l
    WHERE l.state = 'active' AND l.kind NOT IN ('darling', 'replication')
), span AS (
    SELECT coalesce((SELECT max(seconds) FROM measured), 0)
        + coalesce((SELECT sum(a.seconds)
            FROM edge, samples_between(:server_id, since, until) a), 0) AS seconds
), wait AS (
    SELECT object AS wait_type,
        sum(total) FILTER (WHERE metric = 'wait.seconds') AS seconds,
        sum(total) FILTER (WHERE metric = 'wait.count') AS waits
    FROM measured GROUP BY object
)
SELECT wait_type, wait_class(wait_type) AS class,
    round_amount(seconds) AS wait_seconds,
    round_amount(100 * seconds / (SELECT sum(seconds) FROM wait)) AS percent,
    round_amount(seconds / (SELECT nullif(seconds, 0) FROM span)) AS average_sessions,
    round_amount(waits) AS waits,
    round_amount(1000 * seconds / nullif(waits, 0)) AS average_wait_ms
FROM wait
WHERE seconds > 0
    AND (:wait_type::text IS NULL OR lower(wait_type) = lower(:wait_type))
ORDER BY seconds DESC, wait_type
LIMIT :limit
