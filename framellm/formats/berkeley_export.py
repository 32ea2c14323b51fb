"""Write a lexicon in Berkeley FrameNet's XML, with the indexes that NLTK's reader needs."""

import html
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from lxml import etree
from lxml.builder import ElementMaker

from framellm.errors import FramellmError
from framellm.formats.xml import Element
from framellm.lexicon import Frame, Lexicon
from framellm.storage import atomic, resumable

_NAMESPACE = "http://framenet.icsi.berkeley.edu"
_E = ElementMaker(namespace=_NAMESPACE, nsmap={None: _NAMESPACE})
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.|\.\.')
_PARTS = ("frame", "lu", "frameIndex.xml", "luIndex.xml", "frRelation.xml", "fulltextIndex.xml", "semTypes.xml")


def can_name_a_file(name: str) -> bool:
    """As each frame's name must."""
    return not _UNSAFE.search(name) and len(name.encode()) <= 250


def write_zip(path: Path, lexicon: Lexicon) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as old:
            _spare(path, (old.read(name) for name in old.namelist() if re.search(r"(^|/)(lu|fulltext)/.*xml$", name)))
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in _files(lexicon):
            archive.writestr(zipfile.ZipInfo(f"{path.stem}/{name}"), content, zipfile.ZIP_DEFLATED)


def write_folder(folder: Path, lexicon: Lexicon, overwrite: bool) -> None:
    _spare(folder, (path.read_bytes() for part in ("fulltext", "lu") for path in folder.glob(f"{part}/*.xml")))
    files = dict(_files(lexicon))
    with resumable(folder, {"job": "lexicon"}, _PARTS, overwrite) as work:
        for name, content in files.items():
            (work / "new" / name).parent.mkdir(parents=True, exist_ok=True)
            (work / "new" / name).write_bytes(content)
        for part in _PARTS:
            if (folder / part).exists():
                (folder / part).rename(work / f"old-{len(list(work.iterdir()))}")
            if (work / "new" / part).exists():
                (work / "new" / part).rename(folder / part)


def _spare(path: Path, documents: Iterable[bytes]) -> None:
    """A release's annotated sentences are never replaced, since a lexicon does not hold them."""
    if any(b"<sentence" in document for document in documents):
        raise FramellmError(f"{path} holds annotated sentences, which would be lost. Choose another name.")


def _files(lexicon: Lexicon) -> Iterator[tuple[str, bytes]]:
    try:
        for name, root in _trees(lexicon):
            yield name, etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
    except ValueError:
        raise FramellmError("The lexicon has a control character, which XML cannot hold. Write it as .json.") from None


def _trees(lexicon: Lexicon) -> Iterator[tuple[str, Element]]:
    numbers = map(str, count(1))
    ids = {frame.name: next(numbers) for frame in lexicon}
    unit_index = _E.luIndex()
    for frame in lexicon:
        if not can_name_a_file(frame.name):
            raise FramellmError(f"The frame {frame.name!r} cannot name a file. Rename it, or write a .json.")
        root = _frame(frame, ids[frame.name], numbers)
        for unit in frame.units:
            own = {"ID": next(numbers), "name": unit.name, "POS": unit.pos.upper(), "status": "Created"}
            lexemes = (
                _E.lexeme(order=str(order), name=word, POS=own["POS"], headword="false", breakBefore="false")
                for order, word in enumerate(unit.word.split(), 1)
            )
            counts = _E.sentenceCount(annotated="0", total="0")
            root.append(_E.lexUnit(own, _E.definition(unit.definition), counts, *lexemes))
            unit_index.append(_E.lu(own, frameName=frame.name, frameID=ids[frame.name], hasAnnotation="false"))
            yield f"lu/lu{own['ID']}.xml", _E.lexUnit(own, _E.header(), frame=frame.name, frameID=ids[frame.name])
        yield f"frame/{frame.name}.xml", root
    yield "frameIndex.xml", _E.frameIndex(*(_E.frame(ID=number, name=name) for name, number in ids.items()))
    yield "luIndex.xml", unit_index
    yield "frRelation.xml", _relations(lexicon, ids, numbers)
    yield "fulltextIndex.xml", _E.fulltextIndex("\n")
    yield "semTypes.xml", _E.semTypes("\n")


def _frame(frame: Frame, number: str, numbers: Iterator[str]) -> Element:
    def definition(text: str) -> Element:
        """The release keeps markup in its definitions, so plain text is escaped once more."""
        return _E.definition(f"<def-root>{html.escape(text, quote=False)}</def-root>")

    elements = (
        _E.FE(definition(element.definition), ID=next(numbers), name=element.name, coreType=element.coreness, abbrev="")
        for element in frame.elements
    )
    return _E.frame(definition(frame.definition), *elements, ID=number, name=frame.name)


def _relations(lexicon: Lexicon, ids: dict[str, str], numbers: Iterator[str]) -> Element:
    kinds = defaultdict(list)
    for link in lexicon.relations:
        if link.parent in ids and link.child in ids:
            ends = {"superFrameName": link.parent, "subFrameName": link.child}
            kinds[link.kind].append(
                _E.frameRelation(ends, ID=next(numbers), supID=ids[link.parent], subID=ids[link.child])
            )
    return _E.frameRelations(
        "\n",
        *(
            _E.frameRelationType(*links, ID=next(numbers), name=kind, superFrameName="Parent", subFrameName="Child")
            for kind, links in kinds.items()
        ),
    )
