-- PostgreSQL's waits are sampled, so the samples since the last pass count too.
WITH tail AS (
    SELECT greatest(:window_start::timestamptz, (
        SELECT max(sampled_at) FROM metric_sample
        WHERE server_id = :server_id AND collector = 'waits'
            AND sampled_at BETWEEN :window_start AND :window_end)) AS since
    FROM server
    WHERE id = :server_id AND engine = 'postgresql'
), recent AS MATERIALIZED (
    SELECT greatest(since, :window_end::timestamptz - interval '2 min') AS since
    FROM tail, retention WHERE :window_end >= detail_from
), measured AS MATERIALIZED (
    SELECT metric, object, total, seconds
    FROM metric_sums(:server_id, 'waits', :window_start, :window_end)
    WHERE metric IN ('wait.seconds', 'wait.count')
    UNION ALL
    SELECT 'wait.seconds', coalesce(l.wait_type, 'CPU'), l.seconds, NULL
    FROM recent, load_sampled(:server_id, since + interval '1 us',
        :window_end + interval '1 us') l
    WHERE l.state = 'active' AND l.kind NOT IN ('darling', 'replication')
), span AS (
    SELECT coalesce((SELECT max(seconds) FROM measured), 0)
        + coalesce((SELECT sum(a.seconds) FROM recent,
            samples_between(:server_id, since + interval '1 us', :window_end) a), 0) AS seconds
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
