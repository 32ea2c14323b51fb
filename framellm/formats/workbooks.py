"""The visible sheets of an XLSX file, read row by row."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from framellm.errors import FramellmError
from framellm.formats.archives import check_archive
from framellm.progress import log

MAX_ROWS, MAX_COLUMNS = 2**20, 2**14  # Excel's own.
_BOOK = "xl/workbook.xml"


@dataclass(frozen=True)
class Sheet:
    """openpyxl gives a book's stored values or its formulas, and never both. `_book` takes which."""

    title: str
    _book: Callable[[bool], Any]
    _warn: Callable[[], None]
    _uncalculated: bool

    def rows(self) -> Iterator[list[object]]:
        """A row with nothing in it has no cells. To be read inside `workbook`, which explains the errors."""
        from openpyxl.cell.read_only import EMPTY_CELL

        # A formula that was never worked out looks like a blank cell with a style. One that gave "" has a type.
        # XlsxWriter stores a 0 for it, and marks the book.
        no_result = (None, 0) if self._uncalculated else (None,)
        formulas = self._cells(stored=False)
        for number, row in self._cells(stored=True):
            values = [cell.value for cell in row]
            doubtful = [
                at
                for at, cell in enumerate(row)
                if cell is not EMPTY_CELL and cell.value in no_result and cell.data_type == "n"
            ]
            written = next(cells for at, cells in formulas if at == number) if doubtful else ()
            for at in doubtful:
                if written[at].data_type == "f":
                    values[at] = getattr(written[at].value, "text", written[at].value)
                    self._warn()
            yield list(map(_unescaped, values)) if values.count(None) < len(values) else []

    def _cells(self, stored: bool) -> Iterator[tuple[int, Any]]:
        sheet = self._book(stored)[self.title]
        # Many programs state a wrong size, and reading would stop there.
        sheet.reset_dimensions()
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > MAX_ROWS:
                raise ValueError(f"a sheet has more than the limit of {MAX_ROWS:,} rows")
            yield number, row


@contextmanager
def workbook(path: Path) -> Iterator[list[Sheet]]:
    import openpyxl

    @cache
    def book(stored: bool) -> Any:
        return opened.enter_context(closing(openpyxl.load_workbook(path, read_only=True, data_only=stored)))

    @cache
    def warn() -> None:
        log.warning(
            "%s stores no result for some formulas, so they are read as they are written. "
            "For their results, open it in a spreadsheet program and save it.",
            path,
        )

    try:
        with zipfile.ZipFile(path) as archive:
            check_archive(archive, path)
            # openpyxl reports this mark for every book, since it is its own default.
            uncalculated = _BOOK in archive.namelist() and b'fullCalcOnLoad="1"' in archive.read(_BOOK)
        with ExitStack() as opened:
            if not (titles := [sheet.title for sheet in book(True).worksheets if sheet.sheet_state == "visible"]):
                raise ValueError("it has no visible sheet")
            yield [Sheet(title, book, warn, uncalculated) for title in titles]
    except FramellmError:
        raise
    except Exception as error:  # openpyxl has no error of its own, and a damaged workbook can raise any.
        cause = str(error.__cause__ or error).rstrip(".") or type(error).__name__
        raise FramellmError(f"Cannot read {path} as a workbook: {cause}. Save it again as .xlsx or .csv.") from None


def _unescaped(value: object) -> object:
    """A workbook may escape an emoji as two halves, `_xD83D__xDE0A_`."""
    if not isinstance(value, str) or "_x" not in value:
        return value
    from openpyxl.utils.escape import unescape

    return unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
