"""Parse XML within limits, with errors that name the file and the line."""

from pathlib import Path
from typing import Any

from lxml import etree

from framellm.errors import FramellmError

MAX_XML_BYTES = 256 * 2**20
Element = Any


def parse_file(path: Path) -> Element:
    check_size(path.stat().st_size, str(path))
    return parse_bytes(path.read_bytes(), str(path))


def kind_of(element: Element) -> str:
    return etree.QName(element).localname


def need(element: Element, attribute: str) -> str:
    if value := element.get(attribute, "").strip():
        return value
    tag = kind_of(element)
    raise FramellmError(f"{element.base}, line {element.sourceline}: <{tag}> has no {attribute}. Add it.")


def content_of(element: Element, child: str, tags: bool = False) -> str:
    """All the text of a child, also where tags stand in it. With `tags`, those are kept, without their attributes."""

    def inside(node: Element) -> str:
        parts = ((f"<{kind_of(n)}>{inside(n)}</{kind_of(n)}>" if tags else inside(n)) + (n.tail or "") for n in node)
        return (node.text or "") + "".join(parts)

    found = element.find(f"{{*}}{child}")
    return "" if found is None else inside(found)


def check_size(size: int, where: str) -> None:
    if size > MAX_XML_BYTES:
        raise FramellmError(f"{where} is larger than the limit of {MAX_XML_BYTES // 2**20} MB. Split it.")


def parse_bytes(raw: bytes, where: str) -> Element:
    """Entities that the file itself defines are filled in. One that names another file is an error."""
    parser = etree.XMLParser(resolve_entities="internal", remove_comments=True, remove_pis=True, collect_ids=False)
    try:
        return etree.fromstring(raw, parser, base_url=where)
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
            raise FramellmError(f"{where} does not fit into memory. Split it.") from None
        raise FramellmError(f"{where} is not well-formed XML: {error.msg}. Repair or remove the file.") from None
