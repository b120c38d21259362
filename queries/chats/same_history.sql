SELECT * FROM turns WHERE history = :history AND reply = :reply ORDER BY is_open DESC, id DESC LIMIT 32
