"""Small spreadsheets that people edit by hand, and the writing of any rows as CSV or XLSX."""

import csv
import datetime
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from framellm.errors import FramellmError
from framellm.formats.tables import HEAD, SEPARATORS, Cells, csv_rows, padded, sheet_rows
from framellm.formats.text import encoding_of
from framellm.formats.workbooks import MAX_ROWS, workbook
from framellm.lexicon import fold
from framellm.progress import log

SHEETS = (".csv", ".tsv", ".xlsx")
MAX_SHEET_MB = 50
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+")
_ITEM = re.compile(r"(?:\[[^\[\]]*\]|\([^()]*\)|[^,;|\r\n，；、،؛])++")
_SHEET_ROWS, _CELL_CHARACTERS = MAX_ROWS - 1, 32_767


@dataclass(frozen=True)
class SheetRow:
    """`cells` has the columns that the sheet has, by our names for them."""

    where: str
    cells: dict[str, str]

    def listed(self, column: str) -> list[str]:
        """A cell's items, between commas, semicolons, bars or line breaks that are not inside brackets."""
        items = _ITEM.findall(self.cells.get(column, ""))
        return [" ".join(item.split()) for item in items if item.strip()]


def read_sheet(path: Path, columns: Mapping[str, Sequence[str]]) -> Iterator[SheetRow]:
    """`columns` gives the other headings that each may have. The first column is needed, and one more."""
    if path.suffix.lower() not in SHEETS:
        raise FramellmError(f"Cannot read {path}: the extension picks the format. Use {', '.join(SHEETS)}.")
    if not path.is_file():
        raise FramellmError(f"There is no file {path}. Check the path.")
    if path.stat().st_size > MAX_SHEET_MB * 2**20:
        raise FramellmError(f"{path} is larger than the limit of {MAX_SHEET_MB} MB. Remove what is not needed.")
    names, key = {fold(h): name for name, others in columns.items() for h in (name, *others)}, next(iter(columns))

    def fit(row: Cells) -> int:
        found = {names.get(fold(cell)) for cell in row} - {None}
        return len(found) if key in found else 0

    with _tables(path, fit) as tables:
        heads = {where: list(islice(rows, HEAD)) for where, rows in tables.items()}
        if not (named := [where for where, head in heads.items() if fit(max(head, key=fit, default=[])) > 1]):
            raise FramellmError(f"{path} has no header with {key!r} and one more of: {', '.join([*columns][1:])}.")
        for where in tables:
            if where not in named and any(heads[where]):
                log.warning("Passed over %s, which has no header with %r.", where, key)
        for where in named:
            at = heads[where].index(titles := max(heads[where], key=fit))
            header = _header(titles, names, where)
            for number, row in enumerate(chain(heads[where][at + 1 :], tables[where]), at + 2):
                if path.suffix.lower() != ".xlsx" and any(cell.strip() for cell in row[len(titles) :]):
                    raise FramellmError(f"{where}, row {number}: it has more cells than the header. Quote its text.")
                cells = {name: _live(row[place]) if place < len(row) else "" for name, place in header.items()}
                # Tables that were pasted below each other repeat the header.
                if any(cells.values()) and any(names.get(fold(cell)) != name for name, cell in cells.items()):
                    yield SheetRow(f"{where}, row {number}", cells)


def _header(titles: Cells, names: Mapping[str, str], where: str) -> dict[str, int]:
    """The place of each column that we know."""
    header: dict[str, int] = {}
    for place, title in enumerate(titles):
        if (name := names.get(fold(title))) and header.setdefault(name, place) != place:
            raise FramellmError(f"{where} has two columns for {name!r}. Rename one.")
    if others := [title.strip() for title in titles if title.strip() and fold(title) not in names]:
        log.warning("Passed over these columns of %s: %s.", where, ", ".join(others))
    return header


@contextmanager
def _tables(path: Path, fit: Callable[[Cells], int]) -> Iterator[dict[str, Iterator[Cells]]]:
    if path.suffix.lower() == ".xlsx":
        with workbook(path) as sheets:
            yield {f"{path}, sheet {sheet.title}" if sheets[1:] else str(path): sheet_rows(sheet) for sheet in sheets}
        return
    undecodable = FramellmError(f"Some bytes of {path} do not fit its encoding. Save it as UTF-8, or as .xlsx.")
    try:
        encoding = encoding_of(path, None)
    except FramellmError:
        raise undecodable from None
    if encoding == "cp1252":
        log.warning("%s is read as Windows-1252. If it needs other letters, save it as UTF-8, or as .xlsx.", path)

    def rank(separator: str) -> tuple[int, int]:
        with path.open(encoding=encoding, newline="") as file:
            header = max(islice(csv_rows(file, separator), HEAD), key=fit, default=[])
        return fit(header), -padded(header)

    try:
        with path.open(encoding=encoding, newline="") as file:
            yield {str(path): csv_rows(file, max(SEPARATORS, key=rank))}
    except UnicodeError:
        raise undecodable from None


def _live(cell: str) -> str:
    """With its accents composed. Undoes what `write_csv_rows` does to text that looks like a formula."""
    cell = cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell
    return unicodedata.normalize("NFC", cell.strip())


def write_csv_rows(path: Path, names: Sequence[str], rows: Iterable[Sequence[Any]], separator: str = ",") -> None:
    """With the byte-order mark that Excel needs. An apostrophe keeps text from being run as a formula."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell

    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(inert, names))
        writer.writerows(map(inert, row) for row in rows)


def write_xlsx_rows(path: Path, names: Sequence[str], rows: Iterable[Sequence[Any]], widths: Mapping[str, int]) -> None:
    """A full sheet is followed by another."""
    import xlsxwriter

    cut = 0
    # The rows wait beside the file, so that a killed run leaves no text in the system's folder.
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as book:
        # Without a date of its own, the same results would not give the same file.
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        bold = book.add_format({"bold": True})

        def new_sheet() -> Any:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            for column, name in enumerate(names):
                sheet.set_column(column, column, widths.get(name, 14))
                sheet.write_string(0, column, name, bold)
            return sheet

        sheet = new_sheet()
        for number, row in enumerate(rows):
            if number and not number % _SHEET_ROWS:
                sheet = new_sheet()
            for column, cell in enumerate(row):
                if isinstance(cell, str):
                    cut += len(cell) > _CELL_CHARACTERS
                    sheet.write_string(number % _SHEET_ROWS + 1, column, cell)
                elif cell is not None:
                    sheet.write_number(number % _SHEET_ROWS + 1, column, cell)
    if cut:
        log.warning("%d cells were cut to Excel's limit of 32,767 characters. Other formats keep them whole.", cut)
