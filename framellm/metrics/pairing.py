"""Find the prediction that belongs to each gold sentence and annotation."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence

from framellm.annotation import Annotation, Sentence, touches
from framellm.errors import FramellmError
from framellm.lexicon import fold


def pair_sentences(gold: Sequence[Sentence], predicted: Sequence[Sentence]) -> list[Sentence | None]:
    """A partner for each gold sentence, in any order: by id and text, or else by text. Offsets need the same text."""
    partners: list[Sentence | None] = [None] * len(gold)
    spare = list(predicted)
    keys: list[Callable[[Sentence], Hashable]] = [lambda s: (s.id, s.text), lambda s: s.text]
    for key in keys:
        places: dict[Hashable, deque[int]] = defaultdict(deque)
        for place, sentence in enumerate(gold):
            if partners[place] is None:
                places[key(sentence)].append(place)
        offered, spare = spare, []
        for sentence in offered:
            if free := places[key(sentence)]:
                partners[free.popleft()] = sentence
            else:
                spare.append(sentence)
    if spare:
        raise FramellmError(
            f"{len(spare)} predicted sentences have no gold sentence of the same text. The first is "
            f"{spare[0].text[:80]!r}. Give the gold file first, and keep the text unchanged."
        )
    return partners


def pair_annotations(
    gold: Sequence[Annotation], predicted: Sequence[Annotation]
) -> Iterator[tuple[Annotation | None, Annotation | None]]:
    """Within a frame: equal targets first, then overlapping ones, then those without one by unit, then by order."""
    unpaired, spare = list(gold), list(predicted)
    for belong in (_same_target, _overlapping, _same_unit, _no_target):
        for ours in list(unpaired):
            frame = fold(ours.frame or "")
            theirs = next((a for a in spare if fold(a.frame or "") == frame and belong(ours, a)), None)
            if theirs is not None:
                unpaired.remove(ours)
                spare.remove(theirs)
                yield ours, theirs
    yield from ((ours, None) for ours in unpaired)
    yield from ((None, theirs) for theirs in spare)


def pair_targets(
    gold: Sequence[Annotation], predicted: Sequence[Annotation]
) -> Iterator[tuple[Annotation, Annotation | None]]:
    """Each gold annotation that has a target, with the prediction for those words, whatever its frame."""
    spare = [annotation for annotation in predicted if annotation.target]
    for ours in gold:
        if ours.target:
            alike = [a for a in spare if _overlapping(a, ours) and min(a.target or ())[0] == min(ours.target)[0]]
            theirs = max(alike, key=lambda a: (a.target == ours.target, a.unit == ours.unit), default=None)
            if theirs is not None:
                spare.remove(theirs)
            yield ours, theirs


def _same_target(a: Annotation, b: Annotation) -> bool:
    return a.target == b.target and a.unit == b.unit


def _overlapping(a: Annotation, b: Annotation) -> bool:
    return any(touches(span, b.target or ()) for span in a.target or ())


def _same_unit(a: Annotation, b: Annotation) -> bool:
    return _no_target(a, b) and a.unit is not None and a.unit == b.unit


def _no_target(a: Annotation, b: Annotation) -> bool:
    return not a.target or not b.target
