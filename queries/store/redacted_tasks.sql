SELECT DISTINCT task FROM staged_episodes SEMI JOIN fresh USING (row) WHERE contains(task, '[redacted]')
