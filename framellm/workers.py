"""Map a function over shards, in this process or on a Ray cluster."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from framellm.errors import FramellmError

_RETRIES = 10


@dataclass(frozen=True)
class Workers:
    """`address` is that of a Ray cluster. Without one, the work is done here."""

    address: str | None = None

    def map[S, T, R](self, function: Callable[[S, T], R], shared: S, shards: Iterable[T]) -> Iterator[R]:
        """In order. `shared` is sent once, and the shard of a worker that dies is done again."""
        if self.address is None:
            yield from (function(shared, shard) for shard in shards)
            return
        ray = self.connect()
        task, sent, waiting = ray.remote(max_retries=_RETRIES)(_call), ray.put((function, shared)), deque[Any]()
        ahead = 2 * max(1, int(ray.cluster_resources().get("CPU", 1)))
        try:
            for shard in shards:
                waiting.append(task.remote(sent, shard))
                if len(waiting) > ahead:
                    yield ray.get(waiting.popleft())
            while waiting:
                yield ray.get(waiting.popleft())
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", error)
            raise FramellmError(f"A Ray worker failed: {cause} Each needs the same framellm and files.") from None
        finally:
            for result in waiting:
                ray.cancel(result)

    def connect(self) -> Any:
        try:
            import ray
        except ImportError:
            raise FramellmError('--ray needs Ray, on every machine. Install it with: pip install ".[ray]"') from None
        if not ray.is_initialized():
            try:
                ray.init(self.address, log_to_driver=False, logging_level=logging.ERROR)
            except (ConnectionError, ValueError, RuntimeError) as error:
                raise FramellmError(
                    f"Cannot join the Ray cluster at {self.address}: {error} Run this on one of its machines."
                ) from None
        return ray


HERE = Workers()


def _call[S, T, R](job: tuple[Callable[[S, T], R], S], shard: T) -> R:
    return job[0](job[1], shard)
