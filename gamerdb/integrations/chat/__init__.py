"""What the integrations of chat frameworks share: following requests to a model as episodes, and advising them."""

from gamerdb.integrations.chat.conversations import Conversations
from gamerdb.integrations.chat.dialects import Dialect, Message, with_text
from gamerdb.integrations.chat.turn import Turn

__all__ = ["Conversations", "Dialect", "Message", "Turn", "with_text"]
