"""Group-average clustering on cosine distance."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage

from framellm.errors import FramellmError
from framellm.induction.graph import Labels, Vectors

MAX_VECTORS = 20_000
MAX_CLUSTERS = 1000
type Tree = NDArray[np.float64]


def build_tree(vectors: Vectors) -> Tree:
    """scipy's linkage of normalised vectors. Its own cosine distances would take many times as long as these."""
    size = len(vectors)
    if size > MAX_VECTORS:
        raise FramellmError(
            f"Group-average clustering holds every pair, and takes {MAX_VECTORS:,} vectors at most, not {size:,}. "
            "Use --method paper."
        )
    precise, distances, at = vectors.astype(np.float64), np.empty(size * (size - 1) // 2), 0
    for start in range(0, size, 512):
        for row, cosines in enumerate(precise[start : start + 512] @ precise[start:].T):
            distances[at : at + len(cosines) - row - 1] = cosines[row + 1 :]
            at += len(cosines) - row - 1
    return linkage(np.subtract(1, distances, out=distances).clip(min=0, out=distances), "average")


def cut_at_similarity(vectors: Vectors, threshold: float) -> Labels:
    """Merge clusters while their mean cosine is at least `threshold`."""
    if len(vectors) < 2:
        return np.zeros(len(vectors), np.int64)
    return fcluster(build_tree(vectors), 1 - threshold + 1e-6, "distance").astype(np.int64) - 1


def cut_at_count(tree: Tree, clusters: int) -> Labels:
    """Each vector's label is its node in the tree."""
    size = len(tree) + 1
    top = np.arange(2 * size - 1)
    for step in reversed(range(size - clusters)):
        top[tree[step, :2].astype(int)] = top[size + step]
    return top[:size]


def silhouettes(vectors: Vectors, tree: Tree, most: int = MAX_CLUSTERS) -> dict[int, float]:
    """The mean silhouette of every cut from 2 to `most` clusters, each updated from the one before."""
    size = len(vectors)
    most = min(most, size - 1)
    nodes, own = np.unique(cut_at_count(tree, most), return_inverse=True)
    row_of = {int(node): row for row, node in enumerate(nodes)}
    precise, sizes, everyone = vectors.astype(np.float64), np.bincount(own).astype(float), np.arange(size)
    sums = np.zeros((most, vectors.shape[1]))
    np.add.at(sums, own, precise)
    # The mean distance from a cluster to a vector is one less the cosine with the cluster's mean.
    means = 1 - (sums / sizes[:, None]) @ precise.T
    to_self = 1 - np.einsum("ij,ij->i", precise, precise)
    nearest, stale, scores = np.zeros(size, np.int64), everyone, {}
    for clusters in range(most, 1, -1):
        others = means[:, stale]
        others[own[stale], np.arange(len(stale))] = np.inf
        nearest[stale] = others.argmin(axis=0)
        members = sizes[own]
        inside = (means[own, everyone] * members - to_self) / np.maximum(members - 1, 1)
        outside = means[nearest, everyone]
        larger = np.maximum(inside, outside)
        counted = (members > 1) & (larger > 1e-6)
        scores[clusters] = float(((outside - inside)[counted] / larger[counted]).sum() / size)

        step = size - clusters
        kept, gone = (row_of[int(node)] for node in tree[step, :2])
        row_of[size + step] = kept
        means[kept] = (sizes[kept] * means[kept] + sizes[gone] * means[gone]) / (sizes[kept] + sizes[gone])
        means[gone] = np.inf
        sizes[kept] += sizes[gone]
        own[own == gone] = kept
        # A merged cluster is no nearer than the nearer of its parts, so other vectors keep their nearest one.
        stale = np.flatnonzero((nearest == kept) | (nearest == gone))
    return scores


def cut_by_silhouette(vectors: Vectors, lemmas: int = 0) -> Labels:
    """The best cut that has a cluster for every ten `lemmas`, since cutting off a few outliers often scores best.

    Where no such cut has a positive silhouette, as among copies of one vector, there is one cluster.
    """
    if len(vectors) < 3:
        return np.zeros(len(vectors), np.int64)
    tree = build_tree(vectors)
    scores = silhouettes(vectors, tree)
    fewest = min(max(2, lemmas // 10), max(scores))
    best = max(range(fewest, max(scores) + 1), key=scores.__getitem__)
    return cut_at_count(tree, best if scores[best] > 0 else 1)
