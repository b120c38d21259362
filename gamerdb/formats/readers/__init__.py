"""One module for each format, built on the shared readers of chats, sessions and traces."""
