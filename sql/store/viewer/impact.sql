-- What the server went through, from the first sign of any alert until the last cleared.
WITH span AS MATERIALIZED (
    SELECT r.server_id, count(a.id) > 0 AS has_alerts,
        least(r.opened_at, min(least(a.fired_at, a.began_at,
            -- Blocking began as long before its alert as the longest had waited.
            CASE WHEN a.evidence ? 'chain' AND a.unit = 'seconds'
                THEN a.observed_at - a.value * interval '1 s' END,
            CASE WHEN a.context ? 'finding_id' AND a.evidence #> '{story,0}' ? 'unit'
                THEN (a.evidence #>> '{story,0,began_at}')::timestamptz END))) AS began,
        CASE WHEN bool_or(a.id IS NOT NULL AND a.recovered_at IS NULL) THEN now()
            ELSE greatest(r.opened_at, max(a.recovered_at)) END AS ended,
        bool_or(a.recovered_at IS NULL) AS is_ongoing
    FROM request r LEFT JOIN alert a ON a.request_id = r.id
    WHERE r.id = :id::bigint
    GROUP BY r.id
), sampled AS MATERIALIZED (
    SELECT s.*, a.* FROM span s, retention k, LATERAL (
        SELECT sum(seconds) AS seconds, max(blocked) AS most_blocked,
            sum(blocked * seconds) AS blocked_seconds
        FROM samples_between(s.server_id, began, ended)) a
    WHERE s.has_alerts AND s.began >= k.detail_from AND a.seconds > 0
)
SELECT s.began AS began_at, s.ended AS ended_at,
    CASE WHEN s.has_alerts THEN concat(
        CASE WHEN s.is_ongoing THEN 'It has lasted ' ELSE 'It lasted ' END,
        format_duration(extract(epoch FROM s.ended - s.began)), ', from ',
        to_char(s.began, 'YYYY-MM-DD HH24:MI:SS"Z"'), '.',
        CASE WHEN s.server_id IS NOT NULL AND NOT EXISTS (SELECT FROM sampled)
            THEN ' There are no detailed samples of that time.' END) END AS duration,
    (SELECT concat('Up to ', pluralize(most_blocked, 'session'),
            CASE most_blocked WHEN 1 THEN ' was' ELSE ' were' END, ' blocked at once;',
            ' the waits add up to ', format_duration(blocked_seconds), (
                SELECT ', mostly in ' || quote_name(program)
                FROM load_sampled(server_id, began, ended)
                WHERE wait_type ~ '^(Lock:|LCK_)' AND program <> ''
                GROUP BY program HAVING sum(seconds) > blocked_seconds / 2
                ORDER BY sum(seconds) DESC LIMIT 1), '.')
        FROM sampled WHERE most_blocked > 0) AS blocking,
    (SELECT concat('Active sessions averaged ', round(l.during, 1),
            ', against ' || round(l.before, 1) || ' before', '.')
        FROM sampled, LATERAL (
            SELECT avg(total) FILTER (WHERE at >= began) AS during,
                avg(total) FILTER (WHERE at < began) AS before
            FROM load_by_wait(server_id, began - interval '15 min', ended, '10 s'),
                LATERAL (SELECT coalesce(sum(value::numeric), 0) AS total
                    FROM jsonb_each_text(waits)) t) l
        WHERE l.during IS NOT NULL) AS load,
    (SELECT 'The server counted ' || string_agg(pluralize(total, noun), ', ' ORDER BY noun)
            || ' in those minutes.'
        FROM sampled p, (VALUES ('errors.count', 'failed statement'),
                ('logins.refused', 'refused login'), ('deadlocks.count', 'deadlock'),
                ('attentions.count', 'cancelled request')) counter (metric, noun),
            LATERAL (SELECT sum(value)::bigint AS total
                FROM metric_between(p.server_id, metric, began, ended + interval '5 min',
                    '1 year') m
                WHERE m.sampled_at - m.seconds * interval '1 s' < ended) t
        WHERE total > 0) AS failures
FROM span s
