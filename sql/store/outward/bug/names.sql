-- The names that Darling knows and that the text may hold in some spelling,
-- longest first.  A caller who is shown pseudonyms must not be able to test
-- guesses at logins and hosts here.
WITH known (name, kind) AS (
    SELECT n.* FROM server s, LATERAL (VALUES (s.name::text, 'server'),
        (s.group_name, 'group'),
        (substring(s.url FROM '://([^@/]+)@'), 'login'),
        (substring(s.url FROM '@([^:,/?@]+)[^@]*$'), 'host'),
        (substring(s.url FROM '://[^/]*/([^?]+)'), 'database')) n
    UNION
    SELECT group_name, 'group' FROM server_info
    UNION
    SELECT login, 'login' FROM remediation
    UNION
    SELECT n.*
    FROM (SELECT DISTINCT login, host, program, database FROM sampled_session
            WHERE current_scope() IS NULL
                OR hash IN (SELECT unnest(sessions) FROM activity
                    UNION ALL SELECT unnest(sessions) FROM activity_pack)) s,
        LATERAL (VALUES (login, 'login'), (host, 'host'), (program, 'program'),
            (database, 'database')) n
    UNION
    SELECT n.*
    FROM (SELECT DISTINCT database, CASE WHEN metric ~ '^(table|index|slot)\.'
            THEN regexp_replace(object, '^.*\.|"', '', 'g') END FROM series) s
            (database, object),
        LATERAL (VALUES (database, 'database'), (object, 'object')) n
    UNION
    SELECT n.*
    FROM (SELECT DISTINCT database, context ->> 'job',
            regexp_replace(context ->> 'lock_object', '^.*\.|"', '', 'g')
            FROM alert) a (database, job, object),
        LATERAL (VALUES (database, 'database'), (job, 'job'),
            (object, 'object')) n
    UNION
    SELECT name, NULL FROM metric
)
SELECT DISTINCT ON (length(name), lower(name)) name, kind
FROM known
WHERE name ~ '[^[:space:][:punct:]]' AND name NOT ILIKE 'darling%'
    AND lower(name) <> ALL ('{postgres,template0,template1,master,model,msdb,
        tempdb,localhost,local,psql,sqlcmd}')
    AND (:data_mode::data_mode <> 'metadataOnly'
        OR coalesce(kind NOT IN ('login', 'host'), true))
    AND strpos((SELECT regexp_replace(lower(:text), '[[:punct:]]', '', 'g')),
        regexp_replace(lower(name), '[[:punct:]]', '', 'g')) > 0
ORDER BY length(name) DESC, lower(name), kind DESC NULLS LAST
