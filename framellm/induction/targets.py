"""The targets of sentences, with what the clustering needs to know of each."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from framellm.annotation import WORD, Annotation, Sentence, Span, Token
from framellm.errors import FramellmError
from framellm.induction.settings import Grouping
from framellm.lexicon import Frame, LexicalUnit, fold
from framellm.parsing.builtin.spelling import spell
from framellm.parsing.builtin.units import SUFFIXES
from framellm.parsing.lemmas import lemma_of

_SPACED = re.compile(r"\S+")
# Their dictionaries write a verb's particle in front of it, in one word.
_PREFIXING = {"de", "nl", "af", "lb", "hu"}
_UNIVERSAL = {*SUFFIXES, "PROPN", "PRON", "AUX", "DET", "INTJ", "PUNCT"}


@dataclass(frozen=True, slots=True)
class Target:
    sentence: Sentence
    annotation: Annotation

    @property
    def spans(self) -> tuple[Span, ...]:
        return tuple(sorted(self.annotation.target or ()))

    @property
    def head(self) -> Span:
        """The first word."""
        start, end = self.spans[0]
        word = WORD.search(self.sentence.text, start, end)
        if word is None:
            raise FramellmError(f"The target [{start}, {end}] of {self.sentence.text[:80]!r} is blank. Move it.")
        return word.span()

    @property
    def label(self) -> str | None:
        """The frame, if a person chose it."""
        return None if self.annotation.source else self.annotation.frame or None

    @property
    def pos(self) -> str | None:
        _, dot, suffix = (self.annotation.unit or "").rpartition(".")
        return suffix if dot else None

    def group(self, by: Grouping, language: str) -> str:
        """The unit if that is asked for and known. Else the lemmas of its words: their tokens', or a dictionary's."""
        if by == "unit" and self.annotation.unit:
            return self.annotation.unit
        for token in self.sentence.tokens or ():
            if token.particle and _pieces(token) == self.spans:
                return _lemma(token, self.sentence.text, language).lower()
        given = {token.span: token.lemma for token in self.sentence.tokens or ()}
        words = (word for span in self.spans for word in _SPACED.finditer(self.sentence.text, *span))
        return " ".join(given.get(word.span()) or lemma_of(word[0], language) for word in words).lower()


def targets_of(sentences: Iterable[Sentence]) -> list[Target]:
    return [Target(s, annotation) for s in sentences for annotation in s.annotations or () if annotation.target]


def word_of(unit: str) -> str:
    """Without its part of speech, if it has one."""
    return LexicalUnit(unit, unit.rpartition(".")[2]).word


def key_of(group: str) -> str:
    """What the spellings of a lemma or a unit share: `Snow [event].n` is `snow.n`."""
    return fold(unicodedata.normalize("NFC", re.sub(r"\s*\[.*?\]|[()]", "", group)))


def listed_frames(frames: Iterable[Frame], by: Grouping) -> dict[str, list[str]]:
    """By `key_of` each unit or word, with and without its optional part."""
    listed: dict[str, list[str]] = {}
    for frame in frames:
        words = ((word, unit.pos) for unit in frame.units for word in sorted(unit.spellings))
        for key in dict.fromkeys(key_of(f"{word}.{pos}" if by == "unit" else word) for word, pos in words):
            listed.setdefault(key, []).append(frame.name)
    return listed


def choose_pos(given: str | Sequence[str]) -> tuple[str, ...]:
    tags = tuple(tag.strip().lower() for tag in (given.split(",") if isinstance(given, str) else given))
    if unknown := set(tags) - set(SUFFIXES.values()):
        raise FramellmError(
            f"There is no part of speech {min(unknown)!r}. Choose from: {', '.join(SUFFIXES.values())}."
        )
    return tags


def with_tagged_targets(sentence: Sentence, pos: Collection[str], language: str) -> Sentence:
    """A sentence with universal tags and no targets yet has its words of these parts of speech for targets."""
    if sentence.annotations is not None or not any(token.pos in _UNIVERSAL for token in sentence.tokens or ()):
        return sentence
    particles = {token.particle for token in sentence.tokens or ()}
    targets = (
        Annotation(_pieces(token), f"{_lemma(token, sentence.text, language)}.{suffix}")
        for token in sentence.tokens or ()
        if (suffix := SUFFIXES.get(token.pos or "")) in pos and token.span not in particles
    )
    return replace(sentence, annotations=tuple(targets))


def _pieces(token: Token) -> tuple[Span, ...]:
    return tuple(sorted({token.span, token.particle or token.span}))


def _lemma(token: Token, text: str, language: str) -> str:
    """With its particle, which some taggers have put in already."""
    lemma = token.lemma or lemma_of(text[slice(*token.span)], language)
    if not token.particle:
        return lemma
    particle = text[slice(*token.particle)].lower()
    if language in _PREFIXING:
        return particle + lemma.removeprefix(particle).lstrip("_|+")
    return f"{lemma.removesuffix(f' {particle}')} {particle}"


def with_word_targets(sentence: Sentence) -> Sentence:
    """For a language with no tagger."""
    words = (word for word in spell(sentence.text) if word.form[0].isalpha())
    return replace(sentence, annotations=tuple(Annotation((word.span,)) for word in words))


def only_pos(sentences: Iterable[Sentence], tags: Iterable[str | None]) -> Iterator[Sentence]:
    """The annotations whose unit has one of these suffixes, in the sentences that have any."""
    wanted = set(tags)
    for sentence in sentences:
        if kept := tuple(a for a in sentence.annotations or () if Target(sentence, a).pos in wanted):
            yield sentence if kept == sentence.annotations else replace(sentence, annotations=kept)
