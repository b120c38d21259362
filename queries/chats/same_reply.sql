SELECT * FROM (SELECT * FROM turns WHERE reply = :reply AND reply <> 0 LIMIT 256) ORDER BY id DESC
