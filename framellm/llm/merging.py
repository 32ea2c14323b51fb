"""An adapter and its base as one plain Hugging Face folder."""

from pathlib import Path

from framellm.errors import FramellmError
from framellm.llm import hardware
from framellm.llm.adapter import MANIFEST, read_manifest
from framellm.llm.loading import load_weights
from framellm.storage import PathLike, emptied, publish, resumable, write_text
from framellm.templates import render_page

_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "README.md",
    "model.safetensors",
    "model.safetensors.index.json",
    "model-*-of-*.safetensors",
)


def write_merged(adapter: Path, folder: Path, base: PathLike | None, precision: str | None, overwrite: bool) -> None:
    """The prompt format becomes the chat template, so every program that chats with the model prompts it rightly."""
    if not (manifest := read_manifest(adapter)):
        raise FramellmError(f"{adapter} is not an adapter folder. Give one that `inject` or `train llm` wrote.")
    if (folder / MANIFEST).exists() or folder.resolve() == Path(base or manifest.base).expanduser().resolve():
        raise FramellmError(f"{folder} holds an adapter or its base. Choose a new folder for the merged model.")
    old = sorted({path.name for pattern in _FILES for path in folder.glob(pattern)})
    with resumable(folder, {"merge": str(adapter.resolve())}, old, overwrite) as work:
        precision = precision or hardware.inference_precision()
        loaded = load_weights(adapter, base, precision)
        tokenizer = loaded.prompter.tokenizer
        tokenizer.chat_template = loaded.prompter.chat_template
        generation = type(loaded.model.generation_config)(eos_token_id=sorted(loaded.stops), do_sample=False)
        loaded.model.generation_config = generation
        new = emptied(work / "model")
        loaded.model.save_pretrained(new)
        tokenizer.save_pretrained(new)
        write_text(new / "README.md", render_page("merged.md", manifest=manifest, precision=precision))
        for name in old:
            (folder / name).unlink()
        publish(new, folder, "config.json")
