"""Sentences with frames and roles. `None` means "not known yet"; an empty tuple means "there are none"."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from framellm.errors import FramellmError

type Span = tuple[int, int]
"""Half-open code-point offsets into a sentence's text."""

Level = Literal["text", "targets", "frames"]

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
LETTER = rf"[^\W{_UNSPACED}]"
WORD = re.compile(rf"{LETTER}+|\S")


@dataclass(frozen=True, slots=True)
class Token:
    """`particle` is the span of a verb's separate part, as in "gave it up"."""

    span: Span
    lemma: str | None = None
    pos: str | None = None
    particle: Span | None = None


@dataclass(frozen=True, slots=True)
class Role:
    """A null instantiation has no spans and its type (DNI, INI, CNI, INC) in `null`."""

    name: str
    spans: tuple[Span, ...] = ()
    text: str | None = None
    score: float | None = None
    null: str | None = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Annotation:
    """`source` names the model that chose the frame, and `roles_source` the one that labelled the roles."""

    target: tuple[Span, ...] | None = None
    unit: str | None = None
    frame: str | None = None
    score: float | None = None
    source: str | None = None
    roles: tuple[Role, ...] | None = None
    roles_source: str | None = None
    reply: str | None = None
    new: bool | None = None
    error: str | None = None

    @property
    def overt_roles(self) -> tuple[Role, ...]:
        """The roles that are not null instantiations."""
        return tuple(role for role in self.roles or () if role.null is None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Sentence:
    """A text, with what is known of it. None means not known yet, and an empty tuple that there are none."""

    id: str | None = None
    text: str
    doc: str | None = None
    start: int | None = None
    meta: Mapping[str, Any] | None = field(default=None, hash=False)
    tokens: tuple[Token, ...] | None = None
    annotations: tuple[Annotation, ...] | None = None
    error: str | None = None

    def words(self) -> list[Span]:
        """The given tokens, or else the words and punctuation marks of the text."""
        if self.tokens:
            return [token.span for token in self.tokens]
        return [match.span() for match in WORD.finditer(self.text)]

    def keep(self, level: Level) -> Sentence:
        """Drop everything beyond `level`, so that a model fills it in again."""
        if level == "text" or self.annotations is None:
            return replace(self, annotations=None, error=None)
        if level == "targets":
            kept = [Annotation(a.target, a.unit) for a in self.annotations if a.target]
        else:
            kept = [replace(a, roles=None, roles_source=None, reply=None, error=None) for a in self.annotations]
        return replace(self, annotations=tuple(kept), error=None)

    def check(self) -> None:
        """Raise unless every span is a non-empty stretch of the text."""
        spans = [span for token in self.tokens or () for span in (token.span, token.particle) if span]
        for annotation in self.annotations or ():
            spans += annotation.target or ()
            spans += [span for role in annotation.roles or () for span in role.spans]
        for start, end in spans:
            if not 0 <= start < end <= len(self.text):
                raise FramellmError(
                    f"The span [{start}, {end}] does not fit a text of {len(self.text)} characters. "
                    "Give [start, end] in characters, counted from 0, with the end excluded."
                )


def touches(span: Span, spans: Iterable[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in spans)


def covered(text: str, spans: Iterable[Span]) -> str:
    """The text under the spans, with a space between pieces."""
    return " ".join(text[start:end] for start, end in spans)


def join_spans(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Sorted, with spans that only whitespace parts made into one."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and not text[joined[-1][1] : start].strip():
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return tuple(joined)
