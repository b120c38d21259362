"""What the integrations of chat frameworks share: following requests to a model as episodes, and advising them."""

from gamerdb.integrations.chat.conversations import Conversations
from gamerdb.integrations.chat.dialects import Dialect, Message, with_text
from gamerdb.integrations.chat.turn import ChatTurn

__all__ = ["ChatTurn", "Conversations", "Dialect", "Message", "with_text"]
