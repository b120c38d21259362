import json
import random
import string

import pytest
from redaction.samples import FORMS, HEX, KEYS, PLAIN, PLAIN_WORD, TOKEN, WORD
from support import episode, write_log

from gamerdb import Memory
from gamerdb.formats.actions import call_action
from gamerdb.redaction import Redactor

redact = Redactor().text
MARK = "[redacted]"
STORED_AS = {
    "text": lambda text: text,
    "line": lambda text: f"é ran\n{text}\ndone here",
    "command": lambda text: call_action("bash", {"command": text}),
    "argument": lambda text: call_action("write", {"content": text, "path": "a"}),
    "json in an argument": lambda text: call_action("post", {"body": json.dumps({"text": text})}),
}
in_every_spelling = pytest.mark.parametrize("stored", STORED_AS.values(), ids=STORED_AS)


def wrong(cases):
    """Each text that does not come out as it should, with what came out."""
    return [(text, redact(text)) for text, right in cases if redact(text) != right]


@in_every_spelling
def test_keys_go_and_their_surroundings_stay(stored):
    assert not wrong((stored(f"found:\n{key}, it says"), stored(f"found:\n{MARK}, it says")) for key in KEYS)


@in_every_spelling
def test_secrets_go_and_their_names_stay(stored):
    assert not wrong((stored(frame.replace("§", secret)), stored(frame.replace("§", MARK))) for frame, secret in FORMS)


@in_every_spelling
def test_plain_and_redacted_text_stays(stored):
    texts = PLAIN + [frame.replace("§", MARK) for frame, _ in FORMS]
    assert not wrong((stored(text), stored(text)) for text in texts)


@pytest.mark.parametrize(
    "alphabet", [HEX, string.ascii_lowercase + string.digits, string.ascii_letters + string.digits]
)
def test_any_random_secret_goes(alphabet):
    chance = random.Random(0)
    frames = [frame for frame, secret in FORMS if secret in (WORD, PLAIN_WORD, TOKEN)]
    cases = [(frame, "".join(chance.choices(alphabet, k=32))) for frame in frames * 5]
    assert not wrong((frame.replace("§", secret), frame.replace("§", MARK)) for frame, secret in cases)


def test_a_memory_keeps_no_password_and_tells_plain_values_apart(db, tmp_path):
    actions = [f"redis-cli -a {WORD} ping", "train(num_pass=3)", "train(num_pass=1)"]
    tasks = ["Reset password: alice", "Reset password: bob"]
    with Memory(db) as memory:
        memory.ingest(write_log(tmp_path / "log.jsonl", [episode(task, actions, True) for task in tasks]))
        for task in tasks:
            [stored] = memory.episodes(task)
            assert [step.action for step in stored.steps] == [f"redis-cli -a {MARK} ping", *actions[1:]]


@pytest.mark.parametrize("folder", ["tau-bench", "openai-chat", "swe-agent"])
def test_real_logs_without_secrets_stay(shared, folder):
    lines = [line for path in (shared / "logs" / folder).glob("*.*") for line in path.read_text().splitlines()]
    assert lines
    assert Redactor().texts(lines) == lines
