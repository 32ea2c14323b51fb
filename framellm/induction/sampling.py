"""Chinese Whispers on vectors, at a cost that grows with their number and not with its square."""

import numpy as np
from numba import njit

from framellm.induction.disk import blocks
from framellm.induction.graph import ROUNDING, Labels, Vectors, similarity_graph
from framellm.induction.whispers import renumber, whisper

EXACT_LOCAL = 2048
EXACT_GLOBAL = 20_000
_COSINES = 2**22


def whisper_vectors(
    vectors: Vectors, threshold: float, seeds: Labels, seed: int, exact: int, start: Labels | None = None
) -> Labels:
    """As `whisper`. Of more than `exact` rows a sample is clustered, and the others ask their neighbours in it.

    Rows with no neighbour there keep their `start`, or else are clustered with those that lie near the same rows.
    """
    if len(vectors) <= exact:
        return whisper(similarity_graph(vectors, threshold), seeds, seed, start=start)
    drawn = np.random.default_rng(seed).choice(len(vectors), exact, replace=False)
    # With a row of every label, the sample numbers its new clusters above them all.
    sample = np.union1d(drawn, np.unique(seeds, return_index=True)[1])
    pivots, labels, nearest = vectors[sample], seeds.copy(), np.zeros(len(seeds), np.int64)
    given = None if start is None else start[sample]
    labels[sample] = whisper(similarity_graph(pivots, threshold), seeds[sample], seed, start=given)
    names, votes = np.unique(labels[sample], return_inverse=True)
    rest = np.flatnonzero(labels < 0)
    for rows in (rest[block] for block in blocks(len(rest), max(1, _COSINES // len(sample)))):
        chosen, nearest[rows] = _vote(vectors[rows] @ pivots.T, votes, np.float32(threshold - ROUNDING))
        labels[rows] = np.where(chosen >= 0, names[chosen], -1)
    if start is not None:
        return np.where(labels >= 0, labels, start)
    strays, free = np.flatnonzero(labels < 0), labels.max() + 1
    strays = strays[np.lexsort((nearest[strays], votes[nearest[strays]]))]
    for rows in (strays[block] for block in blocks(len(strays), exact)):
        labels[rows] = free + renumber(whisper(similarity_graph(vectors[rows], threshold), labels[rows], seed), 0)
        free = labels[rows].max() + 1
    return labels


@njit(cache=True)
def _vote(cosines: Vectors, labels: Labels, threshold: np.float32) -> tuple[Labels, Labels]:
    """For each row: the commonest label of the columns that reach the threshold, or -1, and the nearest column."""
    chosen, nearest = np.empty(len(cosines), np.int64), np.empty(len(cosines), np.int64)
    votes = np.zeros(labels.max() + 1, np.int32)
    for row in range(len(cosines)):
        votes[:] = 0
        for column in range(len(labels)):
            votes[labels[column]] += cosines[row, column] >= threshold
        nearest[row], best = cosines[row].argmax(), votes.argmax()
        near = labels[nearest[row]]
        chosen[row] = -1 if votes[best] == 0 else near if votes[near] == votes[best] else best
    return chosen, nearest
