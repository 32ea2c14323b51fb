"""Open-SESAME's CoNLL: 15 columns, and the whole sentence again for each of its targets."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, islice
from pathlib import Path
from statistics import median_high

from framellm.annotation import Annotation, Role, Sentence, Span, Token, covered, join_spans
from framellm.errors import FramellmError
from framellm.formats.conllu import read_conllu
from framellm.formats.text import read_lines
from framellm.storage import PathLike

_COLUMNS = 15
_FORM, _LEMMA, _POS, _NUMBER, _UNIT, _FRAME, _ROLE = 1, 3, 5, 6, 12, 13, 14

type Block = list[list[str]]


def is_sesame(path: PathLike) -> bool:
    """CoNLL-U also goes by `.conll`, and has ten columns."""
    if Path(path).suffix.lower() != ".conll":
        return False
    widths = (line.strip().count("\t") + 1 for _, line in read_lines(path) if "\t" in line.strip() and line[0] != "#")
    # Not by the first line alone, which may be a title or a flawed one.
    return median_high(list(islice(widths, 20)) or [0]) > 10


def read_conll(path: PathLike, keep_going: bool = False) -> Iterator[Sentence]:
    """Either kind. Open-SESAME's has no text, so its words are joined by spaces.

    With `keep_going`, a malformed block becomes a sentence with an `error`.
    """
    if not is_sesame(path):
        yield from read_conllu(path, keep_going)
        return
    name = Path(path).name
    blocks: list[Block] = []
    # They wait for the end of the sentence, whose other blocks may follow them.
    failed: list[Sentence] = []
    for blank, lines in groupby(read_lines(path), key=lambda numbered: not numbered[1].strip()):
        try:
            block = [] if blank else _block(lines, path)
        except FramellmError as error:
            if not keep_going:
                raise
            failed.append(Sentence(text="", doc=name, error=str(error)))
            continue
        if block and (not blocks or _identity(block) != _identity(blocks[0])):
            yield from [_sentence(blocks, name), *failed] if blocks else failed
            blocks, failed = [], []
        blocks += [block] if block else []
    yield from [_sentence(blocks, name), *failed] if blocks else failed


def _identity(block: Block) -> tuple[str, list[str]]:
    return block[0][_NUMBER], [cells[_FORM] for cells in block]


def _block(lines: Iterable[tuple[int, str]], path: PathLike) -> Block:
    block: Block = []
    for number, line in lines:
        if line.startswith("#"):
            continue
        cells = [cell.strip() for cell in line.strip().split("\t")]
        if len(cells) != _COLUMNS or cells[0] != str(len(block) + 1) or not cells[_FORM]:
            raise FramellmError(
                f"{path}, line {number}: expected word {len(block) + 1} with {_COLUMNS} columns, separated by tabs."
            )
        if cells[_ROLE] not in ("O", "_") and not (cells[_ROLE][:2] in ("B-", "I-", "S-") and cells[_ROLE][2:]):
            raise FramellmError(f"{path}, line {number}: {cells[_ROLE]!r} is no role tag. Use O, or B-, I- or S-Name.")
        # A spreadsheet may leave empty what CoNLL marks with an underscore, and that would make every word a target.
        block.append([cell or "_" for cell in cells])
    return block


def _sentence(blocks: list[Block], doc: str) -> Sentence:
    forms = [cells[_FORM] for cells in blocks[0]]
    text = " ".join(forms)
    spans = [
        (end - 1 - len(form), end - 1) for form, end in zip(forms, accumulate(len(f) + 1 for f in forms), strict=True)
    ]
    annotations = []
    for block in blocks:
        marked = [(span, cells) for span, cells in zip(spans, block, strict=True) if {*cells[_UNIT:_ROLE]} != {"_"}]
        pieces: dict[str, list[Span]] = {}
        for span, cells, before in zip(spans, block, [None, *block], strict=False):
            if name := cells[_ROLE][2:]:
                goes_on = cells[_ROLE][0] == "I" and before and before[_ROLE][2:] == name
                own = pieces.setdefault(name, [])
                own.append((own.pop()[0], span[1]) if goes_on else span)
        if marked:
            annotations.append(
                Annotation(
                    target=join_spans(text, (span for span, _ in marked)),
                    unit=_cell(marked[0][1][_UNIT]),
                    frame=_cell(marked[0][1][_FRAME]),
                    roles=tuple(Role(name, tuple(own), covered(text, own)) for name, own in pieces.items()),
                )
            )
    tokens = (Token(span, _cell(c[_LEMMA]), _cell(c[_POS])) for span, c in zip(spans, blocks[0], strict=True))
    return Sentence(text=text, doc=doc, tokens=tuple(tokens), annotations=tuple(annotations))


def _cell(value: str) -> str | None:
    return None if value == "_" else value


def write_sesame(path: Path, sentences: Iterable[Sentence]) -> None:
    """A sentence with no target is written once, unmarked. Where roles overlap, the later one has the word."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for number, sentence in enumerate(sentences):
            words = sentence.tokens or tuple(map(Token, sentence.words()))
            for annotation in [a for a in sentence.annotations or () if a.target] or [Annotation()]:
                file.writelines("\t".join(cells) + "\n" for cells in _lines(sentence.text, words, annotation, number))
                file.write("\n" if words else "")


def _lines(text: str, words: tuple[Token, ...], annotation: Annotation, number: int) -> Iterator[list[str]]:
    def touched(span: Span) -> list[int]:
        return [at for at, word in enumerate(words) if word.span[0] < span[1] and span[0] < word.span[1]]

    target = {at for span in annotation.target or () for at in touched(span)}
    tags: dict[int, str] = {}
    for role in annotation.roles or ():
        for places in map(touched, role.spans):
            tags |= {at: f"{'S' if len(places) == 1 else 'I' if at > places[0] else 'B'}-{role.name}" for at in places}
    for at, word in enumerate(words):
        marks = (annotation.unit or "unknown.x", annotation.frame) if at in target else (None, None)
        cells = (at + 1, text[slice(*word.span)], None, word.lemma, word.pos, word.pos, number, *[None] * 5, *marks)
        yield [" ".join(str("" if cell is None else cell).split()) or "_" for cell in (*cells, tags.get(at, "O"))]
