"""Read whatever a command takes as its input."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from framellm.annotation import Level, Sentence
from framellm.formats.documents import DocumentReader
from framellm.framenet.loading import PARTS, corpus, sentences_of
from framellm.parsing.inputs import unreadable
from framellm.storage import PathLike, cache_folder, scratch

type Source = PathLike | Iterable[str | Sentence]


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
        elif conllu or (source in PARTS and not Path(source).exists()) or _is_release(Path(source)):
            sentences = corpus(Path(source) if Path(source).exists() else source, lexicon=lexicon, conllu=conllu)
        else:
            sentences = open_source(reader, source, skip, stack)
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


def open_source(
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
