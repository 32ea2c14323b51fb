"""Bytes to text."""

import codecs
import json
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TextIO

from framellm.errors import FramellmError
from framellm.storage import PathLike

MAX_BYTES = 2**30
MAX_LINE = 2**24
_SAMPLE = 2**24
LINE_END = r"(?>\r{0,2}\n|\r)"
"""With the CR CR LF that a program writes when Windows converts its line ends a second time."""

_LINE = re.compile(rf"(?!\Z)([^\r\n]*){LINE_END}?")


def read_text(path: PathLike, limit: int = MAX_BYTES) -> str:
    """Read UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. `-` is standard input."""
    too_large = FramellmError(f"{path} is larger than the limit of {limit // 2**20:,} MB. Split it.")
    piped = str(path) == "-"
    if not piped and (not Path(path).exists() or Path(path).is_dir()):
        raise FramellmError(f"There is no file {path}. Check the path.")
    if not piped and Path(path).stat().st_size > limit:
        raise too_large
    raw = bytearray()
    # In blocks, since a pipe has no size, and one read would reserve the whole limit.
    with nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as file:
        while block := file.read(2**20):
            raw += block
            if len(raw) > limit:
                raise too_large
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise FramellmError(
            f"{path}, line {line}: this is not UTF-8, and its characters could be read in several ways. "
            "Save the file as UTF-8."
        ) from None


def read_lines(path: PathLike, limit: int = MAX_BYTES) -> Iterator[tuple[int, str]]:
    """Numbered, and without their ends. Unlike `str.splitlines`, this breaks at CR and LF alone."""
    for number, line in enumerate(_LINE.finditer(read_text(path, limit)), 1):
        if line.end() - line.start() > MAX_LINE:
            raise _too_long(path, number)
        # Files that were joined keep their byte-order marks.
        yield number, line[1].removeprefix("\ufeff")


def stream_lines(file: TextIO) -> Iterator[str]:
    """With their ends."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE:
            raise _too_long(file.name, number)
        yield line


def _too_long(path: PathLike, number: int) -> FramellmError:
    return FramellmError(f"{path}, line {number}: it is longer than the limit of {MAX_LINE:,} characters. Split it.")


def encoding_of(path: Path, given: str | None) -> str:
    """For plain text and tables, which Windows programs still save in Windows-1252."""
    from charset_normalizer import from_bytes

    if given:
        try:
            name = codecs.lookup(given).name
            "".encode(name)  # Some codecs, such as hex, are not for text.
        except LookupError, ValueError:
            raise FramellmError(f"There is no encoding {given!r}. Give one such as utf-8, cp1251 or gbk.") from None
        return "utf-8-sig" if name == "utf-8" else name
    with path.open("rb") as file:
        sample = file.read(_SAMPLE)
    whole_lines = sample if len(sample) < _SAMPLE else sample.rpartition(b"\n")[0]
    # A few stray bytes must not turn all the other accents and quotes of a UTF-8 file into Windows-1252.
    decoded = sample.decode(errors="replace")
    beyond_ascii = len(decoded) - len(decoded.encode("ascii", "ignore"))
    if b"\0" not in sample and (not beyond_ascii or beyond_ascii > 2 * decoded.count("\ufffd")):
        return "utf-8-sig"
    match = from_bytes(whole_lines, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"]).best()
    if match is None or str(match).count("\0") > len(whole_lines) / 10:
        raise FramellmError(
            f"{path} is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark. "
            "Save it so, or pass --encoding."
        )
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding
