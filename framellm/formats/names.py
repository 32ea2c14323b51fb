"""How people write coreness and lexical units, in a lexicon of any format."""

import re

from framellm.errors import FramellmError
from framellm.lexicon import LexicalUnit, fold

_POS = {"verb": "v", "noun": "n", "adj": "a", "adjective": "a", "adverb": "adv", "preposition": "prep"}
_CORENESS = {fold(kind): kind for kind in ("Core", "Core-Unexpressed", "Peripheral", "Extra-Thematic")}
_CORENESS |= dict.fromkeys(("yes", "true"), "Core") | dict.fromkeys(("no", "false", "non core"), "Peripheral")
_RUN_TOGETHER = re.compile(r"\w\.(?:v|n|a|adv|prep)[\s/]")


def coreness_of(text: str) -> str:
    """In FrameNet's spelling. Any other would silently count as not core."""
    if not (coreness := _CORENESS.get(fold(text))):
        raise FramellmError(f"{text!r} is no coreness. Write Core, Peripheral or Extra-Thematic.")
    return coreness


def unit_of(text: str, pos: str = "") -> LexicalUnit:
    """`lend.v`, or `lend` with its part of speech."""
    if _RUN_TOGETHER.search(text):
        raise FramellmError(f"{text!r} looks like several units. Put commas between them.")
    suffixed = re.fullmatch(r"(.+)\.([^\W\d_]+)", text)
    word, written = suffixed.groups() if suffixed else (text, "")
    tags = {_POS.get(tag, tag) for tag in (written.lower(), fold(pos).strip(".")) if tag}
    if len(tags) != 1:
        fault = f"is not a {pos!r}" if tags else "has no part of speech"
        raise FramellmError(f"{text!r} {fault}. Write units like lend.v and loan.n, or words with a column `pos`.")
    return LexicalUnit(f"{word}.{min(tags)}", min(tags))
