"""Would this memory have helped? Episodes are replayed against a memory that lacks them, or their whole task."""

from gamerdb.backtest.replay import backtest
from gamerdb.backtest.results import Backtest

__all__ = ["Backtest", "backtest"]
