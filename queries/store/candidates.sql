-- The fresh and the stored episodes that could be records of one run, in batches of about $size steps. This only
-- spares `identity.py` the rest. $renamed are the stored tasks whose names today's redaction would change.
WITH new AS (
    SELECT row, NULL::UBIGINT AS key, [log] AS logs, from_memory, task, task_key, id, source, steps, named, legacy, redactions
    FROM staged_episodes SEMI JOIN fresh USING (row)
), old AS (
    SELECT NULL::BIGINT AS row, key, logs, true AS from_memory, task, task_key, id, source, steps, named, legacy, redactions
    FROM file.episodes LEFT JOIN (SELECT digest, list(log) AS logs FROM staged_episodes GROUP BY ALL) USING (digest)
    WHERE task_key IN (SELECT task_key FROM new) OR legacy OR contains(task, '[redacted]') OR list_contains($renamed, task)
), moved AS (
    -- Another reading of these may give them another task.
    FROM old
    WHERE logs IS NULL AND (
        list_contains($renamed, task)
        OR (contains(task, '[redacted]') OR legacy AND task_key NOT IN (SELECT task_key FROM new))
        AND (source IN (SELECT source FROM new WHERE source <> '<python>') OR length(id) >= 12 AND id IN (SELECT id FROM new))
    )
), crossing AS (
    SELECT task_key FROM moved
    UNION
    SELECT task_key FROM new
    WHERE source IN (SELECT source FROM moved) OR id IN (SELECT id FROM moved) OR len($renamed) > 0 AND contains(task, '[redacted]')
), everything AS (
    SELECT *, row IS NOT NULL AS is_new, row IS NOT NULL OR logs IS NULL AS is_free, split_part(id, '~', 1) AS stem,
        task_key IN (FROM crossing) AS crosses
    FROM (FROM new UNION ALL FROM old WHERE task_key IN (SELECT task_key FROM new UNION FROM crossing))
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
