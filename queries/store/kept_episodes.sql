SELECT * FROM file.episodes WHERE key NOT IN (SELECT key FROM chosen)
