import pytest

pytest.register_assert_rewrite("integrations.checks", "integrations.claude_session", "integrations.claude_transcripts")
