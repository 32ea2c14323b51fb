"""TIGER XML with SALSA's frames."""

from collections.abc import Iterator

from framellm.annotation import Annotation, Role, Sentence, Span, Token, covered, join_spans
from framellm.errors import FramellmError
from framellm.formats.xml import Element, need


def read_tiger(root: Element, doc: str) -> Iterator[Sentence]:
    """The text is the words joined by spaces. Frames in the head are definitions, and are passed over."""
    if root.find(".//{*}body") is None:
        raise FramellmError(f"{root.base} has no <body>, where TIGER XML keeps its sentences. Give a file that has.")
    for body in root.iter("{*}body"):
        for element in body.iter("{*}s"):
            yield _sentence(element, doc)


def _sentence(element: Element, doc: str) -> Sentence:
    text, tokens, spans = "", [], {}
    for terminal in element.iter("{*}t"):
        word = need(terminal, "word")
        text += f" {word}" if text else word
        spans[need(terminal, "id")] = span = (len(text) - len(word), len(text))
        lemma = terminal.get("lemma")
        tokens.append(Token(span, None if lemma in ("", "--") else lemma, terminal.get("pos")))
    children = {need(node, "id"): node.findall("{*}edge") for node in element.iter("{*}nt")}

    def expand(references: list[Element]) -> tuple[Span, ...]:
        found, seen = [], set()
        while references:
            reference = references.pop()
            if (name := need(reference, "idref")) in spans:
                found.append(spans[name])
            elif name not in children:
                raise FramellmError(
                    f"{reference.base}, line {reference.sourceline}: the sentence has no node {name}. Correct it."
                )
            elif name not in seen:
                seen.add(name)
                references += children[name]
        return join_spans(text, found)

    for compound in element.iter("{*}splitword"):
        if (name := need(compound, "idref")) not in spans:
            raise FramellmError(
                f"{compound.base}, line {compound.sourceline}: the sentence has no word {name}. Correct it."
            )
        start, end = spans[name]
        for part in compound.iterchildren("{*}part"):
            word = need(part, "word")
            at = next((n for n in range(start, end) if text[n : min(n + len(word), end)].lower() == word.lower()), None)
            # A part may be spelt otherwise than in its compound. It then stands for the rest of the word.
            spans[need(part, "id")] = (min(start, end - 1), end) if at is None else (at, start := at + len(word))

    own = spans.keys() | children.keys()

    # SALSA links some roles to nodes of other sentences, which one sentence cannot hold.
    def fillers(role: Element) -> tuple[Span, ...]:
        return expand([node for node in role.iter("{*}fenode") if node.get("idref") in own])

    annotations = []
    for frame in element.iter("{*}frame"):
        lemma = next((target.get("lemma") for target in frame.iterchildren("{*}target")), None)
        target = expand(frame.findall("{*}target/{*}fenode"))
        roles = [(need(role, "name"), fillers(role)) for role in frame.iterchildren("{*}fe")]
        annotations.append(
            Annotation(
                target=target or None,
                unit=lemma and _unit(lemma, target, tokens),
                frame=need(frame, "name"),
                roles=tuple(Role(name, pieces, covered(text, pieces)) for name, pieces in roles if pieces),
            )
        )
    return Sentence(
        id=element.get("id"), text=text, doc=doc, tokens=tuple(tokens) or None, annotations=tuple(annotations) or None
    )


def _unit(lemma: str, target: tuple[Span, ...], tokens: list[Token]) -> str:
    """The lemma, with FrameNet's suffix for the STTS tag of its words. A verb with a noun in it is a verb."""
    tags = [token.pos or "" for token in tokens if any(token.span[0] < b and a < token.span[1] for a, b in target)]
    suffixes = (
        suffix
        for prefix, suffix in (("V", ".v"), ("N", ".n"), ("ADJ", ".a"))
        if any(t.startswith(prefix) for t in tags)
    )
    return lemma + next(suffixes, "")
