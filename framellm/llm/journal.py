"""Replies on disk, so that a job that was stopped asks only for the rest."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import msgspec

from framellm.llm.exchange import Reply, Request
from framellm.progress import log
from framellm.storage import Shelf, cache_folder, digest


@dataclass(frozen=True)
class Journal:
    shelf: Shelf
    job: bytes

    def get(self, request: Request) -> Reply | None:
        kept = self.shelf.read([key := self._key(request)])
        return msgspec.json.decode(kept[key], type=Reply) if kept else None

    def put(self, request: Request, reply: Reply) -> None:
        self.shelf.write({self._key(request): msgspec.json.encode(reply)})

    def _key(self, request: Request) -> bytes:
        return self.job + digest(request).encode()


current_journal: ContextVar[Journal | None] = ContextVar("journal", default=None)


@contextmanager
def remembering(job: object) -> Iterator[None]:
    """Keep the replies of the block until it ends without an error. `job` must tell the model and the input."""
    shelf, key = Shelf(cache_folder() / "replies.sqlite", private=True), digest(job).encode()
    if kept := shelf.count(key):
        log.info("Resuming, with the %s replies of the unfinished run.", f"{kept:,}")
    token = current_journal.set(Journal(shelf, key))
    try:
        yield
    finally:
        current_journal.reset(token)
    shelf.drop(key)
