-- The passes inside :spans, oldest first, in rounds that are judged together.
-- A round is a second, or longer so that there are no more than 300.
WITH span AS (
    SELECT * FROM json_to_recordset(:spans::json)
        s (server_id bigint, collector text, since timestamptz, until timestamptz)
), pass AS (
    SELECT s.server_id, s.collector, p.sampled_at
    FROM span s, LATERAL (
        SELECT sampled_at FROM samples_between(s.server_id, s.since, s.until)
        WHERE s.collector = 'activity'
            AND sampled_at > s.since AND sampled_at < s.until
        UNION ALL
        SELECT sampled_at FROM metric_sample
        WHERE server_id = s.server_id AND collector = s.collector
            AND sampled_at > s.since AND sampled_at < s.until) p
), latest AS (
    SELECT date_bin((SELECT greatest('1 s', (max(sampled_at) - min(sampled_at)) / 300)
            FROM pass), sampled_at, 'epoch') AS round,
        server_id, collector, max(sampled_at) AS last_success
    FROM pass GROUP BY 1, 2, 3
)
SELECT * FROM latest WHERE NOT was_in_maintenance(server_id, last_success)
ORDER BY round, server_id, last_success DESC
