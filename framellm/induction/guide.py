"""How likely each frame is for a target, and how likely a new one, given the seeds and the lexicon."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from framellm.induction.disk import blocks
from framellm.induction.graph import Labels, Vectors, normalise, sum_by
from framellm.induction.problem import Problem

type Weights = NDArray[np.float64]

FEATURES = {
    "new": 0.0,
    "new, and the lemma has no frame": 0.3,
    "the lemma has seeds of the frame": -1.4,
    "  cosine with those seeds": 1.3,
    "  log of their number": 0.4,
    "  cosine with the frame": 8.5,
    "only the lexicon lists the lemma in the frame": -1.0,
    "  cosine with that frame": 11.5,
    "  the frame has no seed": 0.8,
    "another frame": -6.0,
    "  cosine with the other frame": 14.4,
    "  log of its number of lemmas": 0.75,
}
"""With the weights that calibration starts from. They are those of BERT on FrameNet's training verbs."""

PRIOR: Weights = np.array(list(FEATURES.values()))
_OTHERS, _COMPANY = 3, 256


class Guide:
    """A row of `sums` is the sum of `counts` vectors of one of `lemmas` in one of `frames`.

    Frames are numbers below `size`, and `size` itself stands for a new frame.
    """

    def __init__(
        self,
        lemmas: Sequence[str],
        frames: Labels,
        counts: Labels,
        sums: Vectors,
        listed: Mapping[str, Sequence[int]],
        size: int,
    ) -> None:
        self.size, self._listed, self._frames, self._counts = size, listed, frames, counts
        self._senses = normalise(sums)
        self._centres = normalise(sum_by((sums / np.sqrt(counts)[:, None]).astype(np.float32), frames, size))
        self._breadth = np.bincount(frames, minlength=size)
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row, lemma in enumerate(lemmas):
            self._rows[lemma].append(row)

    def unlisted_odds(self, problem: Problem) -> float:
        """The log odds that a target to be labelled has a lemma with no frame at all."""
        counts = [1, 1]
        for lemma, rows in problem.groups.items():
            counts[lemma in self._rows or bool(self._listed.get(lemma))] += int((problem.seeds[rows] < 0).sum())
        return float(np.log(counts[0] / counts[1]))

    def choose(self, lemma: str, vectors: Vectors, weights: Weights, alone: bool = False) -> tuple[Labels, Vectors]:
        """The likeliest frame of each target, and its probability. With `alone`, no target's depends on another."""
        best, chances = np.empty(len(vectors), np.int64), np.empty(len(vectors), np.float32)
        for block in blocks(len(vectors), 2048):
            options, features = self.options(lemma, vectors[block], vectors[:0] if alone else vectors)
            logits = features @ weights
            best[block] = options[np.arange(len(options)), logits.argmax(1)]
            chances[block] = 1 / np.exp(logits - logits.max(1, keepdims=True)).sum(1)
        return best, chances

    def options(self, lemma: str, vectors: Vectors, company: Vectors) -> tuple[Labels, Vectors]:
        """(target, option) and (target, option, feature): a new frame, the lemma's own, and the nearest others.

        Among all frames one target is weak evidence, so there it leans on its like in `company`, the lemma's targets.
        """
        rows = self._rows.get(lemma, [])
        own = self._frames[rows].tolist()
        listed = [frame for frame in self._listed.get(lemma, ()) if frame not in own]
        cosines, each = _pooled(vectors, company) @ self._centres.T, np.arange(len(vectors))
        barred = self._breadth == 0
        barred[own + listed] = True
        seeded, named = 1 + len(own), 1 + len(own) + len(listed)
        options = np.empty((len(vectors), named + min(_OTHERS, self.size - barred.sum())), np.int64)
        options[:, :named] = [self.size, *own, *listed]
        features = np.zeros((*options.shape, len(FEATURES)), np.float32)
        features[:, 0, :2] = 1, named == 1
        part = features[:, 1:seeded]
        part[..., 2], part[..., 3] = 1, vectors @ self._senses[rows].T
        part[..., 4], part[..., 5] = np.log(self._counts[rows]), vectors @ self._centres[own].T
        part = features[:, seeded:named]
        part[..., 6], part[..., 7], part[..., 8] = 1, vectors @ self._centres[listed].T, self._breadth[listed] == 0
        cosines -= 9 * barred.astype(np.float32)
        for column in range(named, options.shape[1]):
            options[:, column] = near = cosines.argmax(1)
            part = features[:, column]
            part[:, 9], part[:, 10], part[:, 11] = 1, cosines[each, near], np.log(self._breadth[near])
            cosines[each, near] = -9
        return options, features


def _pooled(vectors: Vectors, company: Vectors) -> Vectors:
    company = company[:: 1 + len(company) // _COMPANY]
    cosines = vectors @ company.T
    # A target is no evidence for itself.
    weights = np.where((cosines > 0) & (cosines < 0.999), cosines**2, 0)
    return normalise(vectors + 2 * (weights @ company) / (weights.sum(1, keepdims=True) + 0.5))


def leaning(weights: Weights, novelty: float, distrust: float) -> Weights:
    """`novelty` adds to the log odds of a new frame, and `distrust` to those of any that the lemma does not have."""
    shifts = {"new": novelty + distrust, "another frame": distrust}
    return weights + np.array([shifts.get(feature, 0) for feature in FEATURES])
