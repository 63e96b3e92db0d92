-- The leading alert is the gravest that still holds and has someone to name.
SELECT s.name AS server_name, s.engine, r.kind, r.subject,
    group_of(s) IS NOT NULL OR r.group_name IS NOT NULL AS is_in_group,
    a.id AS alert_id, a.metric, a.context,
    coalesce(a.fired_at, (r.subject ->> 'pinned_at')::timestamptz, now())
        AS as_of,
    least(r.opened_at, a.fired_at, (r.subject ->> 'pinned_at')::timestamptz)
        AS began_at
FROM request r
LEFT JOIN server s ON s.id = r.server_id
LEFT JOIN LATERAL (
    SELECT * FROM alert
    WHERE request_id = coalesce((r.subject ->> 'replays')::bigint, r.id)
        AND (r.kind <> 'practice'
            OR fired_at <= (r.subject ->> 'pinned_at')::timestamptz)
    ORDER BY recovered_at IS NULL DESC,
        coalesce(who -> 0 ->> 'role', 'unknown') = 'unknown', severity DESC, id DESC
    LIMIT 1) a ON true
WHERE r.id = :request_id
