-- Autovacuum only starts freezing at 100%, so an age that passes it and then
-- falls is the ordinary cycle.  Fewer than three readings cannot tell.
SELECT * FROM stored_passes(:servers, :times) stored, LATERAL (
SELECT n.database, 'wraparound' AS cause, NULL AS occurrence,
    CASE WHEN r.readings[1] < r.readings[2] OR r.readings[2] < r.readings[3]
        THEN 0 ELSE r.readings[3] END AS value,
    format('Database %s is at %s%% of its freeze_max_age, and not falling.',
        quote_name(n.database), floor(n.value)) AS headline,
    -- A template is not watched, so no tool could be asked about it.
    (SELECT jsonb_build_object('database', key) FROM current_fact
        WHERE (server_id, kind, database, key) = (stored.server_id, 'database', '', n.database))
        AS context
FROM metric_at(stored.server_id, 'wraparound.percent', stored.as_of) n
LEFT JOIN last_readings(stored.server_id, 'wraparound.percent', stored.as_of, 3) r
    USING (database)
ORDER BY n.value DESC
LIMIT 300
OFFSET 0) observed
