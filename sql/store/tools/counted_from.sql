-- A server's own counters are read in passes, and a pass cannot be split.  This is
-- when the window's first pass of :source began, if that was before the window.
SELECT began AS counted_from_at
FROM (SELECT sampled_at - seconds * interval '1 s' AS began
    FROM (SELECT sampled_at, seconds FROM statement_sample
        WHERE :source::text = 'statements' AND server_id = :server_id
        UNION ALL
        SELECT sampled_at, seconds FROM metric_sample
        WHERE :source = 'waits' AND server_id = :server_id AND collector = 'waits') pass
    WHERE sampled_at BETWEEN :window_start AND :window_end
    ORDER BY sampled_at LIMIT 1) first
WHERE began < :window_start
