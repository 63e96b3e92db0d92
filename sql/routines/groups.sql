-- Groups of servers that replicate one another: their names, and what does not
-- follow the primary when it moves.

-- The administrator's name for a server's group, or else the discovered one.
CREATE FUNCTION group_of(s server) RETURNS text
LANGUAGE sql STABLE
RETURN coalesce(s.group_name,
    (SELECT i.group_name FROM server_info i WHERE i.server_id = s.id));

-- The name of a discovered group.  identity is what its members share, and own_name
-- an availability group's own.  Where that is missing or taken, the group is named
-- for its first registered member.  Routes select by the name, so it then stays,
-- whichever member is renamed or leaves.
CREATE FUNCTION discovered_group(server bigint, identity text, own_name text)
RETURNS text
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH known AS MATERIALIZED (
        SELECT s.id, s.name, i.group_name, i.extra ->> 'system_name' AS system_name,
            coalesce(i.extra ->> 'cluster', i.extra ->> 'group_id') = identity AS is_member
        FROM live_server s LEFT JOIN server_info i ON i.server_id = s.id
    )
    SELECT c.name
    FROM (SELECT id, coalesce(own_name || '-' || name, name || '-group') AS name
            FROM known WHERE is_member OR id = server ORDER BY id LIMIT 1) first,
        LATERAL (VALUES
            (1, (SELECT group_name FROM known WHERE is_member AND group_name IS NOT NULL
                    AND NOT coalesce(starts_with(group_name, system_name), false)
                ORDER BY id LIMIT 1)),
            (2, own_name), (3, first.name), (4, first.name || '-' || first.id)) c (place, name)
    WHERE c.name IS NOT NULL AND NOT EXISTS (SELECT FROM known o
        WHERE NOT o.is_member AND o.id <> server AND lower(o.group_name) = lower(c.name)
            AND (c.place > 1 OR o.id < first.id))
    ORDER BY c.place LIMIT 1;
END;

-- The registered server that is an availability group's replica of that id.
CREATE FUNCTION replica_server(replica_id text)
RETURNS TABLE (id bigint, name text)
LANGUAGE sql STABLE ROWS 1
BEGIN ATOMIC
    SELECT s.id, s.name FROM live_server s JOIN current_fact f ON f.server_id = s.id
    WHERE f.kind = 'replica' AND f.database = '' AND f.key = replica_id
        AND f.value @> '{"is_local": true}' AND f.value ? 'replica'
    ORDER BY s.id LIMIT 1;
END;

-- For each availability group of a server, the replica that is preferred for backups,
-- by the newest word of any member.  One that is not registered has only its host.
CREATE FUNCTION backup_replicas(server bigint, moment timestamptz)
RETURNS TABLE (group_name text, id bigint, name text, host text, since timestamptz,
    is_agent_running boolean)
LANGUAGE sql STABLE ROWS 1
BEGIN ATOMIC
    SELECT b.key, r.id, r.name, b.value ->> 'backup_replica', b.since,
        (SELECT (value ->> 'is_running')::boolean FROM facts_at(r.id, 'service', moment)
            WHERE key = 'agent')
    FROM (SELECT DISTINCT ON (f.key) f.key, f.value, f.since
        FROM group_members(server) g
            JOIN collection c ON c.server_id = g.id AND c.collector = 'availability',
            facts_at(g.id, 'availability_group', moment) f
        WHERE f.value ? 'backup_replica_id' AND c.cause IS NULL
            AND f.key IN (SELECT key FROM facts_at(server, 'availability_group', moment))
        ORDER BY f.key, f.since DESC) b
    LEFT JOIN replica_server(b.value ->> 'backup_replica_id') r ON true;
END;

-- The SID that a server last showed for a login.
CREATE FUNCTION login_sid(server bigint, login text) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT min(key) FROM current_fact
    WHERE server_id = server AND kind = 'login' AND lower(value ->> 'login') = lower(login));

-- What a group's primary lacks that another member has.  message follows the primary's
-- name.  Nothing here is copied by itself, since each is an administrator's to give.
CREATE FUNCTION primary_lacks(server bigint)
RETURNS TABLE (lacks text, message text, fix text)
LANGUAGE sql STABLE ROWS 1
BEGIN ATOMIC
    SELECT DISTINCT ON (l.place, l.item) l.lacks,
        format('%s, unlike %s', l.message, quote_name(o.name)), l.fix
    FROM server s JOIN server_info i ON i.server_id = s.id AND i.role = 'primary',
        shell_quote(s.name) word,
        group_members(s.id) g JOIN server o ON o.id = g.id,
        LATERAL (
            SELECT 1, 'login', '', 'has no remediation login',
                format('darlingctl server remediation %s --login LOGIN --password REF', word)
            FROM remediation WHERE server_id = o.id
                AND NOT EXISTS (SELECT FROM remediation WHERE server_id = s.id)
            UNION ALL
            SELECT 2, 'arming', action, format('has %s not armed', action),
                format('darlingctl server arm %s %s', word, action)
            FROM live_armed WHERE server_id = o.id
                AND action NOT IN (SELECT action FROM live_armed WHERE server_id = s.id)
            UNION ALL
            SELECT 3, 'route', r.name, format('is not in route %s', quote_name(r.name)),
                concat('darlingctl route set ', shell_quote(r.name), CASE
                    WHEN route_selects(r, s) THEN ' --level 3'
                    ELSE ' --server "" --tag "" --group ' || shell_quote(group_of(s)) END)
            FROM route r WHERE route_selects(r, o) AND (NOT route_selects(r, s)
                -- Another route may do the same for this member.
                AND NOT EXISTS (SELECT FROM route own
                    WHERE route_selects(own, s) AND NOT route_selects(own, o)
                        AND own.level >= r.level AND own.channels @> r.channels
                        AND (own.families, own.metrics) = (r.families, r.metrics))
                OR r.id IN (SELECT route_id FROM route_server WHERE server_id = o.id
                    EXCEPT SELECT route_id FROM route_server WHERE server_id = s.id)
                AND route_selects(r, s))
            UNION ALL
            SELECT 4, 'helper', own.collector,
                format('lacks the grant or helper that collector %s needs', own.collector),
                format('darlingctl server probe %s', word)
            FROM collection own JOIN collection theirs USING (collector)
            WHERE own.server_id = s.id AND own.cause IN ('permission', 'not_supported')
                AND theirs.server_id = o.id AND theirs.last_success IS NOT NULL
                AND coalesce(theirs.cause NOT IN ('permission', 'not_supported'), true)
        ) l (place, lacks, item, message, fix)
    WHERE s.id = server AND o.id <> s.id
    ORDER BY l.place, l.item, o.name;
END;

-- What is amiss with the policy of each group, as whole clauses.  server_id is the member
-- to mend; or, where no primary is in sight, the one that last was.  Given a server,
-- only its group is looked at.
CREATE FUNCTION group_warnings(of_server bigint DEFAULT NULL)
RETURNS TABLE (server_id bigint, lacks text, message text, fix text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH member AS MATERIALIZED (
        SELECT s.id, s.name, coalesce(s.group_name, i.group_name) AS group_name, i.role
        FROM live_server s JOIN server_info i ON i.server_id = s.id
        WHERE coalesce(s.group_name, i.group_name) IS NOT NULL
            AND (of_server IS NULL OR s.id IN (SELECT id FROM group_members(of_server)))
    )
    SELECT m.id, l.lacks, format('%s is the primary of %s and %s', quote_name(m.name),
        quote_name(m.group_name), l.message), l.fix
    FROM member m, primary_lacks(m.id) l
    WHERE m.role = 'primary'
    UNION ALL
    SELECT m.id, 'registration', format('%s is no longer the primary of %s, and Darling'
            ' does not read the new one', quote_name(m.name), quote_name(m.group_name)),
        'darlingctl server add NAME URL --password REF; or if it is registered, darlingctl doctor'
    FROM member m
    WHERE NOT EXISTS (SELECT FROM member o
            WHERE o.group_name = m.group_name AND o.role <> 'replica')
        AND EXISTS (SELECT FROM role_changes(m.id, now() - interval '7 days', now()))
    UNION ALL
    -- The databases' users were made for the login of a member that was the primary then.
    SELECT DISTINCT ON (m.id) m.id, 'login', format('the remediation login has another SID on'
            ' %s than on %s, so forcing a plan works only while one of them is the primary',
            quote_name(m.name), quote_name(o.name)),
        format('On %s, drop the login and create it again WITH SID = %s, and its grants',
            m.name, theirs.sid)
    FROM member m JOIN remediation r ON r.server_id = m.id
        JOIN member o ON o.group_name = m.group_name AND o.id < m.id,
        login_sid(o.id, r.login) theirs (sid)
    WHERE theirs.sid <> login_sid(m.id, r.login);
END;
