DELETE FROM turns WHERE episode IN (:episode, :hashed)
