UPDATE turns SET advice = :advice, scope = :scope WHERE id = :id
