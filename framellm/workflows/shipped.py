"""The models that come with framellm."""

import os
from pathlib import Path

from framellm.errors import FramellmError
from framellm.parsing.options import BUILT_IN_PARSER
from framellm.storage import BUNDLED, PathLike

BUILT_IN_LLM = "builtin:llm"
_FOLDERS = {BUILT_IN_PARSER: BUNDLED / "data" / "parser", BUILT_IN_LLM: BUNDLED / "data" / "llm"}


def resolve_name(model: PathLike) -> str:
    """The folder of a built-in model. Any other name stays as it is."""
    name = os.fspath(model)
    if name.startswith("builtin:") and name not in _FOLDERS:
        raise FramellmError(f"There is no {name}. These come with framellm: {', '.join(_FOLDERS)}.")
    return str(_FOLDERS.get(name, name))


def portable_name(model: PathLike) -> str:
    """A name that means the same in any working folder."""
    name = os.fspath(model)
    return str(folder.resolve()) if (folder := Path(name).expanduser()).is_dir() else name


def folder_of(model: PathLike) -> Path:
    """Where the model is, if it is in a folder at all."""
    return Path(resolve_name(model)).expanduser()
