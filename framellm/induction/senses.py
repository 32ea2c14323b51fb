"""What a run keeps of its vectors: a sum for each lemma in each frame."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from framellm.induction.disk import blocks
from framellm.induction.graph import Labels, Vectors, normalise, sum_by
from framellm.induction.targets import Target


@dataclass(frozen=True, slots=True)
class Sense:
    """The seeds of one lemma in one `frame`, or else its targets in one `finding`.

    `unit` is its commonest spelling, and `inputs` counts the targets that are the input's.
    """

    lemma: str
    unit: str
    count: int
    inputs: int
    frame: str | None = None
    finding: int | None = None


def gather_senses(
    targets: Sequence[Target], lemmas: Sequence[str], owners: Sequence[str | int], inputs: int, vectors: Vectors
) -> tuple[list[Sense], Vectors, Labels]:
    """The senses, their sums, and the sense of each target. An owner is a seed's frame or a finding's id."""
    numbers: dict[tuple[str, str | int], int] = {}
    members = np.array([numbers.setdefault(key, len(numbers)) for key in zip(lemmas, owners, strict=True)], np.int64)
    spellings: Mapping[int, Counter[str]] = defaultdict(Counter)
    for target, lemma, number in zip(targets, lemmas, members.tolist(), strict=True):
        spellings[number][target.annotation.unit or lemma] += 1
    own = np.bincount(members[:inputs], minlength=len(numbers)).tolist()
    senses = [
        Sense(
            lemma,
            spellings[number].most_common(1)[0][0],
            spellings[number].total(),
            own[number],
            *((owner, None) if isinstance(owner, str) else (None, owner)),
        )
        for (lemma, owner), number in numbers.items()
    ]
    return senses, sum_by(vectors, members), members


def typicality(vectors: Vectors, labels: Labels) -> Vectors:
    """Each vector's cosine with the mean of its cluster."""
    centres = normalise(sum_by(vectors, labels))
    parts = [np.einsum("ij,ij->i", vectors[block], centres[labels[block]]) for block in blocks(len(labels))]
    return np.concatenate([np.empty(0, np.float32), *parts])
