-- The staged episodes that the file does not hold in this very state, each once.
CREATE OR REPLACE TEMP TABLE fresh AS
SELECT min(row) AS row FROM staged_episodes ANTI JOIN file.episodes USING (digest) GROUP BY digest
