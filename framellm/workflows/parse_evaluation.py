"""Score targets, frames and roles: those in a file, or those that a parser finds."""

import os
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from framellm.annotation import Sentence, Span
from framellm.errors import FramellmError
from framellm.formats.sesame import is_sesame
from framellm.framenet.loading import Sentences, load_lexicon, sentences_of
from framellm.lexicon import Lexicon
from framellm.metrics.parses import ParseScores, score_parses
from framellm.metrics.roles import score_roles
from framellm.parsing.conditions import score_labeller
from framellm.parsing.grounding import with_spans
from framellm.parsing.options import RUNTIME, Runtime
from framellm.progress import log
from framellm.storage import PathLike
from framellm.workflows.evaluation import SrlReport, score_baselines


@dataclass(frozen=True)
class SrlEvaluation:
    """`roles` has the four criteria for `predicted` and the baselines. `parsing` has the literature's measures."""

    roles: SrlReport
    parsing: ParseScores


def evaluate_srl(
    gold: Sentences,
    predicted: Sentences | None = None,
    *,
    model: PathLike | None = None,
    runtime: Runtime = RUNTIME,
    lexicon: Lexicon | PathLike | None = None,
) -> SrlEvaluation:
    """Score `predicted`, or run the parser `model` once for each measure, with what that measure gives it."""
    if (predicted is None) == (model is None):
        raise FramellmError("Give either a file of predictions, or a parser as --model.")
    right = list(map(with_spans, sentences_of(gold, lexicon)))
    if predicted is not None:
        given, loaded = list(map(with_spans, sentences_of(predicted, lexicon))), load_lexicon(lexicon)
        if any(isinstance(side, str | os.PathLike) and is_sesame(side) for side in (gold, predicted)):
            given = _respelt(given, right)
        roles, parsing = score_roles(right, given), score_parses(right, given, loaded)
    else:
        from framellm.workflows.models import Model

        parser, answers = Model(model or "", lexicon=lexicon, runtime=runtime), list[Sentence]()
        loaded = parser.parser.inventory.lexicon if lexicon is None else parser.lexicon

        def label(sentences: Sequence[Sentence]) -> list[Sentence]:
            answers[:] = parser.parse(sentences)
            return answers

        # The last condition is the one with the frames given.
        parsing, roles = score_labeller(label, right, loaded), score_roles(right, answers)
    if unknown := {a.frame for s in right for a in s.annotations or () if a.frame and not loaded.get(a.frame)}:
        log.warning(
            "The lexicon lacks gold frames such as %s, so none of their roles is core. Pass --lexicon.", min(unknown)
        )
    return SrlEvaluation({"predicted": roles} | score_baselines(right, loaded), parsing)


def _respelt(predicted: Sequence[Sentence], gold: Sequence[Sentence]) -> list[Sentence]:
    """Move predictions onto the gold text. CoNLL loses the spacing, and Open-SESAME writes rare words as UNK."""
    by_letters: dict[str, deque[Sentence]] = defaultdict(deque)
    by_length: dict[int, list[list[str]]] = defaultdict(list)
    for sentence in gold:
        by_letters["".join(forms := _forms(sentence))].append(sentence)
        by_length[len(forms)].append(forms)

    def respell(sentence: Sentence) -> Sentence:
        own = _forms(sentence)
        fitting = (f for f in by_length[len(own)] if all(a in (b, "unk") for a, b in zip(own, f, strict=True)))
        forms = own if "".join(own) in by_letters else next((f for f in fitting if by_letters["".join(f)]), own)
        if not (twins := by_letters.get("".join(forms))):
            return sentence
        partner = twins.popleft()
        letters = (at for start, end in partner.words() for at in range(start, end) if not partner.text[at].isspace())
        places = [(word, [next(letters) for _ in form]) for word, form in zip(sentence.words(), forms, strict=True)]

        def move(spans: Sequence[Span] | None) -> tuple[Span, ...]:
            covered = (
                [at for (a, b), ats in places if a < end and start < b for at in ats] for start, end in spans or ()
            )
            return tuple((ats[0], ats[-1] + 1) for ats in covered if ats)

        annotations = tuple(
            replace(a, target=move(a.target), roles=a.roles and tuple(replace(r, spans=move(r.spans)) for r in a.roles))
            for a in sentence.annotations or ()
        )
        return replace(partner, annotations=annotations)

    return list(map(respell, predicted))


def _forms(sentence: Sentence) -> list[str]:
    """Lower case, with one letter for each letter of the text."""
    return [
        "".join(c.lower()[0] for c in sentence.text[start:end] if not c.isspace()) for start, end in sentence.words()
    ]
