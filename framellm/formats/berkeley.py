"""Berkeley FrameNet's XML, in a folder or a zip."""

import os
import re
import zipfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from framellm.annotation import Annotation, Role, Sentence, Span, Token, covered
from framellm.errors import FramellmError
from framellm.formats.archives import ZIP_FAULTS, check_archive
from framellm.formats.definitions import MAX_DEFINITION, plain_definition
from framellm.formats.names import coreness_of
from framellm.formats.xml import Element, check_size, content_of, kind_of, need, parse_bytes, parse_file
from framellm.lexicon import Frame, FrameElement, LexicalUnit, Lexicon, Relation, fold
from framellm.progress import bar

_RELATIONS = "frrelation.xml"


class Release:
    """The files of one FrameNet. `frame/` may lie at the top or inside one more folder."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise FramellmError(f"There is no lexicon at {path}. Give a folder or zip in Berkeley FrameNet's format.")
        self.path = path.resolve()

    def stamp(self, *folders: str) -> list[tuple[str, int, int]]:
        """Changes whenever the relations, or a file in one of `folders`, do."""
        if self.path.is_file():
            paths = [str(self.path)]
        else:
            names = [name for folder in folders for name in self.names(folder)]
            paths = [f"{self.path}/{name}" for name in names + self._relation_files()]
        return [(path, stat.st_size, stat.st_mtime_ns) for path, stat in zip(paths, map(os.stat, paths), strict=True)]

    def names(self, folder: str) -> list[str]:
        """The XML files directly in `folder`, sorted. Its name may be in any case, as on Windows."""
        prefix = f"{self._root}{folder}/".removeprefix("/").replace("//", "/")
        if self.path.is_file():
            found = [name for name in self._members if name[: len(prefix)].lower() == prefix.lower()]
        else:
            spelt = (f"{self._root}{p.name}/" for p in (self.path / self._root).iterdir() if p.name.lower() == folder)
            prefix = min(spelt, default=prefix)
            found = [prefix + p.name for p in (self.path / prefix).iterdir()] if (self.path / prefix).is_dir() else []
        files = ((name, name[len(prefix) :]) for name in found)
        return sorted(name for name, n in files if n.lower().endswith(".xml") and n[0] != "." and "/" not in n)

    def parse(self, name: str) -> Element:
        if self.path.is_dir():
            return parse_file(self.path / name)
        where = f"{self.path}/{name}"
        check_size((member := self._members[name]).file_size, where)
        try:
            with self._zip.open(member) as file:
                # No more than it claims to hold: an unbounded read unpacks everything before it checks.
                raw = file.read(member.file_size)
        except ZIP_FAULTS as error:
            raise FramellmError(f"Cannot unpack {where}: {error}. Replace the zip.") from None
        return parse_bytes(raw, where)

    def lexicon(self) -> Lexicon:
        frames: dict[str, Frame] = {}
        for name in self.names("frame"):
            frame = _frame(self.parse(name))
            if frames.setdefault(frame.name, frame) != frame:
                raise FramellmError(f"{self.path}/{name} defines {frame.name} a second time. Remove one of the files.")
        if not frames:
            raise self._no_frames()
        relations = [
            Relation(need(kind, "name"), need(link, "superFrameName"), need(link, "subFrameName"))
            for name in self._relation_files()
            for kind in self.parse(name).iter("{*}frameRelationType")
            for link in kind.iterchildren("{*}frameRelation")
        ]
        return Lexicon(tuple(frames[name] for name in sorted(frames)), tuple(relations))

    def sentences(self, folder: str) -> Iterator[Sentence]:
        """Everything in `fulltext` or `lu`, with the file's name as `doc`."""
        for name in bar(f"Compiling {folder}/", "files", self.names(folder)):
            yield from read_document(self.parse(name), Path(name).stem)

    def _relation_files(self) -> list[str]:
        return [name for name in self.names("") if name.lower().endswith(_RELATIONS)]

    def _no_frames(self) -> FramellmError:
        return FramellmError(f"{self.path} has no frame/*.xml. Give a folder or zip in Berkeley FrameNet's format.")

    @cached_property
    def _zip(self) -> zipfile.ZipFile:
        try:
            archive = zipfile.ZipFile(self.path)
        except PermissionError:
            raise
        except ZIP_FAULTS:
            raise FramellmError(f"{self.path} is not a whole zip file. Give a FrameNet folder or zip.") from None
        check_archive(archive, self.path)
        return archive

    @cached_property
    def _members(self) -> dict[str, zipfile.ZipInfo]:
        """PowerShell writes names with backslashes."""
        return {member.filename.replace("\\", "/"): member for member in self._zip.infolist()}

    @cached_property
    def _root(self) -> str:
        if self.path.is_file():
            roots = {m[1] for name in self._members if (m := re.match(r"(|[^/]+/)frame/[^./]", name))}
        elif (self.path / "frame").is_dir():
            roots = {""}
        else:
            roots = {f"{folder.parent.name}/" for folder in self.path.glob("*/frame")}
        if len(roots) > 1:
            raise FramellmError(f"{self.path} holds several lexicons: {', '.join(sorted(roots))}. Give one of them.")
        if not roots:
            raise self._no_frames()
        return roots.pop()


def read_document(root: Element, doc: str) -> Iterator[Sentence]:
    """The sentences of a full-text or lexical-unit file. Labels that do not fit the text are left out."""
    kind = kind_of(root)
    if kind not in ("fullTextAnnotation", "lexUnit"):
        raise FramellmError(f"{root.base} holds <{kind}>, not sentences. Give a file from fulltext/ or lu/.")
    unit, frame = root.get("name"), root.get("frame")
    for element in root.iter("{*}sentence"):
        text = content_of(element, "text")
        tokens: list[Token] = []
        annotations = []
        for group in element.iterchildren("{*}annotationSet"):
            layers: dict[str, list[Element]] = {}
            for layer in group.iterchildren("{*}layer"):
                if layer.get("rank", "1") == "1":
                    layers.setdefault(layer.get("name"), []).extend(layer)
            tagged = layers.get("PENN") or layers.get("BNC") or ()
            tokens = tokens or [Token(span, pos=tag.get("name")) for tag in tagged if (span := _span(tag, text))]
            target = {span for label in layers.get("Target", ()) if (span := _span(label, text))}
            if target and group.get("frameName", frame) and group.get("luName", unit):
                annotations.append(
                    Annotation(
                        target=tuple(sorted(target)),
                        unit=group.get("luName", unit),
                        frame=group.get("frameName", frame),
                        roles=_roles(layers.get("FE", []), text, unannotated=group.get("status") == "UNANN"),
                    )
                )
        yield Sentence(
            id=element.get("ID"),
            text=text,
            doc=doc,
            tokens=tuple(sorted(tokens, key=lambda token: token.span)) or None,
            annotations=tuple(annotations) or None,
        )


def _roles(labels: list[Element], text: str, unannotated: bool) -> tuple[Role, ...] | None:
    if unannotated:
        return None
    pieces: dict[str, set[Span]] = {}
    nulls = []
    for label in labels:
        if span := _span(label, text):
            pieces.setdefault(need(label, "name"), set()).add(span)
        elif label.get("itype"):
            nulls.append(Role(need(label, "name"), null=label.get("itype")))
    ordered = sorted((tuple(sorted(spans)), name) for name, spans in pieces.items())
    return (*(Role(name, spans, covered(text, spans)) for spans, name in ordered), *nulls)


def _span(label: Element, text: str) -> Span | None:
    first, last = label.get("start"), label.get("end")
    if not first or not last:
        return None
    try:
        start, end = int(first), int(last) + 1
    except ValueError:
        raise FramellmError(f"{label.base}, line {label.sourceline}: start and end must be whole numbers.") from None
    return (start, end) if 0 <= start < end <= len(text) else None


def _frame(root: Element) -> Frame:
    if (kind := kind_of(root)) != "frame":
        raise FramellmError(f"{root.base} holds <{kind}>, not <frame>. Move it out of frame/.")
    elements = root.findall("{*}FE")
    roles = {fold(need(element, "name")) for element in elements}

    def define(element: Element) -> str:
        if len(markup := content_of(element, "definition", tags=True)) > MAX_DEFINITION:
            raise FramellmError(
                f"{root.base}, line {element.sourceline}: the definition is longer than the limit of "
                f"{MAX_DEFINITION:,} characters. Shorten it."
            )
        return plain_definition(markup, roles)

    return Frame(
        need(root, "name"),
        define(root),
        tuple(FrameElement(need(e, "name"), _coreness(e), define(e)) for e in elements),
        tuple(map(_unit, root.iterchildren("{*}lexUnit"))),
    )


def _coreness(element: Element) -> str:
    written = need(element, "coreType")
    try:
        return coreness_of(written)
    except FramellmError as error:
        raise FramellmError(f"{element.base}, line {element.sourceline}: {error}") from None


def _unit(element: Element) -> LexicalUnit:
    name = need(element, "name")
    suffix = re.search(r"\.(\w+)$", name)
    definition = " ".join(content_of(element, "definition").split())
    return LexicalUnit(name, suffix[1] if suffix else element.get("POS", "").lower(), definition)
