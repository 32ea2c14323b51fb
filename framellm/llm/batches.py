"""Examples to token ids, and their order in training."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched, chain

import torch

from framellm.errors import FramellmError
from framellm.llm.exchange import Example
from framellm.llm.prompt import Prompter
from framellm.llm.tree import IGNORE, Encoded
from framellm.progress import log

_WORTH_SHARING = 24

type Batch = list[Encoded]


def encode(examples: Sequence[Example], prompter: Prompter, max_length: int, split: str) -> list[Encoded]:
    """A row over `max_length` is left out whole, since half an answer would teach the model to stop halfway."""
    rows = [row for example in examples if len((row := Encoded(*prompter.example(example))).ids) <= max_length]
    if not rows:
        raise FramellmError(f"No {split} row fits in {max_length} tokens. Add rows, or raise max_length.")
    if skipped := len(examples) - len(rows):
        log.warning("Left out %d of %d %s rows: they are over %d tokens.", skipped, len(examples), split, max_length)
    return rows


def shuffled_steps(rows: Sequence[Encoded], size: int, seed: int) -> Iterator[Batch]:
    """Endless epochs, `size` rows at a time. Prompts that begin alike stay together, up to a quarter of a step.

    Copies of one prompt are kept apart, since a fact is learned from many steps and not from one large one.
    """
    rng, copies, runs = random.Random(seed), Counter[tuple[int, ...]](), list[Batch]()
    groups = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.ids):
        prompt = tuple(row.ids[: next((at for at, weight in enumerate(row.weights) if weight), 0)])
        groups[copies[prompt], prompt[:_WORTH_SHARING]].append(row)
        copies[prompt] += 1
    for group in groups.values():
        most = max(1, size // 4)
        runs += (group[at : at + most] for at in range(0, len(group), most))
    while True:
        epoch = chain.from_iterable(rng.sample(runs, len(runs)))
        yield from map(list, batched(epoch, size))


def divide(rows: Sequence[Encoded], parts: int) -> list[Batch]:
    """Even batches of like rows. Too few rows are all repeated, which keeps their mean: no batch may be empty."""
    ordered = sorted([*rows] * math.ceil(parts / len(rows)), key=lambda row: row.ids)
    return [ordered[at * len(ordered) // parts : (at + 1) * len(ordered) // parts] for at in range(parts)]


def padded(rows: Sequence[Encoded]) -> dict[str, torch.Tensor]:
    """For the stock loss. Labels follow the weights and never the ids, so any token can pad."""
    width = max(len(row.ids) for row in rows)
    # Padding comes last, where causal attention hides it without a mask.
    ids = torch.tensor([row.ids + row.ids[-1:] * (width - len(row.ids)) for row in rows])
    weights = torch.tensor([row.weights + [0.0] * (width - len(row.ids)) for row in rows])
    return {"input_ids": ids, "labels": ids.masked_fill(weights == 0, IGNORE)}
