-- How a scored fact is put into words, and shown.

CREATE FUNCTION fact_subject(f jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(f->>'subject', concat(
    coalesce('Query ' || coalesce(f->'who'->>'query_id', f->>'query_id'),
        'A statement'),
    ' in ' || quote_name(f->'who'->>'procedure'),
    ' of ' || quote_name(f->'who'->>'program'),
    ' on ' || quote_name(nullif(split_part(f->>'tables', E'\n', 2), ''))));

-- What is said of the subject: "takes 15 ms a call, usually 0.05 ms".
CREATE FUNCTION fact_predicate(f jsonb) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN concat(CASE WHEN f->>'kind' = 'statement_stopped' AND f->'value' = '0'
        THEN 'no longer completes'
        ELSE format(f->>'phrase', format_amount((f->>'value')::float8, f->>'unit')) END,
    f->>'suffix',
    ', usually ' || CASE WHEN f->'usual' = '0' AND f->>'unit' !~ 'seconds|percent'
            THEN 'none'
            ELSE format_amount((f->>'usual')::float8, f->>'unit') END
        || CASE WHEN f->>'kind' = 'statement_stopped' THEN ' a second' ELSE '' END
        || CASE f->>'basis' WHEN 'hour_of_day' THEN ' at this hour of the day'
            WHEN 'hour_of_week' THEN ' at this hour of the week' ELSE '' END);

CREATE FUNCTION fact_headline(f jsonb) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(f->>'headline',
    fact_subject(f) || ' ' || fact_predicate(f) || '.');

CREATE FUNCTION as_clause(sentence text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN rtrim(lower(left(sentence, 1)) || substr(sentence, 2), '.');

-- The cause may be NULL, or a headline that ends in a likely cause of its own.
CREATE FUNCTION append_cause(sentence text, cause text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN append_clause(sentence, 'the likely cause: '
    || replace(as_clause(cause), '; the likely cause: ', ', probably because '));

-- A story in a sentence.  Only a sure cause comes before what was measured.
CREATE FUNCTION story_headline(cause jsonb, symptom jsonb, certainty text)
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN certainty = 'likely'
    THEN append_cause(fact_headline(symptom), fact_headline(cause))
    ELSE append_clause(append_clause(fact_headline(cause), CASE
            WHEN symptom IS NULL
                OR (symptom->'key', symptom->'unit') = (cause->'key', cause->'unit')
            THEN NULL
            WHEN fact_subject(symptom) = fact_subject(cause) AND NOT cause ? 'headline'
            THEN 'it ' || fact_predicate(symptom)
            ELSE as_clause(fact_headline(symptom)) END),
        CASE WHEN certainty = 'unknown' THEN 'the cause is not known' END) END;

-- A fact as an entry of "who", or NULL if it has nobody to name.
CREATE FUNCTION fact_who(f jsonb, role text, more jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN CASE WHEN f->>'role' IS NOT NULL OR f ? 'who' THEN who_of(
    coalesce(role, CASE WHEN (f->>'kind', f->>'wait_class') = ('pile_up', 'idle')
        THEN 'open_transaction' ELSE f->>'role' END), jsonb_strip_nulls(more
        || jsonb_build_object('database', f->'database')) || coalesce(f->'who', '{}'),
    CASE WHEN f->>'unit' IS NULL THEN 'the server does not say who changed it'
        WHEN f->'who' ? 'object' THEN 'it is no session'
        ELSE 'no sample tied it to one session' END) END;

-- A story's cause, then who suffers from it, and then the next best cause.  A
-- change, or an unknown cause, comes with the statement that it hurts, but not
-- with its caller.
CREATE FUNCTION story_who(cause jsonb, symptom jsonb, runner_up jsonb,
    certainty text) RETURNS jsonb
LANGUAGE sql STABLE
RETURN CASE WHEN certainty = 'unknown'
    THEN jsonb_build_array(who_of(
            CASE WHEN cause ? 'error_object' THEN 'named_in_error' ELSE 'unknown' END,
            jsonb_build_object('object', cause->'error_object',
                'database', cause->'database', 'query_id', cause->'who'->'query_id',
                'statement', cause->'who'->'statement',
                'server_message', cause->'who'->'server_message'),
            'the cause is not known; a statement here is the one that suffers'))
        || to_jsonb(array_remove(ARRAY[fact_who(cause, 'affected', '{}'),
            fact_who(runner_up, NULL, '{"is_runner_up": true}')], NULL))
    ELSE to_jsonb(array_remove(ARRAY[
        fact_who(cause, NULL, CASE WHEN cause->>'unit' IS NULL
            THEN jsonb_build_object('statement', symptom->'who'->'statement',
                'query_id', symptom->'who'->'query_id',
                'server_message', symptom->'who'->'server_message') ELSE '{}' END),
        CASE WHEN symptom ? 'who' AND (cause->>'unit' IS NULL
                OR (symptom->'who'->'program', symptom->'query_id')
                IS DISTINCT FROM (cause->'who'->'program', cause->'query_id'))
            THEN fact_who(symptom, 'affected', '{}') END,
        CASE WHEN runner_up->>'role' IS NOT NULL
            THEN fact_who(runner_up, NULL, '{"is_runner_up": true}') END], NULL)) END;

CREATE FUNCTION fact_json(f jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_strip_nulls(jsonb_build_object('kind', f->'kind',
    'topic', f->'topic', 'headline', fact_headline(f),
    'score', round((f->>'score')::numeric, 2),
    'value', round_amount((f->>'value')::float8),
    'usual', round_amount((f->>'usual')::float8),
    'usual_mad', round_amount((f->>'spread')::float8), 'baseline', f->'basis',
    'unit', f->'unit', 'database', f->'database', 'query_id', f->'query_id',
    'object', f->'who'->'object', 'began_at', f->'began_at',
    'ended_at', CASE WHEN f->'is_ongoing' = 'false' THEN f->'ended_at' END));
