"""JSON lines: one object a line."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from framellm.errors import FramellmError
from framellm.formats.json import parse_object
from framellm.formats.text import read_lines
from framellm.storage import PathLike, atomic


def read_jsonl[T](path: PathLike, convert: Callable[[dict[str, Any]], T]) -> Iterator[T]:
    """Skip blank lines, and give any error its file and line."""
    for number, line in read_lines(path):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        try:
            row = parse_object(line.strip())
        except FramellmError as error:
            raise FramellmError(f"{where}: {error}. Each line must be one JSON object.") from None
        try:
            yield convert(row)
        except FramellmError as error:
            raise FramellmError(f"{where}: {error}") from None
        except msgspec.ValidationError as error:
            raise FramellmError(f"{where}: {error}. Give the documented fields.") from None


def write_jsonl(path: Path, rows: Iterable[object]) -> None:
    encoder = msgspec.json.Encoder()
    with atomic(path) as temporary, temporary.open("wb") as file:
        file.writelines(encoder.encode(row) + b"\n" for row in rows)
