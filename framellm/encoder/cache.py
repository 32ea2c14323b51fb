"""Vectors on disk, by model and text."""

import hashlib
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from framellm.storage import Shelf, cache_folder, digest

VERSION = 2
"""Raise this when the same text would get another vector."""

type Vector = NDArray[np.float32]


def cache_key(*parts: object) -> bytes:
    """The cache holds this hash, and never the text."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).digest()


class VectorCache(Shelf):
    """Each batch is durable, and several processes may share the file."""

    def __init__(self, model: object) -> None:
        super().__init__(cache_folder() / f"vectors-{digest((VERSION, model))}.sqlite")

    def get(self, keys: Iterable[bytes]) -> dict[bytes, Vector]:
        return {key: np.frombuffer(blob, "<f4") for key, blob in self.read(keys).items()}

    def put(self, vectors: Mapping[bytes, Vector]) -> None:
        self.write({key: vector.astype("<f4").tobytes() for key, vector in vectors.items()})
