"""Teach a dataset to a language model, and take the result away."""

import json
from collections import Counter
from collections.abc import Sequence
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from framellm.errors import FramellmError
from framellm.llm.adapter import Manifest, read_manifest
from framellm.llm.exchange import Example
from framellm.qa.dataset import Dataset, questions
from framellm.qa.stored import lexicon_of, read_split
from framellm.qa.tasks import Row
from framellm.storage import PathLike
from framellm.workflows.defaults import DEFAULT_RECIPE
from framellm.workflows.recipe import Recipe, load_recipe
from framellm.workflows.shipped import folder_of

if TYPE_CHECKING:
    from framellm.llm.base import Base
    from framellm.llm.training import Run

_SHAPING = [name for name in signature(questions).parameters if name != "seed"]


def train_llm(
    dataset: PathLike | None = None,
    *,
    output: PathLike,
    recipe: PathLike | None = None,
    settings: dict[str, Any] | None = None,
    overwrite: bool = False,
) -> Manifest:
    """Train a LoRA adapter on a dataset folder, or else on the recipe's own frames. `settings` beat the recipe."""
    # The one epoch of `quick` is several rounds over its facts, and would be too little for other rows.
    chosen = load_recipe(recipe or (DEFAULT_RECIPE if dataset is None else "paper-small"), settings)
    if dataset is None:
        base, made = check_model(chosen), dataset_of(chosen)
        run = plan_run(chosen, base, made.splits["train"], made.splits["validation"], made.lexicon)
    elif idle := [key for key in _SHAPING if (settings or {}).get(key)]:
        raise FramellmError(f"`{idle[0]}` shapes a new dataset, and {dataset} is already made. Leave one out.")
    else:
        rows = read_split(dataset, "train"), read_split(dataset, "validation")
        run = plan_run(chosen, check_model(chosen), *rows, lexicon_of(dataset))
    from framellm.llm.training import train_adapter

    return train_adapter(run, Path(output), overwrite)


def merge(
    adapter: PathLike,
    output: PathLike,
    *,
    base: PathLike | None = None,
    precision: Literal["float32", "bfloat16", "float16"] | None = None,
    overwrite: bool = False,
) -> None:
    """Write an adapter and its base as one Hugging Face folder, by default in the precision that we run it in."""
    source = folder_of(adapter)
    from framellm.llm.merging import write_merged

    write_merged(source, Path(output), base, precision, overwrite)


def dataset_of(recipe: Recipe) -> Dataset:
    return questions(seed=recipe.seed, **{key: getattr(recipe, key) for key in _SHAPING})


def check_model(recipe: Recipe, scored: bool = False) -> Base:
    """Fail now, not after a download, if the recipe's model cannot be trained here, or not `scored` too."""
    from framellm.llm import hardware

    if recipe.needs_gpu and hardware.device().type != "cuda":
        raise FramellmError(
            f"This recipe trains {recipe.model} on an NVIDIA GPU, and PyTorch finds none. On this machine, "
            "`--recipe paper-small` teaches the paper's dataset to a small model, and `--recipe quick` a few frames."
        )
    from framellm.llm.base import find_base, find_base_under

    if manifest := read_manifest(folder_of(recipe.model)):
        _check_start(recipe, manifest)
    base = find_base_under(recipe.model, manifest) if manifest else find_base(recipe.model)
    if scored:
        base.check_fits(hardware.inference_precision())
    from framellm.llm.training import resolve

    settings = resolve(recipe.training)
    base.check_fits("4-bit" if settings.unsloth else settings.precision)
    return base


def plan_run(recipe: Recipe, base: Base, train: Sequence[Row], validation: Sequence[Row], lexicon: str | None) -> Run:
    from framellm.llm.training import Run, resolve

    examples = _weighted(train, recipe), _checked(validation, recipe)
    start = str(folder) if read_manifest(folder := folder_of(recipe.model)) else None
    return Run(base, *examples, resolve(recipe.training), recipe.seed, lexicon, start)


def _check_start(recipe: Recipe, manifest: Manifest) -> None:
    """Weights of another shape would not load, and under another scale or prompt they would mean something else."""
    if manifest.kind != "llm":
        raise FramellmError(f"{recipe.model} is a {manifest.kind}. Give a language model or one's adapter.")
    for key in ("rank", "alpha", "modules", "prompt_format"):
        if (used := json.dumps(manifest.settings.get(key))) != json.dumps(getattr(recipe.training, key)):
            raise FramellmError(f"To go on from {recipe.model}, keep its setting: --set 'training.{key}={used}'.")


def _weighted(rows: Sequence[Row], recipe: Recipe) -> list[Example]:
    """A verdict is one token in a long answer, and four in five are "no". Unweighted, a small model always says no."""
    verdicts = Counter(row.gold for row in rows if row.kind == "closed")

    def weight(row: Row) -> float:
        if not recipe.verdict_weight or row.kind not in ("closed", "choice"):
            return 1.0
        return recipe.verdict_weight * (max(verdicts.values()) / verdicts[row.gold] if row.kind == "closed" else 1)

    return [Example(row.question, row.answer, row.fact_spans, weight(row)) for row in rows]


def _checked(rows: Sequence[Row], recipe: Recipe) -> list[Example]:
    """Validation wordings are never taught, so the loss on them rises even while the facts are still being learned."""
    facts = recipe.validate_on == "facts"
    return [Example(r.question, r.answer, r.fact_spans, rest=0.0 if facts and r.fact_spans else 1.0) for r in rows]
