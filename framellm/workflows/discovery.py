"""The result of induction: to save, to review, to grow a lexicon from, and to label new text with."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from numpy.typing import ArrayLike

from framellm.annotation import Annotation, Level, Sentence
from framellm.errors import FramellmError
from framellm.formats.sentences import read_sentences
from framellm.formats.text import read_text
from framellm.framenet.loading import load_lexicon
from framellm.induction import review
from framellm.induction.description import Cluster, describe, notices
from framellm.induction.findings import Finding, Kind, Status
from framellm.induction.memory import Assigner, Memory
from framellm.induction.settings import Grouping, Settings
from framellm.induction.space import Space
from framellm.induction.targets import Target, key_of, targets_of, word_of
from framellm.lexicon import Lexicon, fold
from framellm.storage import PathLike, digest, refuse_existing, resumable, write_json, write_text
from framellm.templates import render_page
from framellm.workers import Workers
from framellm.workflows.defaults import DISCOVERY_FILES
from framellm.workflows.documents import Source, read_source
from framellm.workflows.embedding import ParserEncoder, TargetFinder, load_encoder, own_vectors, vectors_of
from framellm.workflows.models import Model
from framellm.workflows.outputs import write_sentences

FORMAT = 1
DRAFTS = 20
ALL_GOLD = "Every target already has a person's frame. To label them anew, pass --keep targets."
_ASSIGNED, _ASSIGNED_AT_ONCE = "assign", 8192

Verdict = tuple[str | None, float | None]
"""A target's frame, or None if it has none, and its probability if that is known."""


@dataclass(frozen=True, kw_only=True)
class Record:
    """What `frames.json` is read for. `run` tells its findings from those of another run."""

    format: int = FORMAT
    run: str
    settings: Settings
    encoder: str | None
    parser: str | None
    lexicon: str | None
    lexicon_fingerprint: str | None
    group_by: Grouping
    language: str
    pos: tuple[str, ...]
    seed: int
    seeds: int
    findings: list[Finding]


@dataclass(frozen=True, kw_only=True, repr=False)
class Discovery(Record):
    """`findings` are in order of rank. Each step of a review gives a new `Discovery`, in which the ids are the same.

    `space` has the vectors, for a map and for nearest seeds. It is not saved.
    """

    inputs: Sequence[Sentence] = field(compare=False)
    memory: Memory = field(compare=False)
    space: Space | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        new = sum(frame.new for frame in self.frames)
        return f"<Discovery: {len(self.frames) - new:,} known and {new:,} new frames>"

    @cached_property
    def sentences(self) -> list[Sentence]:
        """The input's, in order, with a frame for every target that was not rejected."""
        verdicts = ((self._sense_frames[sense], None) for sense in self.memory.members.tolist())
        return self._annotated(self.inputs, verdicts, f"induce:{self.settings.method}")

    @cached_property
    def frames(self) -> list[Cluster]:
        """Those of `sentences`, largest first."""
        memory = self.memory
        return describe(memory.inventory.senses, self._sense_frames, memory.sums, self.findings, self._known)

    @property
    def finding_ids(self) -> list[int | None]:
        """For each target of `sentences`, in order. A seed has none."""
        return [self.memory.inventory.senses[sense].finding for sense in self.memory.members.tolist()]

    @property
    def notices(self) -> list[str]:
        return notices(self.frames)

    def finding(self, id: int) -> Finding:
        if not isinstance(id, int) or not 0 < id <= len(self.findings):
            raise FramellmError(f"There is no finding {id!r}. Their ids run from 1 to {len(self.findings):,}.")
        return self.findings[id - 1]

    def accept(self, *ids: int) -> "Discovery":
        return self._decided(ids, "accepted")

    def reject(self, *ids: int) -> "Discovery":
        return self._decided(ids, "rejected")

    def rename(self, id: int, frame: str) -> "Discovery":
        """The name of a known frame makes the finding's words units of it. Findings that were merged stay so."""
        own, name = self.finding(id), review.frame_name(frame)
        merged = [f for f in self.findings if f.frame == own.frame] if own.kind == "new frame" else [own]
        return self._with(replace(finding, frame=name) for finding in merged)

    def merge(self, id: int, *others: int) -> "Discovery":
        """The others take the first one's frame, and its status if they are still open."""
        first = self.finding(id)
        return self._with(
            replace(f, frame=first.frame, status=first.status if f.status == "open" else f.status)
            for f in map(self.finding, others)
        )

    def define(self, id: int, definition: str, roles: Iterable[str] | None = None) -> "Discovery":
        finding = self.finding(id)
        return self._with([review.defined(finding, definition, finding.roles if roles is None else roles)])

    def draft(self, model: PathLike | Model, count: int = DRAFTS) -> "Discovery":
        """A language model drafts the definition and roles of the first `count` new frames that have none."""
        from framellm.induction.drafting import draft

        model = model if isinstance(model, Model) else Model(model)
        wanted = [f for f in self.findings if f.kind == "new frame" and f.status != "rejected"]
        defined, first = {f.frame for f in wanted if f.definition or f.roles}, {f.frame: f for f in reversed(wanted)}
        blank = [f for f in wanted if f.frame not in defined and first[f.frame] is f][:count]
        return self._with(draft(blank, model.llm, model.prompts))

    def write_review(self, path: PathLike, *, overwrite: bool = False) -> None:
        """A spreadsheet with a row a finding, to edit and give to `read_review`."""
        refuse_existing(Path(path), overwrite)
        review.write_review(Path(path), self.findings, self.run)

    def read_review(self, path: PathLike) -> "Discovery":
        return self._with(review.read_review(Path(path), {f.id: f for f in self.findings}, self.run))

    def grow(self, lexicon: Lexicon | PathLike | None = None) -> Lexicon:
        """The lexicon, by default that of the run, with the accepted findings."""
        if not any(finding.status == "accepted" for finding in self.findings):
            raise FramellmError("No finding is accepted yet. Accept some with `framellm review`.")
        if lexicon is None and not self.lexicon_fingerprint:
            raise FramellmError("This run had no lexicon. Name the one to grow with --lexicon.")
        base = load_lexicon(self.lexicon if lexicon is None else lexicon)
        if lexicon is None and base.fingerprint != self.lexicon_fingerprint:
            raise FramellmError("The lexicon of this run has changed or moved. Name the one to grow with --lexicon.")
        return review.grow(base, self.findings, self._known)

    def assign(
        self,
        sentences: Source,
        *,
        keep: Level | None = None,
        vectors: PathLike | ArrayLike | None = None,
        ray: str | None = None,
        **reading: Any,
    ) -> Iterator[Sentence]:
        """Label new text as a stream, with no clustering. `reading` is as for `read_documents`."""
        assigner, workers = Assigner(self.memory, self._sense_frames), Workers(ray)
        if (vectors is None) == (self.encoder is None):
            raise FramellmError("Give --vectors if the run had your own, and only then.")
        encoder = load_encoder(self.encoder) if self.encoder else None
        shared = isinstance(encoder, ParserEncoder) and self.parser == self.encoder
        find = TargetFinder(self.pos, self.language, encoder if shared else self.parser)  # type: ignore[arg-type]
        remaining = read_source(sentences, keep=keep, language=self.language, **reading)

        def blocks() -> Iterator[Sentence]:
            gold = set[bool]()
            while block := list(islice(remaining, _ASSIGNED_AT_ONCE if encoder else None)):
                targets = targets_of(block := find(block, workers))
                gold.update(bool(target.label) for target in targets)
                if self.group_by == "unit" and not all(target.annotation.unit for target in targets):
                    raise FramellmError("The run knew each target's unit, and this input does not. Give tagged text.")
                if encoder:
                    space = vectors_of(targets, encoder, workers)(self.settings.alpha)
                else:
                    space = own_vectors(vectors, len(targets))  # type: ignore[arg-type]
                lemmas = [key_of(target.group(self.group_by, self.language)) for target in targets]
                yield from self._annotated(block, assigner.assign(lemmas, space), _ASSIGNED)
            if gold == {True}:
                raise FramellmError(ALL_GOLD)

        return blocks()

    def save(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Write `sentences.jsonl`, `frames.json`, `report.html` and `memory.safetensors`."""
        folder = Path(folder)
        record = {f.name: getattr(self, f.name) for f in fields(Record)}
        sentences, job = self.sentences, {"run": self.run, "findings": digest(self.findings)}
        with resumable(folder, job, DISCOVERY_FILES, overwrite):
            write_sentences(folder / "sentences.jsonl", sentences, overwrite=True)
            write_text(folder / "report.html", render_page("frames.html", found=self))
            self.memory.write(folder)
            summary = record | {"notices": self.notices, "frames": self.frames}
            write_json(folder / "frames.json", msgspec.to_builtins(summary))

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.memory.inventory.known)

    @cached_property
    def _sense_frames(self) -> list[str | None]:
        def frame(unit: str, finding: Finding) -> str | None:
            # A reviewer may have added the part of speech that an untagged word lacked.
            kept = unit in finding.units or any(fold(unit) in (fold(u), fold(word_of(u))) for u in finding.units)
            return finding.frame if kept and finding.status != "rejected" else None

        return [s.frame or frame(s.unit, self.finding(s.finding or 0)) for s in self.memory.inventory.senses]

    def _decided(self, ids: Sequence[int], status: Status) -> "Discovery":
        """The open findings that were merged with one go with it."""
        chosen = list(map(self.finding, ids))
        frames = {finding.frame for finding in chosen if finding.kind == "new frame"}
        chosen += (finding for finding in self.findings if finding.frame in frames and finding.status == "open")
        return self._with(replace(finding, status=status) for finding in chosen)

    def _with(self, changed: Iterable[Finding]) -> "Discovery":
        """Harmless spellings of a frame's name are one frame, and a finding's kind follows its frame."""
        changes = {finding.id: finding for finding in changed}
        others = (finding.frame for finding in self.findings if finding.id not in changes)
        names = {fold(name): name for name in (*others, *self.memory.inventory.known)}

        def settled(finding: Finding) -> Finding:
            frame = (
                finding.frame if finding.frame in self._known else names.setdefault(fold(finding.frame), finding.frame)
            )
            evoked = self.memory.evoked
            old = all(frame in (*evoked.get(key_of(u), ()), *evoked.get(key_of(word_of(u)), ())) for u in finding.units)
            kind: Kind = "new frame" if frame not in self._known else "evidence" if old else "new unit"
            same = self.finding(finding.id)
            return replace(
                finding, frame=frame, kind=same.kind if (frame, finding.units) == (same.frame, same.units) else kind
            )

        return replace(self, findings=[settled(changes[f.id]) if f.id in changes else f for f in self.findings])

    def _annotated(self, sentences: Iterable[Sentence], verdicts: Iterable[Verdict], source: str) -> list[Sentence]:
        remaining = iter(verdicts)

        def annotate(sentence: Sentence, old: Annotation) -> Annotation:
            if not old.target:
                return old if old.frame else replace(old, error="no target was given")
            frame, score = next(remaining)
            if Target(sentence, old).label:
                return old
            new = (frame not in self._known and (bool(frame) or source == _ASSIGNED)) or None
            # Roles that were labelled for another frame do not hold for this one.
            if old.roles is None or old.frame not in (None, frame):
                return Annotation(old.target, old.unit, frame, score, source, new=new)
            return replace(old, frame=frame, source=source, new=new, score=score, error=None)

        return [
            replace(s, error=s.error or "no target was given")
            if s.annotations is None
            else replace(s, error=None, annotations=tuple(annotate(s, annotation) for annotation in s.annotations))
            for s in sentences
        ]


class _StoredSentences(Sequence[Sentence]):
    """Read when they are first needed, since growing a lexicon and labelling new text do without them."""

    def __init__(self, path: Path, memory: Memory) -> None:
        self._path, self._memory = path, memory

    @cached_property
    def _all(self) -> list[Sentence]:
        sentences, inventory = list(read_sentences(self._path)), self._memory.inventory
        seeds = [bool(inventory.senses[sense].frame) for sense in self._memory.members.tolist()]
        if [bool(target.label) for target in targets_of(sentences)] != seeds:
            raise FramellmError(f"The targets in {self._path} were changed. Restore it, or run `induce` on it.")
        return sentences

    def __getitem__(self, at: Any) -> Any:
        return self._all[at]

    def __len__(self) -> int:
        return len(self._all)


def load_discovery(folder: PathLike) -> Discovery:
    """What `induce` wrote, with its review so far."""
    path = Path(folder, "frames.json")
    if not path.is_file():
        raise FramellmError(f"There is no {path}. Give a folder that `framellm induce` wrote.")
    try:
        stored = msgspec.json.decode(read_text(path), type=dict[str, Any])
        if stored.get("format") != FORMAT:
            raise FramellmError(f"{path} has format {stored.get('format')}, and we read {FORMAT}. Upgrade framellm.")
        record = msgspec.convert(stored, Record)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FramellmError(f"{path} is damaged: {error}. Copy the whole folder again.") from None
    memory = Memory.read(path.parent)
    ids = [finding.id for finding in record.findings]
    if record.run != run_of(memory) or ids != sorted({sense.finding or 0 for sense in memory.inventory.senses} - {0}):
        raise FramellmError(f"The files in {os.fspath(folder)} are not of one run. Run `induce` again.")
    return Discovery(**vars(record), inputs=_StoredSentences(path.with_name("sentences.jsonl"), memory), memory=memory)


def run_of(memory: Memory) -> str:
    """It starts with letters, so that no spreadsheet takes it for a number."""
    return f"run-{digest(memory.inventory.senses)[:8]}"
