"""Parse files and folders of any size, and resume if stopped."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import fields, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from framellm.annotation import Level, Sentence
from framellm.formats.documents import DocumentReader
from framellm.framenet.loading import PARTS, corpus, sentences_of
from framellm.parsing.inputs import unreadable
from framellm.parsing.options import ParseOptions
from framellm.progress import bar
from framellm.storage import PathLike, cache_folder, clear_finished, resumable, scratch, writing
from framellm.workers import Workers
from framellm.workflows.models import Model
from framellm.workflows.outputs import check_output, write_sentences
from framellm.workflows.summary import Summary

Source = PathLike | Iterable[str | Sentence]


def read_documents(path: PathLike, **options: Any) -> Iterator[Sentence]:
    """The sentences of a file or a folder. `options` are `text_column`, `split`, `language` and `encoding`."""
    return DocumentReader(**options).read(Path(path))


def read_source(
    source: Source,
    lexicon: PathLike | None = None,
    *,
    keep: Level | None = None,
    conllu: PathLike | None = None,
    skip: Path | None = None,
    **options: Any,
) -> Iterator[Sentence]:
    """Whatever `parse` reads, and the annotated corpora that only `corpus` does. A text in a list is one sentence.

    `skip` is a file or folder inside the source that is no input.
    """
    reader = DocumentReader(**options)
    with ExitStack() as stack:
        if not isinstance(source, str | os.PathLike):
            sentences: Iterable[Sentence] = (
                sentences_of([Sentence(text=item) if isinstance(item, str) else item])[0] for item in source
            )
        elif conllu or source in PARTS or _is_release(Path(source)):
            sentences = corpus(source, lexicon=lexicon, conllu=conllu)
        else:
            sentences = _read(reader, source, skip, stack)
        for sentence in sentences:
            if keep == "text" and sentence.annotations is not None and reader.language == "en":
                # The parser finds its targets better than its own tags would.
                sentence = replace(sentence, tokens=None)
            yield sentence.keep(keep) if keep and not unreadable(sentence) else sentence


def _is_release(path: Path) -> bool:
    """A folder of documents may have a lexicon lying among them."""
    inner = list(islice(path.glob("[!.]*"), 2))
    wrapped = len(inner) == 1 and any(inner[0].glob("frame/*.xml"))
    return path.suffix.lower() in (".xml", ".zip") or any(path.glob("frame/*.xml")) or wrapped


def parse_documents(
    model: Model,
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
        for sentence in bar("Reading", "sentences", model.prepare(_read(reader, source, path, stack), chosen)):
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


def _read(
    reader: DocumentReader, source: PathLike | Sentence, output: Path | None, stack: ExitStack
) -> Iterator[Sentence]:
    if isinstance(source, Sentence):
        return reader.sentences(source)
    if os.fspath(source) != "-":
        return reader.read(Path(source), skip=output)
    copy = stack.enter_context(scratch(cache_folder() / "stdin")) / "stdin"
    copy.parent.chmod(0o700)
    with copy.open("w+b") as file:
        shutil.copyfileobj(sys.stdin.buffer, file)
        file.seek(0)
        opening = file.read(4096).translate(None, b"\0 \t\r\n\xef\xbb\xbf\xff\xfe")
    suffix = ".jsonl" if opening.startswith(b'{"') else ".csv" if reader.text_column else ".txt"
    return reader.read_file(copy.rename(copy.with_suffix(suffix)), "stdin")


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
