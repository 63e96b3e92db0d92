SELECT s.name AS server_name, s.engine, i.version, i.edition, i.role,
    coalesce(s.group_name, i.group_name) AS group_name, to_json(s.tags) AS tags,
    to_json(s.databases) AS databases, i.started_at,
    CASE WHEN s.paused THEN 'paused'
        WHEN c.last_attempt IS NULL THEN 'not_yet_sampled'
        ELSE coalesce(c.cause, (SELECT min(cause)
            FROM gaps_between(s.id, now(), now())
            WHERE collector = 'activity' AND ended_at IS NULL), 'collecting')
    END AS state,
    c.last_success AS last_sampled_at, in_maintenance(s.id) AS in_maintenance,
    coalesce(held.severity::text,
        CASE WHEN a.blocked IS NULL THEN 'unknown' ELSE 'ok' END) AS health,
    held.alerts AS holding_alerts, cardinality(a.sessions) AS busy_sessions,
    a.blocked AS blocked_sessions,
    (SELECT round_amount(max(value)) FROM metric_at(s.id, 'cpu.percent', :window_end))
        AS cpu_percent,
    (SELECT round_amount(max(value))
        FROM metric_at(s.id, 'connections.percent', :window_end))
        AS connections_percent
FROM live_server s
LEFT JOIN server_info i ON i.server_id = s.id
LEFT JOIN collection c ON c.server_id = s.id AND c.collector = 'activity'
LEFT JOIN LATERAL sample_at(s.id, :window_end) a ON true
CROSS JOIN LATERAL (
    SELECT max(severity) FILTER (WHERE severity > 'info') AS severity,
        coalesce(json_agg(json_build_object('metric_name', metric,
            'severity', severity) ORDER BY severity DESC, metric), '[]') AS alerts
    FROM (SELECT metric, max(severity) AS severity FROM alert
        WHERE server_id = s.id AND recovered_at IS NULL AND dismissed_at IS NULL
            AND disposition = 'raised' AND fired_at <= :window_end
        GROUP BY metric) m) held
ORDER BY s.name
LIMIT :limit
