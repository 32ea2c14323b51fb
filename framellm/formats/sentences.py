"""Sentences as JSON lines."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec

from framellm.annotation import Annotation, Role, Sentence
from framellm.errors import FramellmError, suggest
from framellm.formats.jsonl import read_jsonl, write_jsonl
from framellm.storage import PathLike

_KEYS: dict[type, list[str]] = {kind: [field.name for field in fields(kind)] for kind in (Sentence, Annotation, Role)}


def read_sentences(path: PathLike) -> Iterator[Sentence]:
    """Read a JSONL file, or standard input for `-`. Keys beside `text` that are not ours move into `meta`."""
    return read_jsonl(path, from_json)


def write_lines(path: Path, sentences: Iterable[Sentence]) -> None:
    write_jsonl(path, map(to_json, sentences))


def to_json(sentence: Sentence) -> dict[str, Any]:
    row = _known(msgspec.to_builtins(sentence))
    for key in ("tokens", "annotations"):
        if key in row:
            row[key] = [_known(item) for item in row[key]]
    for annotation in row.get("annotations", ()):
        if "roles" in annotation:
            annotation["roles"] = [_known(role) for role in annotation["roles"]]
    return row


def from_json(row: dict[str, Any]) -> Sentence:
    if "text" not in row:
        raise FramellmError(f'The row has no "text", only: {", ".join(row) or "nothing"}. Put the sentence there.')
    for key in ("id", "doc", "start"):
        # pandas makes floats of a column of whole numbers that has a gap.
        if type(row.get(key)) is float and row[key].is_integer():
            row[key] = int(row[key])
    for key in ("id", "doc"):
        if type(row.get(key)) is int:
            row[key] = str(row[key])
    extra = {key: row.pop(key) for key in list(row) if key not in _KEYS[Sentence]}
    if extra and isinstance(meta := row.get("meta") or {}, dict):
        if both := extra.keys() & meta.keys():
            raise FramellmError(f'{min(both)!r} stands both in "meta" and beside it. Rename one.')
        row["meta"] = meta | extra
    sentence = msgspec.convert(row, Sentence)
    for annotation in row.get("annotations") or ():
        _refuse_unknown(annotation, Annotation)
        for role in annotation.get("roles") or ():
            _refuse_unknown(role, Role)
    sentence.check()
    return sentence


def _known(row: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if value is not None}


def _refuse_unknown(row: dict[str, Any], kind: type) -> None:
    # A missing key means "not known yet", so a misspelt one would silently change the meaning.
    for key in row:
        if key not in _KEYS[kind]:
            hint = suggest(key, _KEYS[kind]) or f" Use: {', '.join(_KEYS[kind])}."
            raise FramellmError(f"{kind.__name__}s have no key {key!r}.{hint}")
