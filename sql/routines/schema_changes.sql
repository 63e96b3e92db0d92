-- How a new description of PostgreSQL's objects becomes events of the kind
-- schema_change.  Their fields:
--
--   change         created, dropped, altered or renamed
--   object_type    table, partition, view, materialized_view, foreign_table,
--                  sequence, column, index, constraint, trigger, policy, rule,
--                  statistics, storage, function, schema, extension,
--                  publication, subscription, type, domain, enum_value,
--                  grant or role
--   object_name    "schema.name", or a column's, trigger's, ... own name
--   table          the relation that it is or belongs to; a partition's parent
--   role_login     the role that a grant or a limit concerns
--   headline       holds no login and no literal
--   before, after  the fields that differ
--   ddl_statement  DDL to the same effect; undo_statement, the way back
--   undo_loses_data, undo_restores_data   true and false where the way back
--                  begins with a comment that says so
--   not_before     when Darling last saw it unchanged
--   told_by        log, session or statements: the source of statement, login,
--                  host and program.  The first two also give happened_at.

CREATE FUNCTION schema_name(part jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce((part->>'schema') || '.', '') || (part->>'name');

-- The fields that count in a comparison.  A part that was not itself rewritten
-- still reads differently once something that it names is renamed.
CREATE FUNCTION schema_fields(part jsonb, other jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN part - '{id, type, version, is_implied, has_index, referenced_id, place_statement}'::text[]
    - CASE WHEN part->'version' IS DISTINCT FROM other->'version' OR NOT part ? 'version'
            THEN '{}'
        WHEN part ? 'is_owner' OR part->>'type' = 'sequence' THEN '{column}'
        ELSE '{create_statement, default_statement, partition_statement, data_type,
            argument_types, parent_schema, parent_name, publication, login,
            group_login, owner_login, in_schema, column}' END::text[];

-- Parts are the same by id, or failing that by name, as a rebuilt index is.
CREATE FUNCTION schema_differences(old_parts jsonb, new_parts jsonb)
RETURNS TABLE (old jsonb, new jsonb)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT old_parts->0, new_parts->0
    WHERE (old_parts IS NULL OR new_parts IS NULL)
        AND NOT coalesce(new_parts, old_parts)->0 ? 'is_implied'
    UNION ALL
    SELECT o.part, n.part
    FROM (SELECT part, CASE WHEN part ? 'name' AND part->>'type' NOT IN ('column', 'limit')
                AND NOT new_parts @> jsonb_build_array(jsonb_build_object('id', part->'id'))
                THEN concat(part->>'type', ' named ', part->>'name') ELSE part->>'id' END
            FROM jsonb_array_elements(old_parts) part) o (part, key)
        FULL JOIN (SELECT part, CASE WHEN part ? 'name' AND part->>'type' NOT IN ('column', 'limit')
                AND NOT old_parts @> jsonb_build_array(jsonb_build_object('id', part->'id'))
                THEN concat(part->>'type', ' named ', part->>'name') ELSE part->>'id' END
            FROM jsonb_array_elements(new_parts) part) n (part, key) USING (key)
    WHERE old_parts IS NOT NULL AND new_parts IS NOT NULL
        AND (n.part->>'type' = 'sequence' OR NOT coalesce(o.part ? 'is_implied', false)
            AND NOT coalesce(n.part ? 'is_implied', false))
        AND (schema_fields(o.part, n.part) IS DISTINCT FROM schema_fields(n.part, o.part)
            -- A change may lie in what the scrubber has hidden, unless a grant
            -- explains why the function's row was rewritten.
            OR n.part->>'type' = 'function' AND o.part->'version' <> n.part->'version'
                AND strpos(n.part->>'create_statement', '********') > 0
                AND old_parts - 0 = new_parts - 0);
END;

-- The fields of one state that differ from the other's.
CREATE FUNCTION schema_state(part jsonb, other jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN part IS NOT NULL THEN (SELECT coalesce(jsonb_object_agg(key, value), '{}')
    FROM jsonb_each(schema_fields(part, other))
    WHERE value IS DISTINCT FROM other->key AND key <> 'length') END;

-- A field's value in a sentence: quoted, unless it is a figure or PostgreSQL's own.
CREATE FUNCTION schema_value(value text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN value IS NULL THEN 'none'
    WHEN value ~ ('^(-?\d+|[-0-9T:.Z+ ]+|true|false|default|full|nothing|index|enabled|disabled'
        '|(smallint|integer|bigint|numeric|real|double precision|boolean|text|bytea|uuid'
        '|jsonb?|date|interval|character( varying)?|time(stamp)?)(\([0-9,]+\))?'
        '( with(out)? time zone)?(\[\])?)$') THEN value
    ELSE quote_name(value) END;

-- "SET (fillfactor=70)".  A function's or a role's options may hold any text.
CREATE FUNCTION schema_options(options text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN options
    ~ '^((RE)?SET \(|(toast\.)?([a-z]+(_[a-z]+)+|fillfactor)(=([-0-9.]+[a-zA-Z]{0,3}|on|off|true|false))?\)?(, |$))+$'
    THEN one_line(options, 120) ELSE quote_name(options) END;

-- ": data type from integer to bigint", for the fields that hold no literal.
CREATE FUNCTION schema_detail(old jsonb, new jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT ': ' || string_agg(CASE
        WHEN key = 'default_statement' THEN 'its default'
        WHEN key ~ '_statement$' THEN 'its definition'
        WHEN key = 'options' THEN schema_options(array_to_string(ddl_options(old, new), ', '))
        ELSE concat(replace(key, '_', ' '), ' from ', schema_value(old->>key),
            ' to ', schema_value(new->>key)) END, ', ' ORDER BY key)
    FROM jsonb_object_keys(schema_state(old, new) || schema_state(new, old)) key
    WHERE key !~ 'login$');

CREATE FUNCTION schema_headline(object jsonb, kind text, change text, name text,
    table_name text, old jsonb, new jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT CASE part->>'type'
    WHEN 'grant' THEN concat_ws(', and ',
            CASE WHEN old->'login' <> new->'login' THEN 'A new owner was set' END,
            (SELECT string_agg(p, ', ') || ' was revoked'
                FROM ddl_except(old->'privileges', new->'privileges') p),
            (SELECT string_agg(p, ', ') || ' was granted'
                FROM ddl_except(new->'privileges', old->'privileges') p))
        || concat(' on ', 'column ' || quote_name(part->>'column') || ' of ',
            replace(object->>'type', '_', ' '), ' ', quote_name(name))
    WHEN 'default_grant' THEN concat('The default privileges on new ', part->>'objects',
        ' of schema ' || quote_name(part->>'in_schema'), ' were altered')
    WHEN 'enum_value' THEN concat('A value of type ', quote_name(name), ' was ',
        CASE WHEN old IS NULL THEN 'added' ELSE 'renamed' END)
    WHEN 'membership' THEN 'A role was ' || CASE WHEN new IS NULL THEN 'taken out of'
        WHEN new ? 'is_admin' THEN 'made an administrator of'
        ELSE 'made a member of' END || ' another'
    WHEN 'limit' THEN concat('A role''s ', part->>'name', CASE
        WHEN new IS NULL THEN ' was reset' ELSE concat(' was set',
            ' from ' || one_line(old->>'limit_value', 20),
            ' to ', one_line(new->>'limit_value', 20)) END)
    WHEN 'role' THEN concat(coalesce('The login ' || quote_name(part->>'login'), 'A role'),
        ' was ', change, schema_detail(old, new))
    WHEN 'storage' THEN concat('The storage of ', quote_name(name), ' was altered',
        schema_detail(old, new))
    WHEN 'partition' THEN concat('Partition ', quote_name(name), CASE
        WHEN new IS NULL THEN ' was detached from ' ELSE ' was attached to ' END,
        quote_name(table_name))
    WHEN 'published' THEN concat('Table ', quote_name(table_name), CASE WHEN new IS NULL
        THEN ' was taken out of' ELSE ' was added to' END, ' publication ', quote_name(name))
    ELSE concat(upper(left(kind, 1)), replace(substr(kind, 2), '_', ' '), ' ', quote_name(name),
        ' on ' || quote_name(nullif(table_name, name)), ' was ', change, CASE
            WHEN change = 'renamed' THEN ' from ' || quote_name(schema_name(old))
            WHEN old IS NULL AND new->'is_valid' = 'false' THEN ', but is not valid'
            ELSE schema_detail(old, new) END) END
    FROM coalesce(new, old) part);

-- An event's value.  parts are all of the object's.
CREATE FUNCTION schema_event(database text, parts jsonb, old jsonb, new jsonb)
RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = darling, pg_temp
AS $$
DECLARE
    object jsonb := parts->0;
    part jsonb := coalesce(new, old);
    parent jsonb := CASE WHEN part->>'type' = 'partition' THEN part WHEN part->>'id' = ''
        THEN jsonb_path_query_first(parts, '$[*] ? (@.type == "partition")') END;
    kind text := CASE WHEN parent IS NOT NULL THEN 'partition'
        ELSE CASE part->>'type' WHEN 'membership' THEN 'grant' WHEN 'limit' THEN 'role'
            WHEN 'default_grant' THEN 'grant'
            WHEN 'published' THEN 'publication' ELSE part->>'type' END END;
    change text := CASE WHEN old IS NULL THEN 'created' WHEN new IS NULL THEN 'dropped'
        WHEN schema_name(old) <> schema_name(new)
            OR old->>'type' = 'role' AND old->'login' <> new->'login' THEN 'renamed'
        ELSE 'altered' END;
    name text := CASE WHEN kind = 'index' THEN concat(object->>'schema', '.', part->>'name')
        ELSE coalesce(part->>'publication', schema_name(part), schema_name(object)) END;
    table_name text := coalesce((parent->>'parent_schema') || '.' || (parent->>'parent_name'),
        CASE WHEN object->>'type' ~ 'table|view|sequence' THEN schema_name(object) END);
    undo text := schema_ddl(parts, new, old, true);
    caveat record := schema_undo_caveat(old, new, undo);
BEGIN
    RETURN jsonb_strip_nulls(jsonb_build_object('change', change, 'object_type', kind,
        'object_name', name, 'table', table_name,
        'role_login', coalesce(part->>'login', object->>'login'),
        'headline', regexp_replace(schema_headline(object, kind, change, name, table_name,
            old, new), '[[:cntrl:]]', '?', 'g')
            || coalesce(' in database ' || quote_name(nullif(database, '')), '') || '.',
        'before', schema_state(old, new), 'after', schema_state(new, old),
        'ddl_statement', schema_ddl(parts, old, new, false),
        'undo_statement', coalesce('/* ' || nullif(concat_ws(' ', caveat.loses, caveat.lacks), '')
            || ' */ ', '') || undo,
        'undo_loses_data', CASE WHEN caveat.loses IS NOT NULL THEN true END,
        'undo_restores_data', CASE WHEN caveat.lacks IS NOT NULL THEN false END));
END
$$;

-- Takes every object of some buckets, and in the row without an id: buckets,
-- database_id, not_before, and is_whole once no bucket is left unread.  Past
-- 200 changes at once, the rest are counted.
CREATE FUNCTION record_schema(server bigint, db text, at timestamptz, rows jsonb)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = darling, pg_temp
AS $$
DECLARE
    most CONSTANT integer := 200;
    batch jsonb := jsonb_path_query_first(rows, '$[*] ? (@.id == null)');
    buckets smallint[] := ARRAY(SELECT jsonb_array_elements_text(batch->'buckets')::smallint);
    was_whole boolean;
BEGIN
    DELETE FROM schema_scope WHERE (server_id, database) = (server, db)
        AND database_id <> batch->>'database_id';
    IF FOUND THEN
        DELETE FROM schema_object WHERE (server_id, database) = (server, db);
    END IF;
    INSERT INTO schema_scope VALUES (server, db, batch->>'database_id') ON CONFLICT DO NOTHING;
    SELECT whole_since IS NOT NULL INTO was_whole FROM schema_scope
    WHERE (server_id, database) = (server, db);
    -- Until this row is there, an answer lists the database as unread.
    INSERT INTO fact_scope SELECT server, 'schema', db, at WHERE batch->'is_whole' = 'true'
    ON CONFLICT DO NOTHING;
    UPDATE schema_scope SET whole_since = at WHERE (server_id, database) = (server, db)
        AND NOT was_whole AND batch->'is_whole' = 'true';

    INSERT INTO event (server_id, happened_at, kind, key, database, value)
    SELECT server, at, 'schema_change', gen_random_uuid(), database,
        jsonb_strip_nulls(jsonb_build_object('not_before', batch->'not_before'))
        || CASE WHEN place <= most THEN schema_event(database, parts, old, new)
            ELSE jsonb_build_object('change', 'altered', 'object_type', 'many',
                'count', total - most, 'headline', concat(total - most,
                    ' more schema changes were made at once, and are not listed.')) END
    FROM (SELECT d.*, p.parts, count(*) OVER () AS total, row_number() OVER (
                ORDER BY d.old IS NULL AND d.new->>'id' = '', id) AS place,
            coalesce(nullif(db, ''), coalesce(d.new, d.old)->>'database', CASE
                WHEN p.parts->0->>'type' = 'database' THEN p.parts->0->>'name' END, '') AS database
        FROM (SELECT id, parts FROM schema_object
                WHERE (server_id, database) = (server, db) AND bucket = ANY (buckets)) o
            FULL JOIN (SELECT * FROM jsonb_to_recordset(rows) r (id text, parts jsonb)
                WHERE id IS NOT NULL) n USING (id),
            coalesce(n.parts, o.parts) p (parts),
            schema_differences(o.parts, n.parts) d
        WHERE o.parts IS DISTINCT FROM n.parts AND (n.id IS NULL OR n.parts IS NOT NULL)
            AND (o.parts IS NOT NULL OR o.id IS NULL AND was_whole)) change
    WHERE place <= most + 1;

    DELETE FROM schema_object WHERE (server_id, database) = (server, db)
        AND bucket = ANY (buckets) AND id NOT IN (
            SELECT id FROM jsonb_to_recordset(rows) r (id text) WHERE id IS NOT NULL);
    INSERT INTO schema_object AS kept
    SELECT server, db, id, bucket, lower(parts->0->>'name'), schema_name(parts->0), parts
    FROM jsonb_to_recordset(rows) r (id text, bucket smallint, parts jsonb)
    WHERE id IS NOT NULL AND (parts IS NOT NULL OR NOT was_whole)
    ON CONFLICT (server_id, database, id) DO UPDATE
    SET (word, name, parts) = (excluded.word, excluded.name, excluded.parts)
    WHERE excluded.parts IS NOT NULL AND kept.parts IS DISTINCT FROM excluded.parts;

    DELETE FROM schema_link WHERE (server_id, database) = (server, db) AND id = ANY (ARRAY(
        SELECT id FROM jsonb_to_recordset(rows) r (id text, parts jsonb) WHERE parts IS NOT NULL));
    INSERT INTO schema_link
    SELECT DISTINCT server, db, r.id, l.via, l.id, l.name
    FROM jsonb_to_recordset(rows) r (id text, parts jsonb, links jsonb),
        jsonb_to_recordset(r.links) l (via text, id text, name text)
    WHERE r.parts IS NOT NULL AND l.name IS NOT NULL;
END
$$;

-- Whether a statement looks like the one that made a change: it has the verb,
-- and names what changed, or the table if PostgreSQL chose the name.
CREATE FUNCTION schema_statement_fit(change jsonb, statement text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT CASE
    WHEN NOT words && CASE
            WHEN kind = 'grant' THEN '{grant, revoke, owner}'
            WHEN kind IN ('storage', 'role') AND change->>'change' <> 'dropped'
                OR change->>'change' = 'renamed' THEN '{alter}'
            WHEN change->>'change' = 'dropped' THEN '{drop, detach, reset}'
            WHEN change->>'change' = 'altered' THEN '{alter, replace, reindex}'
            ELSE '{create, add, attach}' END::text[]
        OR NOT words && '{create, alter, drop, grant, revoke, reindex}'
        OR NOT words && CASE kind WHEN 'column' THEN '{table}'
            WHEN 'constraint' THEN '{table, domain}' WHEN 'enum_value' THEN '{value}'
            WHEN 'storage' THEN '{table, view}'
            WHEN 'partition' THEN '{table}' WHEN 'foreign_table' THEN '{table}'
            WHEN 'materialized_view' THEN '{view}' WHEN 'grant' THEN words
            WHEN 'function' THEN '{function, procedure, routine}'
            WHEN 'role' THEN '{role, user}' ELSE ARRAY[kind] END THEN 0
    WHEN kind IN ('grant', 'role') AND NOT statement_words(change->>'role_login') <@ words THEN 0
    -- Another statement on the same object sets another attribute.
    WHEN kind IN ('role', 'column', 'sequence', 'storage', 'domain')
        AND change->>'change' = 'altered' AND NOT EXISTS (
            SELECT FROM unnest(statement_words(
                regexp_replace(change->>'ddl_statement', ' USING CASE [^\n]*', '', 'g'))) word
            WHERE word = ANY (words) AND word !~ '^\d' AND word <> ALL (statement_words(concat_ws(' ',
                'alter table column set drop in database', kind, change->>'role_login',
                change->>'object_name', change->>'table'))))
        AND NOT (name_words <> '{}' AND kind = 'role') THEN 0
    WHEN kind IN ('column', 'constraint', 'trigger', 'policy', 'rule')
        AND NOT table_words <@ words THEN 0
    WHEN name_words <@ words THEN 2
    WHEN kind IN ('index', 'constraint') AND change->>'change' = 'created'
        AND table_words <@ words AND table_words[1] = left(name_words[1], length(table_words[1]))
        AND words && string_to_array(substr(name_words[1], length(table_words[1]) + 2), '_') THEN 1
    ELSE 0 END
    FROM (SELECT change->>'object_type', statement_words(statement),
        statement_words(regexp_replace(change->>'object_name', '^[^.]*\.', '')),
        statement_words(regexp_replace(change->>'table', '^[^.]*\.', ''))
        OFFSET 0
        ) c (kind, words, name_words, table_words));

-- No visit will come to say that a dropped database's objects are gone.
CREATE FUNCTION forget_dropped_schemas(server bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = darling, pg_temp SET plan_cache_mode = force_generic_plan
AS $$
BEGIN
    WITH gone AS (
        DELETE FROM schema_scope s WHERE s.server_id = server AND s.database <> ''
            AND NOT EXISTS (SELECT FROM fact f WHERE f.until IS NULL
                AND (f.server_id, f.kind, f.database, f.key) = (server, 'database', '', s.database))
            AND EXISTS (SELECT FROM fact f WHERE f.until IS NOT NULL
                AND (f.server_id, f.kind, f.key) = (server, 'database', s.database))
        RETURNING s.database
    ), unmarked AS (
        DELETE FROM watermark w USING gone
        WHERE (w.server_id, w.collector, w.database) = (server, 'schema', gone.database))
    DELETE FROM schema_object o USING gone
    WHERE (o.server_id, o.database) = (server, gone.database);
END
$$;

-- Looks for who made the latest changes.  The log and the statements' counters
-- may be read after the change was seen, so this runs for some minutes after.
-- Where the best statements are of several logins, none is named.
CREATE FUNCTION record_schema_authors(server bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = darling, pg_temp
AS $$
DECLARE
    keys text[];
    since timestamptz;
BEGIN
    SELECT array_agg(key), greatest(min((value->>'not_before')::timestamptz) - interval '1 min',
        now() - interval '1 hour')
    INTO keys, since
    FROM (SELECT key, value FROM event
        WHERE server_id = server AND stored_at > now() - interval '3 min'
            AND kind = 'schema_change' AND value ? 'not_before'
            AND coalesce(value->>'told_by', 'statements') = 'statements'
        ORDER BY stored_at DESC LIMIT 50) recent;
    IF keys IS NULL THEN
        RETURN;
    END IF;
    WITH told AS MATERIALIZED (
        SELECT * FROM (
            SELECT 1 AS rank, happened_at AS began_at, happened_at AS seen_at, database,
                value->>'statement' AS statement, value->>'login' AS login,
                value->>'host' AS host, value->>'program' AS program
            FROM event WHERE server_id = server AND happened_at >= since AND kind = 'logged_ddl'
            UNION ALL
            SELECT 2, max(sampled_at), max(sampled_at), database, statement, login, host, program
            FROM sessions_between(server, greatest(since, now() - interval '5 min'), 'infinity')
            WHERE left(statement, 200) ~* '\m(create|alter|drop|grant|revoke|reindex)\M'
            GROUP BY database, statement, login, host, program
            UNION ALL
            SELECT 3, NULL, s.sampled_at, s.database, t.statement, s.login, NULL, NULL
            FROM statement_totals(server, since, now() + interval '1 min') s
                JOIN query_text t ON (t.server_id, t.query_id) = (server, s.query_id)
            WHERE left(t.statement, 200) ~* '\m(create|alter|drop|grant|revoke|reindex)\M') t
        ORDER BY rank, seen_at DESC LIMIT 200
    ), fit AS (
        SELECT e.key, t.*, rank() OVER (PARTITION BY e.key ORDER BY f.fit DESC, t.rank) AS place
        FROM event e JOIN told t ON e.database IN ('', t.database)
                OR e.value->>'object_type' IN ('role', 'grant') AND NOT e.value ? 'table',
            schema_statement_fit(e.value, t.statement) f (fit)
        WHERE (e.server_id, e.kind) = (server, 'schema_change') AND e.key = ANY (keys)
            AND f.fit > 0 AND coalesce(t.began_at <= e.happened_at + interval '2 s', true)
            AND t.seen_at > (e.value->>'not_before')::timestamptz
                - CASE t.rank WHEN 3 THEN interval '0' ELSE interval '1 min' END
    ), best AS (
        SELECT DISTINCT ON (key) *, min(login) OVER w IS NOT DISTINCT FROM max(login) OVER w
            AS is_sure
        FROM fit WHERE place = 1 WINDOW w AS (PARTITION BY key)
        ORDER BY key, seen_at DESC
    )
    UPDATE event e
    SET happened_at = least(e.happened_at, greatest(coalesce(b.began_at, e.happened_at),
            (e.value->>'not_before')::timestamptz)),
        value = e.value || jsonb_strip_nulls(jsonb_build_object(
            'told_by', (ARRAY['log', 'session', 'statements'])[b.rank],
            'statement', b.statement, 'login', b.login, 'host', b.host, 'program', b.program))
    FROM best b
    WHERE (e.server_id, e.kind, e.key) = (server, 'schema_change', b.key) AND b.is_sure
        AND (b.rank < 3 OR NOT e.value ? 'told_by');
END
$$;

REVOKE ALL ON FUNCTION record_schema, record_schema_authors, forget_dropped_schemas
    FROM PUBLIC;
GRANT EXECUTE ON FUNCTION record_schema, record_schema_authors, forget_dropped_schemas
    TO darling_collect;

-- login is the role that a grant or a limit concerns; value has who made it.
CREATE FUNCTION schema_changes(server bigint, since timestamptz, until timestamptz)
RETURNS TABLE (changed_at timestamptz, database text, kind text, action text,
    name text, table_name text, login text, headline text, ddl text, undo text,
    value jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT e.happened_at, nullif(e.database, ''), e.value->>'object_type',
        e.value->>'change', e.value->>'object_name', e.value->>'table',
        e.value->>'role_login', e.value->>'headline', e.value->>'ddl_statement',
        e.value->>'undo_statement', e.value
    FROM event e
    WHERE e.server_id = server AND e.happened_at BETWEEN since AND until
        AND e.kind = 'schema_change' AND e.value ? 'headline';
END;

-- Whether a change, such as "dropped column", can cause an error.  Of some
-- changes the error would name the object, so is_named must hold too.
CREATE FUNCTION schema_change_can_cause(change text, sqlstate text, is_named boolean)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT change ~ causes OR is_named AND change ~ named_causes
        -- New code can fail in any way.
        OR change ~ '^(created|altered) (function|trigger|rule|view)$'
    FROM (VALUES
        (1, '42703', '^created .*table', '^(dropped|renamed) column'),
        (2, '42P01', '^$', '^(dropped|renamed) (.*table|.*view|partition|sequence)'),
        (3, '42883', '^altered column', '^(dropped|renamed) function'),
        (4, '42501', 'grant|policy|storage|^created (.*table|.*view|sequence)', '^$'),
        (5, '42P10|42704', '^(dropped|renamed) (index|constraint)', '^$'),
        (6, '42702', '^(created|renamed) column', '^$'),
        (7, '23502', '^dropped trigger', '^(created|altered) column'),
        (8, '23', '^altered (column|sequence)|^dropped trigger|partition',
            '^(created|altered) (index|constraint)'),
        (9, '22', '^(created|altered) (column|sequence|index|constraint|policy)', '^$'),
        (10, '42', 'column|table|view|function', '^$'),
        (11, 'P0', '^$', '^$'),
        -- A timeout, a spill or a deadlock may follow whatever changes a plan.
        (12, '', ' (?!grant)', '^$')) c (place, states, causes, named_causes)
    WHERE coalesce(sqlstate, '') ~ ('^(' || states || ')') ORDER BY place LIMIT 1);

-- The change, in the hour before a logged error, that can have caused it: to
-- what its statement touches, or to a table that it names and that is gone.  One
-- to an object that the message names comes first, and then the latest.  A
-- change is seen after it is made, so it counts if it may have come first, and
-- was seen by until.  Its time is then given as those two bounds.
CREATE FUNCTION schema_change_before(server bigint, db text, error jsonb,
    moment timestamptz, until timestamptz) RETURNS jsonb
LANGUAGE sql STABLE STRICT
RETURN (SELECT jsonb_strip_nulls(CASE WHEN c.changed_at <= moment
            THEN jsonb_build_object('happened_at', iso(c.changed_at))
            ELSE jsonb_build_object('not_before', c.value->'not_before',
                'seen_at', iso(c.changed_at)) END
        || jsonb_build_object('headline', c.headline, 'login', c.value->'login',
            'undo_statement', truncate_text(c.undo, 600)))
    FROM schema_changes(server, moment - interval '1 hour', until) c,
        statement_words(coalesce(c.value#>>'{before, name}',
            regexp_replace(c.name, '^[^.]*\.', ''))) n (words),
        LATERAL (SELECT n.words <@ statement_words(error->>'server_message')) m (is_named)
    WHERE error ? 'statement' AND c.database = db
        AND (c.value->>'not_before')::timestamptz <= moment
        AND (c.value->>'told_by' IS DISTINCT FROM 'log' OR c.changed_at <= moment)
        AND schema_change_can_cause(c.action || ' ' || c.kind, error->>'sqlstate', m.is_named)
        AND (coalesce(c.table_name, c.name) IN (
                SELECT object_name FROM statement_objects(server, db, error->>'statement'))
            OR c.action IN ('dropped', 'renamed') AND c.kind ~ 'table|view|function|sequence'
                AND n.words <@ statement_words(error->>'statement'))
    ORDER BY m.is_named DESC, c.changed_at DESC LIMIT 1);
