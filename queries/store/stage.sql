-- Episodes wait here, outside the lock, until their whole log has been read.
CREATE OR REPLACE TEMP TABLE staged_episodes AS
SELECT 0::BIGINT AS row, 0 AS log, false AS from_memory, 0::BIGINT AS written, * FROM file.episodes LIMIT 0;
CREATE OR REPLACE TEMP TABLE held_steps AS
SELECT 0::BIGINT AS row, * EXCLUDE (episode, task, task_key, scope) FROM file.steps LIMIT 0;
CREATE OR REPLACE TEMP VIEW staged_steps AS FROM held_steps;
