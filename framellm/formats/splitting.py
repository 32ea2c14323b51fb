"""Running text to sentences."""

import re
from collections.abc import Iterable, Iterator

from framellm.formats.text import LINE_END

MAX_LENGTH = 2000
"""A longer stretch with no sentence end is cut at a space."""

_PIECE = re.compile(rf"\S(?:.{{0,{MAX_LENGTH - 2}}}\S(?!\S)|\S{{0,{MAX_LENGTH - 1}}})", re.DOTALL)
_BLANK_LINE = re.compile(rf"{LINE_END}[^\S\r\n]*{LINE_END}")  # sentencex misses one with a space, or of CRs.
_WIDE_SPACE = re.compile(r"[^\S\x00-\x7f]")  # sentencex panics at one between a capital and a full stop.
_CHUNK = 2**16


def split_text(text: str, language: str) -> Iterator[tuple[int, str]]:
    return split_chunks((text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK)), language)


def split_chunks(chunks: Iterable[str], language: str) -> Iterator[tuple[int, str]]:
    """Each sentence with its offset, and without the space around it. A chunk may end anywhere."""
    import sentencex

    offset, rest, held = 0, "", list[tuple[int, str]]()
    for chunk in chunks:
        rest += chunk
        plain = _WIDE_SPACE.sub(" ", rest)
        boundaries = (boundary["start_index"] for boundary in sentencex.get_sentence_boundaries(language, plain))
        starts = sorted({0, *boundaries, *(blank.end() for blank in _BLANK_LINE.finditer(rest))})
        ranges = zip(starts, [*starts[1:], len(rest)], strict=True)
        found = [(offset + m.start(), m[0]) for start, end in ranges for m in _PIECE.finditer(rest, start, end)]
        # The last may go on in the next chunk.
        held = found[-1:]
        yield from found[:-1]
        done = held[0][0] - offset if held else len(rest)
        offset, rest = offset + done, rest[done:]
    yield from held
