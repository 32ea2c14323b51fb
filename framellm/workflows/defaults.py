"""Defaults that a front end shows before it loads anything."""

from pathlib import Path

from framellm.storage import BUNDLED, PathLike

RECIPES = BUNDLED / "data" / "recipes"
DEFAULT_RECIPE = "quick"
DISCOVERY_FILES = ("sentences.jsonl", "report.html", "memory.safetensors", "frames.json")


def default_output(recipe: PathLike) -> Path:
    return Path("runs", Path(recipe).stem)
