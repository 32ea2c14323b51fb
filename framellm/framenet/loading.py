"""The lexicon and the corpora, from the cache."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from framellm.annotation import Sentence
from framellm.errors import FramellmError
from framellm.formats.berkeley import Release, read_document
from framellm.formats.lexicon_json import read_lexicon_json, write_lexicon_json
from framellm.formats.lexicon_sheet import read_lexicon_sheet
from framellm.formats.semeval import read_semeval
from framellm.formats.sentences import read_sentences
from framellm.formats.sesame import read_conll
from framellm.formats.sheets import SHEETS
from framellm.formats.tiger import read_tiger
from framellm.formats.xml import kind_of, parse_file
from framellm.framenet.cache import compiled
from framellm.framenet.sources import locate
from framellm.framenet.split import held_out_documents, instances, split_of, without_held_out
from framellm.lexicon import Lexicon
from framellm.storage import PathLike, refuse_existing

PARTS = ("train", "dev", "test", "exemplars", "fulltext")

type Sentences = PathLike | Iterable[Sentence]
"""Whatever `corpus` takes, or the sentences themselves."""


def load_lexicon(path: Lexicon | PathLike | None = None) -> Lexicon:
    """FrameNet 1.7, fetched on first need, or a Berkeley-format folder or zip, a JSON file or a spreadsheet."""
    if isinstance(path, Lexicon):
        return path
    if not (release := release_of(path)):
        file = locate(path)
        return read_lexicon_json(file) if file.suffix.lower() == ".json" else read_lexicon_sheet(file)
    (lexicon,) = compiled("lexicon", release.path, release.stamp("frame"), Lexicon, lambda: [release.lexicon()])
    return lexicon


def write_lexicon(path: PathLike, lexicon: Lexicon, *, overwrite: bool = False) -> None:
    """As JSON for `.json`, and in Berkeley's XML for `.zip` or a folder."""
    from framellm.formats.berkeley_export import write_folder, write_zip

    path = Path(path)
    if write := {".json": write_lexicon_json, ".zip": write_zip}.get(path.suffix.lower()):
        refuse_existing(path, overwrite)
        write(path, lexicon)
    elif path.suffix.lower() in (*SHEETS, ".xml", ".jsonl", ".txt", ".html", ".parquet"):
        raise FramellmError(f"Cannot write a lexicon as {path.suffix}. Give a .json file, a .zip or a folder.")
    else:
        write_folder(path, lexicon, overwrite)


def corpus(
    part: PathLike, *, lexicon: Lexicon | PathLike | None = None, conllu: PathLike | None = None
) -> Iterator[Sentence]:
    """The lexicon's train, dev, test, exemplars or fulltext, or all that a file, folder or zip holds.

    A SemEval file needs its `conllu`.
    """
    if conllu:
        return read_semeval(part, conllu)
    if isinstance(part, str) and part in PARTS:
        if not (release := release_of(lexicon)):
            return iter(())
        if part == "fulltext":
            return _full_text(release)
        if part == "exemplars":
            return _exemplars(release)
        return _split(release, part)
    path = Path(part)
    if not path.exists() and str(part) != "-":
        raise FramellmError(f"{str(part)!r} is not a file or a folder. Give a path, or one of: {', '.join(PARTS)}.")
    if path.is_dir() or path.suffix.lower() == ".zip":
        release = Release(path)
        full_text = list(_full_text(release))
        ids = {sentence.id for sentence in full_text} - {None}
        return chain(full_text, (sentence for sentence in release.sentences("lu") if sentence.id not in ids))
    if path.suffix.lower() == ".xml":
        root = parse_file(path)
        return (read_tiger if kind_of(root) == "corpus" else read_document)(root, path.stem)
    if path.suffix.lower() in (".conllu", ".conll"):
        return read_conll(path)
    if path.suffix.lower() == ".txt":
        raise FramellmError(f"{path} is read as a SemEval file, whose sentences lie apart. Give them with --conllu.")
    return read_sentences(path)


def sentences_of(source: Sentences, lexicon: Lexicon | PathLike | None = None) -> list[Sentence]:
    sentences = list(corpus(source, lexicon=lexicon) if isinstance(source, str | os.PathLike) else source)
    for sentence in sentences:
        if not isinstance(sentence, Sentence):
            raise FramellmError(f"Expected a Sentence with annotations, not {sentence!r:.60}.")
        sentence.check()
    return sentences


def release_of(lexicon: Lexicon | PathLike | None) -> Release | None:
    """None for a JSON file or a spreadsheet, which hold no sentences."""
    if isinstance(lexicon, Lexicon):
        raise FramellmError("A loaded lexicon holds no sentences. Give the path that it came from.")
    path = locate(lexicon)
    return None if path.suffix.lower() in (".json", *SHEETS) else Release(path)


def _full_text(release: Release) -> Iterator[Sentence]:
    return compiled(
        "fulltext", release.path, release.stamp("fulltext"), Sentence, lambda: release.sentences("fulltext")
    )


def split_stamp(release: Release, *folders: str) -> object:
    """For what is compiled from the full text and depends on the split."""
    return release.stamp("fulltext", *folders), held_out_documents()


def _split(release: Release, part: str) -> Iterator[Sentence]:
    def build() -> Iterator[Sentence]:
        return instances((s for s in _full_text(release) if split_of(s) == part), keep_unannotated=part == "test")

    return compiled(part, release.path, split_stamp(release), Sentence, build)


def _exemplars(release: Release) -> Iterator[Sentence]:
    def build() -> Iterator[Sentence]:
        return instances(without_held_out(release.sentences("lu"), _full_text(release)))

    return compiled("exemplars", release.path, split_stamp(release, "lu"), Sentence, build)
