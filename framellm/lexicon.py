"""Frames with their elements, lexical units and relations."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from framellm.errors import FramellmError, suggest

_SEPARATORS = re.compile(r"[\s_-]+")


def fold(name: str) -> str:
    """The form that harmless spellings share: `Commerce_buy`, `commerce buy`, `COMMERCE-BUY`."""
    return _SEPARATORS.sub(" ", name.casefold()).strip()


@dataclass(frozen=True, slots=True)
class FrameElement:
    name: str
    coreness: str
    definition: str

    @property
    def core(self) -> bool:
        return self.coreness in ("Core", "Core-Unexpressed")


@dataclass(frozen=True, slots=True)
class LexicalUnit:
    name: str
    pos: str
    definition: str = ""

    @property
    def word(self) -> str:
        """As a person would write it: `snow [event].n` is "snow", and `swing (into).v` is "swing into"."""
        lemma = self.name.removesuffix(f".{self.pos}")
        return " ".join(re.sub(r"\[.*?\]|[()]", "", lemma).split()) or lemma

    @property
    def spellings(self) -> frozenset[str]:
        """The folded word, with and without its optional part."""
        bare = LexicalUnit(re.sub(r"\(.*?\)", "", self.name), self.pos)
        return frozenset({fold(self.word), fold(bare.word)})


@dataclass(frozen=True, slots=True)
class Relation:
    kind: str
    parent: str
    child: str


@dataclass(frozen=True, slots=True)
class Frame:
    name: str
    definition: str
    elements: tuple[FrameElement, ...] = ()
    units: tuple[LexicalUnit, ...] = ()

    @property
    def core(self) -> tuple[FrameElement, ...]:
        return tuple(element for element in self.elements if element.core)

    @property
    def by_coreness(self) -> list[FrameElement]:
        """The core elements, and then the others."""
        return sorted(self.elements, key=lambda element: not element.core)


@dataclass(frozen=True, repr=False)
class Lexicon:
    """Frames, with their roles and units. Iterate over it for the frames."""

    frames: tuple[Frame, ...]
    relations: tuple[Relation, ...] = ()

    def __repr__(self) -> str:
        return f"<Lexicon of {len(self)} frames>"

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.frames)

    def get(self, name: str) -> Frame | None:
        return self._by_name.get(name) or self._by_name.get(fold(name))

    def frame(self, name: str) -> Frame:
        """The frame of that name, in any harmless spelling."""
        if frame := self.get(name):
            return frame
        hint = suggest(name, (frame.name for frame in self)) or " Search for it with `framellm frames QUERY`."
        raise FramellmError(f"The lexicon has no frame {name!r}.{hint}")

    def relations_of(self, frame: Frame) -> list[Relation]:
        return self._relations.get(frame.name, [])

    def evoked_by(self, word: str) -> list[Frame]:
        """The frames that list a word (`sell`) or a unit (`sell.v`)."""
        key = fold(word)
        # The substring test spares working out the spellings of every unit.
        first = key.partition(" ")[0]
        return [
            frame
            for frame in self
            if any(first in u.name.casefold() and (key == fold(u.name) or key in u.spellings) for u in frame.units)
        ]

    def search(self, query: str) -> list[Frame]:
        """Literal matches by name, then by word, then by part of a name, then by a phrase of the definition."""
        key = fold(query)
        phrase = re.compile(rf"(?<!\w){re.escape(key)}(?!\w)")
        found: list[Frame] = []
        if re.search(r"\w", key):
            found += filter(None, [self.get(query)])
            found += self.evoked_by(query)
            found += (frame for frame in self if phrase.search(fold(frame.name)))
            found += (frame for frame in self if phrase.search(fold(frame.definition)))
        return list({frame.name: frame for frame in found}.values())

    def names(self) -> Iterable[str]:
        """Every frame name and word, for suggestions."""
        for frame in self:
            yield from (unit.word for unit in frame.units)
        yield from (frame.name for frame in self)

    @cached_property
    def fingerprint(self) -> str:
        """Depends on the content alone, so a zip and its unpacked folder agree."""
        return hashlib.sha256(repr((self.frames, self.relations)).encode()).hexdigest()[:16]

    @cached_property
    def _by_name(self) -> dict[str, Frame]:
        return {fold(frame.name): frame for frame in self} | {frame.name: frame for frame in self}

    @cached_property
    def _relations(self) -> dict[str, list[Relation]]:
        index = defaultdict(list)
        for relation in self.relations:
            for name in {relation.parent, relation.child}:
                index[name].append(relation)
        return index
