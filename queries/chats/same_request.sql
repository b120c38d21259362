-- Whatever the reply was. Those that have none come first.
SELECT * FROM (SELECT * FROM turns WHERE history = :history LIMIT 32) ORDER BY reply = 0 DESC, id DESC
