"""A space in which the targets of one frame lie close together."""

from dataclasses import dataclass

import numpy as np

from framellm.induction.graph import Labels, Vectors, normalise, sum_by

WIDTH = 256
_SHRINKAGE = 1.0
_DOUBT = 20


@dataclass(frozen=True)
class Projection:
    mean: Vectors
    matrix: Vectors

    def __call__(self, vectors: Vectors) -> Vectors:
        return normalise((vectors - self.mean) @ self.matrix)


def fit_projection(seeds: Vectors, frames: Labels, senses: Labels, background: Vectors) -> Projection:
    """Shrinks the directions in which a frame's seeds differ, and keeps those in which the `background` varies most.

    `senses` numbers the pairs of lemma and frame, so that a frequent word does not decide alone. With few rows, the
    result tends to the space as it was given.
    """
    width = background.shape[1]
    mean = background.sum(0) / np.float32(len(background) + _DOUBT)
    matrix = np.eye(width, dtype=np.float32)
    if len(seeds):
        weights = (np.bincount(senses)[senses] ** -0.5).astype(np.float32)[:, None]
        centres = sum_by(seeds * weights, frames)[frames] / sum_by(weights, frames)[frames]
        residuals = (seeds - centres) * np.sqrt(weights)
        spread, axes = np.linalg.eigh(residuals.T @ residuals / weights.sum())
        floor = spread.mean() * (_SHRINKAGE + width / len(seeds)) + 1e-7
        matrix = axes / np.sqrt(spread + floor)
    if width > WIDTH and len(background) > 2 * width:
        whitened = (background - mean) @ matrix
        matrix = matrix @ np.linalg.eigh(whitened.T @ whitened)[1][:, -WIDTH:]
    return Projection(mean, np.ascontiguousarray(matrix, np.float32))
