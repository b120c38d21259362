-- A turn and those before it, the latest first. A negative :most is no limit.
WITH RECURSIVE line AS (
    SELECT * FROM turns WHERE id = :id
    UNION ALL
    SELECT turns.* FROM turns JOIN line ON turns.id = line.parent AND turns.id < line.id
    LIMIT :most
)
SELECT * FROM line
