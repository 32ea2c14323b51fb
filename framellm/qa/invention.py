"""Made-up sentences whose roles are known, from a grammar and the frames' own definitions."""

import random
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count

import msgspec

from framellm.annotation import Annotation, Role, Sentence, Span
from framellm.errors import FramellmError
from framellm.lexicon import Frame, Lexicon
from framellm.parsing.lemmas import lemma_of
from framellm.storage import PathLike
from framellm.templates import TemplateFolder, refuse_faults

_FIELD, _SLOT = re.compile(r"\{(\w+)\}"), re.compile(r"\[([^\[\]:]+): ([^\[\]]*)\]")
_CLASSES = {"noun": "n", "adjective": "a", "verb": "v"}
_EXTRAS = (0, 0, 1, 1, 1, 2)
_MAX_DEPTH, _MAX_MISSES = 12, 5

type Choices = Mapping[str, Sequence[str]]


class _Grammar(msgspec.Struct, forbid_unknown_fields=True):
    language: str
    prepositions: list[str]
    articles: list[str]
    alternatives: list[str]
    forms: dict[str, list[str]]
    sentences: dict[str, list[str]]
    roles: dict[str, list[str]]
    phrases: dict[str, list[str]]


class Inventor:
    """The filling words are units of any frame but the `hidden` ones."""

    def __init__(self, lexicon: Lexicon, hidden: Collection[str], templates: PathLike | None = None) -> None:
        files = TemplateFolder(templates)
        self._path, self._grammar = files.path("invented"), (grammar := files.read("invented", _Grammar))
        known = {*grammar.phrases, *grammar.forms, *_CLASSES, "word", "extras"}
        texts = (
            text for table in (grammar.sentences, grammar.roles, grammar.phrases) for t in table.values() for text in t
        )
        unknown = {name for text in (*texts, "{thing}") for name in _FIELD.findall(text)} - known
        refuse_faults([f"{self._path}: {{{name}}} is not under [phrases]" for name in sorted(unknown)])
        units = {unit for frame in lexicon if frame.name not in hidden for unit in frame.units if unit.word.isalpha()}
        self._words = {name: sorted({u.word for u in units if u.pos == pos}) for name, pos in _CLASSES.items()}

    def invent(self, frames: Sequence[Frame], seed: str) -> Iterator[Sentence]:
        """Without end, a frame at a time."""
        rng, misses = random.Random(seed), 0
        for turn in count():
            frame = frames[turn % len(frames)]
            if sentence := next(filter(None, (self._sentence(frame, rng) for _ in range(20))), None):
                misses = 0
                yield sentence
            elif (misses := misses + 1) > len(frames) * _MAX_MISSES:
                raise FramellmError(f"No sentence of {self._path} fits these frames' units and roles. Add frames.")

    def valence(self, frame: Frame) -> tuple[dict[str, str], dict[str, list[str]]]:
        """The roles of subject and object, and the phrases of the others, by where the definition names each."""
        grammar, mentions = self._grammar, []
        for place, element in enumerate(frame.core):
            found = re.search(rf"\b{re.escape(element.name)}", frame.definition)
            lead = re.findall(r"\w+", frame.definition[: found.start()].lower()) if found else []
            word = next((word for word in reversed(lead) if word not in grammar.articles), "")
            mentions.append((found.start() if found else len(frame.definition), place, element.name, word))
        others = {e.name: grammar.roles[e.name] for e in frame.elements if e.name in grammar.roles}
        bare: list[str] = []
        for *_, name, word in sorted(mentions):
            if bare and word in grammar.prepositions:
                others.setdefault(name, [f"{word} {{thing}}"])
            elif name not in others and not (bare and word in grammar.alternatives):
                bare.append(name)
        return dict(zip(("subject", "object"), bare, strict=False)), others

    def _sentence(self, frame: Frame, rng: random.Random) -> Sentence | None:
        """None if the pattern that was drawn needs a role or a form that is not there."""
        grammar, (slots, others) = self._grammar, self.valence(frame)
        if not (units := [unit for unit in frame.units if grammar.sentences.get(unit.pos) and unit.word.isalpha()]):
            return None
        unit, core = rng.choice(units), {element.name for element in frame.core}
        # A core role is written more often than another.
        order = sorted(others, key=lambda name: rng.random() / (3 if name in core else 1))[: rng.choice(_EXTRAS)]
        extras = "".join(f" [role {at}: {rng.choice(others[name])}]" for at, name in enumerate(order))
        slots |= {f"role {at}": name for at, name in enumerate(order)}
        forms = {name: self._forms(unit.word, endings) for name, endings in grammar.forms.items()}
        choices = grammar.phrases | self._words | forms | {"word": [unit.word], "extras": [extras]}
        try:
            text, spans = _unmark(_expand(rng.choice(grammar.sentences[unit.pos]), choices, rng))
        except LookupError:
            return None
        target = spans.pop("target", None)
        if not target or not spans or spans.keys() - slots.keys():
            return None
        text = text[0].upper()[0] + text[1:]
        roles = tuple(Role(slots[slot], (span,), text[slice(*span)]) for slot, span in spans.items())
        return Sentence(text=text, annotations=(Annotation((target,), unit.name, frame.name, roles=roles),))

    def _forms(self, word: str, endings: Sequence[str]) -> list[str]:
        import simplemma

        language = self._grammar.language
        rules = (ending.removeprefix("-").rpartition(" ") for ending in endings)
        forms = (word.removesuffix(dropped) + added for dropped, _, added in rules)
        return [form for form in forms if lemma_of(form, language) == word and simplemma.is_known(form, language)][:1]


def _expand(text: str, choices: Choices, rng: random.Random, depth: int = 0) -> str:
    if depth > _MAX_DEPTH:
        raise LookupError(text)
    return _FIELD.sub(lambda field: _expand(rng.choice(choices[field[1]]), choices, rng, depth + 1), text)


def _unmark(marked: str) -> tuple[str, dict[str, Span]]:
    text, *parts = _SLOT.split(marked)
    spans = {}
    for slot, words, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        spans[slot] = (len(text), len(text) + len(words))
        text += words + rest
    return text, spans
