"""Micro F1 of semantic roles, under four criteria."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from framellm.annotation import Role, Sentence, Span
from framellm.errors import FramellmError
from framellm.lexicon import fold
from framellm.metrics.pairing import pair_annotations, pair_sentences
from framellm.metrics.parses import gold_digest
from framellm.metrics.score import RESAMPLES, Score, ratio, signature


@dataclass(frozen=True, slots=True)
class _Filler:
    name: str
    words: frozenset[int]
    characters: frozenset[int]

    def overlap(self, other: _Filler) -> float:
        """Over the longer of the two, so that copying the whole sentence earns little."""
        return len(self.words & other.words) / max(len(self.words), len(other.words), 1)


CRITERIA: dict[str, Callable[[_Filler, _Filler], bool]] = {
    "exact": lambda gold, predicted: bool(gold.characters) and gold.characters == predicted.characters,
    "overlap_75": lambda gold, predicted: gold.overlap(predicted) >= 0.75,
    "overlap_25": lambda gold, predicted: gold.overlap(predicted) >= 0.25,
    "roles_only": lambda gold, predicted: True,
}


@dataclass(frozen=True)
class RoleScores:
    """Scores by criterion. Of the gold `instances`, `failed` had an error and `missing` had no prediction."""

    f1: dict[str, Score]
    precision: dict[str, Score]
    recall: dict[str, Score]
    instances: int
    with_roles: int
    failed: int
    missing: int
    signature: str


def score_roles(gold: Sequence[Sentence], predicted: Sequence[Sentence]) -> RoleScores:
    """A role is all its pieces together. Null instantiations, and gold whose roles are not known, are left out."""
    tally = Counter(instances=0, roles=0, with_roles=0, failed=0, missing=0)
    counts = []
    for number, (sentence, partner) in enumerate(zip(gold, pair_sentences(gold, predicted), strict=True)):
        if sentence.annotations is None:
            continue
        words = sentence.words()
        for ours, theirs in pair_annotations(sentence.annotations, (partner and partner.annotations) or ()):
            if ours and ours.roles is None:
                continue
            right, given = (
                [_filler(r, sentence.text, words) for r in (a.overt_roles if a else ())] for a in (ours, theirs)
            )
            hits = {name: _matches(right, given, agree) for name, agree in CRITERIA.items()}
            counts.append((number, hits, len(given), len(right)))
            if ours:
                failed = bool((theirs and theirs.error) or (partner and partner.error))
                missing = not failed and (theirs is None or theirs.roles is None)
                tally.update(instances=1, roles=len(right), with_roles=bool(given), failed=failed, missing=missing)
    if not tally["roles"]:
        raise FramellmError("The gold sentences have no roles to score against. Give the gold file first.")
    return RoleScores(
        f1={c: ratio((n, 2 * hits[c], given + right) for n, hits, given, right in counts) for c in CRITERIA},
        precision={c: ratio((n, hits[c], given) for n, hits, given, _ in counts) for c in CRITERIA},
        recall={c: ratio((n, hits[c], right) for n, hits, _, right in counts) for c in CRITERIA},
        instances=tally["instances"],
        with_roles=tally["with_roles"],
        failed=tally["failed"],
        missing=tally["missing"],
        signature=signature(
            "srl",
            gold=gold_digest(gold),
            instances=tally["instances"],
            overlap="shared/longer",
            tokens="gold" if all(sentence.tokens for sentence in gold) else "words",
            pieces="joined",
            weights="equal",
            bootstrap=RESAMPLES,
        ),
    )


def _filler(role: Role, text: str, words: list[Span]) -> _Filler:
    characters = frozenset(at for start, end in role.spans for at in range(start, end) if not text[at].isspace())
    # A call of `touches` for each word would double the time of scoring.
    touched = [n for start, end in role.spans for n, (low, high) in enumerate(words) if start < high and low < end]
    return _Filler(fold(role.name), frozenset(touched), characters)


def _matches(gold: list[_Filler], predicted: list[_Filler], agree: Callable[[_Filler, _Filler], bool]) -> int:
    """The size of a largest one-to-one matching, so that the order of the roles cannot change a score."""
    owner: dict[int, _Filler] = {}

    def place(filler: _Filler, tried: set[int]) -> bool:
        for at, right in enumerate(gold):
            if at not in tried and right.name == filler.name and agree(right, filler):
                tried.add(at)
                if at not in owner or place(owner[at], tried):
                    owner[at] = filler
                    return True
        return False

    return sum(place(filler, set()) for filler in predicted)
