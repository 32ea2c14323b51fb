"""A person's decisions about findings, and the lexicon that they grow."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from framellm.errors import FramellmError
from framellm.formats.berkeley_export import can_name_a_file
from framellm.formats.names import unit_of
from framellm.formats.sheets import SHEETS, SheetRow, read_sheet, write_csv_rows, write_xlsx_rows
from framellm.induction.findings import Finding, Status, Typical
from framellm.lexicon import Frame, FrameElement, LexicalUnit, Lexicon, fold
from framellm.progress import log
from framellm.storage import atomic, digest

MACHINE_MADE = "(Machine-made draft.)"
_EDITED = ("decision", "frame", "units", "definition", "roles")
_SHOWN = ("kind", "support", "stability", "drafted by", "example 1", "example 2", "example 3", "run")
_SHOWN_CELLS = 5
_ID = re.compile(r"(\d{1,9})(?:[.,]0+)?")
_DECISIONS: dict[str, Status] = {
    **dict.fromkeys(("", "open"), "open"),
    **dict.fromkeys(("accept", "accepted", "yes", "y", "ok"), "accepted"),
    **dict.fromkeys(("reject", "rejected", "no", "n"), "rejected"),
}


def write_review(path: Path, findings: Iterable[Finding], run: str) -> None:
    if (suffix := path.suffix.lower()) not in SHEETS:
        raise FramellmError(f"Cannot write {path}: the extension picks the format. End it in {', '.join(SHEETS)}.")

    def row(f: Finding) -> list[object]:
        examples = [*map(_marked, f.sentences), "", "", ""][:3]
        cells = _cells(f)
        stamp = " ".join([run, *map(_stamp, cells)])
        return [f.id, *cells, f.kind, f.support, f.stability, f.drafted_by or "", *examples, stamp]

    names = ["id", *_EDITED, *_SHOWN]
    with atomic(path) as temporary:
        if suffix == ".xlsx":
            widths = {"frame": 26, "units": 36, "definition": 36} | {n: 70 for n in _SHOWN if n.startswith("example")}
            write_xlsx_rows(temporary, names, map(row, findings), widths)
        else:
            write_csv_rows(temporary, names, map(row, findings), "\t" if suffix == ".tsv" else ",")


def read_review(path: Path, findings: Mapping[int, Finding], run: str) -> list[Finding]:
    """The findings that the sheet has rows for, with the cells that were edited since it was written."""
    edited: dict[int, Finding] = {}
    stale: list[str] = []
    for row in read_sheet(path, dict.fromkeys(("id", *_EDITED, *_SHOWN), ())):
        number = row.cells["id"]
        try:
            if (stamps := row.cells.get("run", "").split()) and stamps[0] != run:
                raise FramellmError("it is not of this run, whose ids mean other findings. Write a new sheet.")
            if not (finding := findings.get(int(whole[1]) if (whole := _ID.fullmatch(number)) else 0)):
                raise FramellmError(f"there is no finding {number!r}. Leave the ids as they were.")
            changed = _changed(row, stamps[1:])
            if edited.setdefault(finding.id, new := _edited(finding, row, changed)) != new:
                raise FramellmError(f"finding {number} has another row above. Keep one.")
        except FramellmError as error:
            raise FramellmError(f"{row.where}: {error}") from None
        stale += (
            f"the {name} of finding {finding.id}"
            for name, now in zip(_EDITED, _cells(finding), strict=True)
            if name in row.cells and name not in changed and _stamp(now) not in _stamps(row.cells[name])
        )
    if stale:
        log.warning(
            "A cell that is empty or as the sheet first had it undoes no later edit, so these stay: %s. "
            "To change them, write a new sheet and edit that.",
            ", ".join(stale[:_SHOWN_CELLS])
            + (f" and {len(stale) - _SHOWN_CELLS:,} more" * (len(stale) > _SHOWN_CELLS)),
        )
    return list(edited.values())


def _cells(f: Finding) -> tuple[str, ...]:
    return "" if f.status == "open" else f.status, f.frame, ", ".join(f.units), f.definition, ", ".join(f.roles)


def _stamp(cell: str) -> str:
    return digest(unicodedata.normalize("NFC", cell.strip()))[:6]


def _stamps(cell: str) -> set[str]:
    """Of what it may have been written as. Excel saves True as TRUE."""
    return {_stamp(cell), _stamp(cell.capitalize() if cell in ("TRUE", "FALSE") else cell)}


def _changed(row: SheetRow, stamps: Sequence[str]) -> dict[str, str]:
    """The stamps tell what a cell held at first, so an old sheet does not undo what was decided elsewhere."""
    first = dict(zip(_EDITED, stamps, strict=False))
    return {name: cell for name, cell in row.cells.items() if first.get(name, _stamp("")) not in _stamps(cell)}


def _edited(finding: Finding, row: SheetRow, cells: Mapping[str, str]) -> Finding:
    if not (status := _DECISIONS.get(fold(decision := cells.get("decision", finding.status)))):
        raise FramellmError(f"{decision!r} is no decision. Write accept or reject, or nothing.")
    frame = frame_name(cells["frame"]) if "frame" in cells else finding.frame
    units = tuple(dict.fromkeys(row.listed("units"))) if "units" in cells else finding.units
    roles = row.listed("roles") if "roles" in cells else finding.roles
    finding = replace(finding, status=status, frame=frame, units=units)
    return defined(finding, cells.get("definition", finding.definition), roles)


def frame_name(text: str) -> str:
    if not fold(text) or not can_name_a_file(name := "_".join(text.split())):
        raise FramellmError(f"{text!r} cannot be a frame's name. Use letters, digits, spaces, _ and -.")
    return name


def defined(finding: Finding, definition: str, roles: Iterable[str]) -> Finding:
    """A draft stays marked as one until its definition is changed."""
    definition, names = " ".join(definition.split()), {fold(role): "_".join(role.split()) for role in roles}
    drafted_by = finding.drafted_by if definition == finding.definition else None
    return replace(finding, definition=definition, roles=tuple(names.values()), drafted_by=drafted_by)


def grow(lexicon: Lexicon, findings: Sequence[Finding], known: Collection[str]) -> Lexicon:
    """With the accepted findings. Those of one name make one frame, and what the lexicon says is never changed."""
    frames = {frame.name: frame for frame in lexicon}
    accepted = [finding for finding in findings if finding.status == "accepted"]
    # A person's definition comes first, and then no draft is wanted.
    accepted.sort(key=lambda finding: bool(finding.drafted_by))
    written = {finding.frame for finding in accepted if finding.definition and not finding.drafted_by}
    grown = {finding.frame for finding in accepted if _added_before(finding, lexicon)}
    for finding in accepted:
        old = lexicon.get(finding.frame)
        if old and finding.frame not in known and finding.frame not in grown:
            raise FramellmError(f"Finding {finding.id} is a new frame, and the lexicon has {old.name}. Rename it.")
        frame = frames.get(old.name if old else finding.frame) or Frame(finding.frame, "")
        if not old and not (finding.drafted_by and finding.frame in written):
            roles = {element.name: element for element in frame.elements}
            roles |= {name: FrameElement(name, "Core", "") for name in finding.roles if name not in roles}
            frame = replace(frame, definition=frame.definition or _definition(finding), elements=tuple(roles.values()))
        frames[frame.name] = replace(frame, units=(*frame.units, *_new_units(finding, frame)))
    return Lexicon(tuple(frames[name] for name in sorted(frames)), lexicon.relations)


def _definition(finding: Finding) -> str:
    return f"{finding.definition} {MACHINE_MADE}" if finding.drafted_by else finding.definition


def _added_before(finding: Finding, lexicon: Lexicon) -> bool:
    """Then its name in the lexicon is no clash."""
    old = lexicon.get(finding.frame)
    return old is not None and old.definition == _definition(finding) and not any(_new_units(finding, old))


def _new_units(finding: Finding, frame: Frame) -> Iterator[LexicalUnit]:
    spelt = {(word, unit.pos) for unit in frame.units for word in unit.spellings}
    for text in finding.units:
        if any(fold(text) == word for word, _ in spelt):
            continue
        try:
            unit = unit_of(text)
        except FramellmError:
            raise FramellmError(
                f"In finding {finding.id}, {text!r} has no part of speech. In the review sheet, write it like {text}.n"
            ) from None
        if (key := (fold(unit.word), unit.pos)) not in spelt:
            spelt.add(key)
            yield unit


def _marked(sentence: Typical) -> str:
    text = sentence.text
    for start, end in sorted(sentence.target, reverse=True):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    start = max(0, sentence.target[0][0] - 200)
    return " ".join(text[start : start + 400].split())
