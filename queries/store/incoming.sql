SELECT * FROM incoming
