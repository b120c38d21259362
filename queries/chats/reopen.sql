-- After a request that failed, any other may take its episode on.
UPDATE turns SET is_open = 1 WHERE id = :id AND episode = :episode
