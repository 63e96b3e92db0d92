-- The passes to replay, oldest first.  Of too many, those where an incident
-- peaked come first, and then an even spread.
WITH followed AS (
    SELECT c.collector, c.last_success, c.interval_ms,
        greatest(r.detail_from, now() - interval '30 days') AS since,
        c.first_success
    FROM collection c, retention r
    WHERE c.server_id = :server_id
        AND c.collector = ANY (string_to_array(:collectors, ' '))
), pass AS (
    SELECT a.sampled_at, a.blocked
    FROM followed f, samples_between(:server_id, f.since, 'infinity') a
    WHERE f.collector = 'activity' AND cardinality(a.sessions) > 0
    UNION ALL
    SELECT m.sampled_at, 0
    FROM followed f JOIN metric_sample m USING (collector)
    WHERE m.server_id = :server_id AND m.sampled_at >= f.since
    UNION ALL
    -- A collector of events or facts leaves no record of its passes.
    SELECT generate_series(f.last_success, greatest(f.since, f.first_success),
        -greatest(f.interval_ms, 1000) * interval '1 ms'), 0
    FROM followed f
    WHERE f.collector <> 'activity' AND NOT EXISTS (
        SELECT FROM series
        WHERE server_id = :server_id AND collector = f.collector)
), peak AS (
    SELECT unnest(ARRAY[observed_at, activity_at(server_id,
        activity_at(server_id, recovered_at) - interval '1 us')]) AS sampled_at
    FROM alert
    WHERE server_id = :server_id AND metric = :metric
        AND fired_at >= (SELECT min(since) FROM followed)
), ranked AS (
    SELECT sampled_at, count(*) OVER () AS stored,
        row_number() OVER in_time AS place,
        blocked > coalesce(lead(blocked) OVER in_time, 0) AS chain_ends
    FROM pass WINDOW in_time AS (ORDER BY sampled_at)
), chosen AS (
    SELECT * FROM ranked
    ORDER BY coalesce(sampled_at IN (SELECT * FROM peak), false) DESC,
        chain_ends DESC,
        -- Multiples of the golden ratio spread evenly however many are taken.
        place * 618034 % 1000000
    LIMIT :most
)
SELECT sampled_at AS moment, stored FROM chosen ORDER BY sampled_at
