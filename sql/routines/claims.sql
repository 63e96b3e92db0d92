-- The identity's claim with that id, or with NULL its live ones, of which two
-- mean that a call must say which.  The last three columns each save most reads
-- a round trip.
CREATE FUNCTION claims_of(holder bigint, wanted bigint)
RETURNS TABLE (claim_id bigint, request_id bigint, server_id bigint,
    live boolean, practice boolean, pinned_at timestamptz,
    server_name text, engine text, has_unshown_alerts boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.id, c.request_id, r.server_id,
        c.ended_at IS NULL AND c.expires_at > now(), r.kind = 'practice',
        (r.subject ->> 'pinned_at')::timestamptz, s.name::text, s.engine,
        EXISTS (SELECT FROM unshown_alerts(c.id))
    FROM (
        SELECT * FROM claim WHERE id = wanted
        UNION ALL
        SELECT * FROM live_claim WHERE wanted IS NULL
    ) c
    JOIN request r ON r.id = c.request_id
    LEFT JOIN live_server s ON s.id = r.server_id
    WHERE c.identity_id = holder
    ORDER BY r.kind = 'practice' DESC
    LIMIT 2;
END;

-- What the broker must know of a caller, in one round trip: a row for each of
-- its live claims, and at least one row.
CREATE FUNCTION caller_context(i identity)
RETURNS TABLE (expired boolean, scope bigint[], has_profiles boolean,
    claim_id bigint, request_id bigint, server_id bigint,
    live boolean, practice boolean, pinned_at timestamptz,
    server_name text, engine text, has_unshown_alerts boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT i.expires_at <= now(),
        CASE WHEN num_nonnulls(i.routes, i.servers, i.tags) > 0 THEN identity_scope(i) END,
        EXISTS (SELECT FROM profile), c.*
    FROM (SELECT) one
    LEFT JOIN claims_of(i.id, NULL) c ON true;
END;
