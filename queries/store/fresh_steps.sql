SELECT s.* EXCLUDE (row), e.key AS episode, e.task, e.task_key, e.scope
FROM staged_steps s JOIN (FROM staged_episodes SEMI JOIN fresh USING (row)) e USING (row)
