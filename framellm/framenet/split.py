"""The literature's split of FrameNet 1.7, and its rules for what counts as an instance."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from framellm.annotation import Annotation, Role, Sentence, Span, covered
from framellm.formats.toml import read_toml
from framellm.storage import BUNDLED


@cache
def held_out_documents() -> dict[str, str]:
    return {doc: split for split, docs in read_toml(BUNDLED / "data" / "split.toml").items() for doc in docs}


def split_of(sentence: Sentence) -> str:
    return held_out_documents().get(sentence.doc or "", "train")


def instances(sentences: Iterable[Sentence], keep_unannotated: bool = False) -> Iterator[Sentence]:
    """The sentences that have an instance, with their instances alone.

    Published test scores count targets whose roles were never annotated as having none: `keep_unannotated`.
    """
    for sentence in sentences:
        kept: dict[object, Annotation] = {}
        boundaries = _Boundaries(sentence)
        for annotation in sentence.annotations or ():
            target = boundaries.fitting(annotation.target or ())
            if target and (annotation.roles is not None or keep_unannotated):
                roles = tuple(filter(None, map(boundaries.trim, annotation.roles or ())))
                key = (annotation.unit, annotation.frame, target)
                kept.setdefault(key, replace(annotation, target=target, roles=roles))
        if kept:
            yield replace(sentence, annotations=tuple(kept.values()))


def without_held_out(exemplars: Iterable[Sentence], full_text: Iterable[Sentence]) -> Iterator[Sentence]:
    """Leave out whatever repeats a sentence of a dev or test document, by id or by its letters and digits."""
    held_out = [sentence for sentence in full_text if split_of(sentence) != "train"]
    ids = {sentence.id for sentence in held_out} - {None}
    texts = {_letters(sentence.text) for sentence in held_out}
    return (s for s in exemplars if s.id not in ids and _letters(s.text) not in texts)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


class _Boundaries:
    """Where a sentence's tokens start and end. Without a token layer, every span fits."""

    def __init__(self, sentence: Sentence) -> None:
        self.text = sentence.text
        self.starts = {token.span[0] for token in sentence.tokens or ()}
        self.ends = {token.span[1] for token in sentence.tokens or ()}

    def fitting(self, spans: tuple[Span, ...]) -> tuple[Span, ...]:
        return tuple(s for s in spans if not self.starts or (s[0] in self.starts and s[1] in self.ends))

    def trim(self, role: Role) -> Role | None:
        spans = self.fitting(role.spans)
        if spans == role.spans:
            return role
        return replace(role, spans=spans, text=covered(self.text, spans)) if spans else None
