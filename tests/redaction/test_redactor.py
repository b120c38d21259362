import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from redaction.samples import FORMS, KEYS, WORD, pem

from gamerdb.errors import InputError
from gamerdb.redaction import Redactor

redact = Redactor().text
MARK = "[redacted]"


def test_users_patterns_add_to_the_built_in_ones():
    redactor = Redactor([r"EMP-\d+", r"(?i)^pin \d+$", r"\Aé+"])
    texts = [None, "", "ask EMP-12 or EMP-3", "PIN 1234", "a pin 1234", "ééa", KEYS[0]]
    assert redactor.texts(texts) == [None, "", f"ask {MARK} or {MARK}", MARK, "a pin 1234", MARK + "a", MARK]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(a", "missing"),
        ("(?<=a)b", "lookaround"),
        ("a*", "empty text"),
        (r"\pL{100}", "too large"),
        ("a)|(b", "valid"),
    ],
)
def test_a_bad_pattern_is_named(pattern, cause):
    with pytest.raises(InputError, match=cause):
        Redactor(["fine", pattern])


def test_hostile_patterns_take_no_time_to_speak_of():
    assert Redactor(["(a+)+$"]).text("a" * 100_000 + "!") == "a" * 100_000 + "!"
    assert "a" not in Redactor(["a*b|a"]).text("a" * 20_000).replace(MARK, "")


@pytest.mark.parametrize("opening", ["", 'password="', "curl ", pem("BEGIN")])
def test_hostile_texts_take_no_time_to_speak_of(opening):
    """At this length, a rule that went over the rest of the text again and again would hold up the tests."""
    runs = ["\\", " ", "a", "@", '"', "A\n", "a=", "\x1b[m"]
    leads = ["password=", "token:", 'password="', "sk-", "eyJ", "://a:", "curl ", "cookie=a=$A; ", pem("END")]
    for piece in [*runs, *leads, pem("BEGIN"), "kind: Secret data:\n a: b"]:
        assert redact(opening + piece * (40_000 // len(piece)) + " " + KEYS[0]).endswith(MARK)


def test_each_text_of_a_long_list_is_redacted_by_itself():
    texts = [
        text for number in range(400) for text in (f"é{number} password:", f"x{number}y9z8", f"{number} pwd={WORD}")
    ]
    assert Redactor().texts(texts) == [text.replace(WORD, MARK) for text in texts]


PIECES = [
    *KEYS,
    *(frame.replace("§", WORD) for frame, _ in FORMS),
    WORD,
    MARK,
    *"\"'\\\n =:a]é\ud800",
    "password",
    "token",
    "red",
]
PATTERNS = ["red", r"\w+", "^a", "a$", r"a\[", r"\]a", r"\ba", r"\b", r"\C", "(?s)a.*", r"a\z", r"\s\S"]


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=4),
    st.lists(st.sampled_from(PATTERNS), max_size=2),
)
def test_redaction_is_idempotent_and_the_same_in_bulk(texts, patterns):
    redactor = Redactor(patterns)
    once = [redactor.text(text) for text in texts]
    assert redactor.texts(texts) == once
    assert redactor.texts(once) == once
