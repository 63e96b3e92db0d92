CREATE TABLE activity_pack (
    server_id   bigint NOT NULL,
    began_at    timestamptz NOT NULL,
    times       timestamptz[] NOT NULL,
    clocks      timestamptz[] NOT NULL,
    seconds     real[] NOT NULL,
    sizes       integer[] NOT NULL,     -- how many sessions
    lasts       integer[] NOT NULL,     -- the place of the last of them
    sessions    bigint[] NOT NULL,
    tasks       bigint[] NOT NULL,
    ages        bigint[] NOT NULL,
    details     jsonb[]
) PARTITION BY RANGE (began_at);
CREATE INDEX ON activity_pack (server_id, began_at);

ALTER TABLE retention ADD packed_to timestamptz NOT NULL DEFAULT '-infinity';
