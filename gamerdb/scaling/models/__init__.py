"""Language models as policies. Their libraries are extras, imported on use."""

from typing import Any

from gamerdb.errors import InputError
from gamerdb.scaling.models.endpoint import OpenAIPolicy
from gamerdb.scaling.models.local import TransformersPolicy
from gamerdb.scaling.protocols import Policy

__all__ = ["OpenAIPolicy", "TransformersPolicy", "load_policy"]


def load_policy(
    spec: str, *, choose: bool = False, temperature: float = 1.0, base_url: str | None = None, **options: Any
) -> Policy:
    """The policy that `openai:MODEL` or `transformers:MODEL` names. `options` go into an endpoint's requests."""
    back_end, _, model = spec.partition(":")
    if back_end not in ("openai", "transformers") or not model.strip():
        raise InputError(f"There is no model {spec!r}. Give openai:MODEL or transformers:MODEL.")
    if back_end == "openai":
        return OpenAIPolicy(model, choose=choose, temperature=temperature, base_url=base_url, **options)
    if base_url:
        raise InputError(f"transformers runs the model in this process. To call {base_url}, give openai:{model}.")
    if options:
        raise InputError("Request options are for an endpoint. transformers takes none.")
    return TransformersPolicy(model, choose=choose, temperature=temperature)
