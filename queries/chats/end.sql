UPDATE turns SET reply = :reply, reply_id = :reply_id, link = :link, progress = :progress WHERE id = :id
