SELECT * FROM stored_passes(:servers, :times) stored, LATERAL (
WITH chain AS (
    SELECT head_blocker, count(blocked_by) AS waiters,
        sum(wait_seconds) FILTER (WHERE blocked_by IS NOT NULL) AS waited,
        min(kind) FILTER (WHERE session_id = head_blocker) AS kind,
        min(program) FILTER (WHERE session_id = head_blocker) AS program,
        min(left(statement, 500)) FILTER (WHERE session_id = head_blocker)
            AS statement,
        min(extra ->> 'lock_object') FILTER (WHERE blocked_by = head_blocker)
            AS lock_object
    FROM blocking_at(stored.server_id, stored.as_of)
    GROUP BY head_blocker
)
SELECT NULL AS database, 'total' AS cause, NULL AS occurrence,
    sum(waited) OVER () AS value,
    format('%s blocks %s of the %s that have waited %s in all%s.',
        session_label(head_blocker, kind, program), waiters,
        pluralize(sum(waiters) OVER ()::bigint, 'session'),
        format_duration(sum(waited) OVER ()), ', on ' || quote_name(lock_object)) AS headline,
    jsonb_strip_nulls(jsonb_build_object('head_blocker', head_blocker::text,
        'program', program, 'statement', statement, 'lock_object', lock_object,
        'blocked_sessions', sum(waiters) OVER (), 'chains', count(*) OVER ()))
        AS context
FROM chain
ORDER BY waited DESC NULLS LAST
LIMIT 1
OFFSET 0) observed
