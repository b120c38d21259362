SELECT * FROM turns WHERE episode = :episode AND speaker = :speaker AND progress <> '' ORDER BY id DESC LIMIT 1
