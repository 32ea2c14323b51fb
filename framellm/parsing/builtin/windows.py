"""Sentences as the network's input. Training and parsing share all of it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framellm.annotation import Span
from framellm.parsing.builtin.spelling import Word, spell
from framellm.parsing.builtin.units import SUFFIXES, Entry, UnitIndex

MAX_TOKENS = 192
MAX_DISTANCE = 48
DISTANCES = 2 * MAX_DISTANCE + 2
FEATURES = len(SUFFIXES) + 5
_MAX_PIECES = 6

type Arrays = dict[str, NDArray[Any]]
type Places = tuple[int, ...]
"""The numbers of some words of a window, in order."""


@dataclass(frozen=True, slots=True)
class Window:
    """A sentence, or a stretch of a long one. It answers for the words in `own`, and sees the others as context.

    `pieces` has each word's first and last token. `candidates` are the possible targets, each with the units that it
    may be: every word alone, in order, and then the longer ones.
    """

    words: Sequence[Word]
    own: range
    ids: list[int]
    pieces: list[Span]
    candidates: dict[Places, list[Entry]]

    def places(self, spans: Iterable[Span]) -> Places:
        """The words that the spans touch."""
        touched = (
            range(
                bisect_right(self.words, start, key=lambda word: word.span[1]),
                bisect_left(self.words, end, key=lambda word: word.span[0]),
            )
            for start, end in spans
        )
        return tuple(sorted({place for places in touched for place in places}))

    def claim(self, target: Sequence[Span]) -> Places:
        """The words of a target, which become a candidate. Empty if another window answers for it."""
        places = self.places(target)
        if not places or places[0] not in self.own:
            return ()
        self.candidates.setdefault(places, [])
        return places


class Reader:
    def __init__(self, tokenizer: Any, limit: int, index: UnitIndex) -> None:
        """`tokenizer` is one of the `tokenizers` library, and `limit` the most tokens that the encoder takes."""
        self._tokenizer, self._index = tokenizer, index
        # Only once, since a tokenizer cannot be changed while another thread uses it.
        if not tokenizer.encode_special_tokens:
            tokenizer.no_padding()
            tokenizer.no_truncation()
            tokenizer.encode_special_tokens = True
        sample = tokenizer.encode("a")
        inner = [at for at, special in enumerate(sample.special_tokens_mask) if not special]
        self._before, self._after = sample.ids[: inner[0]], sample.ids[inner[-1] + 1 :]
        self._blank = tokenizer.encode("-", add_special_tokens=False).ids[-1:]
        self._room = min(limit, MAX_TOKENS) // 4 * 4 - len(self._before) - len(self._after)

    def windows(self, words: Sequence[Word]) -> list[Window]:
        tokens = self._tokens(words)
        starts = [0, *accumulate(map(len, tokens))]
        margin, windows, first = self._room // 6, [], 0
        while first < len(words):
            low = bisect_left(starts, starts[first] - margin)
            high = bisect_right(starts, starts[low] + self._room) - 1
            last = high if high == len(words) else max(first + 1, bisect_right(starts, starts[high] - margin) - 1)
            shift = len(self._before) - starts[low]
            candidates: dict[Places, list[Entry]] = {(place,): [] for place in range(high - low)}
            windows.append(
                Window(
                    words=words[low:high],
                    own=range(first - low, last - low),
                    ids=[*self._before, *(token for word in tokens[low:high] for token in word), *self._after],
                    pieces=[(starts[at] + shift, starts[at + 1] + shift - 1) for at in range(low, high)],
                    candidates=candidates | self._index.matches([word.form.lower() for word in words[low:high]]),
                )
            )
            first = last
        return windows

    def length(self, text: str) -> int:
        """In tokens."""
        return len(self._before) + sum(map(len, self._tokens(spell(text)))) + len(self._after)

    def _tokens(self, words: Sequence[Word]) -> list[list[int]]:
        """Each word has at least one. A token that reaches over several words, such as `).`, is given to each."""
        spelt = [" " * word.spaced + word.form for word in words]
        ends = list(accumulate(map(len, spelt)))
        encoding = self._tokenizer.encode("".join(spelt), add_special_tokens=False)
        tokens: list[list[int]] = [[] for _ in words]
        for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            first = min(bisect_right(ends, start), len(words) - 1)
            for place in range(first, max(first, bisect_left(ends, end)) + 1):
                tokens[place].append(token)
        return [own[:_MAX_PIECES] or self._blank for own in tokens]


def reading_input(windows: Sequence[Window], width: int) -> Arrays:
    """Words and candidates are numbered through the whole batch."""
    ids, mask = np.zeros((2, len(windows), width), np.int64)
    pieces: list[Span] = []
    ends: list[Span] = []
    features: list[list[bool]] = []
    for row, window in enumerate(windows):
        ids[row, : len(window.ids)], mask[row, : len(window.ids)] = window.ids, 1
        ends += [(len(pieces) + places[0], len(pieces) + places[-1]) for places in window.candidates]
        pieces += [(row * width + first, row * width + last) for first, last in window.pieces]
        features += _features(window)
    return {
        "ids": ids,
        "mask": mask,
        "pieces": np.array(pieces, np.int64),
        "ends": np.array(ends, np.int64),
        "features": np.array(features, np.float32),
    }


def _features(window: Window) -> Iterable[list[bool]]:
    """What the lexicon says of each candidate."""
    inside = {at for places, entries in window.candidates.items() if entries and len(places) > 1 for at in places}
    for places, entries in window.candidates.items():
        kinds = {unit.pos for unit, _ in entries}
        yield [
            *(suffix in kinds for suffix in SUFFIXES.values()),
            bool(kinds),
            len(places) > 1,
            places[-1] - places[0] >= len(places),
            len(places) == 1 and places[0] in inside,
            any(unit.name.rpartition(".")[0] == window.words[places[0]].form for unit, _ in entries),
        ]


def distances(targets: Sequence[tuple[Places, int]], width: int) -> NDArray[np.int64]:
    """For each (target, number of words): how far each word stands from the target. 0 is padding."""
    rows = np.zeros((len(targets), width), np.int64)
    for row, (places, length) in zip(rows, targets, strict=True):
        row[:length] = (np.arange(length) - places[0]).clip(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE + 1
        row[list(places)] = MAX_DISTANCE + 1
    return rows
