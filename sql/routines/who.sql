-- How alerts and briefs describe a session.

CREATE FUNCTION session_label(id integer, kind text, program text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN id > 0
    THEN concat('Session ', id::text, ' of ' || quote_name(nullif(program, '')))
    ELSE coalesce('The ' || replace(kind, '_', ' '), 'Something')
        || ' (no session)' END;

-- An entry of a brief's "who", from whichever of its fields are known; for what
-- is no session, "object" names it.  The rest are null, and not_captured says
-- why.  The role "unknown" is for when there is no suspect at all.
CREATE FUNCTION who_of(role text, known jsonb, why text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT jsonb_object_agg(f.name, NULL) || k.fields
        || jsonb_strip_nulls(jsonb_build_object('role', role,
            'session_id', k.fields ->> 'session_id',
            'statement', CASE WHEN length(k.fields ->> 'statement') > 4000
                THEN left(k.fields ->> 'statement', 4000) || '…[cut]' END,
            'not_captured', CASE WHEN NOT bool_and(k.fields ? f.name)
                THEN jsonb_build_array(jsonb_build_object('field',
                    string_agg(f.name, ', ' ORDER BY f.place)
                        FILTER (WHERE NOT k.fields ? f.name),
                    'why', why)) END))
    FROM jsonb_strip_nulls(coalesce(known, '{}')) k (fields),
        unnest('{session_id,login_time,login,host,program,database,statement}'
            ::text[]) WITH ORDINALITY f (name, place)
    GROUP BY k.fields);

CREATE FUNCTION who(role text, s session_row) RETURNS jsonb
LANGUAGE sql STABLE
RETURN who_of(role, s.extra || jsonb_build_object(
        'session_id', CASE WHEN s.session_id > 0 THEN s.session_id::text END,
        'login_time', s.login_time, 'login', s.login, 'host', s.host,
        'program', nullif(s.program, ''), 'database', s.database,
        'statement', s.statement, 'kind', s.kind,
        'state', s.state, 'transaction_start', s.transaction_start,
        'transaction_seconds', s.transaction_seconds,
        'statement_seconds', s.statement_seconds,
        'idle_seconds', s.idle_seconds, 'wait_type', s.wait_type,
        'wait_seconds', s.wait_seconds, 'blocked_by', s.blocked_by::text,
        'query_id', s.query_id::text), NULL)
    || jsonb_build_object('not_captured', (
        SELECT jsonb_agg(jsonb_build_object('field', m.field, 'why', m.why))
        FROM (VALUES
            ('session_id', s.session_id <= 0,
                'it is no session, so it cannot be killed'),
            ('login_time', s.login_time IS NULL, 'the server gave none'),
            ('login', s.login IS NULL, 'the server gave none'),
            ('host', s.host IS NULL, 'the server gave none'),
            ('program', nullif(s.program, '') IS NULL,
                'the client gave no name'),
            ('database', s.database IS NULL, 'the server gave none'),
            ('statement', s.statement IS NULL, 'the server gave none'),
            ('query_id', s.query_id IS NULL,
                'the server gave none for this statement'),
            ('job, step', NOT s.extra ? 'job', 'it runs no SQL Agent job'),
            ('plan_id', true, 'the server shows none for a session'),
            ('locked_tables', role = 'head_blocker'
                    AND NOT s.extra ? 'locked_tables',
                'it has locked none that could be named')
        ) m (field, missing, why) WHERE m.missing));

-- What else a session was sampled running in its transaction, oldest first:
-- in the last five minutes in which it worked, however long it has idled since.
CREATE FUNCTION earlier_statements(server bigint, s session_row) RETURNS jsonb
LANGUAGE plpgsql STABLE
SET search_path = darling, pg_temp SET plan_cache_mode = force_generic_plan
AS $$
BEGIN RETURN (
    SELECT coalesce(jsonb_agg(left(x.statement, 1000) ORDER BY e.seen), '[]')
    FROM (
        SELECT p.statement_hash, min(p.sampled_at) AS seen
        FROM sessions_between(server, s.sampled_at - interval '1 s' * least(
                s.transaction_seconds, coalesce(s.idle_seconds, 0) + 300),
            s.sampled_at - interval '1 s' * coalesce(s.idle_seconds - 1, 0)) p
        WHERE p.session_id = s.session_id AND p.login_time = s.login_time
            AND p.transaction_start IS NOT DISTINCT FROM s.transaction_start
            AND p.statement_hash <> s.statement_hash
        GROUP BY 1 ORDER BY 2 DESC LIMIT 5
    ) e JOIN statement_text x ON x.hash = e.statement_hash);
END
$$;
