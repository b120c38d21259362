-- The fresh and the stored episodes that could be records of one run, in batches of about $size steps. This only
-- spares `identity.py` the rest. Among the tasks of $crossing, a run may also have changed its task.
WITH new AS (
    SELECT row, NULL::UBIGINT AS key, [log] AS logs, from_memory, task_key, id, source, steps, named, legacy, redactions
    FROM staged_episodes SEMI JOIN fresh USING (row)
), old AS (
    SELECT NULL::BIGINT AS row, key, logs, true AS from_memory, task_key, id, source, steps, named, legacy, redactions
    FROM file.episodes LEFT JOIN (SELECT digest, list(log) AS logs FROM staged_episodes GROUP BY ALL) USING (digest)
    WHERE task_key IN (SELECT task_key FROM new UNION ALL SELECT unnest($crossing::UBIGINT[]))
), everything AS (
    SELECT *, row IS NOT NULL AS is_new, row IS NOT NULL OR logs IS NULL AS is_free, split_part(id, '~', 1) AS stem,
        task_key IN (SELECT unnest($crossing::UBIGINT[])) AS crosses
    FROM (FROM new UNION ALL FROM old)
), namesakes AS (
    SELECT task_key, stem FROM everything GROUP BY ALL
    HAVING bool_or(is_new) AND (count(DISTINCT id) < count(*) OR bool_or(is_free AND from_memory) AND count(*) > 1)
), doubtful AS (
    -- In these tasks a record may be of an episode that has another id.
    SELECT task_key FROM everything WHERE is_free GROUP BY task_key
    HAVING bool_or(is_new) AND (
        bool_or(legacy AND NOT named) AND bool_or(NOT legacy) OR bool_or(from_memory) AND bool_or(contains(id, '[redacted]'))
    )
    UNION
    SELECT task_key FROM everything WHERE is_free AND NOT named AND source <> '<python>' GROUP BY task_key, source
    HAVING bool_or(is_new) AND bool_or(NOT is_new)
    UNION
    SELECT task_key FROM everything WHERE is_free AND NOT named GROUP BY task_key, steps
    HAVING bool_or(is_new) AND bool_or(from_memory) AND min(redactions) < max(redactions)
), chosen AS (
    SELECT *, CASE WHEN crosses THEN 0 ELSE task_key END AS part FROM everything
    WHERE (task_key, stem) IN (SELECT (task_key, stem) FROM namesakes) OR is_free AND (crosses OR task_key IN (FROM doubtful))
), batches AS (
    SELECT part, sum(sum(steps + 1)) OVER (ORDER BY part) // $size AS batch FROM chosen GROUP BY part
)
SELECT coalesce(list(row) FILTER (is_new), []), coalesce(list((key, task_key, coalesce(logs, []))) FILTER (NOT is_new), [])
FROM chosen JOIN batches USING (part)
GROUP BY batch
ORDER BY batch
