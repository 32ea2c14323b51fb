"""Which lexical units the words of a sentence may spell."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from framellm.annotation import Sentence, covered
from framellm.lexicon import LexicalUnit, Lexicon
from framellm.parsing.builtin.spelling import lower_forms
from framellm.parsing.lemmas import lemma_of

SUFFIXES = {"VERB": "v", "NOUN": "n", "ADJ": "a", "ADV": "adv", "ADP": "prep", "NUM": "num"}
MAX_GAP = 8

type Entry = tuple[LexicalUnit, str]
"""A unit and the name of its frame."""


@dataclass(frozen=True)
class Habits:
    """What annotated text shows and a lexicon does not.

    `lemmas` has the lemmas of each form, commonest first. `phrases` has the units whose targets are another number of
    words than their names, as "gibt auf" is for `aufgeben.v`.
    """

    language: str = "none"
    lemmas: dict[str, list[str]] = field(default_factory=dict)
    phrases: dict[str, list[str]] = field(default_factory=dict)


def learn_habits(sentences: Iterable[Sentence], language: str) -> Habits:
    seen = Counter(
        (covered(s.text, a.target), a.unit) for s in sentences for a in s.annotations or () if a.target and a.unit
    )
    lemmas: dict[str, Counter[str]] = defaultdict(Counter)
    phrases: dict[str, Counter[str]] = defaultdict(Counter)
    for (target, unit), times in sorted(seen.items()):
        forms, spellings = lower_forms(target), _spellings(LexicalUnit(unit, unit.rpartition(".")[2]))
        if alike := next((words for words in spellings if len(words) == len(forms)), None):
            for form, lemma in zip(forms, alike, strict=True):
                lemmas[form][lemma] += times
        elif forms:
            phrases[" ".join(forms)][unit] += times
    return Habits(
        language,
        {form: [lemma for lemma, _ in found.most_common()] for form, found in lemmas.items() if [*found] != [form]},
        # Seen once, it is likelier a slip of the annotator's mouse.
        {key: units for key, found in phrases.items() if (units := [u for u, times in found.items() if times > 1])},
    )


class UnitIndex:
    def __init__(self, lexicon: Lexicon, habits: Habits) -> None:
        self._habits = habits
        self.by_name: dict[str, list[Entry]] = defaultdict(list)
        for frame in lexicon:
            for unit in frame.units:
                self.by_name[unit.name].append((unit, frame.name))
        self._readings = lru_cache(2**16)(self._find_readings)

    def matches(self, forms: Sequence[str]) -> dict[tuple[int, ...], list[Entry]]:
        """The units that each set of lower-case words may be. A verb's first word may stand apart from the rest."""
        readings = [self._readings(form) for form in forms]
        found: dict[tuple[int, ...], list[Entry]] = defaultdict(list)
        for first, options in enumerate(readings):
            for rest, entries in (pattern for option in options for pattern in self._patterns.get(option, ())):
                verb = bool(rest) and entries[0][0].pos == "v"
                for second in range(first + 1, min(first + 2 + MAX_GAP * verb, len(forms) - len(rest) + 1)):
                    if all(word in readings[second + at] for at, word in enumerate(rest)):
                        own = found[(first, *range(second, second + len(rest)))]
                        own += [entry for entry in entries if entry not in own]
        return found

    def lemma(self, form: str, tag: str | None) -> str:
        """A listed unit of that part of speech settles what a dictionary cannot: "left" as a verb is "leave"."""
        if tag == "PROPN":
            return form
        listed = (word for word in self._readings(form.lower()) if f"{word}.{SUFFIXES.get(tag or '')}" in self.by_name)
        return next(listed, None) or lemma_of(form, self._habits.language).lower()

    def _find_readings(self, form: str) -> tuple[str, ...]:
        dictionary = lemma_of(form, self._habits.language).lower()
        return tuple(dict.fromkeys([*self._habits.lemmas.get(form, ()), dictionary, form]))

    @cached_property
    def _patterns(self) -> dict[str, list[tuple[tuple[str, ...], list[Entry]]]]:
        """By first word: the other words, and the entries of one unit name."""
        patterns = defaultdict(list)
        for words, name in self._spelt():
            patterns[words[0]].append((words[1:], self.by_name[name]))
        return patterns

    def _spelt(self) -> Iterator[tuple[tuple[str, ...], str]]:
        for name, entries in self.by_name.items():
            yield from ((words, name) for words in _spellings(entries[0][0]))
        for phrase, names in self._habits.phrases.items():
            yield from ((tuple(phrase.split()), name) for name in names if name in self.by_name)


def _spellings(unit: LexicalUnit) -> list[tuple[str, ...]]:
    """With and without the optional part."""
    if (lemma := unit.name.rpartition(".")[0]).isalpha() and lemma.isascii():
        return [(lemma.lower(),)]
    bare = LexicalUnit(re.sub(r"\(.*?\)", "", unit.name), unit.pos)
    return [words for words in dict.fromkeys(lower_forms(u.word.replace("_", " ")) for u in (unit, bare)) if words]
