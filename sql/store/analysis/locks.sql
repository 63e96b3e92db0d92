-- Those whom others wait for: each program that holds locks, though its
-- sessions may take turns, and the synchronous replicas.
WITH chained AS MATERIALIZED (
    -- The end of a long pile-up tells enough.
    SELECT s AS seen, s.*, (b.a).seconds,
        (b.a).seconds * recency(s.sampled_at, :window_end) AS weight
    FROM (SELECT a FROM activity a
            WHERE server_id = :server_id AND blocked > 0
                AND sampled_at BETWEEN :window_start AND :window_end
            ORDER BY sampled_at DESC LIMIT 40) b,
        sessions_of(b.a) s
    WHERE s.head_blocker IS NOT NULL
), held AS (
    SELECT h.*, w.blocked_seconds, w.waited, w.queries, w.lock_object,
        w.weight AS blocked_weight
    FROM (SELECT sampled_at, head_blocker,
                sum(least(seconds, wait_seconds)) AS blocked_seconds, sum(weight) AS weight,
                max(coalesce(wait_seconds, statement_seconds)) AS waited,
                string_agg(DISTINCT CASE WHEN kind = 'replication' THEN kind
                    ELSE query_id::text END, E'\n') AS queries,
                mode() WITHIN GROUP (ORDER BY extra->>'lock_object') AS lock_object
            FROM chained WHERE blocked_by IS NOT NULL GROUP BY 1, 2) w
        JOIN chained h ON h.sampled_at = w.sampled_at AND h.session_id = w.head_blocker
    WHERE NOT h.extra ? 'in_cycle'
), holder AS (
    SELECT (array_agg(seen ORDER BY sampled_at DESC))[1] AS s,
        count(DISTINCT session_id) AS sessions,
        greatest(sum(blocked_seconds), max(waited)) AS value, max(waited) AS longest,
        sum(blocked_weight) / nullif(sum(sum(blocked_weight)) OVER (), 0) AS share,
        min(sampled_at - waited * interval '1 s') AS began_at,
        max(sampled_at) AS last_at,
        string_agg(DISTINCT queries, E'\n') AS queries,
        mode() WITHIN GROUP (ORDER BY lock_object) AS lock_object,
        mode() WITHIN GROUP (ORDER BY query_id) AS query_id,
        mode() WITHIN GROUP (ORDER BY CASE WHEN state = 'active'
            THEN wait_class(wait_type) ELSE 'idle' END) AS wait_class
    FROM held GROUP BY program, login, database, kind
    ORDER BY share DESC LIMIT 3
), committing AS MATERIALIZED (
    -- A statement's age includes its work, so the wait is timed by the samples.
    SELECT count(*) AS sessions, min((
            SELECT min(p.sampled_at) FROM sessions_between(:server_id, s.sampled_at
                - least(s.statement_seconds, 120) * interval '1 s', s.sampled_at) p
            WHERE p.session_id = s.session_id AND p.wait_type = s.wait_type))
        FILTER (WHERE place = 1) AS began_at, max(sampled_at) AS last_at
    FROM (SELECT *, row_number() OVER (ORDER BY statement_seconds DESC) AS place
        FROM sessions_at(:server_id, :window_end)
        WHERE is_commit_wait(wait_type) AND statement_seconds >= 0.05) s
    HAVING count(*) > 0
)
SELECT jsonb_strip_nulls(jsonb_build_object('kind', 'blocker',
    'key', coalesce((s).program, ''), 'database', (s).database,
    'query_id', query_id::text, 'wait_class', wait_class,
    'subject', CASE WHEN sessions > 1 THEN program_label((s).program)
        ELSE session_label((s).session_id, (s).kind, (s).program) END,
    'suffix', ' on ' || quote_name(lock_object),
    'value', value, 'share', share, 'is_reported', longest >= 5,
    'is_lasting', (s).transaction_seconds >= 2,
    'began_at', iso(began_at),
    'ended_at', CASE WHEN last_at < :window_end::timestamptz - interval '6 s'
        THEN iso(last_at) END,
    'objects', fact_list(ARRAY[lock_object]), 'blocked_queries', fact_list(ARRAY[queries]),
    'who', who('head_blocker', s) - '{role, not_captured}'::text[]
        || jsonb_build_object('lock_object', lock_object)))
FROM holder WHERE value >= 1
UNION ALL
SELECT jsonb_strip_nulls(f.fact || jsonb_build_object('key', '',
    'wait_class', 'replication', 'began_at', iso(c.began_at)))
FROM committing c, synchronous_replica(:server_id, :window_end) r, LATERAL (VALUES
    (jsonb_build_object('kind', 'synchronous_replica', 'subject', r.label,
        'value', c.sessions, 'who', r.entry - '{role, not_captured}'::text[])),
    (jsonb_build_object('kind', 'commit_wait', 'subject', 'Commits',
        'suffix', ', ' || quote_name(r.entry->>'object'),
        'value', date_part('epoch', c.last_at - c.began_at)))) f (fact)
