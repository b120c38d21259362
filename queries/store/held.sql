-- What the file holds: the exact state of what came from logs, and which episodes had been stored by $1 (microseconds).
-- Then when the last was stored, and which there are now.
SELECT coalesce(bit_xor(stamp) FILTER (source <> 'live'), 0),
    coalesce(bit_xor(key) FILTER (epoch_us(stored_at) <= $1), 0),
    coalesce(max(epoch_us(stored_at)), 0),
    coalesce(bit_xor(key), 0)
FROM file.episodes
