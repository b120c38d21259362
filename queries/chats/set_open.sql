UPDATE turns SET is_open = :is_open WHERE id = :id
