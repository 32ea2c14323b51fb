"""Read a dataset back from its folder."""

import re
from pathlib import Path
from typing import Any

import msgspec

from framellm.errors import FramellmError
from framellm.formats.jsonl import read_jsonl
from framellm.formats.text import read_text
from framellm.qa.tasks import Row
from framellm.storage import PathLike


def read_split(folder: PathLike, split: str) -> list[Row]:
    """A row of the user's own needs only `question` and `answer`."""
    path = _dataset_in(folder) / f"{split}.jsonl"
    if not path.is_file():
        raise FramellmError(f"There is no {path}. Give a folder that `framellm questions` wrote.")
    return list(read_jsonl(path, _row))


def lexicon_of(folder: PathLike) -> str | None:
    """The lexicon's fingerprint, as the dataset's card records it."""
    card = _dataset_in(folder) / "README.md"
    found = re.search(r"^lexicon_fingerprint: '(\w+)'", read_text(card), re.MULTILINE) if card.is_file() else None
    return found[1] if found else None


def _dataset_in(folder: PathLike) -> Path:
    """A run of `inject` stands for its dataset."""
    inner = Path(folder, "dataset")
    return inner if inner.is_dir() and not Path(folder, "test.jsonl").exists() else Path(folder)


def _row(line: dict[str, Any]) -> Row:
    row = msgspec.convert(line, Row)
    if not row.question.strip() or not row.answer.strip():
        raise FramellmError("The question or the answer is empty. Fill it in, or remove the row.")
    return row
