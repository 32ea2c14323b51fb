"""Which facts each task asks about, before they are put into words."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, cycle

from framellm.lexicon import Frame, LexicalUnit, Lexicon, fold
from framellm.qa.distractors import Distractors
from framellm.qa.tasks import LETTERS, SPLITS
from framellm.qa.wordings import Words

BUCKET = 5
_NO = ("train", "train", "train", "train", "validation", "test")


@dataclass(frozen=True, slots=True)
class Item:
    """`values` fill the placeholders, and `second` picks the second form of `{A|B}`."""

    split: str
    gold: tuple[str, ...]
    values: dict[str, str] = field(default_factory=dict)
    second: bool = False
    roles: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    definition: str = ""
    options: tuple[str, ...] = ()


class Sampler:
    """Items for the `members` of one frame set. A frame that lacks what a task asks about gets no item of it."""

    HARD = False
    # The splits of the items about one fact: of a whole frame, and of each role or part of speech.
    ASKED: tuple[str, ...] = ("train", "train", *SPLITS)
    EACH: tuple[str, ...] = SPLITS

    def __init__(
        self, lexicon: Lexicon, members: Sequence[Frame], hidden: Sequence[Frame], words: Words, seed: int
    ) -> None:
        self._lexicon, self._words = lexicon, words
        self._hidden = {frame.name for frame in hidden}
        self._wrong = Distractors(lexicon, members, hidden, self.HARD)
        self._layouts = {split: _layouts(random.Random(f"{seed}/layouts/{split}")) for split in SPLITS}
        self._with_role: dict[str, set[str]] = defaultdict(set)
        self._with_definition: dict[str, set[str]] = defaultdict(set)
        self._with_word: dict[tuple[str, str], set[str]] = defaultdict(set)
        for frame in lexicon:
            for unit in frame.units:
                self._with_word[fold(unit.word), unit.pos].add(frame.name)
            self._with_definition[fold(frame.definition)].add(frame.name)
            for element in frame.elements:
                self._with_role[fold(element.name)].add(frame.name)
        self.tasks: dict[str, Callable[[Frame, random.Random], Iterator[Item]]] = {
            "T1": self._define_frame,
            "T2": self._name_from_definition,
            "T3": self._check_frame_definition,
            "T4": self._list_roles,
            "T5": self._name_from_roles,
            "T6": self._choose_role,
            "T7": self._check_roles,
            "T8": self._define_role,
            "T9": self._check_role_definition,
            "T10": self._list_units,
            "T11": self._check_unit,
            "T12": self._list_related,
            "T13": self._list_evoked,
            "T14": self._check_core,
        }

    def _define_frame(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        for split in self.ASKED if frame.definition else ():
            yield Item(split, (frame.definition,), {"definition": frame.definition})

    def _name_from_definition(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        fitting = self._with_definition[fold(frame.definition)]
        for split in self.ASKED if frame.definition else ():
            gold = self._gold_frames(frame, fitting, split)
            yield Item(split, gold, {"definition": frame.definition}, definition=frame.definition)

    def _check_frame_definition(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        if frame.definition:
            right = fold(frame.definition)
            wrong = self._wrong.draw(["definition"], frame, len(_NO), rng, lambda c: fold(c.text) != right)
            for split, verdict, text in self._verdicts([frame.definition], [c.text for c in wrong]):
                yield Item(split, (verdict,), {"definition": text}, verdict == "no", definition=text)

    def _list_roles(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        names = tuple(element.name for element in frame.core)
        for split in self.ASKED if names else ():
            yield Item(split, names, {"roles": self._words.join(names)}, len(names) > 1)

    def _name_from_roles(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        pairs = self._core_pairs(frame, rng)
        safe = [pair for pair in pairs if not self._having(pair) & self._hidden]
        for split, pair in zip(self.ASKED, cycle(safe or pairs)):
            gold = self._gold_frames(frame, self._having(pair), split)
            yield Item(split, gold, {"roles": self._words.join(pair)}, roles=pair)

    def _choose_role(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        core = [element.name for element in rng.sample(frame.core, len(frame.core))]
        for split, right in zip(self._choices(frame), cycle(core)):
            roles = self._wrong_roles(frame, len(LETTERS) - 1, rng)
            if len(roles) < len(LETTERS) - 1:
                return
            size, position = next(self._layouts[split])
            del roles[size - 1 :]
            if position < len(roles):
                roles[position] = right
            options = (*roles, self._words.none_of_these)
            listing = "\n".join(f"{letter}) {option}" for letter, option in zip(LETTERS, options, strict=False))
            values = {"options": listing, "option": options[position], "letter": LETTERS[position]}
            yield Item(split, (options[position],), values, roles=tuple(roles), options=options)

    def _check_roles(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        names = self._wrong_roles(frame, 2 * len(_NO), rng)
        wrong = list(zip(names[::2], names[1::2], strict=False))
        for split, verdict, pair in self._verdicts(self._core_pairs(frame, rng), wrong):
            yield Item(split, (verdict,), {"roles": self._words.join(pair)}, verdict == "no", roles=pair)

    def _define_role(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        for element in frame.core:
            values = {"role": element.name, "definition": element.definition}
            for split in self.EACH if element.definition else ():
                yield Item(split, (element.definition,), values, roles=(element.name,))

    def _check_role_definition(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        # Another frame's Agent may be defined in other words that are just as true of this frame's Agent.
        taken = {fold(text) for element in frame.elements for text in (element.name, element.definition)}
        for element in frame.core:
            if element.definition:
                wrong = self._wrong.draw(
                    ["role definition"], frame, len(_NO), rng, lambda c: taken.isdisjoint((fold(c.name), fold(c.text)))
                )
                for split, verdict, text in self._verdicts([element.definition], [c.text for c in wrong]):
                    values = {"role": element.name, "definition": text}
                    yield Item(split, (verdict,), values, verdict == "no", roles=(element.name,), definition=text)

    def _list_units(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        for units in _by_part_of_speech(frame):
            lists = [(split, units) for split in self.EACH] + [("train", bucket) for bucket in _buckets(units)]
            for split, listed in lists:
                words = list(dict.fromkeys(unit.word for unit in listed))
                values = {
                    "units": self._words.join(words),
                    "count": self._words.number(len(words)),
                    "pos": self._words.part_of_speech(units[0].pos, many=len(words) > 1),
                }
                yield Item(split, tuple(unit.name for unit in listed), values, len(words) > 1)

    def _check_unit(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        own = {spelling for unit in frame.units for spelling in unit.spellings}
        for units in _by_part_of_speech(frame):
            for bucket in _buckets(units):
                drawn = self._wrong.draw(
                    [f"unit {units[0].pos}", "unit"],
                    frame,
                    len(_NO),
                    rng,
                    lambda c: own.isdisjoint(LexicalUnit(c.name, c.pos).spellings),
                )
                wrong = [LexicalUnit(c.name, c.pos) for c in drawn]
                for split, verdict, unit in self._verdicts(rng.sample(bucket, len(bucket)), wrong):
                    values = {"unit": unit.word, "pos": self._words.part_of_speech(unit.pos)}
                    yield Item(split, (verdict,), values, verdict == "no", units=(unit.name,))

    def _list_related(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        related = defaultdict(set)
        for link in self._lexicon.relations_of(frame):
            if phrases := self._words.relations.get(link.kind):
                down = link.parent == frame.name
                related[phrases[down]].add(link.child if down else link.parent)
        for phrase, names in sorted(related.items()):
            yield from self._frame_lists(names, self.EACH, {"relation": phrase})

    def _list_evoked(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        for units in _by_part_of_speech(frame):
            for bucket in _buckets(units):
                for split, unit in self._asked_units(rng.sample(bucket, len(bucket))):
                    values = {"unit": unit.word, "pos": self._words.part_of_speech(unit.pos)}
                    names = self._with_word[fold(unit.word), unit.pos]
                    yield from self._frame_lists(names, [split], values, (unit.name,))

    def _check_core(self, frame: Frame, rng: random.Random) -> Iterator[Item]:
        elements = rng.sample(frame.elements, len(frame.elements))
        core, others = ([e.name for e in elements if e.core == wanted] for wanted in (True, False))
        # There are fewer core roles, and coverage asks as many of each kind.
        core *= math.ceil(len(others) / max(1, len(core)))
        for split, verdict, name in self._verdicts(core, others):
            yield Item(split, (verdict,), {"role": name}, verdict == "no", roles=(name,))

    def _frame_lists(
        self, names: set[str], splits: Sequence[str], values: dict[str, str], units: tuple[str, ...] = ()
    ) -> Iterator[Item]:
        """A list with a hidden frame is not asked for: in full it would give that away, and in part be false."""
        gold = tuple(sorted(names))
        for split in splits if names.isdisjoint(self._hidden) else ():
            yield Item(split, gold, values | {"frames": self._words.join(gold)}, len(gold) > 1, units=units)

    def _asked_units(self, bucket: Sequence[LexicalUnit]) -> Iterable[tuple[str, LexicalUnit]]:
        return ((split, bucket[0]) for split in SPLITS)

    def _wrong_roles(self, frame: Frame, number: int, rng: random.Random) -> list[str]:
        own = {fold(element.name) for element in frame.elements}
        return [c.name for c in self._wrong.draw(["role"], frame, number, rng, lambda c: fold(c.name) not in own)]

    def _having(self, roles: tuple[str, ...]) -> set[str]:
        return set.intersection(*(self._with_role[fold(role)] for role in roles))

    def _gold_frames(self, frame: Frame, fitting: set[str], split: str) -> tuple[str, ...]:
        """Every frame that fits, this one first. Only test rows may name a hidden frame."""
        others = fitting - {frame.name} - (set() if split == "test" else self._hidden)
        return (frame.name, *sorted(others))

    def _choices(self, frame: Frame) -> Sequence[str]:
        return self.ASKED

    def _verdicts[T](self, right: Sequence[T], wrong: Sequence[T]) -> Iterator[tuple[str, str, T]]:
        """One yes in each split, four noes in train and one in each other split."""
        if right and wrong:
            yield from ((split, "yes", value) for split, value in zip(SPLITS, cycle(right)))
            yield from ((split, "no", value) for split, value in zip(_NO, cycle(wrong)))

    def _core_pairs(self, frame: Frame, rng: random.Random) -> list[tuple[str, ...]]:
        pairs = list(combinations([element.name for element in frame.core], 2))
        return [tuple(rng.sample(pair, 2)) for pair in rng.sample(pairs, len(pairs))]


def _by_part_of_speech(frame: Frame) -> list[list[LexicalUnit]]:
    groups = defaultdict(list)
    for unit in sorted(frame.units, key=lambda unit: (unit.pos, unit.name.casefold())):
        groups[unit.pos].append(unit)
    return list(groups.values())


def _buckets(units: list[LexicalUnit]) -> list[list[LexicalUnit]]:
    return [units[start : start + BUCKET] for start in range(0, len(units), BUCKET)]


def _layouts(rng: random.Random) -> Iterator[tuple[int, int]]:
    """Endless (number of options, right position). The last option, "none of these", is right once in every five."""
    for spare in cycle(range(3)):
        for size, positions in ((5, [0, 1, 2, 3, 4]), (4, [0, 1, 2, spare, 3])):
            yield from ((size, position) for position in rng.sample(positions, len(positions)))
