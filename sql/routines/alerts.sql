-- A request's alerts, or else a window's.  NULL is any server or metric.  Each
-- part is in order, so that asking for the newest few reads no others.
CREATE FUNCTION alerts_matching(server bigint, request bigint, named text,
    since timestamptz, until timestamptz) RETURNS SETOF alert
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM (
        (SELECT * FROM alert WHERE request_id = request ORDER BY fired_at DESC)
        UNION ALL
        (SELECT * FROM alert WHERE request IS NULL AND server IS NULL
            AND fired_at >= since ORDER BY fired_at DESC)
        UNION ALL
        (SELECT * FROM alert WHERE request IS NULL AND server_id = server
            AND fired_at >= since ORDER BY fired_at DESC)
    ) a
    WHERE fired_at <= until AND (named IS NULL OR same_name(metric, named));
END;

-- Whether this row keeps its alert from repeating.  A dismissal does until the
-- incident is over, or for a day.  A muted row does only while its mute lasts,
-- and only briefly if a caller whom the mute does not name could join it.
CREATE FUNCTION in_cooldown(a alert, cooldown_ms bigint) RETURNS boolean
LANGUAGE sql STABLE
RETURN a.fired_at > now() - cooldown_ms * interval '1 ms'
        -- Else a clock that was set back would prolong the cooldown.
        AND a.fired_at < now() + cooldown_ms * interval '1 ms'
        AND (a.disposition <> 'muted'
            OR EXISTS (SELECT FROM live_mute m WHERE id = ANY (a.mutes)
                AND (num_nonnulls(m.program_pattern, m.login_pattern, m.host_pattern) = 0
                    OR NOT gathers_callers(a.metric)
                    OR a.fired_at > now() - interval '10 s')))
    OR a.recovered_at IS NULL
        AND coalesce(a.dismissed_at > now() - interval '1 day', false);

-- The passes that an alert's observe statement judges in one run.  The planner
-- cannot inline it and count them, or it would plan each run anew.
CREATE FUNCTION stored_passes(servers bigint[], times timestamptz[])
RETURNS TABLE (server_id bigint, as_of timestamptz)
LANGUAGE plpgsql IMMUTABLE STRICT ROWS 10 AS $$
BEGIN
    FOR i IN 1..pg_catalog.cardinality(servers) LOOP
        server_id := servers[i];
        as_of := times[i];
        RETURN NEXT;
    END LOOP;
END
$$;

-- An alert's headline at its worst moment, with how long it has held.
CREATE FUNCTION peak_headline(a alert) RETURNS text
LANGUAGE sql STABLE
RETURN coalesce(a.peak_headline, a.headline) || concat(
    CASE WHEN a.peak_headline IS NULL AND a.peak <> a.value
        THEN ' It peaked at ' || format_amount(a.peak, a.unit) || '.' END,
    CASE WHEN a.recovered_at IS NULL THEN ' The alert has lasted '
        ELSE ' The alert lasted ' END
    || format_duration(extract(epoch FROM
        greatest(coalesce(a.recovered_at, now()), a.began_at) - a.began_at)) || '.');
