"""Local-global Chinese Whispers, in which each target starts from the frame that the guide gives it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from framellm.induction.graph import Labels, Vectors, mutual_graph, sum_by
from framellm.induction.guide import PRIOR, Guide, Weights
from framellm.induction.problem import Problem, pair_codes
from framellm.induction.sampling import EXACT_LOCAL, whisper_vectors
from framellm.induction.whispers import renumber, whisper
from framellm.workers import HERE, Workers

_SURE = 0.8
_LEAST_FOR_A_SENSE = 5
_NEAREST = 5


@dataclass(frozen=True)
class Tuning:
    """What calibration finds. The defaults serve where there are too few seeds for it."""

    weights: tuple[float, ...] = tuple(PRIOR)
    local_threshold: float = 0.35
    threshold: float = 0.4


def guide_of(vectors: Vectors, problem: Problem, taught: Labels) -> Guide:
    """From the rows whose `taught` frame is not -1."""
    rows = np.flatnonzero(taught >= 0)
    first, senses = pair_codes(problem.lemma_codes[rows], taught[rows])
    codes = problem.codes
    listed = {lemma: [codes[frame] for frame in problem.listed.get(lemma, ())] for lemma in problem.groups}
    lemmas = [problem.lemmas[row] for row in rows[first]]
    sums = sum_by(vectors[rows], senses, len(first))
    return Guide(lemmas, taught[rows[first]], np.bincount(senses), sums, listed, len(codes))


def with_hints(problem: Problem) -> Labels:
    """The seeds. A frame that has none gets the targets of the words that the lexicon lists in it alone."""
    taught, codes = problem.seeds.copy(), problem.codes
    seeded = set(taught.tolist())
    for lemma, rows in problem.groups.items():
        frames = problem.listed.get(lemma, ())
        if len(frames) == 1 and codes[frames[0]] not in seeded and taught[rows].max() < 0:
            taught[rows] = codes[frames[0]]
    return taught


def local_step(
    vectors: Vectors, problem: Problem, guide: Guide, tuning: Tuning, seed: int, workers: Workers = HERE
) -> Labels:
    """Each lemma's new senses get labels of their own, above the known frames."""
    split = partial(_split, guide, np.array(tuning.weights), tuning.local_threshold, seed)
    labels = problem.by_lemma(split, vectors, workers)
    new = labels >= guide.size
    labels[new] = guide.size + pair_codes(problem.lemma_codes[new], labels[new])[1]
    return labels


def sense_means(vectors: Vectors, labels: Labels, known: int) -> Vectors:
    """Of the new senses. They are not normalised, so the product of two is the mean cosine of their targets."""
    sizes = np.bincount(labels, minlength=known)[known:, None]
    return (sum_by(vectors, labels, known)[known:] / sizes).astype(np.float32)


def global_step(means: Vectors, labels: Labels, known: int, threshold: float, seed: int) -> Labels:
    """Joins new senses into new frames.

    Words that are strange to an encoder all look alike, so by a threshold alone they would make one giant frame.
    """
    joined = whisper(mutual_graph(means, threshold, _NEAREST), np.full(len(means), -1), seed)
    return renumber(np.concatenate([np.arange(known), known + joined])[labels], known)


def _split(
    guide: Guide, weights: Weights, threshold: float, seed: int, lemma: str, vectors: Vectors, seeds: Labels
) -> Labels:
    labels, free = seeds.copy(), np.flatnonzero(seeds < 0)
    own = vectors[free] if len(free) < len(seeds) else vectors
    found, chances = guide.choose(lemma, own, weights)
    if chances.min() < _SURE and found.min() < found.max():
        found = whisper_vectors(own, threshold, np.where(chances >= _SURE, found, -1), seed, EXACT_LOCAL, found)
    if len(new := np.flatnonzero(found == guide.size)) >= 2 * _LEAST_FOR_A_SENSE:
        senses = whisper_vectors(own[new], threshold, np.full(len(new), -1), seed, EXACT_LOCAL)
        sizes = np.bincount(senses)
        found[new] += np.where(sizes[senses] >= _LEAST_FOR_A_SENSE, senses, sizes.argmax())
    labels[free] = found
    return labels
