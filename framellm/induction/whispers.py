"""Chinese Whispers (Biemann 2006), with the fixed seeds of Barteld, Remus et al."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from framellm.induction.graph import Graph, Labels

MAX_ROUNDS = 100


def whisper(graph: Graph, seeds: Labels, seed: int, rounds: int = MAX_ROUNDS, start: Labels | None = None) -> Labels:
    """Seeds keep their labels. New clusters get labels above theirs, which need not be consecutive.

    With `start`, the other nodes begin with those labels, and there are no new clusters.
    """
    labels = np.where(seeds >= 0, seeds, -1 if start is None else start)
    return _propagate(graph.starts, graph.neighbours, np.flatnonzero(seeds < 0), labels, np.uint64(seed), rounds)


def renumber(labels: Labels, first: int) -> Labels:
    """Number the labels from `first` up consecutively, in order of appearance. Lower ones stay."""
    new = labels >= first
    _, places, inverse = np.unique(labels[new], return_index=True, return_inverse=True)
    result = labels.copy()
    result[new] = first + np.argsort(np.argsort(places))[inverse]
    return result


@njit(cache=True)
def _mix(value: np.uint64) -> np.uint64:
    """SplitMix64's scrambler. Unlike numba's own generator it has no global state."""
    value = value + np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@njit(cache=True)
def _commonest(around: NDArray[np.int32], labels: Labels, current: int, votes: Labels, salt: np.uint64) -> int:
    """Keeping `current` on a tie makes the propagation converge. Other ties go by a hash, not by neighbour order."""
    most = 0
    for node in around:
        if labels[node] >= 0:
            votes[labels[node]] += 1
            most = max(most, votes[labels[node]])
    best, rank, settled = current, np.uint64(0), votes[current] == most
    for node in around:
        label = labels[node]
        if label >= 0:
            if not settled and votes[label] == most and _mix(salt + np.uint64(label)) >= rank:
                best, rank = label, _mix(salt + np.uint64(label))
            votes[label] = 0
    return best


@njit(cache=True, nogil=True)
def _propagate(
    starts: Labels, neighbours: NDArray[np.int32], free: Labels, seeds: Labels, state: np.uint64, rounds: int
) -> Labels:
    labels = seeds.copy()
    if len(free) == 0:
        return labels
    first = seeds.max() + 1
    votes = np.zeros(first + len(seeds), np.int64)
    for node in np.flatnonzero(seeds < 0):
        state = _mix(state)
        around = neighbours[starts[node] : starts[node + 1]]
        labels[node] = _commonest(around, seeds, int(first + node), votes, state) if first else node
    # A node whose neighbours have not changed since its last turn would keep its label.
    stale = np.ones(len(seeds), np.bool_)
    for _ in range(rounds):
        for at in range(len(free) - 1, 0, -1):
            state = _mix(state)
            other = np.int64(state % np.uint64(at + 1))
            free[at], free[other] = free[other], free[at]
        changed = False
        for node in free:
            if stale[node]:
                stale[node] = False
                state = _mix(state)
                around = neighbours[starts[node] : starts[node + 1]]
                label = _commonest(around, labels, labels[node], votes, state)
                if label != labels[node]:
                    labels[node], changed = label, True
                    for neighbour in around:
                        stale[neighbour] = True
        if not changed:
            break
    return labels
