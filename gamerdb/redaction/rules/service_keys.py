"""Keys whose shape gives them away, wherever they stand."""

from collections.abc import Iterator
from functools import partial

from gamerdb.redaction.rules.rule import Rule
from gamerdb.redaction.syntax import Span, before, compiled
from gamerdb.redaction.values import looks_random

_PREFIXES = (
    # Models and search: OpenAI and Anthropic, Hugging Face, Groq, Replicate, xAI, Perplexity, Tavily, NVIDIA,
    # LangSmith, Pinecone, Fireworks, Cerebras
    r"sk-|hf_|api_org_|gsk_|r8_|xai-|pplx-|tvly-|nvapi-|lsv2_|pcsk_|fw_|csk-",
    # Code and packages: GitHub, GitLab, npm, PyPI, RubyGems, Clojars, Docker, Atlassian, Artifactory, Sourcegraph,
    # Sonar
    r"gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ft|ptt|cbt|imt|oas|soat|ffct|agent)-|GR1348941|npm_|pypi-AgE|rubygems_",
    r"CLOJARS_|dckr_pat_|ATATT3|AKCp|sgp_|sq[upa]_",
    # Clouds: Google, Bedrock, Alibaba, DigitalOcean, Heroku, Fly, Netlify, Supabase, PlanetScale, Pulumi, OpenShift,
    # Tailscale
    r"AIza|GOCSPX-|ya29\.|1//0|ABSK|bedrock-api-key-|LTAI|do[opr]_v1_|HRKU-|fo1_|fm2_|nfp_|sbp_|sb_secret_|pscale_",
    r"pul-|sha256~|tskey-",
    # Vaults: HashiCorp, Doppler, 1Password, age
    r"hv[sbr]\.|dp\.(?:pt|st|sa)\.|ops_eyJ|AGE-SECRET-KEY-",
    # Payments: Stripe, Square, Shopify
    r"[sr]k_(?:live|test|prod)_|whsec_|sq0(?:atp|csp)-|shp(?:at|ca|pa|ss)_",
    # Messages and work: Slack, SendGrid, Brevo, Notion, Linear, Figma, Postman
    r"xox[abeoprs]-|xoxe\.|xapp-|SG\.|xkeysib-|ntn_|lin_api_|figd_|PMAK-",
    # Monitoring: Grafana, Sentry, New Relic, Dynatrace, Prefect
    r"glc_|glsa_|sntry[su]_|NR(?:AK|II)-|dt0c01\.|pnu_",
)
_PREFIX = f"(?:{'|'.join(_PREFIXES)})"
_BODY = r"[\w-]++(?:\.[\w-]{9,}+|(?:\+|\\*/)[A-Za-z\d+]{12,}+|\+[\w+-]*+)*+(?:=[A-F\d]{8}\b|={1,2}(?![\w\"'\\]))?"
_SHORTEST_BODY = 16
# A key begins a word, which it also does after an escape such as \n or %20.
_INSIDE_A_WORD = r"(?<!\\)[A-Za-z\d]"
_ESCAPE = r"%[\dA-F]{2}|\\u[\da-fA-F]{4}|\[[\d;]*m|/bot"

# Each of these has a lead, what lies before that lead, and what follows it.
_SHAPES = (
    (r"A[KSB]IA|ACCA", "", r"[A-Z\d]{16}\b"),  # AWS
    (r"eyJ", "", r"[\w-]{8,2000}+(?:\.[\w-]*+){1,3}\.[\w-]{8,}|[\w-]{8,2000}+\.eyJ[\w-]{4,}\.?"),  # JSON Web Tokens
    (r"(?:dapi|SK|key-)[a-f\d]{4}", "", r"[a-f\d]{28}\b"),  # Databricks, Twilio, Mailgun
    (r":AA", r"\d{8,12}", r"[\w-]{30,}"),  # Telegram
    (r"\dQ~", r"[\w~.]{3}", r"[\w~.-]{30,}"),  # Microsoft Entra
    (r"\.atlasv1\.", r"\w{14}", r"[\w-]{40,}"),  # Terraform
    (r"-us\d", r"[a-f\d]{32}", r"\d?\b"),  # Mailchimp
    (
        r"\$(?:2[aby]|[156y]|apr1|argon2id?)\$",
        "",
        r"(?:[\w$./=+]|,(?=\w=)){24,}",
    ),  # password hashes, which can be cracked
)


def _prefixed(text: str, start: int, end: int) -> Iterator[Span]:
    if not _begins_a_word(text, start):
        return
    body = compiled(_BODY).match(text, end, end + 120)
    if not body or len(body[0]) < _SHORTEST_BODY:
        return
    # npm_config_registry and sk-learn-contrib are names.
    is_key = looks_random(body[0]) or compiled(r"[\w-]*[A-Za-z\d]{16}").match(body[0])
    if is_key and not compiled("[xX]{12}").search(body[0]) and (whole := compiled(_BODY).match(text, end)):
        yield start, whole.end()


def _shaped(head: str, tail: str, text: str, start: int, end: int) -> Iterator[Span]:
    first = before(text, start, head)
    if first and _begins_a_word(text, first.start()) and (rest := compiled(tail).match(text, end)):
        yield first.start(), rest.end()


def _begins_a_word(text: str, position: int) -> bool:
    return not before(text, position, _INSIDE_A_WORD, reach=1) or bool(before(text, position, _ESCAPE, reach=16))


RULES = (
    Rule(_PREFIX, _prefixed, ahead=r"[\w.+/-]{16}"),
    *(Rule(lead, partial(_shaped, head, tail)) for lead, head, tail in _SHAPES),
)
