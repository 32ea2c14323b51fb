"""Whatever people keep their texts in, as a stream of sentences."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import msgspec

from framellm.annotation import Sentence
from framellm.errors import FramellmError
from framellm.formats import tables
from framellm.formats.json import parse_object
from framellm.formats.sentences import from_json
from framellm.formats.sesame import read_conll
from framellm.formats.splitting import split_chunks, split_text
from framellm.formats.text import encoding_of, stream_lines
from framellm.lexicon import fold
from framellm.progress import log

_TEXT = (".txt", ".text", ".md", "")
_JSONL = (".jsonl", ".ndjson")
SUFFIXES = (*_TEXT[:-1], ".csv", ".tsv", ".xlsx", ".parquet", *_JSONL, ".conllu", ".conll")
_OUR_COLUMNS = {"sentence_id", "sentence_start", "frame_score"}
_OUR_FILE = "memory.safetensors"
_UNDECODED = re.compile("[\ud800-\udfff]")
_BAD_BYTES = "some of its bytes do not fit the file's encoding: save it as UTF-8, or pass --encoding"


@dataclass(frozen=True, kw_only=True)
class DocumentReader:
    """A bad row, or a bad file in a folder, becomes a sentence with no text and an `error`."""

    text_column: str | None = None
    split: bool = True
    language: str = "en"
    encoding: str | None = None

    def read(self, path: Path, skip: Path | None = None) -> Iterator[Sentence]:
        """`skip` is a file or folder in the folder `path` that is no input."""
        if not path.exists():
            raise FramellmError(f'There is no file or folder {path}. Check the path, or use `parse --text "…"`.')
        if not path.is_dir():
            yield from self.read_file(path, path.name)
            return
        names = {f: os.fsencode(f.relative_to(path).as_posix()).decode(errors="replace") for f in _files(path, skip)}
        inputs = set(names.values())
        for file, name in names.items():
            try:
                for sentence in self.read_file(file, name):
                    if _is_result(sentence, name, inputs):
                        log.warning("Passed over %s, which holds results and would repeat their sentences.", file)
                        break
                    # The ids of two tables may be the same.
                    named = sentence.doc == name
                    yield sentence if named else replace(sentence, meta={"file": name, **(sentence.meta or {})})
            except (FramellmError, OSError) as error:
                yield Sentence(text="", doc=name, error=str(error))

    def read_file(self, path: Path, name: str) -> Iterator[Sentence]:
        """A file with no rows gives one empty sentence, as an empty document does."""
        sentences = self._from_file(path, name)
        try:
            yield next(sentences, None) or next(_numbered(Sentence(text="", doc=name), ()))
            yield from sentences
        except UnicodeError:
            raise FramellmError(f"Cannot read {name}: {_BAD_BYTES}.") from None

    @cached_property
    def _guessed(self) -> set[str]:
        """The legacy encodings that were reported already, so that a folder gives one warning."""
        return set()

    def _from_file(self, path: Path, name: str) -> Iterator[Sentence]:
        suffix = path.suffix.lower()
        if suffix == ".xlsx":
            return self._from_records(tables.read_xlsx(path, self.text_column), name)
        if suffix == ".parquet":
            return self._from_records(tables.read_parquet(path, self.text_column), name)
        if suffix in (".conllu", ".conll"):
            numbered = enumerate(read_conll(path, keep_going=True), 1)
            return (replace(sentence, id=sentence.id or f"{name}:{at}", doc=name) for at, sentence in numbered)
        if suffix not in (*SUFFIXES, ""):
            raise FramellmError(f"Cannot read {path}: the extension picks the format. Use {', '.join(SUFFIXES)}.")
        encoding = encoding_of(path, self.encoding)
        if encoding == "cp1252" and not self.encoding and encoding not in self._guessed:
            self._guessed.add(encoding)
            log.warning("%s is not Unicode, and is read as Windows-1252. If it is not that, pass --encoding.", name)

        def opened() -> TextIO:
            return path.open(encoding=encoding, errors="surrogateescape", newline="")

        if suffix in (".csv", ".tsv"):
            return self._from_records(tables.read_csv(opened, self.text_column, path), name)
        return self._from_jsonl(opened(), name) if suffix in _JSONL else self._from_text(opened(), name)

    def sentences(self, document: Sentence) -> Iterator[Sentence]:
        """One that has annotations or tokens is a sentence already."""
        if not self.split or document.annotations is not None or document.tokens:
            return iter([document])
        return _numbered(document, split_text(document.text, self.language))

    def _from_text(self, file: TextIO, name: str) -> Iterator[Sentence]:
        def checked(chunk: str) -> str:
            if _UNDECODED.search(chunk):
                raise FramellmError(f"Cannot read {name}: {_BAD_BYTES}.")
            return chunk

        def lines() -> Iterator[tuple[int, str]]:
            offset = 0
            for line in map(checked, stream_lines(file)):
                if line.strip():
                    yield offset, line.rstrip("\r\n")
                offset += len(line)

        with file:
            chunks = map(checked, iter(partial(file.read, 2**16), ""))
            yield from _numbered(
                Sentence(text="", doc=name), split_chunks(chunks, self.language) if self.split else lines()
            )

    def _from_records(self, records: Iterable[tables.Record], name: str) -> Iterator[Sentence]:
        for number, (record, error) in enumerate(records, 1):
            if any(map(_UNDECODED.search, (*record, *record.values()))):
                record, error = {_legible(key): _legible(cell) for key, cell in record.items()}, _BAD_BYTES
            text = record.pop("text")
            key = next((key for key in record if fold(key) == "id"), None)
            doc = (key and record.pop(key).strip()) or f"{name}#{number}"
            row = Sentence(id=doc, text=text, doc=doc, start=0, meta=record or None)
            yield from [replace(row, text="", error=f"{name}, row {number}: {error}")] if error else self.sentences(row)

    def _from_jsonl(self, file: TextIO, name: str) -> Iterator[Sentence]:
        column = None
        with file:
            lines = ((at, line.removeprefix("\ufeff").strip()) for at, line in enumerate(stream_lines(file), 1))
            for number, (at, line) in enumerate(((at, line) for at, line in lines if line), 1):
                doc = f"{name}#{number}"
                try:
                    row = parse_object(line)
                except FramellmError as error:
                    fault = _BAD_BYTES if _UNDECODED.search(line) else f"{error}. Each line must be one JSON object"
                    yield Sentence(text="", doc=doc, error=f"{name}, line {at}: {fault}")
                    continue
                column = column or self._json_column(row, name, file)
                try:
                    document = from_json(_without_namesakes(_with_text(row, column)))
                except (msgspec.ValidationError, FramellmError) as error:
                    yield Sentence(text="", doc=doc, error=f"{name}, line {at}: {error}")
                    continue
                whole = document.annotations is not None or document.tokens
                yield from self.sentences(
                    document if whole else replace(document, doc=document.doc or document.id or doc)
                )

    def _json_column(self, row: dict[str, Any], name: str, file: TextIO) -> str:
        """Rows differ, so a key counts if any of the first ones has it."""
        keys = dict.fromkeys(row)
        with Path(file.name).open(encoding=file.encoding, errors="replace") as again:
            for line in islice(stream_lines(again), 100):
                with suppress(FramellmError):
                    keys |= dict.fromkeys(parse_object(line.strip()))
        return tables.text_column_of(list(keys), self.text_column or ("text" if "text" in keys else None), name)


def _is_result(sentence: Sentence, name: str, inputs: set[str]) -> bool:
    """A row of a long table, or a model's parse of another of the folder's files."""
    meta = sentence.meta or {}
    origin = str(meta.get("file", sentence.doc))
    parsed = bool(sentence.annotations) and all(annotation.source for annotation in sentence.annotations or ())
    return meta.keys() >= _OUR_COLUMNS or (parsed and origin != name and origin in inputs)


def _with_text(row: dict[str, Any], column: str) -> dict[str, Any]:
    if column not in row:
        raise FramellmError(f"the row has no {column!r}")
    text = row.pop(column)
    if "id" not in row and (key := next((key for key in row if fold(key) == "id"), None)):
        row["id"] = row.pop(key)
    if "text" in row:
        row["text_1"] = row["text"]
    return row | {"text": "" if text is None else str(text) if type(text) in (int, float) else text}


def _without_namesakes(row: dict[str, Any]) -> dict[str, Any]:
    """Other people's rows have columns that are named like our keys, such as a `start` in seconds."""
    if "annotations" in row or (isinstance(tokens := row.get("tokens"), list) and dict in map(type, tokens)):
        return row
    ours = {"start": "doc" in row and type(row.get("start")) is int, "meta": isinstance(row.get("meta"), dict)}
    ours["error"] = "doc" in row and isinstance(row.get("error"), str)
    theirs = {key: row.pop(key) for key in ("start", "tokens", "meta", "error") if key in row and not ours.get(key)}
    return row | {"meta": row.get("meta", {}) | theirs} if theirs else row


def _numbered(document: Sentence, pieces: Iterable[tuple[int, str]]) -> Iterator[Sentence]:
    """A document with no words still gives one, empty, sentence."""
    stem, number = document.id or document.doc, 0
    for number, (start, text) in enumerate(pieces, 1):
        yield replace(document, id=stem and f"{stem}:{number}", text=text, start=(document.start or 0) + start)
    if not number:
        yield replace(document, id=stem and f"{stem}:1", text="", start=document.start or 0)


def _files(folder: Path, skip: Path | None) -> list[Path]:
    """Hidden files, and the lock files of office programs, are passed over in silence."""
    skip = skip if skip and skip.resolve().is_relative_to(folder.resolve()) else None
    everything = (path for path in sorted(folder.rglob("*")) if path.is_file())
    visible = [p for p in everything if not any(part.startswith((".", "~$")) for part in p.relative_to(folder).parts)]
    if runs := {path.parent for path in visible if path.name == _OUR_FILE} - {folder}:
        log.warning("Passed over %s, which `induce` wrote.", ", ".join(map(str, sorted(runs))))
        visible = [path for path in visible if path.parent not in runs]
    files = [
        p
        for p in visible
        if p.suffix.lower() in (*SUFFIXES, "") and not (skip and p.resolve().is_relative_to(skip.resolve()))
    ]
    if not files:
        raise FramellmError(f"{folder} holds no file to read. These are read: {', '.join(SUFFIXES)}.")
    if others := [path for path in visible if path.suffix.lower() not in (*SUFFIXES, "")]:
        log.warning("Passed over %d files of other kinds, such as %s.", len(others), others[0])
    return files


def _legible(text: str) -> str:
    return _UNDECODED.sub("\ufffd", text)
