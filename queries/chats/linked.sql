SELECT * FROM turns WHERE link = :link AND link <> 0 ORDER BY id DESC LIMIT 1
