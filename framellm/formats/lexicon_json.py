"""A lexicon as one JSON file."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import msgspec

from framellm.errors import FramellmError, suggest
from framellm.formats.json import parse_object
from framellm.formats.names import coreness_of, unit_of
from framellm.formats.text import read_text
from framellm.lexicon import Frame, FrameElement, LexicalUnit, Lexicon, Relation
from framellm.storage import write_json

FORMAT = 1
_MAX_BYTES = 50 * 2**20


def read_lexicon_json(path: Path) -> Lexicon:
    text = read_text(path, _MAX_BYTES)
    try:
        stored = parse_object(text)
        version = stored.pop("format", FORMAT)
        lexicon = msgspec.convert(stored, Lexicon) if version in (FORMAT, str(FORMAT)) else None
    except (FramellmError, msgspec.ValidationError) as error:
        raise FramellmError(f"{path} is no lexicon: {error}. Compare it with docs/framenet.md.") from None
    if lexicon is None:
        raise FramellmError(f"{path} has format {version!r:.20}, and we read {FORMAT}. Upgrade framellm.")
    _refuse_unknown([stored], Lexicon, str(path))
    _refuse_unknown(stored.get("relations", ()), Relation, str(path))
    frames = []
    for number, (frame, row) in enumerate(zip(lexicon, stored["frames"], strict=True), 1):
        where = f"{path}, frame {number} ({frame.name})"
        for rows, kind in (
            ([row], Frame),
            (row.get("elements", ()), FrameElement),
            (row.get("units", ()), LexicalUnit),
        ):
            _refuse_unknown(rows, kind, where)
        try:
            frames.append(_tidy(frame))
        except FramellmError as error:
            raise FramellmError(f"{where}: {error}") from None
    names = Counter(frame.name for frame in frames)
    if not names or max(names.values()) > 1:
        fault = f"defines {names.most_common(1)[0][0]} twice. Keep one" if names else "has no frames. Add some"
        raise FramellmError(f"{path} {fault}.")
    return Lexicon(tuple(frames), lexicon.relations)


def _refuse_unknown(rows: Iterable[dict[str, Any]], kind: type, where: str) -> None:
    """A misspelt "units" would silently leave a frame without any."""
    known = [field.name for field in fields(kind)]
    for key in (key for row in rows for key in row if key not in known):
        raise FramellmError(f"{where}: there is no key {key!r}.{suggest(key, known) or ' Remove it.'}")


def _tidy(frame: Frame) -> Frame:
    if not all(
        name.strip() for name in (frame.name, *(e.name for e in frame.elements), *(u.name for u in frame.units))
    ):
        raise FramellmError("a name is empty. Fill it in.")
    elements = (replace(element, coreness=coreness_of(element.coreness)) for element in frame.elements)
    return replace(frame, elements=tuple(elements), units=tuple(map(_unit, frame.units)))


def _unit(unit: LexicalUnit) -> LexicalUnit:
    """With "pos": "V", the word of `lend.v` would keep its suffix."""
    if unit.name.endswith(f".{unit.pos}") or not re.search(r"\.[^\W\d_]+$", unit.name):
        return unit
    return replace(unit_of(unit.name, unit.pos), definition=unit.definition)


def write_lexicon_json(path: Path, lexicon: Lexicon) -> None:
    write_json(path, {"format": FORMAT, **msgspec.to_builtins(lexicon)})
