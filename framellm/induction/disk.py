"""Vectors on disk, so that memory does not limit their number."""

import tempfile
from collections.abc import Callable, Iterator

import numpy as np

from framellm.induction.graph import Vectors
from framellm.storage import cache_folder, writing

BLOCK = 2**15


def blocks(rows: int, size: int = BLOCK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, rows, size))


def on_disk(rows: int, compute: Callable[[slice], Vectors]) -> Vectors:
    """Computed a block at a time, into a file that goes when the result does. One block stays in memory."""
    if rows <= BLOCK:
        return compute(slice(0, rows))
    # The temporary folder is often in memory itself.
    with writing(f"vectors to {cache_folder()}"), tempfile.TemporaryFile(dir=cache_folder()) as file:
        for block in blocks(rows):
            file.write(np.ascontiguousarray(compute(block), np.float32).data)
        file.flush()
        return np.asarray(np.memmap(file, np.float32, "r")).reshape(rows, -1)
