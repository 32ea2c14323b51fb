"""The markup inside FrameNet's definitions."""

import html
import re
from collections.abc import Collection

from framellm.lexicon import fold

MAX_DEFINITION = 20_000
"""Of its markup, in characters. Tags that never close take time by the square of the length."""

_EXAMPLE = re.compile(r"<ex\s*/>|<ex\b.*?</ex>[ .]*", re.DOTALL)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_RUN_ON = re.compile(r"(?<=</fen>)(?=(?:and|in|is|no|of|or|that|the|to|which)\b)")
_ANNOTATED = re.compile(r"<(t|fex|target)\b[^<>]*>(.*?)</\1>", re.DOTALL)
_BREAK = re.compile(r"(?<=[.:!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<!\s)[^\S\n]*+\n\s*+(?=[A-Z<\"'])")
_LEAD_IN = re.compile(
    r"(?<![\s,(])[\s,(]*+\b(as in(?: the following(?: examples?| sentences?)?)?|such as|as follows"
    r"|for example|for instance|e\.g\.?|^(?:examples?|ex\.?|compare)|cf\.?)[\s,]*:?$",
    re.IGNORECASE,
)


def plain_definition(markup: str, roles: Collection[str] = ()) -> str:
    """The prose of a definition, without tags and embedded examples.

    Some examples lack their `ex` tag. They show by an annotated target or filler, where that is not just one of
    the frame's `roles` (folded) in the wrong tag.
    """
    sentences: list[str] = []
    for passage in _EXAMPLE.split(_RUN_ON.sub(" ", markup)):
        for piece in _BREAK.split(passage):
            text = " ".join(html.unescape(_TAG.sub("", piece)).split())
            if sentences and _is_example(piece, roles):
                _close(sentences)
            elif text.strip(".: "):
                if sentences and re.match(r"(and|or|but) ", text):
                    sentences[-1] = f"{sentences[-1].rstrip('.,')},"
                sentences.append(text)
        _close(sentences)
    return re.sub(r" ([.,;])(?=\s|$)", r"\1", " ".join(sentences))


def _is_example(piece: str, roles: Collection[str]) -> bool:
    marked = (fold(_TAG.sub("", text)) for _, text in _ANNOTATED.findall(piece))
    return any(text and text != "target" and text not in roles and text[:-1] not in roles for text in marked)


def _close(sentences: list[str]) -> None:
    """End the last sentence, which may have led up to an example that is now gone."""
    if sentences and (text := _LEAD_IN.sub("", sentences.pop()).rstrip(" :,;")):
        sentences.append(text if re.search(r"[.!?。][\"')]*$", text) else f"{text}.")
