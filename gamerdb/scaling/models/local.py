"""A model that runs in this process, through `transformers`."""

import multiprocessing
import random
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gamerdb.errors import import_extra
from gamerdb.records import Step
from gamerdb.scaling.models.chat import REFLECT, action_in, conversation, new_advice
from gamerdb.scaling.models.choice import Branching, Tokens, sample
from gamerdb.scaling.protocols import ModelError, Reply, Start, Turn
from gamerdb.text import printable

_LONGEST_REPLY = 96
_MOST_DRAFTS = 8
_COLDEST = 1e-4
"""Stands in for a temperature of 0, so that a penalty can still outweigh the likeliest action."""


class TransformersPolicy:
    """Writes its action or, with `choose`, draws one of the valid actions by likelihood."""

    def __init__(self, model: str, *, choose: bool = False, temperature: float = 1.0) -> None:
        self._model = CachedModel(model)
        self._choose = choose
        self._temperature = max(temperature, _COLDEST)
        self._encode = lru_cache(maxsize=20_000)(self._model.encode_reply)

    def act(self, turn: Turn) -> Reply:
        advice = new_advice(turn)
        prompt, chance = self._prompt(turn.start, turn.steps, advice, turn.replies), random.Random(turn.seed)

        def penalty(action: str) -> float:
            return turn.penalty(action) / self._temperature

        if valid := turn.valid_actions() if self._choose else ():
            fork = Branching({self._encode(action): action for action in valid})
            action = fork.draw(lambda begun: self._logits(prompt + begun), penalty, chance)
            return Reply(action, len(prompt) + len(self._encode(action)), advice)
        spent = len(prompt)
        for _ in range(_MOST_DRAFTS):
            draft = self._write(prompt, chance, is_done=lambda text: text.endswith("\n") and bool(action_in(text)))
            action, spent = action_in(draft.text), spent + draft.tokens
            if chance.expovariate(1) >= penalty(action):
                break
        return Reply(action, spent, advice)

    def reflect(self, start: Start, steps: Sequence[Step], seed: int) -> Reply:
        prompt = self._prompt(start, steps, REFLECT)
        note = self._write(prompt, random.Random(seed), is_done=lambda text: False)
        return Reply(note.text, len(prompt) + note.tokens)

    def _prompt(self, start: Start, steps: Sequence[Step], closing: str, replies: Sequence[Reply] = ()) -> Tokens:
        """Without the oldest steps, where the whole episode does not fit."""
        for first in range(max(len(steps), 1)):
            prompt = self._model.encode_chat(conversation(start, steps[first:], closing, replies[first:]))
            if len(prompt) + _LONGEST_REPLY <= self._model.window:
                return prompt
        raise ModelError(f"A prompt of {len(prompt):,} tokens leaves no room in a window of {self._model.window:,}.")

    def _logits(self, tokens: Tokens) -> NDArray[np.float64]:
        return self._model.logits(tokens) / self._temperature

    def _write(self, prompt: Tokens, chance: random.Random, is_done: Callable[[str], bool]) -> Reply:
        written: Tokens = ()
        for _ in range(_LONGEST_REPLY):
            written += (sample(self._logits(prompt + written), chance),)
            text = self._model.tokenizer.decode(written, skip_special_tokens=True)
            if written[-1] in self._model.ends or is_done(text):
                break
        return Reply(text, len(written))


class CachedModel:
    """Keeps the keys and values of its last input, and computes only what the next one does not share with it."""

    def __init__(self, name: str) -> None:
        self._torch = torch = import_extra("torch", "transformers")
        self._library = library = import_extra("transformers", "transformers")
        if multiprocessing.parent_process():
            torch.set_num_threads(1)  # Workers share the cores, and threads that wait for each other are far slower.
        try:
            self.tokenizer = library.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            if not self.tokenizer.chat_template:
                raise ValueError("it has no chat template. Choose an instruction-tuned model.")
            network = library.AutoModelForCausalLM.from_pretrained(name, dtype="auto", trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise ModelError(f"Cannot load the model {name}: {printable(' '.join(str(error).split()))}") from error
        self._network = network.to("cuda" if torch.cuda.is_available() else "cpu")
        self.window: int = getattr(network.config, "max_position_embeddings", self.tokenizer.model_max_length)
        self.ends = {self.tokenizer.eos_token_id, *np.ravel(network.generation_config.eos_token_id).tolist()}
        self._cached: Tokens = ()

    def encode_chat(self, messages: list[dict[str, str]]) -> Tokens:
        # An observation that spells a special token must not be able to end its turn.
        for special in self.tokenizer.all_special_tokens:
            for message in messages:
                message["content"] = message["content"].replace(special, f"{special[0]} {special[1:]}")
        tokens = self.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, enable_thinking=False, return_dict=False
        )
        return tuple(tokens)

    def encode_reply(self, text: str) -> Tokens:
        tokens = self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        return (*tokens, self.tokenizer.eos_token_id)

    def logits(self, tokens: Tokens) -> NDArray[np.float64]:
        cached, self._cached = self._cached, ()  # A pass that is interrupted leaves the cache in an unknown state.
        most = min(len(cached), len(tokens) - 1)
        shared = next((index for index in range(most) if cached[index] != tokens[index]), most)
        if not shared:
            self._cache = self._library.DynamicCache()
        elif shared < len(cached):
            self._cache.crop(shared - len(cached))
        with self._torch.inference_mode():
            new = self._torch.tensor([tokens[shared:]], device=self._network.device)
            output = self._network(new, cache=self._cache, use_cache=True, logits_to_keep=1)
        if self._cache.get_seq_length() != len(tokens):
            raise ModelError(f"{self._network.name_or_path} does not keep the usual cache. Serve it, and use openai:.")
        self._cached = tokens
        return np.asarray(output.logits[0, -1].float().cpu(), dtype=np.float64)
