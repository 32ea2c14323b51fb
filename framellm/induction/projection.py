"""A space in which the targets of one frame lie close together."""

from dataclasses import dataclass

import numpy as np

from framellm.induction.graph import Labels, Vectors, normalise, sum_by

WIDTH = 128
_SHRINKAGE, _BACKGROUND = 0.3, 0.1
_DOUBT = 20


@dataclass(frozen=True)
class Projection:
    mean: Vectors
    matrix: Vectors

    def __call__(self, vectors: Vectors) -> Vectors:
        return normalise((vectors - self.mean) @ self.matrix)


def fit_projection(seeds: Vectors, frames: Labels, senses: Labels, background: Vectors) -> Projection:
    """Shrinks the directions in which a frame's seeds differ, and keeps those in which the frames do.

    `senses` numbers the pairs of lemma and frame, so that a frequent word does not decide alone. The `background`
    supplies directions where frames are few. With few rows, the result tends to the space as it was given.
    """
    width = background.shape[1]
    mean = background.sum(0) / np.float32(len(background) + _DOUBT)
    matrix, between = np.eye(width, dtype=np.float32), np.zeros((width, width), np.float32)
    if len(seeds):
        weights = (np.bincount(senses)[senses] ** -0.5).astype(np.float32)[:, None]
        centres = sum_by(seeds * weights, frames)[frames] / sum_by(weights, frames)[frames]
        spread, axes = np.linalg.eigh(_scatter(seeds - centres, weights))
        between = _scatter(centres - mean, weights)
        floor = spread.mean() * (_SHRINKAGE + width / len(seeds)) + 1e-7
        matrix = axes / np.sqrt(spread + floor)
    if width > WIDTH and len(background) > 2 * width:
        wanted = between + _BACKGROUND * _scatter(background - mean, np.ones((len(background), 1), np.float32))
        matrix = matrix @ np.linalg.eigh(matrix.T @ wanted @ matrix)[1][:, -WIDTH:]
    return Projection(mean, np.ascontiguousarray(matrix, np.float32))


def _scatter(rows: Vectors, weights: Vectors) -> Vectors:
    scaled = rows * np.sqrt(weights / weights.sum())
    return scaled.T @ scaled
