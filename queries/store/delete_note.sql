DELETE FROM file.notes WHERE scope = $1 AND id = $2
