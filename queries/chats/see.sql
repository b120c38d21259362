UPDATE turns SET is_seen = 1 WHERE id = (SELECT max(id) FROM turns WHERE episode = :episode)
