"""Tables of documents: CSV, TSV, XLSX and Parquet, read row by row with every cell as text."""

import csv
import datetime
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from framellm.errors import FramellmError
from framellm.formats.text import MAX_LINE, stream_lines
from framellm.formats.workbooks import MAX_COLUMNS, Sheet, workbook
from framellm.lexicon import fold
from framellm.progress import log

TEXT_COLUMNS = ("text", "body", "content", "article", "article text", "body text", "sentence", "full text", "fulltext")
SEPARATORS = (",", ";", "\t", "|", ", ", "; ")
HEAD = 30  # Rows that are searched for the header.

type Cells = list[str]
type Record = tuple[dict[str, str], str | None]
"""A row by column, with its document under `text`, and what is wrong with it."""


def text_column_of(names: Sequence[str], wanted: str | None, where: object) -> str:
    found = [name for name in names if name == wanted] or _text_columns(names, wanted)
    if len(found) == 1:
        return found[0]
    fault = f"could have its text in {' or '.join(found)}" if found else f"has no column {wanted or 'text'!r}"
    listed = ", ".join(repr(name[:40]) for name in names[:40]) or "none"
    raise FramellmError(f"{where} {fault}. Its columns are: {listed}. Name one with --text-column.")


def _text_columns(names: Sequence[str], wanted: str | None) -> list[str]:
    return [name for name in names if fold(name) in ([fold(wanted)] if wanted else TEXT_COLUMNS)]


def _header_at(head: Sequence[Cells], wanted: str | None) -> int:
    """Below any titles: the first row that names a text column, or else the first full one."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    # A title that is the one word "Text" is narrower than the table.
    named = [at for at, row in enumerate(head) if _text_columns(row, wanted)]
    # Under a row that is as wide, "text" may be a value, unless the user asked for that column.
    named = [at for at in named if wanted or filled[at] > max(filled[:at], default=0)]
    return max(named[:2], key=lambda at: filled[at] > 1) if named else filled.index(max(filled))


def _has_text(rows: Iterable[Cells], wanted: str | None) -> bool:
    head = list(islice(rows, HEAD)) or [[]]
    return bool(_text_columns(head[_header_at(head, wanted)], wanted))


def _records(rows: Iterable[Cells], wanted: str | None, where: object, trimmed: bool = False) -> Iterator[Record]:
    """In a `trimmed` table, a row ends with its last filled cell."""
    rows = (row for row in rows if row == [""] or any(cell.strip() for cell in row))
    if not (head := list(islice(rows, HEAD))):
        raise FramellmError(f"{where} is empty. It needs a header row, and a row for each document.")
    at = _header_at(head, wanted)
    if len(header := [cell.strip() for cell in head[at]]) > MAX_COLUMNS:
        raise FramellmError(f"{where} has more than the limit of {MAX_COLUMNS:,} columns. Remove some.")
    text = text_column_of([name for name in header if name], wanted, where)
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        own = "text" if name == text and "text" not in names else name
        while own in names or not own or (own == "text" and name != text):
            own = f"{own or 'column'}_{number}"
        names[own] = None
    text_at = list(names).index("text")
    for row in chain(head[at + 1 :], rows):
        record = dict(zip(names, chain(row, [""] * len(names)), strict=False))
        # Spreadsheets save columns that were once used, with no name and nothing in them.
        record = {key: record[key] for key, name in zip(names, header, strict=True) if name or record[key].strip()}
        short = not trimmed and len(row) <= text_at
        misfit = short or any(cell.strip() for cell in row[len(names) :])
        yield record, f"the row has {len(row)} cells for {len(names)} columns: quote its text" if misfit else None


def read_csv(open_file: Callable[[], TextIO], wanted: str | None, where: object) -> Iterator[Record]:
    """The separator is the one under which the header has the most columns, and the rows fit it."""

    def fit(separator: str) -> tuple[bool, int, int, int]:
        with open_file() as file:
            head = list(islice(filter(None, csv_rows(file, separator)), HEAD)) or [[]]
        at = _header_at(head, wanted)
        named = _has_text(head, wanted)
        ragged = sum(len(row) != len(head[at]) for row in head[at:])
        return named, len(head[at]) if named else len(head[at]) > 1, -ragged, -padded(head[at])

    separator = max(SEPARATORS, key=fit)
    with open_file() as file:
        yield from _records(csv_rows(file, separator), wanted, where)


def padded(header: Cells) -> bool:
    """Then a space belongs to the separator."""
    return len(header) > 1 and all(cell.startswith(" ") for cell in header[1:] if cell)


def csv_rows(file: TextIO, separator: str) -> Iterator[Cells]:
    """A line whose quotes are not CSV's, as in `"Go," he said`, keeps them and does not swallow the lines below."""
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    fresh, mark, spaced = stream_lines(file), separator[0], len(separator) > 1
    again: deque[str] = deque()
    used: list[str] = []
    taken = repeated = 0

    def lines() -> Iterator[str]:
        size = 0
        while size <= MAX_LINE and (line := again.popleft() if again else next(fresh, "")):
            used.append(line)
            size += len(line)
            yield line

    row: Cells | None = []
    while True:
        used.clear()
        width = len(row or ())
        try:
            row = next(csv.reader(lines(), delimiter=mark, skipinitialspace=spaced, strict=True))
        except StopIteration:
            return
        except csv.Error:
            row = None
        # Much TSV has no quoting, and there a quotation may open in one row and close in another.
        whole_rows = separator == "\t" and len(used) > 1 and all(line.count("\t") == width - 1 > 0 for line in used)
        if row is None or whole_rows:
            again.extendleft(reversed(used[1:]))
            row = [cell.lstrip(" ") if spaced else cell for cell in used[0].rstrip("\r\n").split(mark)]
            taken, repeated = taken + 1, repeated + len(used) - 1
            # If every line opened a quotation that never ends, each would be read once for all the lines above it.
            if repeated > HEAD * (taken + len(again)):
                raise FramellmError(f"{file.name} has too many quotes that never close. Save it again as CSV or XLSX.")
        else:
            taken += len(used)
        yield row


def read_xlsx(path: Path, wanted: str | None) -> Iterator[Record]:
    """Every visible sheet that has a text column. If there are several, a column `sheet` names each row's."""

    def rows(sheet: Sheet) -> Iterator[Cells]:
        return filter(None, sheet_rows(sheet))

    with workbook(path) as sheets:
        named = [s for s in sheets if _has_text(rows(s), wanted)]
        if named and (others := [sheet.title for sheet in sheets if sheet not in named]):
            log.warning("Passed over the sheets of %s that have no text column: %s.", path, ", ".join(others))
        for sheet in named or sheets[:1]:
            for record, error in _records(rows(sheet), wanted, path, trimmed=True):
                yield ({"sheet": sheet.title} if len(named) > 1 else {}) | record, error


def sheet_rows(sheet: Sheet) -> Iterator[Cells]:
    return (list(map(_as_text, row)) for row in sheet.rows())


def read_parquet(path: Path, wanted: str | None) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            names = file.schema_arrow.names
            text_column_of(names, wanted, path)
            batches = (zip(*(c.to_pylist() for c in batch.columns), strict=True) for batch in file.iter_batches(256))
            yield from _records(chain([names], (list(map(_as_text, row)) for b in batches for row in b)), wanted, path)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise FramellmError(f"Cannot read {path} as Parquet: {cause}. Write the file again.") from None


def _as_text(value: object) -> str:
    """As a CSV export would have it."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)
