INSERT INTO file.episodes VALUES (
    $key, $id, $task, $goal, $observation, $success, $score, $truncated, $judged, $steps, $source,
    make_timestamp($stored_at::BIGINT), $via, md5_number_lower($task::VARCHAR), $scope, $project,
    make_timestamp($ran_at::BIGINT), $tags::JSON::MAP(VARCHAR, VARCHAR),
    nullif($input_tokens, -1), nullif($output_tokens, -1), $inherited, nullif($parent::UBIGINT, 0), $stamp, $digest,
    nullif($first_mark::UBIGINT, 0), $redactions, $named, $legacy, $details
)
