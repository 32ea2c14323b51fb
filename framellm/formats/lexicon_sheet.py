"""A lexicon in a spreadsheet. Each row adds to a frame, so one row a frame and one row a unit both work."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from framellm.errors import FramellmError
from framellm.formats.names import coreness_of, unit_of
from framellm.formats.sheets import SheetRow, read_sheet
from framellm.lexicon import Frame, FrameElement, LexicalUnit, Lexicon, fold

_COLUMNS = {
    "frame": ("frame name",),
    "definition": ("frame definition",),
    "units": ("unit", "lexical units", "lexical unit", "lu", "lus", "lemma", "lemmas", "word", "words"),
    "pos": ("part of speech",),
    "roles": ("role", "core roles", "core elements", "elements", "element", "frame elements", "frame element", "fe"),
    "other roles": ("non core roles", "non core elements", "peripheral roles", "other elements"),
    "role definition": ("element definition", "fe definition"),
    "coreness": ("core", "core type"),
}
_SHOWN_FAULTS = 20


@dataclass
class _Entry:
    name: str
    definition: str = ""
    elements: dict[str, FrameElement] = field(default_factory=dict)
    units: dict[str, LexicalUnit] = field(default_factory=dict)


def read_lexicon_sheet(path: Path) -> Lexicon:
    """A row without a frame belongs to the one above, as under a merged cell."""
    entries: dict[str, _Entry] = {}
    entry, faults = None, []
    for row in read_sheet(path, _COLUMNS):
        if name := "_".join(row.cells["frame"].split()):
            entry = entries.setdefault(fold(name), _Entry(name))
        try:
            if entry is None:
                raise FramellmError("it has no frame. Fill that in.")
            if not re.search(r"\w", entry.name):
                raise FramellmError(f"{entry.name!r} is no name for a frame. Remove the row.")
            _add(row, entry)
        except FramellmError as error:
            faults.append(f"{row.where}: {error}")
    if faults:
        more = [f"And {len(faults) - _SHOWN_FAULTS:,} more."] if faults[_SHOWN_FAULTS:] else []
        raise FramellmError("\n  ".join(["The lexicon needs fixing:", *faults[:_SHOWN_FAULTS], *more]))
    if not entries:
        raise FramellmError(f"{path} has a header and no frames. Add a row for each.")
    frames = (
        Frame(e.name, e.definition, tuple(e.elements.values()), tuple(e.units.values())) for e in entries.values()
    )
    return Lexicon(tuple(sorted(frames, key=lambda frame: frame.name)))


def _add(row: SheetRow, entry: _Entry) -> None:
    definition = " ".join(row.cells.get("definition", "").split())
    if definition and entry.definition not in ("", definition):
        raise FramellmError(f"{entry.name} has another definition above. Keep one.")
    entry.definition = definition or entry.definition
    for unit in (unit_of(text, row.cells.get("pos", "")) for text in row.listed("units")):
        entry.units.setdefault(unit.name, unit)
    coreness = coreness_of(row.cells.get("coreness") or "Core")
    roles = [(name, coreness) for name in row.listed("roles")] + [(n, "Peripheral") for n in row.listed("other roles")]
    meaning = " ".join(row.cells.get("role definition", "").split())
    if meaning and len(roles) != 1:
        raise FramellmError(f"it has one role definition for {len(roles)} roles. Give each role a row of its own.")
    for name, kind in roles:
        old = entry.elements.setdefault(fold(name), FrameElement("_".join(name.split()), kind, meaning))
        if old.coreness != kind or (meaning and old.definition not in ("", meaning)):
            raise FramellmError(f"{entry.name} has the role {name} above, in another way. Keep one.")
        entry.elements[fold(name)] = replace(old, definition=meaning or old.definition)
