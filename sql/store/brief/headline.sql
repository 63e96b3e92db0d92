SELECT CASE WHEN found.is_own THEN f.headline ELSE append_clause(
        coalesce(r.subject ->> 'headline', a.headline,
            'A person asks about server ' || quote_name(s.name) || '.'),
        CASE WHEN found.adds_cause THEN 'the likely cause: ' || replace(rtrim(
            lower(left(f.headline, 1)) || substr(f.headline, 2), '.'),
            '; the likely cause: ', ', probably because ') END)
    END AS headline,
    r.question, r.subject ->> 'data_mode' AS question_written_mode
FROM request r
LEFT JOIN server s ON s.id = r.server_id
LEFT JOIN alert a ON a.id = :alert_id
LEFT JOIN request_finding(:request_id, :alert_id) found ON true
LEFT JOIN finding f ON f.id = found.id
WHERE r.id = :request_id
