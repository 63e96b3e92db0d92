-- A claim is the value, or an array that holds it.  A subject outranks the rest.
SELECT id, name, level, rate, operator, data_mode, c.*
FROM identity i, caller_context(i) c
WHERE kind = 'oidc' AND (:claims::jsonb -> oidc_claim) @> to_jsonb(oidc_value)
ORDER BY oidc_claim = 'sub' DESC
FETCH FIRST ROW WITH TIES
