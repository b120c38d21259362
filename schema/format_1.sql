-- Format version 1 of a memory file, which is read through queries/store/from_format_1.sql.
CREATE TABLE settings (
    name VARCHAR NOT NULL,
    value VARCHAR NOT NULL          -- JSON
);
CREATE TABLE episodes (
    key UBIGINT NOT NULL,           -- a hash of the id and the content: equal episodes are stored once
    id VARCHAR NOT NULL,            -- the run's own name, which two episodes may share
    task VARCHAR NOT NULL,
    goal VARCHAR,
    observation VARCHAR,            -- seen before the first step
    success BOOLEAN,                -- NULL is unknown
    score DOUBLE,
    truncated BOOLEAN NOT NULL,
    judged DOUBLE,                  -- Unix time of a verdict given apart from the log
    steps INTEGER NOT NULL,
    source VARCHAR NOT NULL,        -- the log's path, or 'live'
    stored_at TIMESTAMP NOT NULL,   -- UTC
    via VARCHAR,                    -- the memory file that it was merged from
    task_key UBIGINT NOT NULL       -- md5_number_lower(task). Rows are kept in its order, so one task reads quickly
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
    task_key UBIGINT NOT NULL
);
