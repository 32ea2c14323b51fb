"""The result of induction: to save, to review, to grow a lexicon from, and to label new text with."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from numpy.typing import ArrayLike

from framellm.annotation import Level, Sentence
from framellm.errors import FramellmError
from framellm.framenet.loading import load_lexicon
from framellm.induction import review
from framellm.induction.decisions import ASSIGNED, annotated, decided, revised, sense_frames
from framellm.induction.description import Cluster, describe, notices
from framellm.induction.findings import Finding
from framellm.induction.memory import Assigner, Memory
from framellm.induction.space import Space
from framellm.induction.targets import key_of, targets_of
from framellm.lexicon import Lexicon
from framellm.storage import PathLike, digest, refuse_existing, resumable, write_json, write_text
from framellm.templates import render_page
from framellm.workers import Workers
from framellm.workflows.defaults import DISCOVERY_FILES
from framellm.workflows.discovery_folder import Record, read_run
from framellm.workflows.embedding import ParserEncoder, TargetFinder, load_encoder, own_vectors, vectors_of
from framellm.workflows.models import Model
from framellm.workflows.outputs import write_sentences
from framellm.workflows.sources import Source, read_source

DRAFTS = 20
ALL_GOLD = "Every target already has a person's frame. To label them anew, pass --keep targets."
_ASSIGNED_AT_ONCE = 8192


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
        return annotated(self.inputs, verdicts, self._known, f"induce:{self.settings.method}")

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
        """What to know before trusting the clusters, such as that one holds nearly everything."""
        return notices(self.frames)

    def finding(self, id: int) -> Finding:
        if not isinstance(id, int) or not 0 < id <= len(self.findings):
            raise FramellmError(f"There is no finding {id!r}. Their ids run from 1 to {len(self.findings):,}.")
        return self.findings[id - 1]

    def accept(self, *ids: int) -> Discovery:
        """`grow` will add these findings, and the open ones that were merged with them."""
        return self._with(decided(self.findings, list(map(self.finding, ids)), "accepted"))

    def reject(self, *ids: int) -> Discovery:
        """Their targets lose their frame."""
        return self._with(decided(self.findings, list(map(self.finding, ids)), "rejected"))

    def rename(self, id: int, frame: str) -> Discovery:
        """The name of a known frame makes the finding's words units of it. Findings that were merged stay so."""
        own, name = self.finding(id), review.frame_name(frame)
        merged = [f for f in self.findings if f.frame == own.frame] if own.kind == "new frame" else [own]
        return self._with(replace(finding, frame=name) for finding in merged)

    def merge(self, id: int, *others: int) -> Discovery:
        """The others take the first one's frame, and its status if they are still open."""
        first = self.finding(id)
        return self._with(
            replace(f, frame=first.frame, status=first.status if f.status == "open" else f.status)
            for f in map(self.finding, others)
        )

    def define(self, id: int, definition: str, roles: Iterable[str] | None = None) -> Discovery:
        """Set a new frame's definition, and its roles if they are given."""
        finding = self.finding(id)
        return self._with([review.defined(finding, definition, finding.roles if roles is None else roles)])

    def draft(self, model: PathLike | Model, count: int = DRAFTS, *, templates: PathLike | None = None) -> Discovery:
        """A language model drafts the definition and roles of the first `count` new frames that have none."""
        from framellm.induction.drafting import draft

        model = model if isinstance(model, Model) else Model(model, templates=templates)
        wanted = [f for f in self.findings if f.kind == "new frame" and f.status != "rejected"]
        defined, first = {f.frame for f in wanted if f.definition or f.roles}, {f.frame: f for f in reversed(wanted)}
        blank = [f for f in wanted if f.frame not in defined and first[f.frame] is f][:count]
        return self._with(draft(blank, model.llm, model.prompts))

    def write_review(self, path: PathLike, *, overwrite: bool = False) -> None:
        """A spreadsheet with a row a finding, to edit and give to `read_review`."""
        refuse_existing(Path(path), overwrite)
        review.write_review(Path(path), self.findings, self.run)

    def read_review(self, path: PathLike) -> Discovery:
        """Take over the cells that were edited in the sheet."""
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
        parser = encoder if isinstance(encoder, ParserEncoder) and self.parser == self.encoder else self.parser
        find = TargetFinder(self.pos, self.language, parser)
        remaining = read_source(sentences, self.lexicon, keep=keep, language=self.language, **reading)

        def blocks() -> Iterator[Sentence]:
            gold = set[bool]()
            while block := list(islice(remaining, _ASSIGNED_AT_ONCE if encoder else None)):
                targets = targets_of(block := find(block, workers))
                gold.update(bool(target.label) for target in targets)
                if self.group_by == "unit" and not all(target.annotation.unit for target in targets):
                    raise FramellmError("The run knew each target's unit, and this input does not. Give tagged text.")
                if encoder:
                    space = vectors_of(targets, encoder, workers)(self.settings.alpha)
                elif vectors is not None:
                    space = own_vectors(vectors, len(targets))
                lemmas = [key_of(target.group(self.group_by, self.language)) for target in targets]
                yield from annotated(block, assigner.assign(lemmas, space), self._known, ASSIGNED)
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
        return sense_frames(self.memory.inventory.senses, self.findings)

    def _with(self, changed: Iterable[Finding]) -> Discovery:
        return replace(self, findings=revised(self.findings, changed, self.memory))


def load_discovery(folder: PathLike) -> Discovery:
    """What `induce` wrote, with its review so far."""
    record, inputs, memory = read_run(Path(folder))
    return Discovery(**vars(record), inputs=inputs, memory=memory)
