-- Roll-ups and retention.  These run as the owner: were the collector to own
-- the partitions, it could put code in them that their readers would run.
-- That rules out DETACH CONCURRENTLY, so a drop gives way to any reader.

-- Partitions are named for their first day, as in load_hourly_20260126, and
-- those shorter than a day for their hour too: activity_20260131_06.  Some are
-- made ahead, for the samples that are held while the store is down.
CREATE PROCEDURE make_partitions(since timestamptz, until timestamptz)
LANGUAGE plpgsql SET search_path = darling, pg_temp SET timezone = 'UTC'
AS $$
DECLARE
    monday  timestamptz := '2001-01-01 00:00Z';
    p       record;
    part    text;
BEGIN
    FOR p IN
        SELECT t.*, start, t.name || to_char(start, '_YYYYMMDD') AS by_day
        FROM sample_table t, generate_series(date_bin(t.span, since, monday),
            until + least('2 days', 4 * t.span), t.span) start
    LOOP
        part := p.by_day
            || CASE WHEN p.span < '1 day' THEN to_char(p.start, '_HH24') ELSE '' END;
        -- 0.1.0 made whole days of activity.
        CONTINUE WHEN coalesce(to_regclass(quote_ident(part)),
            to_regclass(quote_ident(p.by_day))) IS NOT NULL;
        EXECUTE format('CREATE TABLE %I (LIKE %I INCLUDING CONSTRAINTS)
            WITH (toast_tuple_target = %s)', part, p.name,
            CASE WHEN p.is_compressed THEN 128 ELSE 8160 END);
        -- MAIN keeps a compressed array in its row for as long as a page holds it.
        IF p.is_compressed THEN
            EXECUTE (SELECT format('ALTER TABLE %I ', part)
                    || string_agg(format('ALTER %I SET STORAGE MAIN', attname), ', ')
                FROM pg_attribute WHERE attrelid = p.name::regclass AND attlen = -1);
        END IF;
        -- Attaching, unlike PARTITION OF, waits for no reader.
        EXECUTE format('ALTER TABLE %I ATTACH PARTITION %I
            FOR VALUES FROM (%L) TO (%L)', p.name, part, p.start, p.start + p.span);
    END LOOP;
END
$$;

CREATE VIEW sample_partition AS
SELECT c.relname::text AS name, t.name AS parent, t.is_detail, starts_at,
    starts_at + CASE WHEN c.relname ~ '\d{8}$' THEN greatest(t.span, '24 hours')
        ELSE t.span END AS ends_at
FROM sample_table t JOIN pg_inherits i ON i.inhparent = to_regclass(t.name)
    JOIN pg_class c ON c.oid = i.inhrelid,
    to_timestamp('+00 ' || substring(c.relname FROM '\d{8}(?:_\d\d)?$'),
        'TZH YYYYMMDD_HH24') starts_at;

-- A clock that was set ahead by mistake leaves retention in the future.  It may
-- be the present one that is wrong, so no hour's roll-up is given up.
CREATE PROCEDURE rewind_retention()
LANGUAGE plpgsql SET search_path = darling, pg_temp SET timezone = 'UTC'
AS $$
DECLARE
    unrolled timestamptz := date_trunc('hour', greatest(now(),
        (SELECT min(applied_at) FROM migration),
        (SELECT max(hour) FROM load_hourly) + interval '1 hour',
        (SELECT max(hour) FROM metric_hourly) + interval '1 hour',
        (SELECT max(sampled_at) FROM statement_hourly) + interval '1 hour'));
BEGIN
    UPDATE retention SET rolled_to = least(rolled_to, unrolled),
        detail_from = least(detail_from, date_trunc('hour', now())),
        history_from = least(history_from, current_date),
        expired_to = least(expired_to, current_date),
        packed_to = least(packed_to, unrolled)
    RETURNING rolled_to INTO unrolled;
    DELETE FROM load_daily WHERE hour >= date_trunc('day', unrolled);
    DELETE FROM metric_daily WHERE hour >= date_trunc('day', unrolled);
    DELETE FROM statement_daily WHERE sampled_at >= date_trunc('day', unrolled);
END
$$;

CREATE FUNCTION prepare_partitions() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = darling, pg_temp SET lock_timeout = '2s'
AS $$
BEGIN
    PERFORM FROM retention FOR UPDATE;
    IF (SELECT rolled_to > clock_timestamp() FROM retention) THEN
        CALL rewind_retention();
    END IF;
    CALL make_partitions(now(), now());
END
$$;

-- Drops one partition that has expired; false if there is none to be had.
CREATE FUNCTION drop_old_partition(keep_detail interval, keep_history interval)
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = darling, pg_temp SET timezone = 'UTC'
SET lock_timeout = '100ms'
AS $$
DECLARE
    r retention;
    part text;
BEGIN
    UPDATE retention
    SET detail_from = greatest(detail_from, date_bin(
            (SELECT min(span) FROM sample_table),
            least(rolled_to, now() - greatest(keep_detail, '2 hours')), 'epoch')),
        history_from = greatest(history_from,
            date_trunc('day', now() - greatest(keep_history, '1 day')))
    RETURNING * INTO r;
    SELECT name INTO part FROM sample_partition
    WHERE ends_at <= CASE WHEN is_detail THEN r.detail_from ELSE r.history_from END
    ORDER BY starts_at LIMIT 1;
    IF FOUND THEN
        EXECUTE format('DROP TABLE %I', part);
    END IF;
    RETURN part IS NOT NULL;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END
$$;

-- What is not partitioned, once for each day that history_from moves on.
CREATE FUNCTION expire_rows() RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = darling, pg_temp SET timezone = 'UTC'
AS $$
DECLARE
    r retention;
    t expiring_table;
    gone bigint[];
BEGIN
    UPDATE retention SET expired_to = history_from
    WHERE expired_to < history_from RETURNING * INTO r;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    r.detail_from := date_trunc('day', r.detail_from);
    -- A row sent just before midnight may be used just after, hence a day.
    DELETE FROM sampled_session WHERE used_on + 1 < r.detail_from;
    DELETE FROM sampled_task WHERE used_on + 1 < r.detail_from;
    DELETE FROM statement_text WHERE used_on + 1
        < CASE WHEN is_lasting THEN r.history_from ELSE r.detail_from END;
    FOR t IN SELECT * FROM expiring_table LOOP
        EXECUTE format('DELETE FROM %I WHERE %I < $1', t.name, t.time_column)
        USING r.history_from - interval '1 day';
    END LOOP;

    gone := ARRAY(SELECT id FROM server WHERE removed_at < r.history_from);
    DELETE FROM fact WHERE server_id = ANY (gone);
    DELETE FROM fact_scope WHERE server_id = ANY (gone);
    DELETE FROM schema_object WHERE server_id = ANY (gone);
    DELETE FROM schema_scope WHERE server_id = ANY (gone);
    DELETE FROM gap WHERE server_id = ANY (gone);
    DELETE FROM collection WHERE server_id = ANY (gone);
    DELETE FROM watermark WHERE server_id = ANY (gone);
    DELETE FROM server_info WHERE server_id = ANY (gone);
    RETURN false;
END
$$;

REVOKE ALL ON FUNCTION prepare_partitions, drop_old_partition, expire_rows
    FROM PUBLIC;
GRANT EXECUTE ON FUNCTION prepare_partitions, drop_old_partition, expire_rows
    TO darling_collect;
