-- Format version 2 of a memory file.
CREATE TABLE settings (
    name VARCHAR NOT NULL,
    value VARCHAR NOT NULL          -- JSON
);
CREATE TABLE episodes (
    key UBIGINT NOT NULL,           -- names the run, and stays as it grows or gets its verdict
    id VARCHAR NOT NULL,            -- the run's own name, which two episodes may share
    task VARCHAR NOT NULL,
    goal VARCHAR,
    observation VARCHAR,            -- seen before the first step
    success BOOLEAN,                -- NULL is unknown
    score DOUBLE,
    truncated BOOLEAN NOT NULL,
    judged DOUBLE,                  -- Unix time of a verdict given apart from the log
    steps INTEGER NOT NULL,         -- its rows in `steps`
    source VARCHAR NOT NULL,        -- the log's path, or 'live'
    stored_at TIMESTAMP NOT NULL,   -- UTC, when it was first stored
    via VARCHAR,                    -- the memory file that it was merged from
    task_key UBIGINT NOT NULL,      -- md5_number_lower(task). Rows are kept in its order, so one task reads quickly
    scope VARCHAR NOT NULL,
    project VARCHAR,                -- the top folder of the checkout that a coding session ran in
    ran_at TIMESTAMP NOT NULL,      -- UTC: the log's time, or else stored_at
    tags MAP(VARCHAR, VARCHAR) NOT NULL,
    input_tokens BIGINT,
    output_tokens BIGINT,
    inherited INTEGER NOT NULL,     -- the steps at its beginning that are left out, because `parent` has them
    parent UBIGINT,
    stamp UBIGINT NOT NULL,         -- changes whenever the episode or one of its steps does
    -- The rest tells whether a record is of a run that is already here.
    digest UBIGINT NOT NULL,        -- of the whole run as a log would give it
    first_mark UBIGINT,             -- the first `mark` among its steps, inherited ones included
    redactions INTEGER NOT NULL,
    named BOOLEAN NOT NULL,         -- false where the id was made from the content
    legacy BOOLEAN NOT NULL,        -- as format 1 had it, and not read from its log since
    details VARCHAR                 -- JSON: `Details` in gamerdb/store/entries.py
);
CREATE TABLE steps (
    episode UBIGINT NOT NULL,       -- episodes.key
    task VARCHAR NOT NULL,
    step INTEGER NOT NULL,          -- from 1
    action VARCHAR NOT NULL,
    tool VARCHAR NOT NULL,
    observation VARCHAR USING COMPRESSION zstd,  -- DuckDB's own choice is five times slower on long texts
    reward DOUBLE NOT NULL,         -- the gain as logged, without the episode's score
    error BOOLEAN NOT NULL,
    message VARCHAR,                -- what the agent said, where the step is not a tool call
    task_key UBIGINT NOT NULL,
    scope VARCHAR NOT NULL,
    id VARCHAR,                     -- the log's name for the step
    mark UBIGINT                    -- equal in a fork's copy of the step
);
CREATE TABLE notes (                -- a person's word on a lesson
    scope VARCHAR NOT NULL,
    id VARCHAR NOT NULL,
    text VARCHAR,
    tool VARCHAR,
    muted BOOLEAN NOT NULL,
    removed BOOLEAN NOT NULL,       -- kept as a row, so that a merge does not bring the note back
    written_at TIMESTAMP NOT NULL   -- UTC
);
