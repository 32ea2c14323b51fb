"""Scores for a model, each beside its baselines."""

import random
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from framellm.annotation import Sentence
from framellm.encoder.similarity import TextSimilarity
from framellm.errors import FramellmError
from framellm.framenet.loading import load_lexicon
from framellm.lexicon import Lexicon
from framellm.llm.hub import find_model
from framellm.metrics.roles import RoleScores, score_roles
from framellm.metrics.score import RESAMPLES, signature
from framellm.parsing.baselines import BASELINES, predict
from framellm.progress import log
from framellm.qa.baselines import baseline_replies
from framellm.qa.replies import answering, read_replies, write_replies
from framellm.qa.scoring import Scorer, Scores, check_scorable
from framellm.qa.stored import lexicon_of, read_split
from framellm.qa.tasks import EMBEDDER, SENTENCE_TASKS, Row
from framellm.qa.wordings import Words, load_wordings
from framellm.storage import PathLike, digest, refuse_existing
from framellm.workflows.models import Model


@dataclass(frozen=True)
class QaReport:
    """`scores[frames][system][task][measure]`, where `frames` is `seen` or `unseen` and `task` may be `all`."""

    scores: dict[str, dict[str, Scores]]
    signature: str


type SrlReport = dict[str, RoleScores]
"""By system, with the baselines last."""


def evaluate_qa(
    dataset: PathLike,
    model: PathLike | None = None,
    *,
    base: PathLike | None = None,
    replies: PathLike | None = None,
    output: PathLike | None = None,
    split: str = "test",
    embedder: str = EMBEDDER,
    lexicon: Lexicon | PathLike | None = None,
    templates: PathLike | None = None,
    skip_failed: bool = False,
    overwrite: bool = False,
) -> QaReport:
    """Score a model, or a JSONL file of `replies` with `id` and `reply`. The model's replies go to `output`.

    The test split is scored together with the unseen frames. For choosing settings, use `split="validation"`.
    """
    if (model is None) == (replies is None) or (replies and output):
        raise FramellmError("Give either --model, with -o if you want its replies, or --replies.")
    if output:
        if Path(output).suffix.lower() != ".jsonl":
            raise FramellmError(f"Cannot write {output}: replies are JSON lines. End the name in .jsonl.")
        refuse_existing(Path(output), overwrite)
    seen = [row for row in read_split(dataset, split) if row.task not in SENTENCE_TASKS]
    sets = {"seen": seen, "unseen": read_split(dataset, "unseen") if split == "test" else []}
    rows = sets["seen"] + sets["unseen"]
    lexicon, words = load_lexicon(lexicon), load_wordings(templates).words
    check_scorable(rows, lexicon)
    if lexicon_of(dataset) not in (None, lexicon.fingerprint):
        log.warning("%s was made from another lexicon than this one. If that is not meant, pass --lexicon.", dataset)
    if model is None:
        given = read_replies(replies or "", rows)
        if not (missing := sum(row.id not in given for row in rows)) < len(rows):
            raise FramellmError(f"No id in {replies} is that of a {split} row. Check the dataset and --split.")
        if missing:
            log.warning("%d of %d rows have no reply, and count as unreadable.", missing, len(rows))
        return score_qa(sets, {"model": given}, lexicon, words, embedder)
    find_model(embedder, EMBEDDER)
    with answering(Model(model, base).llm, rows, skip_failed) as given:
        if output:
            write_replies(Path(output), rows, given)
        return score_qa(sets, {"model": given}, lexicon, words, embedder)


def score_qa(
    sets: Mapping[str, Sequence[Row]],
    systems: Mapping[str, Mapping[str, str]],
    lexicon: Lexicon,
    words: Words,
    embedder: str,
) -> QaReport:
    scorer = Scorer(lexicon, words, TextSimilarity(find_model(embedder, EMBEDDER).location).cosines)
    scores = {}
    for name, rows in sets.items():
        if rows:
            replies = {system: [given.get(row.id, "") for row in rows] for system, given in systems.items()}
            everyone: dict[str, Sequence[str | None]] = {**replies, **baseline_replies(rows, words)}
            scores[name] = {system: scorer.score(rows, texts) for system, texts in everyone.items()}
    data = digest([(row.question, row.answer, row.gold) for rows in sets.values() for row in rows])
    sizes = "+".join(str(len(rows)) for rows in sets.values())
    return QaReport(
        scores, signature("qa", data=data, rows=sizes, closed="F1-of-yes", cosine=embedder, bootstrap=RESAMPLES)
    )


def score_baselines(gold: Sequence[Sentence], lexicon: Lexicon) -> SrlReport:
    return {name: score_roles(gold, predict(name, gold, lexicon)) for name in BASELINES}


def frame_slice(
    sentences: Iterable[Sentence], frames: Collection[str], limit: int | None = None, seed: int = 0
) -> list[Sentence]:
    """The instances of `frames` that have a role, in at most `limit` sentences. The paper's slice is one."""
    kept = [
        replace(sentence, annotations=instances)
        for sentence in sentences
        if (instances := tuple(a for a in sentence.annotations or () if a.frame in frames and a.overt_roles))
    ]
    chosen = random.Random(seed).sample(range(len(kept)), min(limit or len(kept), len(kept)))
    return [kept[at] for at in sorted(chosen)]
