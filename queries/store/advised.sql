-- Of the chosen episodes: the ids of those that were live, and the scopes whose advice may have quoted one.
SELECT list(id) FILTER (source = 'live'), list(DISTINCT scope) FROM file.episodes WHERE key IN (SELECT key FROM chosen)
