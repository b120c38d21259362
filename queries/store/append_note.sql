INSERT INTO file.notes VALUES ($1, $2, $3, $4, $5, $6, make_timestamp($7::BIGINT))
