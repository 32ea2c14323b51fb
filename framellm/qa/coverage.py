"""Training items that hold every fact, where the paper's hold a sample."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle

from framellm.lexicon import Frame, LexicalUnit
from framellm.qa.sampling import Sampler


class CoverageSampler(Sampler):
    """Each call of a task is one round over a frame's facts, with new wrong items, as many as the right ones."""

    HARD = True
    ASKED = EACH = ("train", "train")

    def _asked_units(self, bucket: Sequence[LexicalUnit]) -> Iterable[tuple[str, LexicalUnit]]:
        return (("train", unit) for unit in bucket)

    def _choices(self, frame: Frame) -> Sequence[str]:
        return ["train"] * len(frame.core)

    def _verdicts[T](self, right: Sequence[T], wrong: Sequence[T]) -> Iterator[tuple[str, str, T]]:
        for true, false in zip(right, cycle(wrong)):
            yield "train", "yes", true
            yield "train", "no", false

    def _core_pairs(self, frame: Frame, rng: random.Random) -> list[tuple[str, ...]]:
        """Few pairs, which have every core role between them."""
        names = [element.name for element in rng.sample(frame.core, len(frame.core))]
        return list(zip(names[::2], [*names[1::2], *names[:1]], strict=False)) if len(names) > 1 else []
