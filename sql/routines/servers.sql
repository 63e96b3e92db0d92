-- All that the broker can do to a policy table: add a server that has no
-- rights, and retire one that has no remediation login.  So it can neither
-- move a server that an action could reach, nor free its name for another.

CREATE VIEW live_server AS SELECT * FROM server WHERE removed_at IS NULL;
GRANT SELECT ON live_server TO darling_collect;

-- A server and the others of its group.  One without a group reads no other.
CREATE FUNCTION group_members(wanted bigint)
RETURNS TABLE (id bigint, name text)
LANGUAGE plpgsql STABLE ROWS 3
SET search_path = darling, pg_temp SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    shared text := (SELECT coalesce(s.group_name, i.group_name)
        FROM server s LEFT JOIN server_info i ON i.server_id = s.id WHERE s.id = wanted);
BEGIN
    IF shared IS NULL THEN
        RETURN QUERY SELECT s.id, s.name::text FROM live_server s WHERE s.id = wanted;
    ELSE
        RETURN QUERY SELECT s.id, s.name::text
        FROM live_server s LEFT JOIN server_info i ON i.server_id = s.id
        WHERE coalesce(s.group_name, i.group_name) = shared;
    END IF;
END
$$;

-- The registration that already covers some of these databases, if any.
CREATE FUNCTION covering_server(wanted_fingerprint text, wanted text[])
RETURNS text
LANGUAGE sql STABLE
RETURN (
    SELECT min(s.name)
    FROM live_server s LEFT JOIN server_info i ON i.server_id = s.id
    WHERE wanted_fingerprint = coalesce(s.fingerprint, i.fingerprint)
        AND coalesce(s.databases && wanted, true));

CREATE FUNCTION register_server(actor text, reason text, wanted server)
RETURNS TABLE (outcome text, server_id bigint, other_name text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = darling, pg_temp AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('darling: registering a server')),
        set_actor(actor, reason);
    other_name := covering_server(wanted.fingerprint, wanted.databases);
    IF other_name = wanted.name THEN
        outcome := 'skipped';
    ELSIF other_name IS NOT NULL THEN
        outcome := 'collided';
    ELSIF EXISTS (SELECT FROM live_server WHERE name = wanted.name) THEN
        outcome := 'name_taken';
    ELSE
        INSERT INTO server (name, engine, url, ca_pem, password_ref,
            fingerprint, tags, databases, cores)
        VALUES (wanted.name, wanted.engine, wanted.url, wanted.ca_pem,
            wanted.password_ref, wanted.fingerprint,
            coalesce(wanted.tags, '{}'), wanted.databases, wanted.cores)
        RETURNING 'added', id INTO outcome, server_id;
    END IF;
    RETURN NEXT;
END
$$;

-- Returns false if only an administrator may remove the server.
CREATE FUNCTION retire_server(actor text, reason text, wanted bigint)
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = darling, pg_temp AS $$
BEGIN
    PERFORM set_actor(actor, reason);
    UPDATE server SET removed_at = now()
    WHERE id = wanted AND removed_at IS NULL
        AND NOT EXISTS (SELECT FROM remediation WHERE server_id = wanted);
    RETURN FOUND;
END
$$;

REVOKE ALL ON FUNCTION register_server, retire_server FROM PUBLIC;
GRANT EXECUTE ON FUNCTION register_server, retire_server TO darling_broker;

-- "ok", or why a server's sessions are not being sampled or alerted on.
CREATE FUNCTION server_state(server bigint) RETURNS text
LANGUAGE sql STABLE
RETURN (
    SELECT CASE WHEN s.paused THEN 'paused'
        WHEN in_maintenance(s.id) THEN 'maintenance'
        WHEN c.last_attempt IS NULL THEN 'starting'
        ELSE coalesce((
            SELECT min(cause) FROM gaps_between(s.id, now(), now())
            WHERE collector = 'activity' AND ended_at IS NULL), c.cause, 'ok')
    END
    FROM live_server s
    LEFT JOIN collection c ON c.server_id = s.id AND c.collector = 'activity'
    WHERE s.id = server);

-- The command that sets a remediation login again.
CREATE FUNCTION remediation_command(r remediation) RETURNS text
LANGUAGE sql STABLE STRICT
BEGIN ATOMIC
    SELECT concat_ws(' ', 'darlingctl server remediation', shell_quote(s.name),
        '--login', shell_quote(r.login),
        '--password ' || shell_quote(r.password_ref),
        '--sslcert ' || shell_quote(r.endpoint ->> 'sslcert'),
        '--sslkey ' || shell_quote(r.endpoint ->> 'sslkey'))
    FROM server s WHERE s.id = r.server_id;
END;
