"""Parse files and folders of any size, and resume if stopped."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import fields
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from framellm.annotation import Sentence
from framellm.formats.documents import DocumentReader
from framellm.parsing.options import ParseOptions
from framellm.progress import bar
from framellm.storage import PathLike, clear_finished, resumable, writing
from framellm.workers import Workers
from framellm.workflows.models import Model
from framellm.workflows.outputs import check_output, write_sentences
from framellm.workflows.sources import open_source
from framellm.workflows.summary import Summary


def parse_documents(
    model: Model | PathLike,
    source: PathLike | Sentence,
    output: PathLike | Callable[[list[Sentence]], object],
    *,
    overwrite: bool = False,
    ray: str | None = None,
    **options: Any,
) -> Summary:
    """Parse a file, a folder, `-` for standard input, or a document in hand, into a file or a function.

    `options` are those of `read_documents` and of `Model.parse`. A run into a file resumes on the same call.
    `ray` is the address of a Ray cluster that does the parsing.
    """
    model = model if isinstance(model, Model) else Model(model)
    reading = {field.name: options.pop(field.name) for field in fields(DocumentReader) if field.name in options}
    reader, chosen, summary = DocumentReader(**reading), ParseOptions(**options), Summary()
    path = None if callable(output) else Path(output)
    with writing(path or "the output"), ExitStack() as stack:
        if path:
            stack.callback(_remove_if_empty, _hidden(path))
            clear_finished(_hidden(path))
            check_output(path, overwrite)
        # The whole input is read first. That finds its faults, gives the time left, and fixes what is being resumed.
        spool, fingerprint, total = stack.enter_context(tempfile.TemporaryFile()), hashlib.sha256(), 0
        for sentence in bar("Reading", "sentences", model.prepare(open_source(reader, source, path, stack), chosen)):
            spool.write(line := _line(sentence))
            fingerprint.update(line)
            total += 1
        spool.seek(0)
        stack.enter_context(model.remembering(fingerprint.hexdigest()))

        def blocks(done: int) -> Iterator[list[Sentence]]:
            with bar("Parsing", "sentences", total=total, initial=done) as progress:
                for block in model.label(map(_sentence, islice(spool, done, None)), chosen, Workers(ray)):
                    progress.clear()
                    yield block
                    progress.update(len(block))

        if not path:
            assert callable(output)
            for block in blocks(0):
                output(list(summary.count(block)))
            return summary
        job = {"input": fingerprint.hexdigest(), "model": repr(model.identity), "options": repr(chosen)}
        with resumable(_hidden(path), job, [], overwrite) as work, (work / "done.jsonl").open("a+b") as journal:
            for block in blocks(_whole_lines(journal)):
                journal.write(b"".join(map(_line, block)))
                journal.flush()
            journal.seek(0)
            results = bar("Writing", "sentences", map(_sentence, journal), total=total)
            write_sentences(path, summary.count(results), overwrite=overwrite)
    return summary


def _line(sentence: Sentence) -> bytes:
    return msgspec.json.encode(sentence) + b"\n"


_sentence = msgspec.json.Decoder(Sentence).decode


def _whole_lines(journal: Any) -> int:
    """Counts them, and drops what a killed run wrote of the next."""
    journal.seek(0)
    count = size = 0
    for line in journal:
        if line.endswith(b"\n"):
            count, size = count + 1, size + len(line)
    journal.truncate(size)
    return count


def _hidden(output: Path) -> Path:
    """The folder of an unfinished run."""
    return output.parent / f".{output.name}"


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
