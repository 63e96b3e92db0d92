-- The activity sample: every session that is not idle, and idle ones that
-- block.  Darling's own sessions appear only in a chain.

-- The three dictionaries are keyed by a hash of their contents.  used_on says
-- when a row may expire.  A server that sends a stream of new texts has its
-- quick statements (under a second, in no chain) stored without literals.
CREATE TABLE statement_text (
    hash        bigint PRIMARY KEY,
    used_on     date NOT NULL DEFAULT current_date,
    is_lasting  boolean NOT NULL DEFAULT false,     -- a roll-up names it
    statement   text NOT NULL
);

CREATE TABLE sampled_session (
    hash        bigint PRIMARY KEY,
    used_on     date NOT NULL DEFAULT current_date,
    session_id  integer NOT NULL,
    login_time  text,
    login       text,
    host        text,
    program     text,
    database    text,
    kind        text
);

CREATE TABLE sampled_task (
    hash            bigint PRIMARY KEY,
    statement_hash  bigint,
    query_id        bigint,
    used_on         date NOT NULL DEFAULT current_date,
    state           text,
    wait_type       text
);

-- One row a sample, even an empty one, and one element a session.  An age
-- packs two integers: the transaction's microseconds before server_clock, and
-- the milliseconds in this state.  What that cannot say is in details.
CREATE TABLE activity (
    server_id       bigint NOT NULL,
    sampled_at      timestamptz NOT NULL,
    server_clock    timestamptz,
    seconds         real NOT NULL,      -- the time that the sample stands for
    blocked         integer NOT NULL,   -- how many sessions have a parent
    sessions        bigint[] NOT NULL,
    tasks           bigint[] NOT NULL,
    ages            bigint[] NOT NULL,
    details         jsonb[],
    -- [head_blocker, login_time, transaction_start, blocked, longest wait] of
    -- each chain, so that finding them unpacks no session.  0.1.0 left it NULL.
    chains          jsonb
) PARTITION BY RANGE (sampled_at);
CREATE INDEX ON activity (server_id, sampled_at);
CREATE INDEX ON activity (server_id, sampled_at) WHERE blocked > 0;

-- Some minutes of samples as one row, which is long enough to be compressed.
-- A sample is one place in the first five arrays, and its sessions are a slice
-- of the others.  Only samples over an hour old are moved here, and none with
-- blocking.  samples_between() reads both tables.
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

GRANT INSERT ON activity TO darling_collect;
GRANT SELECT, INSERT, UPDATE ON statement_text, sampled_session, sampled_task
    TO darling_collect;
