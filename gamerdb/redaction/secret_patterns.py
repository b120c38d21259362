"""What secrets look like. Text is often JSON inside JSON, so quotes and line breaks may come with backslashes."""

from typing import NamedTuple


class Rule(NamedTuple):
    lead: str
    """For RE2, which reads all text in one pass. Without `value`, its group is the secret."""
    value: str | None = None
    """For `re`, which can look ahead. It is tried where the lead ends, and its last group is the secret."""
    unless: str | None = None
    """For `re`: what, just before the lead, makes the value an ordinary id."""


_KEY_SHAPES = (
    r"sk-(?:(?:proj|ant|or|svcacct|admin|lf|live|test)-[\w-]{16}|[\w-]*[A-Za-z0-9]{16})[\w-]*",  # OpenAI, Anthropic
    r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",  # Stripe
    r"(?:gh[pousr]|hf|gsk|r8|npm|shpat|dop_v1|sbp|ntn|lin_api)_[A-Za-z0-9]{30,}",  # GitHub, Hugging Face, Groq
    r"(?:github_pat_|glpat-|lsv2_(?:pt|sk)_|pypi-AgE|GOCSPX-|ya29\.|hvs\.|dckr_pat_|AGE-SECRET-KEY-)[\w-]{20,}",
    r"(?:xai|pplx|tvly|tvly-dev|nvapi)-[A-Za-z0-9]{20}[\w-]*",
    r"(?:xox[abeprs]|xapp)-\d[\w-]{9,}",  # Slack
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    r"AIza[\w-]{30,}",  # Google
    r"SG\.[\w-]{16,}\.[\w-]{16,}",  # SendGrid
    r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*",  # JSON Web Tokens
)
_WORD_START = r"(?:\b|_|\\[nrt]|%[0-9A-F]{2}|\\u[0-9a-fA-F]{4}|\[[0-9;]*m)"

_BEGIN, _END = (rf"-----{edge} [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----" for edge in ("BEGIN", "END"))
_BREAK = r"(?:[\r\n]|\\+[rn])+[ \t]*"
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\+/)+"

_SURE_NAME = (
    r"pass(?:word|wd|phrase|code)|[_-](?:pass|pwd)"
    r"|(?:api|access|secret|private|account|signing|encryption|master)[_ -]?key"
    r"|(?:client|api|app|jwt|webhook)[_ -]?secret|(?:access|auth|api|refresh|bearer|session|bot)[_ -]?token"
)
_LIKELY_NAME = r"secret|token|credentials?|\bpwd|\bauth|secret_key_base"
_PLACE_IN_A_LISTING = r"(?i:page|pagination|next|continuation|sync|cursor|idempotency)[_-]?$"
_ASSIGNED = r"""(?:\\*["']\]?)?[ \t]*(?:=>|:=|[:=])[ \t]*"""

_PLACEHOLDER = (
    r"""(?!(?:\[redacted\]|\$\{?[A-Z_]+\}?|\$\([^)]*\)|\{+[\w. ]+\}+|<[\w -]+>|[*.]+|%s)(?:[\s"'`\\&,;@)}\]]|$))"""
)
# A quote that is followed by punctuation ends a string, as in input("Password: "), unless the name was quoted too.
_OPENS = r"""(?:(?<=["']:)|(?<=["']: )|(?!\\*["'][\s,;)}\]]))"""
_QUOTED = (
    rf"""{_OPENS}(?:"{_PLACEHOLDER}((?:[^"\\\n]|\\.){{1,4096}}+)"|'{_PLACEHOLDER}((?:[^'\\\n]|\\.){{1,4096}}+)'"""
    rf"""|\\"{_PLACEHOLDER}((?:[^"\\\n]|\\[^"\\]|\\\\\\?.){{1,4096}}+)\\"|"""
    rf"""\\\\\\"{_PLACEHOLDER}((?:[^"\\\n]|\\{{7}}"|\\++[^"]){{1,4096}}+)\\\\\\"|\\*["']{_PLACEHOLDER}([^\s"'\\]++))"""
)
_NOT_A_VALUE = (
    r"(?!(?i:none|null|nil|true|false|yes|no|str|string|text|varchar|optional|required|incorrect|invalid|not|the|a"
    r"|await|new|self|\w*(?:password|passwd|_key|apikey|_token|_secret))(?:[\s\"'\\,;:)}\]]|\.?$|\.\s))"
)
_NOT_CODE = r"(?![=>{\[(]|[A-Za-z_][A-Za-z_.]{0,80}[(\[]|(?:self|this|args|config|settings|os|process|request)\.)"
# A bare value runs to the next space or field, less the punctuation that closes what is around it.
_BARE = r"""((?:(?![&;,][\w.-]{1,40}[=:]|[,;)}\]]{1,9}(?:[\s"'\\]|$))[^\s"'\\`])++)"""
_ANY_VALUE = rf"{_QUOTED}|{_PLACEHOLDER}{_NOT_A_VALUE}{_NOT_CODE}{_BARE}"
_RANDOM = r"(?:(?=[A-Za-z_.~+/-]{0,200}\d)(?=[\d_.~+/-]{0,200}[A-Za-z])|(?=[A-Za-z]{24}))"
_RANDOM_VALUE = rf"""(?:\\*["'])?{_RANDOM}([\w.%~+/-]{{12,}}+=*+)(?![(\[])"""
_WORD_WITH_A_SIGN = rf"(?=[A-Za-z_-]{{0,40}}[\d!@#$%]){_PLACEHOLDER}{_BARE}"

RULES = (
    Rule(rf"({_BEGIN}(?:(?:-{{0,4}}[^-])*-*{_END}|(?:{_BREAK}(?:[\w-]+: [\w,-]+|{_BASE64}))+))"),
    Rule(rf"(?:\\+n)?((?:{_BASE64}{_BREAK})+{_END})"),
    Rule(rf"{_WORD_START}({'|'.join(_KEY_SHAPES)})"),
    Rule(r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})"),
    Rule(r"""://[^\s:/@"']*:([^\s/"']+)@"""),
    Rule(rf"(?i:{_SURE_NAME}){_ASSIGNED}", _ANY_VALUE),
    Rule(
        rf"(?i:{_LIKELY_NAME}){_ASSIGNED}", rf"""(?!(?:\\*["'])?(?:0x|/)){_RANDOM_VALUE}""", unless=_PLACE_IN_A_LISTING
    ),
    Rule(rf"(?:SECRET|_TOKEN|\bPwd)=|--(?:[a-z]+-)*(?:{_SURE_NAME}|token|secret) +", rf"(?!-)(?:{_ANY_VALUE})"),
    Rule(r"(?i:password|passphrase|api key|identified) (?i:is:?|to|by) +", f"{_QUOTED}|{_WORD_WITH_A_SIGN}"),
    Rule(r"(?i:<password>)([^<\s]+)</"),
    Rule(rf"""(?i:authorization{_ASSIGNED}(?:\\*["'])?(?:bearer|basic|token) +)""", r"([\w.~+/-]{6,}+=*)"),
    Rule(rf"(?i:bearer +|authorization{_ASSIGNED})|[?&](?:key|sig|X-Amz-Signature)=", _RANDOM_VALUE),
    Rule(rf"""(?i:\bcookie){_ASSIGNED}(?:\\*["'])?""", r"""[\w.-]{1,80}=(?!\[redacted\])([^\r\n"'\\]{8,}+)"""),
    Rule(r"\bsshpass +-p *|\bmysql(?:dump|admin)? (?:[\w=.:@/-]+ )*?-p", f"(?!rint)(?:{_ANY_VALUE})"),
    Rule(r"""\bcurl (?:[^\n|;]* )?(?:-u|--user) +(?:\\*["'])?[\w.@-]+:""", _PLACEHOLDER + _BARE),
)
