"""The graph that joins similar vectors."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from framellm.errors import FramellmError

type Vectors = NDArray[np.float32]
type Labels = NDArray[np.int64]
"""One a row. Among seeds, -1 is unlabelled."""

MAX_EDGES = 100_000_000
_ROWS, _COLUMNS = 512, 4096
# In float32 the cosine of a vector with itself can fall just short of 1.
ROUNDING = 1e-6


class Graph(NamedTuple):
    """Undirected, in compressed rows: the neighbours of `n` are `neighbours[starts[n]:starts[n + 1]]`."""

    starts: NDArray[np.int64]
    neighbours: NDArray[np.int32]


def normalise(vectors: ArrayLike, first: int = 0) -> Vectors:
    """Rows of length 1. A row of zeros stays one. An error counts the rows from `first`."""
    rows = np.asarray(vectors, dtype=np.float32)
    if rows.ndim != 2:
        raise FramellmError(f"The vectors have the shape {rows.shape}. Give one row a target.")
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    if not np.isfinite(lengths).all():
        raise FramellmError(
            f"Vector {first + np.isfinite(lengths).argmin()} holds a value that is not finite. Replace it."
        )
    return rows / np.maximum(lengths, 1e-30)[:, None]


def sum_by(vectors: Vectors, labels: Labels, least: int = 0) -> Vectors:
    """Row `n` is the sum of the vectors labelled `n`. There are at `least` so many rows."""
    from scipy.sparse import csr_array

    shape = max(least, labels.max(initial=-1) + 1), len(labels)
    return csr_array((np.ones(len(labels), np.float32), (labels, np.arange(len(labels)))), shape) @ vectors


def similarity_graph(vectors: Vectors, threshold: float) -> Graph:
    """Joins normalised vectors whose cosine is at least `threshold`. Each pair is compared once, a block at a time."""
    blocks, edges = [np.empty((0, 2), np.int32)], 0
    for row in range(0, len(vectors), _ROWS):
        for column in range(row, len(vectors), _COLUMNS):
            cosines = vectors[row : row + _ROWS] @ vectors[column : column + _COLUMNS].T
            blocks.append(_pairs(cosines, row, column, np.float32(threshold - ROUNDING)))
            edges += len(blocks[-1])
            if edges > MAX_EDGES:
                raise FramellmError(
                    f"At the threshold {threshold:g}, {len(vectors):,} vectors have over {MAX_EDGES:,} similar pairs. "
                    "Raise the threshold."
                )
    return Graph(*_compress(np.concatenate(blocks), len(vectors)))


def mutual_graph(vectors: Vectors, threshold: float, nearest: int) -> Graph:
    """Joins two vectors whose product is at least `threshold`, if each is among the other's `nearest`."""
    size, least = len(vectors), np.float32(threshold - ROUNDING)
    best = np.empty((size, nearest), np.int32)
    for row in range(0, size, _ROWS):
        best[row : row + _ROWS] = _nearest(vectors[row : row + _ROWS] @ vectors.T, row, least, nearest)
    rows = np.arange(size, dtype=np.int32)[:, None]
    joined = (best > rows) & (best[best] == rows[..., None]).any(2)
    return Graph(*_compress(np.column_stack([np.broadcast_to(rows, best.shape)[joined], best[joined]]), size))


def given_graph(matrix: Any, threshold: float) -> Graph:
    """Joins the nodes of a square sparse matrix whose entry, in either direction, is at least `threshold`."""
    from scipy import sparse

    if matrix.shape[0] != matrix.shape[1]:
        raise FramellmError(f"A sparse matrix is read as a graph, so it must be square, not {matrix.shape}.")
    joined = sparse.csr_array(matrix, copy=True)
    joined.data = ((joined.data >= threshold) & (joined.data != 0)).astype(np.int8)
    upper = sparse.triu(joined + joined.T, k=1, format="csr")
    return Graph(*_compress(np.column_stack(upper.nonzero()).astype(np.int32), matrix.shape[0]))


@njit(cache=True)
def _pairs(cosines: Vectors, row: int, column: int, threshold: np.float32) -> NDArray[np.int32]:
    pairs = np.empty((np.count_nonzero(cosines >= threshold), 2), np.int32)
    found = 0
    for i in range(cosines.shape[0]):
        for j in range(max(0, row + i + 1 - column), cosines.shape[1]):
            if cosines[i, j] >= threshold:
                pairs[found, 0], pairs[found, 1] = row + i, column + j
                found += 1
    return pairs[:found]


@njit(cache=True)
def _nearest(cosines: Vectors, row: int, threshold: np.float32, count: int) -> NDArray[np.int32]:
    """For each row its best columns but its own, and -1 where too few reach the threshold."""
    best = np.full((len(cosines), count), -1, np.int32)
    for i in range(len(cosines)):
        values, worst = np.full(count, threshold, np.float32), 0
        for j in range(cosines.shape[1]):
            if cosines[i, j] > values[worst] and j != row + i:
                best[i, worst], values[worst] = j, cosines[i, j]
                worst = int(values.argmin())
    return best


@njit(cache=True)
def _compress(pairs: NDArray[np.int32], nodes: int) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    starts = np.zeros(nodes + 1, np.int64)
    for node in pairs.ravel():
        starts[node + 1] += 1
    starts = np.cumsum(starts)
    neighbours, free = np.empty(starts[-1], np.int32), starts.copy()
    for side in (1, 0):
        for at in range(len(pairs)):
            node = pairs[at, side]
            neighbours[free[node]] = pairs[at, 1 - side]
            free[node] += 1
    return starts, neighbours
