SELECT * FROM turns WHERE reply = :reply AND reply <> 0 AND asked = :asked ORDER BY id DESC LIMIT 32
