-- Detail is whole from detail_from, and the hours before rolled_to are rolled
-- up.  Nothing is kept from before history_from.
CREATE TABLE retention (
    only_row        boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    history_from    timestamptz NOT NULL,
    detail_from     timestamptz NOT NULL,
    rolled_to       timestamptz NOT NULL,
    expired_to      timestamptz NOT NULL DEFAULT '-infinity',
    packed_to       timestamptz NOT NULL DEFAULT '-infinity'    -- see activity_pack
);
INSERT INTO retention
VALUES (true, '-infinity', '-infinity', date_trunc('hour', now(), 'UTC'));

-- The tables that are partitioned by time, and so expire by themselves.  Its
-- rows, and those of expiring_table, are in sql/catalog/retention.sql.
CREATE TABLE sample_table (
    name        text PRIMARY KEY,
    is_detail   boolean NOT NULL,   -- else a roll-up
    span        interval NOT NULL,  -- of a partition, which expires at once
    is_compressed boolean NOT NULL  -- from 2 kB a row; else only to fit a page
);

-- Other tables whose rows expire with the history, and by which column.
CREATE TABLE expiring_table (
    name        text PRIMARY KEY,
    time_column text NOT NULL
);
GRANT SELECT ON retention TO darling_collect;
