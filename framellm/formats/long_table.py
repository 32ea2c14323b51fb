"""Results as a long table: a row for each role, and for each frame without roles."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from framellm.annotation import Annotation, Role, Sentence, Span, covered
from framellm.formats.sheets import write_csv_rows, write_xlsx_rows

if TYPE_CHECKING:
    import pandas
    import pyarrow

COLUMNS: dict[str, type] = {
    "doc": str,
    "sentence_id": str,
    "sentence_start": int,
    "sentence": str,
    "frame": str,
    "frame_score": float,
    "unit": str,
    "target": str,
    "target_start": int,
    "target_end": int,
    "role": str,
    "filler": str,
    "role_score": float,
    "role_start": int,
    "role_end": int,
    "role_spans": str,
    "null": str,
    "frame_new": int,
    "frame_source": str,
    "error": str,
}

type Row = dict[str, Any]


def _rows(sentences: Iterable[Sentence]) -> Iterator[Row]:
    """A document in which nothing was found keeps one row, so that it still counts."""
    for _, document in groupby(sentences, lambda sentence: sentence.doc or object()):
        first, found = None, False
        for sentence in document:
            first = first or sentence
            for annotation in sentence.annotations or ([Annotation()] if sentence.error else []):
                found = True
                yield from (_row(sentence, annotation, role) for role in annotation.roles or [None])
        if first and not found:
            yield _row(first, Annotation(), None)


def _row(sentence: Sentence, annotation: Annotation, role: Role | None) -> Row:
    def reach(spans: tuple[Span, ...] | None) -> tuple[int | None, int | None]:
        return (min(spans)[0], max(end for _, end in spans)) if spans else (None, None)

    target, role = annotation.target, role or Role("")
    cells = (
        *(sentence.doc, sentence.id, sentence.start, sentence.text),
        *(annotation.frame, annotation.score, annotation.unit, covered(sentence.text, target or ()) or None),
        *reach(target),
        *(role.name or None, role.text or covered(sentence.text, role.spans) or None, role.score),
        *reach(role.spans),
        *(json.dumps(role.spans) if role.spans else None, role.null, 1 if annotation.new else None, annotation.source),
        role.error or annotation.error or sentence.error,
    )
    meta = {
        f"meta.{key}" if key in COLUMNS else key: v
        if v is None or isinstance(v, str)
        else msgspec.json.encode(v).decode()
        for key, v in (sentence.meta or {}).items()
    }
    return dict(zip(COLUMNS, cells, strict=True)) | meta


@contextmanager
def _table(sentences: Iterable[Sentence]) -> Iterator[tuple[list[str], Iterator[list[Any]]]]:
    """The header, which is known only after the last row, and the rows. They wait on disk."""
    names: dict[str, object] = dict(COLUMNS)
    with tempfile.TemporaryFile() as spool:
        for row in _rows(sentences):
            names |= row
            spool.write(msgspec.json.encode(row) + b"\n")
        spool.seek(0)
        yield list(names), (list(map(msgspec.json.decode(line).get, names)) for line in spool)


def write_csv(path: Path, sentences: Iterable[Sentence], separator: str = ",") -> None:
    with _table(sentences) as (names, rows):
        write_csv_rows(path, names, rows, separator)


def write_xlsx(path: Path, sentences: Iterable[Sentence]) -> None:
    with _table(sentences) as (names, rows):
        write_xlsx_rows(path, names, rows, {"sentence": 60, "filler": 36, "frame": 24})


def write_parquet(path: Path, sentences: Iterable[Sentence]) -> None:
    import pyarrow.parquet

    with _table(sentences) as (names, rows), pyarrow.parquet.ParquetWriter(path, _arrow(names, []).schema) as writer:
        for block in batched(rows, 10_000):
            writer.write_table(_arrow(names, block))


def to_table(sentences: Sentence | Iterable[Sentence]) -> "pandas.DataFrame":  # noqa: UP037 (for inspect.signature)
    """The long table: a row for each role, and for each frame without roles."""
    import pandas
    import pyarrow

    with _table([sentences] if isinstance(sentences, Sentence) else sentences) as (names, rows):
        return _arrow(names, list(rows)).to_pandas(types_mapper={pyarrow.int64(): pandas.Int64Dtype()}.get)


def _arrow(names: list[str], rows: Sequence[list[Any]]) -> pyarrow.Table:
    import pyarrow

    kinds = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64()}
    columns = (pyarrow.array([row[at] for row in rows], kinds[COLUMNS.get(n, str)]) for at, n in enumerate(names))
    return pyarrow.table(list(columns), names)
