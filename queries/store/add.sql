-- Rows are kept in task order, so that reading one task skips the rest.
INSERT INTO file.episodes
SELECT * EXCLUDE (row, log, from_memory, written) FROM staged_episodes SEMI JOIN fresh USING (row) ORDER BY task_key, key;
INSERT INTO file.steps BY NAME
SELECT s.* EXCLUDE (row), e.key AS episode, e.task, e.task_key, e.scope
FROM staged_steps s JOIN (FROM staged_episodes SEMI JOIN fresh USING (row)) e USING (row)
ORDER BY task_key, episode, step;
