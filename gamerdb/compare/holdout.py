"""Which live episodes go without advice, so that the rest can be compared with them."""

from xxhash import xxh3_64_intdigest

ADVISED = "advised"
"""The tag that says whether an episode was open to advice."""
YES, NO = "true", "false"


def is_advised(episode_id: str, holdout: float) -> bool:
    """It follows from the id alone, so processes that share no state agree. A larger holdout only adds episodes."""
    return xxh3_64_intdigest(episode_id.encode()) >= holdout * 2**64


def holdout_tags(episode_id: str, holdout: float) -> dict[str, str]:
    if not holdout:
        return {}
    return {ADVISED: YES if is_advised(episode_id, holdout) else NO}
