-- The seconds of a window that a source has data for.  A roll-up that is full
-- may have dropped a minor statement.
SELECT coalesce(sum(seconds::float8), 0) AS seconds, coalesce(bool_or(is_cut), false) AS is_cut
FROM (SELECT CASE WHEN :source::text = 'statements' THEN 'statements'
            WHEN :window_start >= detail_from
                AND (:source = 'activity' OR engine = 'postgresql') THEN 'activity'
            ELSE 'waits' END AS source
        FROM server, retention WHERE id = :server_id) s,
    LATERAL (
        SELECT seconds, seconds > 600 AND cardinality(keys) >= 500 AS is_cut
        FROM statement_passes_with_days(:server_id, :window_start, :window_end, '1 day')
        WHERE source = 'statements'
        UNION ALL
        SELECT seconds, false FROM samples_between(:server_id, :window_start, :window_end)
        WHERE source = 'activity'
        UNION ALL
        SELECT seconds, false
        FROM metric_passes(:server_id, 'waits', :window_start, :window_end, '1 day')
        WHERE source = 'waits') pass
