-- What a new file takes over beside its episodes and steps.
INSERT INTO draft.settings SELECT * FROM file.settings WHERE name <> 'format_version';
INSERT INTO draft.notes SELECT * FROM file.notes;
