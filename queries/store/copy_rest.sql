-- Everything but the chosen episodes, into a new file. Deleting rows would leave their bytes behind.
INSERT INTO draft.settings SELECT * FROM file.settings WHERE name <> 'format_version';
INSERT INTO draft.notes SELECT * FROM file.notes;
INSERT INTO draft.episodes SELECT * FROM file.episodes WHERE key NOT IN (SELECT key FROM chosen) ORDER BY task_key;
INSERT INTO draft.steps SELECT * FROM file.steps WHERE episode IN (SELECT key FROM draft.episodes)
ORDER BY task_key, episode, step;
