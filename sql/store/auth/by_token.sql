SELECT id, name, level, operator, rate, data_mode, c.*
FROM identity i, caller_context(i) c
WHERE token_hash = :token_hash
