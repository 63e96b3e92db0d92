-- One row for each chain, whose value is its longest wait.
SELECT * FROM stored_passes(:servers, :times) stored, LATERAL (
WITH chained AS MATERIALIZED (
    SELECT * FROM blocking_at(stored.server_id, stored.as_of)
), chain AS (
    SELECT head_blocker, count(*) AS waiters, max(wait_seconds) AS longest,
        (array_agg(database ORDER BY wait_seconds DESC NULLS LAST))[1]
            AS database,
        (array_agg(extra ->> 'lock_object' ORDER BY blocked_by <> head_blocker,
            wait_seconds DESC NULLS LAST))[1] AS lock_object
    FROM chained
    WHERE blocked_by IS NOT NULL
    GROUP BY head_blocker
)
SELECT c.database,
    concat_ws(' ', h.kind, h.program, keyed_hash(h.login), c.lock_object)
        AS cause,
    concat_ws(' ', c.head_blocker, h.login_time, h.transaction_start)
        AS occurrence,
    -- A table's name is looked up when it is first seen, which is worth a moment.
    CASE WHEN c.longest >= 2.5 OR c.lock_object IS NOT NULL
        OR h.extra ? 'locked_tables' THEN c.longest END AS value,
    concat(session_label(c.head_blocker, h.kind, h.program),
        CASE h.state
            WHEN 'idle_in_transaction' THEN concat(', idle in a transaction',
                ' for ' || format_duration(h.idle_seconds), ',')
            WHEN 'active' THEN ', running for ' || format_duration(h.statement_seconds)
                || ',' END,
        ' blocks ', pluralize(c.waiters, 'session'),
        ' on ' || quote_name(c.lock_object), ' in ' || quote_name(c.database),
        -- A reader stops nobody until something exclusive queues behind it.
        (SELECT concat(', ', count(*), ' of them queued behind session ',
                m.session_id, ' of ' || quote_name(m.program), ', a victim too')
            FROM chained m JOIN chained w ON w.blocked_by = m.session_id
            WHERE m.blocked_by = c.head_blocker
                AND m.extra ->> 'lock_mode' IN ('AccessExclusiveLock', 'Sch-M')
                AND m.session_id <> c.head_blocker
            GROUP BY m.session_id, m.program ORDER BY count(*) DESC LIMIT 1),
        '; the longest has waited ' || format_duration(c.longest), '.') AS headline,
    jsonb_strip_nulls(jsonb_build_object(
        'head_blocker', c.head_blocker::text, 'blocked_sessions', c.waiters,
        'lock_object', c.lock_object, 'program', h.program,
        'wait_type', (SELECT min(wait_type) FROM chained
            WHERE blocked_by = c.head_blocker),
        'statement', left(h.statement, 500))) AS context
FROM chain c
LEFT JOIN chained h ON h.session_id = c.head_blocker
ORDER BY c.longest DESC NULLS LAST
LIMIT 200
OFFSET 0) observed
