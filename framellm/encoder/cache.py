"""Vectors on disk, by model and text."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from framellm.errors import FramellmError
from framellm.storage import cache_folder, digest

VERSION = 1
"""Raise this when the same text would get another vector."""

Vector = NDArray[np.float32]


def key_of(*parts: object) -> bytes:
    """The cache holds this hash, and never the text."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).digest()


class VectorCache:
    """SQLite makes each batch durable, and lets several processes share the file."""

    def __init__(self, model: object) -> None:
        self._path: Path = cache_folder() / f"vectors-{digest((VERSION, model))}.sqlite"

    def get(self, keys: Iterable[bytes]) -> dict[bytes, Vector]:
        return {key: np.frombuffer(blob, "<f4") for key, blob in self.read(keys).items()}

    def put(self, vectors: Mapping[bytes, Vector]) -> None:
        self.write({key: vector.astype("<f4").tobytes() for key, vector in vectors.items()})

    def read(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        with self._open() as db:
            rows = (db.execute("SELECT key, vector FROM vectors WHERE key = ?", (key,)).fetchone() for key in keys)
            return dict(filter(None, rows))

    def write(self, blobs: Mapping[bytes, bytes]) -> None:
        with self._open() as db:
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", blobs.items())

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=60)) as db, db:
                db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
                yield db
        except sqlite3.Error as error:
            raise FramellmError(
                f"Cannot use the cache {self._path}: {error}. Check the disk's free space, or delete the file."
            ) from None
