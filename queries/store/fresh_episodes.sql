SELECT * EXCLUDE (row, log, from_memory, written) FROM staged_episodes SEMI JOIN fresh USING (row)
