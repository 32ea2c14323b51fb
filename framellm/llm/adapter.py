"""An adapter folder: plain PEFT files and one manifest."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from framellm.errors import FramellmError
from framellm.formats.json import read_versioned
from framellm.storage import PathLike, write_json

if TYPE_CHECKING:
    from framellm.llm.hub import Pretrained

FORMAT = 1
MANIFEST = "framellm.json"
PEFT_FILES = ("adapter_config.json", "adapter_model.safetensors")


@dataclass(frozen=True, kw_only=True)
class Manifest:
    format: int = FORMAT
    kind: str = "llm"
    base: str
    revision: str
    prompt_format: str = ""
    lexicon: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, msgspec.to_builtins(self))


def read_manifest(folder: Path) -> Manifest | None:
    """None if `folder` is not an adapter at all."""
    path = folder / MANIFEST
    if not path.is_file():
        if (folder / "adapter" / MANIFEST).is_file():
            raise FramellmError(f"{folder} holds a whole run. Its model is {folder / 'adapter'}.")
        if (folder / PEFT_FILES[0]).is_file():
            raise FramellmError(
                f"{folder} has no {MANIFEST}, so its base and prompt format are not known. "
                "Finish its training, or merge it with PEFT and give the merged folder."
            )
        return None
    manifest = read_versioned(path, Manifest, FORMAT)
    if missing := [name for name in PEFT_FILES if not (folder / name).is_file()]:
        raise FramellmError(f"{folder} lacks {missing[0]}. Copy the whole adapter folder.")
    return manifest


def find_base_of(adapter: str, manifest: Manifest, given: PathLike | None, example: str) -> Pretrained:
    from framellm.llm.hub import find_model

    name = os.fspath(given) if given else manifest.base
    if not given and Path(name).is_absolute() and not Path(name).is_dir():
        raise FramellmError(
            f"{adapter} was trained on {name}, which is gone. Put it back, or say where it is with --base."
        )
    base = find_model(name, example, manifest.revision if name == manifest.base else None)
    if base.revision != manifest.revision:
        raise FramellmError(
            f"{adapter} was trained on {manifest.base} ({manifest.revision}), not on {base.name} ({base.revision}). "
            "Use the base that it was trained on."
        )
    return base


def merge_adapter(model: Any, folder: Path) -> Any:
    from peft import PeftModel

    with reading_weights(folder):
        return PeftModel.from_pretrained(model, folder).merge_and_unload()


@contextmanager
def reading_weights(folder: Path) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        yield
    except (SafetensorError, ValueError) as error:
        raise FramellmError(f"The adapter in {folder} is damaged: {error}. Copy it again.") from None


def save_adapter(model: Any, base: str, folder: Path, dtype: Any = None) -> None:
    """Write a PEFT model's own files."""
    config = model.peft_config["default"]
    # Unsloth puts its own 4-bit copy here. A set would be written in a different order by each process.
    config.base_model_name_or_path, config.revision = base, None
    if not isinstance(config.target_modules, str):
        config.target_modules = sorted(config.target_modules)
    weights = {key: value.to(dtype) for key, value in model.state_dict().items() if "lora_" in key}
    model.save_pretrained(folder, state_dict=weights, save_embedding_layers=False)
