-- Every row as it is, in its order, so that a migration hides no damage from `check`.
INSERT INTO draft.settings SELECT * FROM file.settings WHERE name <> 'format_version';
INSERT INTO draft.episodes SELECT * FROM file.episodes;
INSERT INTO draft.steps SELECT * FROM file.steps;
