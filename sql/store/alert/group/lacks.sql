SELECT s.name AS server_name, w.lacks, w.message
FROM group_warnings(:server_id) w JOIN server s ON s.id = w.server_id
ORDER BY w.lacks, w.message
LIMIT 10
