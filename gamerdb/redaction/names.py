"""What a name, such as DB_PASSWORD_PROD or max_token, says about its value."""

from functools import lru_cache

from gamerdb.redaction.syntax import compiled
from gamerdb.redaction.values import Needs, words

_PASSWORDS = words("password passwd passphrase passcode pwd psk")
_SHORT_FOR_PASSWORD = words("pass pw")
_HEADS = _PASSWORDS | _SHORT_FOR_PASSWORD | words("secret token key credential credentials creds auth salt pat")
_SESSIONS = words("sessionid jsessionid phpsessid")
_RUN_TOGETHER = r"(.+?)(password|passwd|passphrase|pwd|secret|token|key|pass)"

# The word before the head can make it certain...
_CERTAIN_AFTER = {
    "key": words("api access secret private account signing encryption master license licence subscription"),
    "token": words("access auth api refresh bearer session bot oauth private security"),
    "secret": words("client api app jwt webhook consumer shared signing session"),
    "pass": words("db database smtp mail email user admin root ftp redis mysql pg proxy auth store key require ssh"),
}
# ...or harmless.
_AMOUNTS_AND_SWITCHES = words("max min num n number count total per avg has is use show hide no ask need needs")
_PLACES_IN_A_LISTING = words("page pagination next continuation sync cursor idempotency resume")
_PARTS_OF_A_TOKENIZER = words("eos bos pad unk sep cls mask start end stop special image eot last first prev current")
_HARMLESS_AFTER = {
    "key": _PLACES_IN_A_LISTING
    | words("public pub publishable primary foreign sort partition cache object s3 row hash index host gpg unique"),
    "token": _PLACES_IN_A_LISTING | _PARTS_OF_A_TOKENIZER | words("cancellation request"),
    "pass": words("first second last single multi one two forward backward render boarding low high test tests"),
}
# After the head, a word can name a copy of the secret, or something else about it.
_COPIES = words(
    "prod production dev development staging stage test qa local live old new current previous confirm confirmation"
    " again primary secondary backup admin root value string str plain raw base b data hex"
)
_ABOUT_A_SECRET = words(
    "file path dir url uri endpoint id ids name names ref arn type kind length len size count limit max min budget"
    " usage field label prompt hint policy regex pattern format prefix suffix header param var env timeout ttl expiry"
    " expires expiration age at date time days version algorithm method mode provider backend class model user"
    " username email host server domain error errors message text template form view help index address fingerprint"
    " rate status required enabled changed stdin command cmd config start end sha"
)

_CERTAIN = "|".join(f"(?:{'|'.join(sorted(_CERTAIN_AFTER[head]))})[_. -]?{head}" for head in ("key", "token", "pass"))
SURE_LEAD = rf"(?:(?i:pass(?:word|wd|phrase|code)|pwd|psk|secret|{_CERTAIN}|_pw)|_TOKEN|_PASS)(?:[\dA-Z_-][\w-]*)?"
"""The end of each name whose value can be anything."""
LIKELY_LEAD = r"(?i:pass|pw|token|key|cred(?:ential)?s?|auth|salt|_pat|sess(?:ion)?id)(?:[\d_-][\w-]*|Value|String)?"
"""The end of each other name. These are everywhere in code, but their values are never plain words."""


@lru_cache(maxsize=1024)
def needs_of(name: str) -> Needs | None:
    """What a value of this name needs in order to be a secret, or None if it never is one."""
    if name == "masterauth":  # Redis
        return Needs.ANYTHING
    parts = _parts(name)
    if "".join(parts[-2:]) in _SESSIONS and not name.lower().endswith(("_id", "-id")) and "Id" not in name:
        return Needs.RANDOMNESS
    place = max((place for place, part in enumerate(parts) if part in _HEADS), default=None)
    if place is None:
        return None
    prefix, head, suffix = parts[:place], parts[place], parts[place + 1 :]
    qualifier = prefix[-1] if prefix else ""
    if qualifier in _AMOUNTS_AND_SWITCHES or qualifier in _HARMLESS_AFTER.get(head, ()):
        return None
    if not _ABOUT_A_SECRET.isdisjoint(suffix[-1:]):
        return None
    if head == "secret" and suffix == ["string"]:  # AWS Secrets Manager
        return Needs.ANYTHING
    needs = _needs_of_head(name, qualifier, head)
    if needs is None or _COPIES.issuperset(suffix):
        return needs
    if needs == Needs.ANYTHING:
        return Needs.MIXTURE
    return Needs.RANDOMNESS


def is_password(name: str) -> bool:
    """A password can be a short number, which under another name is a count."""
    parts = _parts(name)
    return not _PASSWORDS.isdisjoint(parts) or ("pass" in parts and not _CERTAIN_AFTER["pass"].isdisjoint(parts))


def names_a_secret(identifier: str) -> bool:
    """Whether a variable is called after a secret, as `new_password` and `apiKey` are."""
    return not _HEADS.isdisjoint(_parts(identifier))


def _needs_of_head(name: str, qualifier: str, head: str) -> Needs | None:
    # A setting, such as DEPLOY_TOKEN, is far more often secret than a variable is.
    is_setting = name.isupper() and bool(qualifier)
    if head in _PASSWORDS or qualifier in _CERTAIN_AFTER.get("pass" if head == "pw" else head, ()):
        return Needs.ANYTHING
    if head in _SHORT_FOR_PASSWORD or head == "secret":
        return Needs.ANYTHING if is_setting else Needs.MIXTURE
    if head == "token":
        return Needs.ANYTHING if is_setting else Needs.LONG_MIXTURE
    if head == "key" and not qualifier:
        return Needs.RANDOMNESS if name == "KEY" else None
    if head == "key" and is_setting:
        return Needs.LONG_MIXTURE
    if head in ("key", "pat", "salt"):
        return Needs.RANDOMNESS
    return Needs.MIXTURE if is_setting else Needs.LONG_MIXTURE


def _parts(name: str) -> list[str]:
    parts: list[str] = []
    for word in compiled(r"[Ss]3|[A-Z]?[a-z]+|[A-Z]+(?![a-z])").findall(name):
        together = compiled(_RUN_TOGETHER).fullmatch(word.lower())
        # "monkey" and "bypass" are words of their own.
        if together and (together[2] not in ("key", "pass") or together[1] in _CERTAIN_AFTER[together[2]]):
            parts += together.groups()
        else:
            parts.append(word.lower())
    return parts
