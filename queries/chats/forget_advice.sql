UPDATE turns SET advice = '' WHERE advice <> '' AND (:all OR scope IN (SELECT value FROM json_each(:scopes)))
