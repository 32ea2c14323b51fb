"""The measures of the frame-parsing literature: targets, frames, roles, and all three at once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from framellm.annotation import Annotation, Sentence, Span, join_spans, touches
from framellm.lexicon import Lexicon, fold
from framellm.metrics.pairing import pair_sentences, pair_targets
from framellm.metrics.score import RESAMPLES, Score, ratio, signature
from framellm.storage import digest

MEASURES = {
    "targets": "Targets, F1",
    "frames": "Frames, accuracy",
    "frames_ambiguous": "Frames of ambiguous units",
    "frames_without_unit": "Frames, without the unit",
    "roles": "Roles, weighted F1",
    "roles_unweighted": "Roles, F1",
    "end_to_end": "End to end, F1",
}
_CONFUSIONS = 10

type Confusion = tuple[str, str, int]
"""The gold name, the predicted one, and how often."""


@dataclass(frozen=True)
class ParseScores:
    """`given` is how much of the gold the predictions repeat throughout: `text`, `targets` or `frames`."""

    scores: dict[str, Score]
    given: str
    frame_confusions: list[Confusion]
    role_confusions: list[Confusion]
    signature: str


@dataclass(frozen=True, slots=True)
class _Item:
    """One piece of a role."""

    target: tuple[Span, ...]
    frame: str
    role: str
    span: Span | None


def score_parses(gold: Sequence[Sentence], predicted: Sequence[Sentence], lexicon: Lexicon) -> ParseScores:
    """A measure that the gold has nothing for is left out. docs/scoring.md defines them."""
    frames_of = Counter(name for frame in lexicon for name in {unit.name for unit in frame.units})
    core = {(fold(f.name), fold(e.name)) for f in lexicon for e in f.elements if e.coreness == "Core"}
    counts: dict[str, list[tuple[int, float, float]]] = defaultdict(list)
    wrong_frames, wrong_roles = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    same_targets = same_frames = True

    def weigh(items: Counter[_Item]) -> float:
        return sum(times * (1 if (item.frame, item.role) in core else 0.5) for item, times in items.items())

    for number, (sentence, partner) in enumerate(zip(gold, pair_sentences(gold, predicted), strict=True)):
        if not (ours := [annotation for annotation in sentence.annotations or () if annotation.target]):
            continue
        text, theirs = sentence.text, [a for a in (partner and partner.annotations) or () if a.target]
        right, given = _target_words(sentence, ours), _target_words(sentence, theirs)
        counts["targets"].append((number, 2 * len(right & given), len(right) + len(given)))
        same_targets &= {_place(text, a) for a in ours} == {_place(text, a) for a in theirs}
        for annotation, match in pair_targets(ours, theirs):
            if annotation.frame:
                hit = match is not None and fold(match.frame or "") == fold(annotation.frame)
                same_frames &= hit
                counts["frames"].append((number, hit, 1))
                if frames_of[annotation.unit or ""] > 1:
                    counts["frames_ambiguous"].append((number, hit, 1))
                if match and match.frame and not hit:
                    wrong_frames[annotation.frame, match.frame] += 1
            if annotation.roles is not None:
                wanted, found = _items(text, [annotation]), _items(text, [match] if match else [], annotation)
                counts["roles"].append((number, 2 * weigh(wanted & found), weigh(wanted) + weigh(found)))
                counts["roles_unweighted"].append((number, 2 * (wanted & found).total(), (wanted + found).total()))
                wrong_roles.update(_misnamed(annotation, match))
        unknown = {_place(text, a) for a in ours if a.roles is None}
        wanted, found = _items(text, ours), _items(text, (a for a in theirs if _place(text, a) not in unknown))
        counts["end_to_end"].append((number, 2 * (wanted & found).total(), (wanted + found).total()))
    given_level = "text" if not same_targets else "frames" if same_frames else "targets"
    return ParseScores(
        {name: ratio(counts[name]) for name in MEASURES if any(below for _, _, below in counts[name])},
        given_level,
        [(*names, times) for names, times in wrong_frames.most_common(_CONFUSIONS)],
        [(*names, times) for names, times in wrong_roles.most_common(_CONFUSIONS)],
        parse_signature(gold, given_level, lexicon),
    )


def parse_signature(gold: Sequence[Sentence], given: str, lexicon: Lexicon) -> str:
    """Of the lexicon only what the scores depend on counts, so a parser's own copy signs as the original does."""
    entries = [(f.name, [(e.name, e.coreness) for e in f.elements], [u.name for u in f.units]) for f in lexicon]
    return signature(
        "parse",
        gold=gold_digest(gold),
        instances=sum(len(sentence.annotations or ()) for sentence in gold),
        lexicon=digest(entries),
        given=given.replace(" ", "-"),
        match="offsets",
        pieces="apart",
        weights="Core=1,other=0.5",
        bootstrap=RESAMPLES,
    )


def gold_digest(gold: Sequence[Sentence]) -> str:
    return digest(
        [
            (s.text, [(a.frame, a.target, [(r.name, r.spans) for r in a.overt_roles]) for a in s.annotations or ()])
            for s in gold
        ]
    )


def _place(text: str, annotation: Annotation) -> tuple[Span, ...]:
    return join_spans(text, annotation.target or ())


def _target_words(sentence: Sentence, annotations: Iterable[Annotation]) -> set[Span]:
    spans = [span for annotation in annotations for span in annotation.target or ()]
    return {word for word in sentence.words() if touches(word, spans)}


def _items(text: str, annotations: Iterable[Annotation], owner: Annotation | None = None) -> Counter[_Item]:
    """With an `owner`, the pieces count as that target's."""
    return Counter(
        _Item(_place(text, owner or annotation), fold(annotation.frame or ""), fold(role.name), span)
        for annotation in annotations
        for role in annotation.overt_roles
        for span in role.spans or [None]
    )


def _misnamed(gold: Annotation, predicted: Annotation | None) -> Iterator[tuple[str, str]]:
    """The right words in the right frame, under another role."""
    if predicted and fold(predicted.frame or "") == fold(gold.frame or ""):
        names = {span: role.name for role in predicted.overt_roles for span in role.spans}
        for role in gold.overt_roles:
            for name in (names[span] for span in role.spans if span in names):
                if fold(name) != fold(role.name):
                    yield f"{gold.frame}.{role.name}", name
