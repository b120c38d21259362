-- What a scope holds: exactly, apart from live episodes, and as far as it had come at $known (microseconds).
SELECT coalesce(bit_xor(stamp), 0),
    coalesce(bit_xor(stamp) FILTER (source <> 'live'), 0),
    coalesce(bit_xor(key), 0),
    coalesce(max(epoch_us(stored_at)), 0),
    coalesce(sum(steps) + count(success), 0),
    coalesce(bit_xor(key) FILTER (epoch_us(stored_at) <= $known), 0)
FROM file.episodes
WHERE scope = $scope
