-- Administrators share an identity, and each is journaled by their own name.
SELECT id, coalesce(nullif(:person::text, ''), name) AS name, level, operator, rate,
    data_mode, c.*
FROM identity i, caller_context(i) c
WHERE kind = 'administrator'
