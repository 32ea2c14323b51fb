"""Slow work in the background, which can be watched and stopped."""

import asyncio
import multiprocessing
import os
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future, wait
from multiprocessing.connection import Connection
from typing import Any

from framellm.errors import FramellmError
from framellm.process import prepare_for_models
from framellm.progress import Progress, log, watcher

_TICK_SECONDS = 0.5


class Stopped(FramellmError):
    pass


class Job[T]:
    """`curves` has each figure that the work reports, at the steps where it changed."""

    def __init__(
        self, label: str, work: Callable[[], T], turn: threading.Lock | None = None, after: Sequence[Job[Any]] = ()
    ) -> None:
        """Jobs that share a `turn` run one at a time. It starts once those in `after` have succeeded."""
        self.label, self.progress, self._after = label, Progress(""), after
        self.curves: dict[str, list[tuple[int, float]]] = defaultdict(list)
        self.future: Future[T] = Future()
        self._stopping = False
        # A daemon, unlike an executor's threads, lets the server end at once.
        threading.Thread(target=self._run, args=(work, turn or threading.Lock()), daemon=True).start()

    @property
    def running(self) -> bool:
        return not self.future.done()

    @property
    def succeeded(self) -> bool:
        return self.future.done() and not self.future.exception()

    @property
    def current(self) -> Job[Any]:
        """The job that it is waiting for, or else itself."""
        return next((job.current for job in self._after if job.running), self)

    def result(self) -> T:
        return self.future.result()

    def stop(self) -> None:
        """It ends at its next step."""
        self._stopping = True

    async def ticks(self) -> AsyncIterator[None]:
        """Yields now and then while the job runs, so never for a quick one."""
        ended = asyncio.wrap_future(self.future)
        # `result` raises the error. Without this, asyncio would log it too.
        ended.add_done_callback(lambda future: future.cancelled() or future.exception())
        while self.running and not (await asyncio.wait([ended], timeout=_TICK_SECONDS))[0]:
            yield

    def _run(self, work: Callable[[], T], turn: threading.Lock) -> None:
        watcher.set(self._hear)
        try:
            for job in self._after:
                while not wait([job.future], 0.1).done:
                    self._hear(self.progress)
                job.result()
            while not turn.acquire(timeout=0.1):
                self._hear(Progress("Waiting for other work"))
            try:
                self._hear(Progress(""))
                self.future.set_result(work())
            finally:
                turn.release()
        except Exception as error:
            self.future.set_exception(_for_visitors(error))

    def _hear(self, progress: Progress) -> None:
        if self._stopping:
            raise Stopped("Stopped.")
        for name, value in progress.figures.items():
            if value != self.progress.figures.get(name):
                self.curves[name].append((progress.done, float(value)))
        self.progress = progress


def in_process[T](work: Callable[[], T]) -> T:
    """For a job that trains. It has its own random state, gives way to the server, and returns its memory."""
    context, tell = multiprocessing.get_context("spawn"), watcher.get()
    assert tell is not None
    receiver, sender = context.Pipe(duplex=False)
    process, progress = context.Process(target=_child, args=(work, sender)), Progress("Starting")
    process.start()
    sender.close()
    try:
        while True:
            message: Any = receiver.recv() if receiver.poll(_TICK_SECONDS) else progress
            if isinstance(message, Exception):
                raise message
            if not isinstance(message, Progress):
                return message
            tell(progress := message)
    except EOFError:
        raise FramellmError("The training process died, perhaps for lack of memory. Train again to resume.") from None
    finally:
        process.kill()
        process.join()
        receiver.close()


def _child(work: Callable[[], object], sender: Connection) -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    prepare_for_models()
    watcher.set(sender.send)
    try:
        sender.send(work())
    except KeyboardInterrupt, BrokenPipeError:
        pass
    except Exception as error:
        sender.send(_for_visitors(error))


def _for_visitors(error: Exception) -> FramellmError:
    if isinstance(error, FramellmError):
        return error
    log.error("A job failed.", exc_info=error)
    return FramellmError("Something went wrong. The terminal that runs the app has the cause.")
