-- Partitioned by time.  A short span keeps less that has expired, but each
-- partition costs every read of its table a little.
INSERT INTO sample_table (name, is_detail, span, is_compressed) VALUES
('activity', true, '6 hours', false),
('activity_pack', true, '6 hours', true),
('load_daily', false, '7 days', false),
('load_hourly', false, '7 days', false),
('metric_daily', false, '7 days', false),
('metric_hourly', false, '7 days', false),
('metric_sample', true, '1 day', false),
('statement_daily', false, '7 days', false),
('statement_hourly', false, '7 days', true),
('statement_sample', true, '1 day', true);

-- Rows that expire with the history, and the column that dates them.
INSERT INTO expiring_table VALUES
('analysis', 'window_end'),
('budget_drop', 'hour'),
('event', 'stored_at'),
('fact', 'until'),
('finding', 'last_seen_at'),
('gap', 'ended_at'),
('handle', 'used_at'),
('plan', 'used_on'),
('query_store_plan', 'used_on'),
('query_store_query', 'used_on'),
('query_store_runtime', 'interval_start'),
('query_text', 'used_on'),
('series', 'used_on'),
('size_sample', 'sampled_at'),
('statement_key', 'used_on'),
('statement_plan', 'last_seen');
