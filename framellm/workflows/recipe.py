"""Recipes: every setting of a run, in one file."""

import os
from collections.abc import Mapping
from dataclasses import field, fields
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, TypeAdapter, ValidationError, model_validator
from pydantic.dataclasses import dataclass

from framellm.errors import FramellmError, suggest
from framellm.formats.toml import read_toml
from framellm.llm.exchange import SMALL_MODEL
from framellm.llm.settings import STRICT, TrainingSettings
from framellm.parsing.options import MODES, Mode
from framellm.qa.tasks import EMBEDDER
from framellm.storage import PathLike
from framellm.workflows.defaults import RECIPES


@dataclass(frozen=True, config=STRICT, kw_only=True)
class Recipe:
    """docs/recipes.md explains each setting."""

    model: str = SMALL_MODEL
    needs_gpu: bool = False
    frames: str | tuple[str, ...] = "paper"
    unseen: str | tuple[str, ...] | None = None
    tasks: str | tuple[str, ...] | None = None
    coverage: NonNegativeInt = 0
    sentences: NonNegativeInt = 0
    other_sentences: NonNegativeInt = 0
    repeats: PositiveInt = 1
    exemplars: NonNegativeInt = 0
    invented: NonNegativeInt = 0
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    lexicon: str | None = None
    templates: str | None = None
    verdict_weight: PositiveFloat | None = None
    validate_on: Literal["facts", "answers"] = "facts"
    embedder: str = EMBEDDER
    srl_modes: tuple[Mode, ...] = MODES
    srl_sentences: PositiveInt | None = None
    training: TrainingSettings = field(default_factory=TrainingSettings)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.verdict_weight and self.training.unsloth:
            raise ValueError("Unsloth's loss takes no weights, so pass --set verdict_weight=none")
        return self


def load_recipe(recipe: PathLike, changes: Mapping[str, Any] | None = None) -> Recipe:
    """A built-in recipe or a TOML file. `changes` beat the file; their keys look like `seed` or `training.epochs`."""
    built_in = {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}
    path = built_in.get(os.fspath(recipe), Path(recipe))
    if not path.is_file():
        raise FramellmError(f"There is no recipe {os.fspath(recipe)!r}. Give a TOML file, or: {', '.join(built_in)}.")
    values = read_toml(path)
    for key in ("lexicon", "templates", "model", "embedder"):
        # Unlike Path.exists, this does not fail on a name that is too long.
        if isinstance(name := values.get(key), str) and name and os.path.exists(beside := path.parent / name):  # noqa: PTH110
            values[key] = str(beside)
    changes = {key: value for key, value in (changes or {}).items() if value is not None}
    if "frames" in changes:
        # The file's unseen frames were chosen to go with its own seen ones.
        values.pop("unseen", None)
    if isinstance(changes.get("training"), Mapping):
        changes |= {f"training.{key}": value for key, value in changes.pop("training").items()}
    for key, value in changes.items():
        value = None if value == "none" and key != "unseen" else value
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        table, _, name = key.partition(".")
        if name and isinstance(values.setdefault(table, {}), dict):
            values[table][name] = value
        else:
            values[table] = value
    try:
        return TypeAdapter(Recipe).validate_python(values)
    except ValidationError as error:
        faults = [_explain(fault) for fault in error.errors()]
        raise FramellmError("\n  ".join([f"The recipe {os.fspath(recipe)} needs fixing:", *faults])) from None


def _shown(value: object) -> str:
    try:
        return f"{value!r:.200}"
    except ValueError, RecursionError:
        return "a value of that size"


def _explain(fault: Mapping[str, Any]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] != "unexpected_keyword_argument":
        return f"{key}: {fault['msg']}, not {_shown(fault['input'])}." if key else f"{fault['msg']}."
    known = [f.name for f in fields(Recipe)] + [f"training.{f.name}" for f in fields(TrainingSettings)]
    hint = f" Did you mean training.{key}?" if f"training.{key}" in known else suggest(key, known)
    return f"{key} is not a setting.{hint}"
