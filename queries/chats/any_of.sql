SELECT * FROM turns WHERE episode IN (:episode, :hashed) AND reply <> 0 LIMIT 1
