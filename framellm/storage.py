"""Where files live, and how they are written so that none is lost or half there."""

import errno
import glob
import hashlib
import json
import os
import re
import shutil
import sqlite3
import time
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from framellm.errors import FramellmError
from framellm.progress import log

type PathLike = str | os.PathLike[str]

UNFINISHED = ".unfinished"
_PACKAGE = Path(__file__).parent
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
"""Holds `templates/` and `data/`: inside the package in a wheel, beside it in a checkout."""

_OTHER_CACHE = "set FRAMELLM_CACHE to another folder"
_NO_ROOM = (*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "No usable temporary directory")


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("FRAMELLM_CACHE") or user_cache_path("framellm")).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FramellmError(f"Cannot make {folder}: {error.strerror}. Mend that, or {_OTHER_CACHE}.") from None
    return folder


def digest(value: object) -> str:
    """A short fingerprint of plain data, the same in every process."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def checksum(path: Path) -> int:
    """Shows damage, several times as fast as a hash would."""
    value = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            value = zlib.crc32(block, value)
    return value


def refuse_existing(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise FramellmError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not overwrite:
        raise FramellmError(f"{path} already exists. Choose another name, or pass --overwrite.")


def lack_of_room(said: str) -> str | None:
    """The cause, if an error's text means a full disk. Rust's and torch's writers raise no `OSError` to go by."""
    if re.search(r"inline_container\.cc.*(unexpected pos|file write failed)|basic_ios::clear: iostream error", said):
        return "The disk took only a part of it"
    return next((cause for cause in _NO_ROOM if cause in said), None)


@contextmanager
def writing(what: object) -> Iterator[None]:
    """Turn a full disk into a message about `what`, whichever library met it."""
    try:
        yield
    except FramellmError:
        raise
    except Exception as error:
        if not (cause := lack_of_room(str(error)) or lack_of_room(str(error.__context__))):
            raise
        raise FramellmError(
            f"Cannot write {what}: {cause}. "
            "Free some space there and in the temporary folder (TMPDIR), and run the same command again."
        ) from None


@contextmanager
def scratch(path: Path) -> Iterator[Path]:
    """Yield an empty, hidden folder beside `path`. If a kill leaves it behind, the next one for `path` removes it."""
    clear_scratch(path.parent, glob.escape(path.name))
    home = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        home.mkdir()
        with _removing(home):
            (home / "files").mkdir()
            yield home / "files"


def clear_scratch(folder: Path, names: str = "*") -> None:
    """Remove what dead processes left of the scratch folders for the files that match `names`."""
    for home in folder.glob(f".{names}.{'[0-9a-f]' * 8}.tmp"):
        with suppress(OSError):
            # One without `files` may be so new that its owner has yet to lock it.
            if (home / "files").is_dir() or time.time() - home.stat().st_mtime > 60:
                with _removing(home):
                    pass


@contextmanager
def _removing(home: Path, wanted: Callable[[], bool] = lambda: True) -> Iterator[None]:
    """Hold a folder's lock, or raise `Timeout`. Afterwards remove the folder, if that is `wanted`."""
    from filelock import FileLock

    try:
        with FileLock(home / "lock", blocking=False):
            try:
                yield
            finally:
                if wanted():
                    shutil.rmtree(home, ignore_errors=True)
    finally:
        # Windows keeps a lock's file, and so the folder, until the lock is released.
        with suppress(OSError):
            home.rmdir()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` when the block ends without an error."""
    with scratch(path) as folder:
        yield (temporary := folder / path.name)
        # Or a power cut could leave an empty file in the old one's place.
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)


def emptied(folder: Path) -> Path:
    """The folder, without whatever an earlier try left in it."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def publish(source: Path, folder: Path, last: str) -> None:
    """Move the files of `source` into `folder`. `last` is missing meanwhile, so old and new never load as one."""
    (folder / last).unlink(missing_ok=True)
    for path in sorted(source.glob("[!.]*"), key=lambda path: (path.name == last, path)):
        # safetensors lets only the owner read its files, and a server may run as another user.
        shutil.copymode(source / last, path)
        path.replace(folder / path.name)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(text.encode())


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


@contextmanager
def cache_lock(path: Path) -> Iterator[None]:
    """Let one process at a time build a cache entry, and clear away what killed ones left in the cache."""
    from filelock import FileLock, Timeout

    lock = FileLock(path.with_name(f"{path.name}.lock"))
    with writing(path):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.info("Waiting for another process, which is making %s.", path)
            lock.acquire()
        try:
            clear_scratch(path.parent)
            yield
        finally:
            lock.release()


@dataclass(frozen=True)
class Shelf:
    """Bytes by key, in an SQLite file that processes share. What is damaged counts as missing.

    A `private` one is for its owner alone, and what is dropped from it cannot be read off the file.
    """

    path: Path
    private: bool = False

    def read(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        wanted, query = list(keys), "SELECT CAST(value AS BLOB), checksum + 0 FROM entries WHERE key = ?"

        def look_up(db: sqlite3.Connection) -> dict[bytes, bytes]:
            rows = ((key, *row) for key in wanted for row in db.execute(query, [key]))
            return {key: value for key, value, crc in rows if value is not None and zlib.crc32(key + value) == crc}

        return self._use(look_up)

    def write(self, values: Mapping[bytes, bytes]) -> None:
        rows = [(key, value, zlib.crc32(key + value)) for key, value in values.items()]
        self._use(lambda db: db.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows))

    def count(self, prefix: bytes) -> int:
        query = "SELECT count(*) FROM entries WHERE instr(key, ?) = 1"
        return self._use(lambda db: db.execute(query, [prefix]).fetchall()[0][0])

    def drop(self, prefix: bytes) -> None:
        self._use(lambda db: db.execute("DELETE FROM entries WHERE instr(key, ?) = 1", [prefix]))

    def _use[T](self, action: Callable[[sqlite3.Connection], T], tries: int = 3) -> T:
        """A last try is for the process whose file another one has just found damaged and removed."""
        try:
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(0o600 if self.private else 0o666)
            with closing(sqlite3.connect(self.path, timeout=60)) as db, db:
                if self.private:
                    db.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = OFF")
                if not self.path.stat().st_size:
                    db.execute("PRAGMA auto_vacuum = FULL")
                db.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB, checksum INTEGER)")
                return action(db)
        except (sqlite3.Error, OSError, UnicodeDecodeError, MemoryError) as error:
            if isinstance(error, MemoryError) and self._sound():
                raise
            name = getattr(error, "sqlite_errorname", "")
            if tries == 1 or name.startswith("SQLITE_BUSY"):
                remedy = f"Check its free space and permissions, or {_OTHER_CACHE}."
                raise FramellmError(f"Cannot use the cache {self.path}: {error}. {remedy}") from None
            # Damage goes by many names, even "read-only" and "out of memory", so the other causes are ruled out.
            other = isinstance(error, OSError) or re.search("FULL|IOERR|CANTOPEN|PERM|DBMOVED|DIRECTORY", name)
            if not other and os.access(self.path, os.W_OK):
                log.warning("%s was damaged, so what it held is made again.", self.path)
                with suppress(OSError):
                    self.path.unlink()
        return self._use(action, tries - 1)

    def _sound(self) -> bool:
        with suppress(sqlite3.Error, MemoryError), closing(sqlite3.connect(self.path, timeout=60)) as db:
            return db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
        return False


def work_folder(folder: Path) -> Path:
    return folder / UNFINISHED / "work"


def clear_finished(folder: Path) -> None:
    """Remove what a kill left of the scratch files of a job that had finished."""
    record = _record(folder)
    if record.parent.is_dir() and not record.exists():
        with suppress(OSError), _removing(record.parent, lambda: not record.exists()):
            pass


def _record(folder: Path) -> Path:
    return folder / UNFINISHED / "job.json"


@contextmanager
def resumable(folder: Path, job: Mapping[str, Any], outputs: Sequence[str], overwrite: bool) -> Iterator[Path]:
    """Claim `folder` for a job that writes `outputs` there, and yield a scratch folder that survives interruption.

    The same job resumes. Anything else that would replace an output needs `overwrite`. Nothing is deleted here:
    the job replaces old outputs once it has new ones.
    """
    from filelock import Timeout

    if folder.is_file():
        raise FramellmError(f"{folder} is a file. Give the name of a folder.")
    record, work = _record(folder), work_folder(folder)
    with writing(folder), ExitStack() as stack:
        record.parent.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(_removing(record.parent, lambda: not record.exists()))
        except Timeout:
            raise FramellmError(
                f"Another process is writing to {folder}. Wait for it, or choose another folder."
            ) from None
        _claim(folder, record, work, json.loads(json.dumps(job)), outputs, overwrite)
        work.mkdir(exist_ok=True)
        yield work
        record.unlink()


def forget(folder: Path, job: Mapping[str, Any]) -> None:
    """Remove what this finished job left to resume from. Another job's stays."""
    if _record(folder).exists() and json.loads(_record(folder).read_bytes()) != json.loads(json.dumps(job)):
        return
    with resumable(folder, job, [], overwrite=True):
        pass


def _claim(
    folder: Path, record: Path, work: Path, job: dict[str, Any], outputs: Sequence[str], overwrite: bool
) -> None:
    earlier = json.loads(record.read_bytes()) if record.exists() else None
    if earlier == job:
        log.info("Resuming the unfinished run in %s.", folder)
        return
    held = [*([] if earlier is None else [work]), *(folder / name for name in outputs)]
    present = [path for path in held if path.is_file() or any(path.glob("*"))]
    if present and not overwrite:
        holds = ", ".join(path.name for path in present)
        if earlier is not None:
            changed = sorted(key for key in job | earlier if job.get(key) != earlier.get(key))
            holds = f"an unfinished run that differs in: {', '.join(changed)}"
        raise FramellmError(f"{folder} already holds {holds}. Choose another folder, or pass --overwrite.")
    if work.exists():
        shutil.rmtree(work)
    write_json(record, job)
