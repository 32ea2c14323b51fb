"""Wrong roles, words and definitions for a frame."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from framellm.lexicon import Frame, Lexicon, fold


@dataclass(frozen=True, slots=True)
class Candidate:
    """`text` is what a question shows. `name` is the unit or the role that it comes from."""

    frame: str
    name: str
    text: str
    pos: str = ""


_Pools = dict[str, list[Candidate]]


class Distractors:
    """Draws from the other `members`, then from the whole lexicon. Nothing of the `hidden` frames is ever drawn."""

    def __init__(self, lexicon: Lexicon, members: Sequence[Frame], hidden: Sequence[Frame], hard: bool) -> None:
        """With `hard`, a third of each draw is from related frames, which are otherwise avoided."""
        self._lexicon, self._members, self._hidden, self._hard = lexicon, members, hidden, hard

    def draw(
        self, pools: Sequence[str], frame: Frame, count: int, rng: random.Random, wrong: Callable[[Candidate], bool]
    ) -> list[Candidate]:
        """Up to `count` different candidates that pass `wrong`, from the first of `pools` that has them.

        A pool is `definition`, `role`, `role definition`, `unit`, or `unit` and a part of speech.
        """
        related = {name for link in self._lexicon.relations_of(frame) for name in (link.parent, link.child)}
        found: dict[str, Candidate] = {}
        kin = [c for name in sorted(related) for c in self._by_frame[pools[0], name]] if self._hard else []
        for candidates, enough in ((_shuffled(kin, rng), count // 3), (self._candidates(pools, related, rng), count)):
            for candidate in candidates:
                if candidate.frame != frame.name and wrong(candidate):
                    found.setdefault(fold(candidate.text), candidate)
                    if len(found) >= enough:
                        break
        return rng.sample(list(found.values()), len(found))

    def _candidates(self, pools: Sequence[str], related: set[str], rng: random.Random) -> Iterator[Candidate]:
        for pool in pools:
            yield from (c for c in _shuffled(self._near[pool], rng) if c.frame not in related)
            yield from (c for c in _shuffled(self._far[pool], rng) if c.frame not in related)
        # In a very small lexicon every frame may be related to this one.
        for pool in pools:
            yield from _shuffled(self._far[pool], rng)

    @cached_property
    def _near(self) -> _Pools:
        return _pools(self._members)

    @cached_property
    def _by_frame(self) -> dict[tuple[str, str], list[Candidate]]:
        index = defaultdict(list)
        for name, pool in self._far.items():
            for candidate in pool:
                index[name, candidate.frame].append(candidate)
        return index

    @cached_property
    def _far(self) -> _Pools:
        pools = _pools(frame for frame in self._lexicon if frame not in self._hidden)
        if self._hidden:
            secret = _texts(self._hidden) - _texts(self._members)
            named = re.compile("|".join(rf"\b{re.escape(frame.name)}\b" for frame in self._hidden))
            for pool in pools.values():
                pool[:] = [c for c in pool if fold(c.text) not in secret and not named.search(c.text)]
        return pools


def _pools(frames: Iterable[Frame]) -> _Pools:
    pools = defaultdict(list)
    for frame in frames:
        if frame.definition:
            pools["definition"].append(Candidate(frame.name, frame.name, frame.definition))
        for element in frame.core:
            pools["role"].append(Candidate(frame.name, element.name, element.name))
            if element.definition:
                pools["role definition"].append(Candidate(frame.name, element.name, element.definition))
        for unit in frame.units:
            candidate = Candidate(frame.name, unit.name, unit.word, unit.pos)
            pools["unit"].append(candidate)
            pools[f"unit {unit.pos}"].append(candidate)
    return pools


def _texts(frames: Iterable[Frame]) -> set[str]:
    texts = []
    for frame in frames:
        texts += [frame.definition, *(unit.word for unit in frame.units)]
        texts += [text for element in frame.elements for text in (element.name, element.definition)]
    return set(map(fold, texts))


def _shuffled[T](items: Sequence[T], rng: random.Random) -> Iterator[T]:
    """A lazy Fisher-Yates shuffle: taking six of ten thousand costs six steps."""
    moved: dict[int, int] = {}
    for at in range(len(items)):
        pick = rng.randrange(at, len(items))
        yield items[moved.get(pick, pick)]
        moved[pick] = moved.get(at, at)
