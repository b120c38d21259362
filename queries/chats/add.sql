INSERT INTO turns VALUES (
    NULL, :parent, :episode, :speaker, :opening, :history, :asked, :is_whole, :is_seen, :is_open, :advice, :scope,
    :reply, :reply_id, :link, :progress
)
