SELECT CASE WHEN found.is_own THEN f.headline ELSE append_cause(
        coalesce(r.subject ->> 'headline', a.headline,
            'A person asks about server ' || quote_name(s.name) || '.'),
        CASE WHEN found.adds_cause THEN f.headline END)
    END AS headline,
    r.question, r.subject ->> 'data_mode' AS question_written_mode
FROM request r
LEFT JOIN server s ON s.id = r.server_id
LEFT JOIN alert a ON a.id = :alert_id
LEFT JOIN request_finding(:request_id, :alert_id) found ON true
LEFT JOIN finding f ON f.id = found.id
WHERE r.id = :request_id
