"""From clusters to findings that a lexicographer can judge."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

import numpy as np

from framellm.annotation import Span
from framellm.induction.graph import Labels
from framellm.induction.problem import pair_codes
from framellm.induction.targets import Target, word_of
from framellm.lexicon import fold

Kind = Literal["new frame", "new unit", "evidence"]
Status = Literal["open", "accepted", "rejected"]

TYPICAL = 3
_NAME_WORDS, _WORD_CHARACTERS = 2, 30


@dataclass(frozen=True)
class Typical:
    text: str
    target: tuple[Span, ...]
    id: str | None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """`words` counts its targets by unit, and `units` are those that it would add to `frame`.

    `support` counts distinct sentences. `stability` is how alike other random seeds found it, from 0 to 1.
    """

    id: int
    kind: Kind
    frame: str
    support: int
    stability: float
    words: dict[str, int]
    units: tuple[str, ...]
    sentences: list[Typical]
    status: Status = "open"
    definition: str = ""
    roles: tuple[str, ...] = ()
    drafted_by: str | None = None


def finding_codes(labels: Labels, lemmas: Labels, known: int) -> Labels:
    """A new cluster is one finding, and a known frame has one for each lemma."""
    return pair_codes(labels, np.where(labels < known, lemmas, 0))[1]


def agreement(codes: Labels, other: Labels) -> np.ndarray:
    """For each group of `codes`, its best Jaccard index with a group of `other`."""
    first, pairs = pair_codes(codes, other)
    shared, sizes, best = np.bincount(pairs), np.bincount(codes), np.zeros(codes.max(initial=-1) + 1)
    np.maximum.at(best, codes[first], shared / (sizes[codes[first]] + np.bincount(other)[other[first]] - shared))
    return best


def rank_findings(
    targets: Sequence[Target],
    lemmas: Sequence[str],
    frames: Sequence[str | int],
    runs: Sequence[Labels],
    typicality: np.ndarray,
    listed: Mapping[str, Collection[str]],
    taken: Collection[str],
) -> tuple[list[Finding], Labels]:
    """The findings of the first of `runs`, with ids in order of rank, and the id of each target's.

    What is new comes before evidence, each by support times stability. No new frame gets a name that is `taken`.
    """
    codes = runs[0]
    stability = np.mean([agreement(codes, other) for other in runs[1:] or runs], axis=0)
    ordered = np.lexsort((-typicality, codes)).tolist()
    found, ends = [], np.cumsum(np.bincount(codes)).tolist()
    for code, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        rows = ordered[start:end]
        frame, texts = frames[rows[0]], {targets[row].sentence.text: targets[row] for row in reversed(rows)}
        typical = (texts[text] for text in list(dict.fromkeys(targets[row].sentence.text for row in rows))[:TYPICAL])
        words = _words([(lemmas[row], targets[row].annotation.unit or lemmas[row]) for row in sorted(rows)])
        known = isinstance(frame, str)
        found.append(
            Finding(
                id=code,
                kind="new frame"
                if not known
                else "evidence"
                if frame in listed.get(lemmas[rows[0]], ())
                else "new unit",
                frame=str(frame),
                support=len(texts),
                stability=round(float(stability[code]), 2),
                words=words,
                units=tuple(words),
                sentences=[Typical(t.sentence.text, t.spans, t.sentence.id) for t in typical],
            )
        )
    found.sort(key=lambda finding: (finding.kind == "evidence", -finding.support * finding.stability, finding.units))
    ids, names = np.argsort([finding.id for finding in found]) + 1, {fold(name) for name in taken}
    findings = [
        replace(finding, id=at, frame=_name(finding.units, names) if finding.kind == "new frame" else finding.frame)
        for at, finding in enumerate(found, 1)
    ]
    return findings, ids[codes]


def _words(spelt: Sequence[tuple[str, str]]) -> dict[str, int]:
    """Each lemma in its commonest spelling, the most frequent first."""
    spelling: dict[str, str] = {}
    for (lemma, unit), _ in Counter(spelt).most_common():
        spelling.setdefault(lemma, unit)
    return dict(Counter(spelling[lemma] for lemma, _ in spelt).most_common())


def _name(units: Sequence[str], taken: set[str]) -> str:
    """From the commonest words, in FrameNet's style. It is added to `taken`."""
    words = list(dict.fromkeys(word_of(unit)[:_WORD_CHARACTERS] for unit in units))[:_NAME_WORDS]
    stem = re.sub(r"[\s\x00-/:-@\[-`{-\x7f]+", "_", " ".join(words)).strip("_").capitalize() or "New"
    name = next(name for at in count(1) if fold(name := stem if at == 1 else f"{stem}_{at}") not in taken)
    taken.add(fold(name))
    return name
