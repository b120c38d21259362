"""What keeps a report quick to write and small enough to mail."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Limits:
    scopes: int = 50
    listed_tasks: int = 10_000
    """Of each scope."""
    steps: int = 30_000
    """Of all the tasks that are shown in full."""
    size: int = 20_000_000
    """In bytes, of the same."""
    episodes: int = 40
    """Of each task."""
    episode_steps: int = 500
    characters: int = 20_000
    """Of each text."""


WHOLE_MEMORY = Limits()
CHOSEN_TASKS = replace(WHOLE_MEMORY, steps=10**9, size=100_000_000, episodes=500, episode_steps=5000, characters=10**6)
