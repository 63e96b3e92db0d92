-- Old samples are kept as packs, in a quarter of the room: see
-- sql/schema/activity.sql.  This runs as the owner, as retention does.

-- How long a pack's samples span.
CREATE FUNCTION pack_span() RETURNS interval
LANGUAGE sql IMMUTABLE
RETURN interval '5 min';

-- No younger sample is packed.
CREATE FUNCTION pack_age() RETURNS interval
LANGUAGE sql IMMUTABLE
RETURN interval '1 hour';

-- Samples with blocking stay where their index finds them.  A pack of crowded
-- samples would take too long to open for one of them.
CREATE FUNCTION is_packable(blocked integer, sessions bigint[]) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN blocked = 0 AND cardinality(sessions) <= 200;

-- Every sample of a window, packed or not.
CREATE FUNCTION samples_between(server bigint, since timestamptz, until timestamptz)
RETURNS SETOF activity
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM activity
    WHERE server_id = server AND sampled_at BETWEEN since AND until
    UNION ALL
    SELECT server, s.at, s.clock, s.seconds, 0, p.sessions[s.last - s.size + 1:s.last],
        p.tasks[s.last - s.size + 1:s.last], p.ages[s.last - s.size + 1:s.last],
        p.details[s.last - s.size + 1:s.last], NULL::jsonb
    -- Each array is decompressed here, and not once for each slice.
    FROM (SELECT times, clocks, seconds, sizes, lasts, sessions[:], tasks[:], ages[:],
                details[:]
            FROM activity_pack
            WHERE server_id = server AND began_at > since - pack_span() AND began_at <= until
            OFFSET 0) p,
        unnest(p.times, p.clocks, p.seconds, p.sizes, p.lasts) s (at, clock, seconds, size, last)
    WHERE s.at BETWEEN since AND until;
END;

-- Copies a server's packable samples into packs.  The window leaves out its end.
CREATE PROCEDURE pack_samples(server bigint, since timestamptz, before timestamptz)
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO activity_pack
    SELECT server, began_at, p.*, s.*
    FROM generate_series(since, before - pack_span(), pack_span()) began_at,
        LATERAL (SELECT ARRAY(SELECT ROW(a.*)::activity FROM activity a
            WHERE server_id = server AND is_packable(blocked, sessions)
                AND sampled_at >= began_at AND sampled_at < began_at + pack_span()
            ORDER BY sampled_at) OFFSET 0) span (samples),
        LATERAL (SELECT array_agg(sampled_at), array_agg(server_clock), array_agg(seconds),
                array_agg(cardinality(sessions)), array_agg(last)
            FROM (SELECT *, sum(cardinality(sessions))
                    OVER (ROWS UNBOUNDED PRECEDING)::integer AS last
                FROM unnest(samples)) a) p,
        LATERAL (SELECT coalesce(array_agg(session), '{}'), coalesce(array_agg(task), '{}'),
                coalesce(array_agg(age), '{}'),
                CASE WHEN count(detail) > 0 THEN array_agg(detail) END
            FROM (SELECT unnest(sessions) AS session, unnest(tasks) AS task,
                    unnest(ages) AS age, unnest(details) AS detail
                FROM unnest(samples)) u) s
    WHERE cardinality(samples) > 0;
END;

-- Packs the next partition of activity that has been rolled up, and replaces it
-- with one that holds the rest.  False if there is none to be had.
CREATE FUNCTION pack_partition() RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = darling, pg_temp SET timezone = 'UTC' SET lock_timeout = '100ms'
AS $$
DECLARE
    old     record;
    rest    text;
    source  bigint;
BEGIN
    SELECT p.* INTO old FROM sample_partition p, retention r
    WHERE p.parent = 'activity' AND p.ends_at <= least(r.rolled_to, now() - pack_age())
        AND p.ends_at > greatest(r.packed_to, r.detail_from)
    ORDER BY p.ends_at LIMIT 1 FOR UPDATE OF r SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    -- A long reader, such as a backup, would only make the work go to waste.
    BEGIN
        LOCK ONLY activity;
        RAISE 'the lock is given back';
    EXCEPTION WHEN raise_exception THEN
        EXECUTE format('LOCK %I IN SHARE MODE', old.name);
    END;

    CALL make_partitions(old.starts_at, old.starts_at);
    FOR source IN EXECUTE format('SELECT DISTINCT server_id FROM %I', old.name) LOOP
        CALL pack_samples(source, old.starts_at, old.ends_at);
    END LOOP;
    rest := old.name || '_rest';
    -- With its indexes and this check, it is attached without being read again.
    EXECUTE format('CREATE TABLE %I (LIKE activity INCLUDING INDEXES,
        CHECK (sampled_at >= %L AND sampled_at < %L)) WITH (toast_tuple_target = 8160)',
        rest, old.starts_at, old.ends_at);
    EXECUTE format('INSERT INTO %I SELECT * FROM %I WHERE NOT is_packable(blocked, sessions)',
        rest, old.name);

    SET LOCAL lock_timeout = '500ms';
    EXECUTE format('DROP TABLE %1$I; ALTER TABLE %2$I RENAME TO %1$I;
        ALTER TABLE activity ATTACH PARTITION %1$I FOR VALUES FROM (%3$L) TO (%4$L)',
        old.name, rest, old.starts_at, old.ends_at);
    UPDATE retention SET packed_to = old.ends_at;
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END
$$;
REVOKE ALL ON FUNCTION pack_partition FROM PUBLIC;
GRANT EXECUTE ON FUNCTION pack_partition TO darling_collect;
