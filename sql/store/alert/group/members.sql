-- role_before is what each member was before its last change in the window.
SELECT g.name AS server_name,
    CASE WHEN c.changed_at IS NULL THEN i.role
        WHEN c.is_promotion THEN 'replica' ELSE 'primary' END AS role_before,
    CASE WHEN c.changed_at IS NULL THEN i.role
        WHEN c.is_promotion THEN 'primary' ELSE 'replica' END AS role_after,
    c.changed_at AS role_changed_at, i.read_at, i.started_at,
    NOT EXISTS (SELECT FROM gaps_between(g.id, :window_end, :window_end)
        WHERE collector = 'activity') AS is_answering,
    (SELECT (value ->> 'is_running')::boolean
        FROM facts_at(g.id, 'service', :window_end)
        WHERE key = 'agent') AS is_agent_running
FROM request r, group_members(r.server_id) g
JOIN server_info i ON i.server_id = g.id
LEFT JOIN LATERAL (
    SELECT * FROM role_changes(g.id, :window_start, :window_end)
    ORDER BY changed_at DESC LIMIT 1) c ON true
WHERE r.id = :request_id AND (r.group_name IS NOT NULL OR r.kind = 'question')
ORDER BY g.name
LIMIT 20
