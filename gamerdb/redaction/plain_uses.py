"""Where a secret's name is followed by something else: a variable, a type, a count or the rest of a sentence."""

from gamerdb.redaction.names import names_a_secret
from gamerdb.redaction.syntax import Value, before, compiled
from gamerdb.redaction.values import looks_random, words

_TYPES_AND_KEYWORDS = words(
    "str string text varchar char bytes int integer number bool boolean any object optional"
    " await new self this lambda function if not yield return value val data raw input arg"
)
_SENTENCE_WORDS = words(
    "a an the this that these it its is are was be to for of in on at or and as if with from when must should can"
    " cannot will may no not yes your my please use used option flag argument required incorrect invalid wrong missing"
    " empty unset set ok failed expired changed updated reset unknown permission command enter sorry"
    " options flags requires expected"
)
_IDENTIFIER = r"[A-Za-z_]\w*"
_COMPOUND = r"_*[A-Za-z][a-z]*(?:_+[A-Za-z]+|[A-Z][a-z]+)+|[A-Z]+(?:_[A-Z]+)+"
_CALLED_SECRET = rf"(?![A-Z].*\d)(?:{_COMPOUND}|(?i:password|passwd|pwd?|token|key|apikey))\d?"
_NAMED_AFTER_A_KEY = r"[\w.]+(?:Key|Token|_key|_token|[cC]redentials)(?:[A-Z][a-z]*|_[a-z]+\d*)*|Secret(?:Str|Bytes)"
_SETTING = r"[A-Z\d_]+=|-"
"""NAME=value and --name=value, as shells and .env files have them, are seldom code."""
_DESCRIPTION = r"[A-Z][A-Za-z-]+,? [A-Za-z]+[ .]"
_EXPRESSION = r"[{\[(=>]|[*&!~]?[A-Za-z_$][\w.:>?-]*[(\[]|[a-z_]+\)[.\[]|![A-Z][A-Za-z]+$"
_ATTRIBUTE = r"(?![A-Z].*\d)[A-Za-z_$][A-Za-z_]*(?:(?:\??\.|->|::)[A-Za-z_]\w*)+[!:]?"
_OPERATOR = r" (?:or|if|\|\||\?\??|[+%=]) | \| None"
_AMONG_ARGUMENTS = r"\((?:[^()]*,)?(?:\s|\\+n)*|(?:^|\n|\\n)\s+"
_ON_AN_ACCOUNT = (
    r"(?i:\b(?:reset|resetting|change|forgot|forgotten|lost|recover|update|rotate|revoke|expire|renew|check|verify)"
    r"(?: (?:the|a|an|user|account|api))* )"
)
_ACCOUNT = r"[A-Za-z._-]+|[\w.+-]+@[\w.-]+\.[a-z]+|(?:[A-Za-z]+[_-])+\d+|(?i:user|account|customer|#)\d+"


def is_code(text: str, name_start: int, sign: str, value: Value) -> bool:
    """Whether what follows the name and its `sign` is code that stands for a value."""
    if value.quoted:
        return _ends_a_string(sign, value) or _is_name_of_a_setting(value.text)
    if "==" in sign or "!=" in sign:
        return True
    is_setting = sign == "=" and bool(compiled(_SETTING).match(text, name_start))
    if compiled(_EXPRESSION).match(value.text):
        # A password can hold a bracket, but a call or an index has no digit or mark before its own.
        return not is_setting or not compiled(r"[^(\[]*[\d@#%^]").match(value.text)
    if not is_setting and compiled(_NAMED_AFTER_A_KEY).fullmatch(value.text):
        return True
    if looks_random(value.text):
        return False
    if compiled(_ATTRIBUTE).fullmatch(value.text):
        return not is_setting or names_a_secret(value.text)
    word = value.text.rstrip(":")
    if not compiled(_IDENTIFIER).fullmatch(word):
        return False
    if is_setting:
        return "_" in word and word.isupper() and _is_argument(text, name_start, value)
    return word.lower() in _TYPES_AND_KEYWORDS or _is_variable(text, name_start, sign, value._replace(text=word))


def is_prose(text: str, name_start: int, sign: str, value: Value) -> bool:
    """Whether the name is part of a sentence, as in "Reset password: alice" or "password: must not be empty"."""
    if value.quoted:
        return False
    word = value.text.rstrip(".:!?")
    if "=" in sign:
        return sign == "= " and word.isalpha()
    if word.lower() in _SENTENCE_WORDS:
        return True
    if compiled(_DESCRIPTION).match(text, value.start, value.start + 60) and not looks_random(word):
        return True
    return bool(before(text, name_start, _ON_AN_ACCOUNT) and compiled(_ACCOUNT).fullmatch(word))


def is_small_number(value: Value) -> bool:
    """A count, a limit or a ratio."""
    return bool(compiled(r"-?(?:\d{1,5}|\d+(?:[._]\d+)+|\d+e-?\d+|\d{1,4}[kKM])").fullmatch(value.text))


def _ends_a_string(sign: str, value: Value) -> bool:
    """As the quote does in input("Password: ") or "key=" + key. After a quoted name, it cannot."""
    is_name_quoted = '"' in sign or "'" in sign
    return not is_name_quoted and bool(compiled(r"[\s,;)}\]]|\+\w+\+?$|\.format\(").match(value.text))


def _is_name_of_a_setting(word: str) -> bool:
    """As in KEY_VARIABLE = "OPENAI_API_KEY"."""
    return bool(compiled(r"[A-Z]+(?:_[A-Z]+)+|[Xx](?:-[A-Za-z]+)+").fullmatch(word)) and names_a_secret(word)


def _is_variable(text: str, name_start: int, sign: str, value: Value) -> bool:
    """password2 and new_password are variables. password123 is a password, and so is a plain word by itself."""
    word = value.text
    is_compound = bool(compiled(_COMPOUND).fullmatch(word))
    is_called_secret = bool(compiled(_CALLED_SECRET).fullmatch(word)) and names_a_secret(word)
    if any(map(str.isdigit, word)) and not is_called_secret:
        return False
    if compiled(_OPERATOR).match(text, value.end) or before(text, name_start, r"(?:const|let|var) "):
        return True
    if sign == "=":
        return is_called_secret or _is_argument(text, name_start, value)
    if "=" in sign:
        is_target = "]" in sign or text.startswith(("self.", "this."), name_start) or before(text, name_start, ", ")
        return is_compound or is_called_secret or bool(is_target)
    # YAML has `password: my_secret`, where an object or an annotation goes on with punctuation.
    return (is_compound or is_called_secret) and bool(compiled(r" ?[,;)}|]").match(text, value.end))


def _is_argument(text: str, name_start: int, value: Value) -> bool:
    return text.startswith((",", ")"), value.end) and bool(before(text, name_start, _AMONG_ARGUMENTS, reach=200))
