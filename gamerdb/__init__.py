"""An embedded memory that makes LLM agents better with every attempt."""

from gamerdb.episode import Episode
from gamerdb.errors import GamerError
from gamerdb.memory import Memory
from gamerdb.records import Advice, Item, Lesson, Step, Trajectory

__all__ = ["Advice", "Episode", "GamerError", "Item", "Lesson", "Memory", "Step", "Trajectory"]
