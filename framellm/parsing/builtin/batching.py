"""Run an engine over many windows and targets.

Each item is padded to a size that depends on that item alone, and meets only items of the same size. So its result is
the same in any batch, which int8 arithmetic would not otherwise give.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framellm.parsing.builtin.engine import SIZE, Engine
from framellm.parsing.builtin.inventory import Matrix
from framellm.parsing.builtin.windows import Places, Window, distances, reading_input

_TOKENS = 1024
_SPAN_SCORES = 2**20


@dataclass(frozen=True)
class Scan:
    """`Scanner`'s output for one window: `tags` and `words` by word, `chances` and `senses` by candidate."""

    window: Window
    tags: NDArray[np.intp]
    words: Matrix
    chances: dict[Places, float]
    senses: dict[Places, Matrix]


@dataclass(frozen=True)
class Question:
    """A target whose roles are wanted, with the vectors of its frame and of that frame's roles."""

    scan: Scan
    target: Places
    frame: Matrix
    roles: Matrix


type Offer = tuple[float, int, int, int, int]
"""The probability that a piece of a role runs from one word to another: (probability, role, piece, first, last)."""


def scan_windows(engine: Engine, windows: Sequence[Window]) -> list[Scan]:
    scans: dict[int, Scan] = {}
    for (width,), numbers in _batches(windows, lambda w: (_padded(len(w.ids), 2),), lambda width: _TOKENS // width):
        tags, words, logits, senses = engine.scan(reading_input([windows[at] for at in numbers], width))
        tags, chances = tags.argmax(1), (np.tanh(logits / 2) / 2 + 0.5).tolist()
        word = candidate = 0
        for at in numbers:
            window = windows[at]
            own = slice(word, word := word + len(window.words))
            rows = slice(candidate, candidate := candidate + len(window.candidates))
            scans[at] = Scan(
                window,
                tags[own],
                words[own],
                dict(zip(window.candidates, chances[rows], strict=True)),
                dict(zip(window.candidates, senses[rows], strict=True)),
            )
    return [scans[at] for at in range(len(windows))]


def offer_spans(engine: Engine, questions: Sequence[Question], least: float) -> list[list[Offer]]:
    """For each question the offers of at least that probability, best first."""

    def shape(question: Question) -> tuple[int, int]:
        return _padded(len(question.scan.words), 4), _padded(len(question.roles), 4)

    def most(width: int, count: int) -> int:
        return min(2 * _TOKENS // (width + count), _SPAN_SCORES // (width * width * count))

    offers: list[list[Offer]] = [[] for _ in questions]
    for (width, count), numbers in _batches(questions, shape, most):
        batch = [questions[at] for at in numbers]
        chances, spans = engine.point(
            {
                "words": _stacked([q.scan.words for q in batch], width),
                "distances": distances([(q.target, len(q.scan.words)) for q in batch], width),
                "frames": np.array([q.frame for q in batch]),
                "roles": _stacked([q.roles for q in batch], count),
                "real": (np.arange(count) < np.array([[len(q.roles)] for q in batch])).astype(np.int64),
            }
        )
        likely = chances >= least
        found = zip(np.argwhere(likely).tolist(), chances[likely].tolist(), spans[likely].tolist(), strict=True)
        for (row, role, piece, _), chance, span in found:
            if role < len(batch[row].roles):
                offers[numbers[row]].append((chance, role, piece, span // width, span % width))
    return [sorted(own, reverse=True) for own in offers]


def _batches[T](
    items: Sequence[T], shape: Callable[[T], tuple[int, ...]], most: Callable[..., int]
) -> Iterator[tuple[tuple[int, ...], list[int]]]:
    alike = defaultdict(list)
    for at, item in enumerate(items):
        alike[shape(item)].append(at)
    for size, numbers in alike.items():
        step = max(1, most(*size))
        yield from ((size, numbers[start : start + step]) for start in range(0, len(numbers), step))


def _padded(length: int, step: int) -> int:
    return -(-length // step) * step


def _stacked(matrices: Sequence[Matrix], rows: int) -> NDArray[Any]:
    stack = np.zeros((len(matrices), rows, SIZE), np.float32)
    for layer, matrix in zip(stack, matrices, strict=True):
        layer[: len(matrix)] = matrix
    return stack
