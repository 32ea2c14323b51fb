"""What a reviewer's decisions do to findings, and to the sentences."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from framellm.annotation import Annotation, Sentence
from framellm.induction.findings import Finding, Kind, Status
from framellm.induction.memory import Memory
from framellm.induction.senses import Sense
from framellm.induction.targets import Target, key_of, word_of
from framellm.lexicon import fold

ASSIGNED = "assign"

type Verdict = tuple[str | None, float | None]
"""A target's frame, or None if it has none, and its probability if that is known."""


def decided(findings: Sequence[Finding], chosen: Sequence[Finding], status: Status) -> list[Finding]:
    """The `chosen` with that status. The open findings that were merged with one go with it."""
    frames = {finding.frame for finding in chosen if finding.kind == "new frame"}
    merged = (finding for finding in findings if finding.frame in frames and finding.status == "open")
    return [replace(finding, status=status) for finding in (*chosen, *merged)]


def revised(findings: Sequence[Finding], changed: Iterable[Finding], memory: Memory) -> list[Finding]:
    """Harmless spellings of a frame's name are one frame, and a finding's kind follows its frame."""
    changes, known, evoked = {finding.id: finding for finding in changed}, set(memory.inventory.known), memory.evoked
    others = (finding.frame for finding in findings if finding.id not in changes)
    names = {fold(name): name for name in (*others, *memory.inventory.known)}

    def settled(new: Finding, old: Finding) -> Finding:
        frame = new.frame if new.frame in known else names.setdefault(fold(new.frame), new.frame)
        listed = all(frame in (*evoked.get(key_of(u), ()), *evoked.get(key_of(word_of(u)), ())) for u in new.units)
        kind: Kind = "new frame" if frame not in known else "evidence" if listed else "new unit"
        return replace(new, frame=frame, kind=old.kind if (frame, new.units) == (old.frame, old.units) else kind)

    return [settled(changes[finding.id], finding) if finding.id in changes else finding for finding in findings]


def sense_frames(senses: Sequence[Sense], findings: Sequence[Finding]) -> list[str | None]:
    """The frame of each sense, or None if its finding was rejected or its unit taken out."""

    def frame(unit: str, finding: Finding) -> str | None:
        # A reviewer may have added the part of speech that an untagged word lacked.
        kept = unit in finding.units or any(fold(unit) in (fold(u), fold(word_of(u))) for u in finding.units)
        return finding.frame if kept and finding.status != "rejected" else None

    return [sense.frame or frame(sense.unit, findings[(sense.finding or 0) - 1]) for sense in senses]


def annotated(
    sentences: Iterable[Sentence], verdicts: Iterable[Verdict], known: Collection[str], source: str
) -> list[Sentence]:
    """There is a verdict for each target, in order. People's labels stay."""
    remaining = iter(verdicts)

    def annotate(sentence: Sentence, old: Annotation) -> Annotation:
        if not old.target:
            return old if old.frame else replace(old, error="no target was given")
        frame, score = next(remaining)
        if Target(sentence, old).label:
            return old
        new = (frame not in known and (bool(frame) or source == ASSIGNED)) or None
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
