"""Compiled records in the user's cache folder."""

import gc
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from framellm.formats.archives import ZIP_FAULTS
from framellm.framenet.sources import mend
from framellm.progress import log
from framellm.storage import atomic, cache_folder, cache_lock, digest

VERSION = 2
"""Raise this when the readers or the types change what is compiled."""

# An uncompressed zip is a cheap container whose checksum shows any damage.
_MEMBER = "records.jsonl"


def compiled[T](name: str, source: Path, stamp: object, kind: type[T], build: Callable[[], Iterable[T]]) -> Iterator[T]:
    """Stream the records of `source`, building them first if they are missing, stale or damaged."""
    family = f"{name}-{digest(str(source))}"
    path = cache_folder() / f"{family}-{digest((VERSION, stamp))}.zip"
    if not _sound(path):
        with cache_lock(path.with_name(family)):
            if not _sound(path):
                mend(source)
                log.info("Compiling the %s of %s, once.", name, source)
                for stale in path.parent.glob(f"{family}-*.zip"):
                    stale.unlink()
                _write(path, build())
    return _read(path, kind)


def _sound(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist() == [_MEMBER] and archive.testzip() is None
    except ZIP_FAULTS:
        return False


def _write(path: Path, records: Iterable[object]) -> None:
    encoder = msgspec.json.Encoder()
    with (
        atomic(path) as temporary,
        zipfile.ZipFile(temporary, "w") as archive,
        archive.open(_MEMBER, "w", force_zip64=True) as file,
    ):
        for record in records:
            file.write(encoder.encode(record) + b"\n")


def _read[T](path: Path, kind: type[T]) -> Iterator[T]:
    decoder = msgspec.json.Decoder(kind)
    with zipfile.ZipFile(path) as archive, archive.open(_MEMBER) as file:
        while block := file.read(2**22) + file.readline():
            with _collector_paused():
                records = decoder.decode_lines(block)
            yield from records


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Records hold no cycles, and looking for some while they are made takes longer than making them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
