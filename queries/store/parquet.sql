-- A native log as rows for Parquet: one for each episode, with its steps nested.
SELECT * FROM read_json($log, format = 'newline_delimited', maximum_object_size = $longest, columns = {
    id: 'VARCHAR', task: 'VARCHAR', goal: 'VARCHAR', observation: 'VARCHAR',
    success: 'BOOLEAN', score: 'DOUBLE', truncated: 'BOOLEAN', judged: 'DOUBLE',
    scope: 'VARCHAR', project: 'VARCHAR', time: 'DOUBLE', tags: 'MAP(VARCHAR, VARCHAR)',
    input_tokens: 'BIGINT', output_tokens: 'BIGINT', logged: 'STRUCT(success BOOLEAN, score DOUBLE)',
    exported: 'STRUCT(stored_at DOUBLE, named BOOLEAN, legacy BOOLEAN, ending VARCHAR)',
    steps: 'STRUCT(
        action VARCHAR, tool VARCHAR, observation VARCHAR, reward DOUBLE, error BOOLEAN, message VARCHAR, id VARCHAR
    )[]'
})
