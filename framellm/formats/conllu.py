"""CoNLL-U, for its words, lemmas, parts of speech and verbs' particles."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from framellm.annotation import Sentence, Span, Token
from framellm.errors import FramellmError
from framellm.formats.text import read_lines
from framellm.storage import PathLike

_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")


def read_conllu(path: PathLike, keep_going: bool = False) -> Iterator[Sentence]:
    """Token `n` is the word with ID `n + 1`. The words of a contraction, such as German "im", share its span.

    With `keep_going`, a malformed sentence becomes one with an `error`.
    """
    for blank, block in groupby(read_lines(path), key=lambda numbered: not numbered[1].strip()):
        try:
            if not blank and (sentence := _sentence(list(block), path)):
                yield sentence
        except FramellmError as error:
            if not keep_going:
                raise
            yield Sentence(text="", error=str(error))


def _sentence(lines: list[tuple[int, str]], path: PathLike) -> Sentence | None:
    comments: dict[str, str] = {}
    forms: list[tuple[str, bool]] = []
    words: list[tuple[int, str | None, str | None]] = []
    particles: dict[str, int] = {}
    covered_until = 0
    for number, line in lines:
        if line.startswith("#"):
            key, equals, value = (part.strip() for part in line[1:].partition("="))
            # SemEval-2019 gives the id as a bare comment.
            comments.setdefault(*((key, value) if equals or key.startswith("new") else ("bare", key)))
            continue
        cells = line.rstrip().split("\t")
        position = _ID.fullmatch(cells[0])
        if len(cells) != 10 or not position or not cells[1].strip():
            raise FramellmError(
                f"{path}, line {number}: a CoNLL-U word has a number and nine more columns, separated by tabs."
            )
        if position[2] == ".":
            continue
        if int(position[1]) != len(words) + 1:
            raise FramellmError(
                f"{path}, line {number}: word {cells[0]} follows word {len(words)}. Put a blank line between sentences."
            )
        if int(position[1]) > covered_until:
            forms.append((cells[1], "SpaceAfter=No" not in cells[9].split("|")))
        if position[2] == "-":
            covered_until = int(position[3])
        else:
            lemma, pos = (None if cell in ("_", "") else cell for cell in cells[2:4])
            words.append((len(forms) - 1, lemma, pos))
            if cells[7] == "compound:prt":
                particles.setdefault(cells[6], len(forms) - 1)
    if not words:
        return None
    rebuilt = "".join(form + " " * space for form, space in forms).removesuffix(" ")
    text = comments["text"] if _align(comments.get("text", ""), forms) else rebuilt
    spans = _align(text, forms)
    particle_of = {head: spans[form] for head, form in particles.items()}
    return Sentence(
        id=comments.get("sent_id") or comments.get("bare"),
        text=text,
        doc=Path(path).name,
        tokens=tuple(
            Token(spans[form], lemma, pos, particle_of.get(str(at))) for at, (form, lemma, pos) in enumerate(words, 1)
        ),
    )


def _align(text: str, forms: list[tuple[str, bool]]) -> list[Span]:
    """Empty if the forms are not all in the text, in order."""
    spans, end = [], 0
    for form, _ in forms:
        if (start := text.find(form, end)) < 0:
            return []
        spans.append((start, end := start + len(form)))
    return spans
