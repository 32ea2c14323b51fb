"""SemEval-2019 Task 2: one instance a line, with its sentences in a CoNLL-U file apart."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from framellm.annotation import Annotation, Role, Sentence, Span, covered, join_spans, touches
from framellm.errors import FramellmError
from framellm.formats.conllu import read_conllu
from framellm.formats.text import read_lines
from framellm.storage import PathLike, write_text

_UNKNOWN = "unkn"
_POSITIONS = r"[1-9]\d{0,8}(?:_[1-9]\d{0,8})*"
_INSTANCE = re.compile(rf"#?(\S+)\s+({_POSITIONS})\s+([^.\s]+)\.(\S+)(.*)")
_ROLE = re.compile(rf"\s++\S.*?-:-({_POSITIONS})-:-(\S+)")
_ROLES = re.compile(rf"(?>{_ROLE.pattern})*+")


@dataclass(frozen=True)
class Instance:
    line: int
    sentence: str
    positions: tuple[int, ...]
    lemma: str
    frame: str | None
    roles: list[tuple[str, tuple[int, ...]]]


def read_instances(path: PathLike) -> Iterator[Instance]:
    for number, line in read_lines(path):
        if not line.strip():
            continue
        found = _INSTANCE.fullmatch(line.strip())
        if not found or not _ROLES.fullmatch(found[5]):
            raise FramellmError(
                f"{path}, line {number}: a SemEval line looks like `#20010003 5_6 lemma.Frame word-:-2-:-Role`."
            )
        roles = [(name, _positions(positions)) for positions, name in _ROLE.findall(found[5])]
        frame = None if found[4].lower() == _UNKNOWN else found[4]
        yield Instance(number, found[1], _positions(found[2]), found[3], frame, roles)


def read_semeval(path: PathLike, conllu: PathLike) -> Iterator[Sentence]:
    """The sentences that have an instance, in the order of their first."""
    sentences = {(sentence.id or "").removeprefix("#"): sentence for sentence in read_conllu(conllu)}
    annotations = defaultdict(list)
    for instance in read_instances(path):
        where = f"{path}, line {instance.line}"
        if (sentence := sentences.get(instance.sentence)) is None:
            raise FramellmError(f"{where}: {conllu} has no sentence {instance.sentence}. Give the task's own file.")
        fillers = [(name, _spans(sentence, positions, where)) for name, positions in instance.roles]
        annotations[instance.sentence].append(
            Annotation(
                target=_spans(sentence, instance.positions, where),
                unit=f"{instance.lemma}.v",
                frame=instance.frame,
                roles=tuple(Role(name, spans, covered(sentence.text, spans)) for name, spans in fillers) or None,
            )
        )
    return (replace(sentences[name], annotations=tuple(found)) for name, found in annotations.items())


def write_semeval(path: Path, sentences: Iterable[Sentence]) -> None:
    lines = []
    for count, sentence in enumerate(sentences, 1):
        for annotation in sentence.annotations or ():
            if not sentence.id or not annotation.target:
                raise FramellmError(f"Sentence {count} lacks an id or a target, which SemEval needs. Write .jsonl.")
            lemma = (annotation.unit or "").rpartition(".")[0] or covered(sentence.text, annotation.target)
            cells = [f"#{sentence.id.removeprefix('#')}", _numbers(sentence, annotation.target)]
            cells.append(f"{lemma.replace('.', '_')}.{annotation.frame or _UNKNOWN}")
            cells += (
                f"{covered(sentence.text, role.spans)}-:-{_numbers(sentence, role.spans)}-:-{role.name}"
                for role in annotation.roles or ()
                if role.spans
            )
            lines.append(" ".join("_".join(cell.split()) for cell in cells) + "\n")
    write_text(path, "".join(lines))


def _positions(text: str) -> tuple[int, ...]:
    return tuple(sorted(map(int, text.split("_"))))


def _spans(sentence: Sentence, positions: Sequence[int], where: str) -> tuple[Span, ...]:
    words = sentence.words()
    if max(positions) > len(words):
        raise FramellmError(f"{where}: the sentence has {len(words)} words, not {max(positions)}. Check the files.")
    return join_spans(sentence.text, (words[position - 1] for position in positions))


def _numbers(sentence: Sentence, spans: Sequence[Span]) -> str:
    numbered = enumerate(sentence.words(), 1)
    return "_".join(str(n) for n, word in numbered if touches(word, spans))
