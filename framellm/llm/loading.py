"""From a name to weights, with any adapter merged in, and the way to prompt them."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from framellm.errors import FramellmError
from framellm.llm.adapter import merge_adapter, read_manifest
from framellm.llm.base import find_base, find_base_under
from framellm.llm.hub import fingerprint
from framellm.llm.prompt import CHAT, Prompter
from framellm.llm.settings import TrainingSettings
from framellm.storage import PathLike


@dataclass(frozen=True)
class Loaded:
    model: Any
    prompter: Prompter
    stops: frozenset[int]
    identity: object


def load_weights(source: PathLike, base: PathLike | None, precision: str) -> Loaded:
    """An adapter is prompted as it was trained, and a base model through its own chat template."""
    name, folder = os.fspath(source), Path(source).expanduser()
    manifest = read_manifest(folder)
    if base and not manifest:
        raise FramellmError(f"{name} is not an adapter folder, so it takes no base. Leave out --base.")
    if manifest and manifest.kind != "llm":
        raise FramellmError(f"{name} is a {manifest.kind}, and this needs a language model.")
    found = find_base_under(name, manifest, base) if manifest else find_base(name)
    model, tokenizer = found.load(precision)
    if manifest:
        model, prompt_format = merge_adapter(model, folder), manifest.prompt_format
    else:
        prompt_format = CHAT if tokenizer.chat_template else TrainingSettings().prompt_format
    prompter, ends = Prompter(tokenizer, prompt_format), model.generation_config.eos_token_id
    stops = frozenset({prompter.stop, *(ends if isinstance(ends, list) else [ends])} - {None})
    return Loaded(model, prompter, stops, (found.revision, manifest and fingerprint(folder), prompter.chat_template))
