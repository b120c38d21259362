"""The built-in kinds of secret, one module for each."""

from gamerdb.redaction.rules import assignments, commands, headers, kubernetes, private_keys, service_keys, urls

RULES = (
    *service_keys.RULES,
    *private_keys.RULES,
    *urls.RULES,
    *headers.RULES,
    *assignments.RULES,
    *commands.RULES,
    *kubernetes.RULES,
)
