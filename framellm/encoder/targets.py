"""Vectors for words in their sentences, from any Hugging Face encoder."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import batched
from typing import TYPE_CHECKING, Any

import numpy as np

from framellm.annotation import Span
from framellm.encoder.cache import Vector, VectorCache, cache_key
from framellm.llm.hub import Pretrained
from framellm.progress import bar
from framellm.workers import HERE, Workers

if TYPE_CHECKING:
    from framellm.encoder.network import Network

_SHARD = 128


class TargetEncoder:
    """Nothing is embedded twice, and torch is not even imported while the cache has everything."""

    def __init__(self, source: Pretrained) -> None:
        self.name, self._source = source.name, source
        self._cache = VectorCache((source.name, source.revision))

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels to a worker by name, and is loaded once in each process there."""
        return _arrived, (self._source,)

    def embed(self, words: Sequence[tuple[str, Span]], masked: bool = False, workers: Workers = HERE) -> Vector:
        """One row for each (text, span of a word)."""
        keys = [cache_key(text, *span, masked) for text, span in words]
        vectors = self._cache.get(set(keys))
        if missing := {key: word for key, word in zip(keys, words, strict=True) if key not in vectors}:
            # Texts of one length need little padding, and the targets of one text share a pass.
            queue = sorted(missing.items(), key=lambda item: (len(item[1][0]), item[1]))
            shards = map(dict, batched(queue, _SHARD))
            with bar(f"Embedding ({'masked' if masked else 'plain'})", "targets", total=len(queue)) as progress:
                for batch in workers.map(_embed, (self, masked), shards):
                    self._cache.put(batch)
                    vectors |= batch
                    progress.update(len(batch))
        return np.stack([vectors[key] for key in keys]) if keys else np.empty((0, 1), np.float32)

    @cached_property
    def network(self) -> Network:
        from framellm.encoder.network import Network

        return Network(self._source)


@lru_cache(1)
def _arrived(source: Pretrained) -> TargetEncoder:
    return TargetEncoder(source)


def _embed(job: tuple[TargetEncoder, bool], words: dict[bytes, tuple[str, Span]]) -> dict[bytes, Vector]:
    return job[0].network.embed(words, job[1])
