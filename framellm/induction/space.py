"""Where targets lie among each other, and among the seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from framellm.induction.graph import Vectors
from framellm.induction.targets import Target

_LEAST_FOR_TSNE = 8


@dataclass(frozen=True, repr=False)
class Space:
    """The first `size` targets are the input's, in order, and the rest are further seeds. Vectors are normalised."""

    targets: Sequence[Target]
    vectors: Vectors
    size: int

    def nearest_seeds(self, row: int, count: int) -> list[tuple[Target, float]]:
        """With their cosines to the target in that row."""
        cosines = self.vectors @ self.vectors[row]
        seeds = (at for at in np.argsort(-cosines, kind="stable") if at != row and self.targets[at].label)
        return [(self.targets[at], float(cosines[at])) for at, _ in zip(seeds, range(count), strict=False)]

    def points(self, step: int = 1) -> Vectors:
        """The input's targets, or every `step`-th, on a map from (0, 0) to (1, 1), by t-SNE. Only nearness counts."""
        from sklearn.decomposition import PCA
        from sklearn.manifold import TSNE

        # Copies of one sentence would leave t-SNE with no distances to go by.
        distinct, rows = np.unique(self.vectors[: self.size : step], axis=0, return_inverse=True)
        if len(distinct) < 2:
            return np.full((len(rows), 2), 0.5, np.float32)
        points = PCA(min(50, *distinct.shape), random_state=0).fit_transform(distinct)
        if len(points) >= _LEAST_FOR_TSNE:
            tsne = TSNE(perplexity=min(20, len(points) / 4), max_iter=500, random_state=0)
            points = tsne.fit_transform(points)
        points = points[:, :2] - points[:, :2].min(0)
        return (points / np.maximum(points.max(0), 1e-3))[rows.reshape(-1)]
