SELECT * FROM file.steps WHERE episode IN (SELECT key FROM draft.episodes)
