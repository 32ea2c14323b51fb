"""Score induced frames against gold ones."""

import os
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from framellm.errors import FramellmError
from framellm.formats.semeval import read_instances
from framellm.framenet.loading import Sentences, load_lexicon, sentences_of
from framellm.induction.seeds import given_seeds, training_seeds
from framellm.induction.targets import Target, targets_of
from framellm.metrics.clusters import ClusterScores, score_clusters
from framellm.metrics.pairing import pair_sentences, pair_targets
from framellm.storage import PathLike

_PROTO_FRAME = "-salsa"
_KNOW_THE_LEXICON = ("induce:guided", "assign")


def evaluate_clusters(
    gold: Sentences,
    predicted: Sentences,
    *,
    labelled: Sentences | None = None,
    exemplars: Sentences | None = None,
    lexicon: PathLike | None = None,
) -> ClusterScores:
    """B³, purity, accuracy and new-frame F1.

    The known frames are those of the seeds, as `induce` finds them. For `guided` with its own seeds they are all.
    Where `predicted` mixes people's labels with a model's, the people's are seeds, and are not scored.
    """
    paths = [Path(source) for source in (gold, predicted) if isinstance(source, str | os.PathLike)]
    if [path.suffix.lower() for path in paths] == [".txt", ".txt"]:
        return _score_semeval(*paths)
    if exemplars is not None:
        labelled = [*sentences_of(labelled or (), lexicon), *sentences_of(exemplars, lexicon)]
    right, given = sentences_of(gold, lexicon), sentences_of(predicted, lexicon)
    targets = targets_of(given)
    mixed = any(target.annotation.source for target in targets)
    frames: list[str] = []
    labels: list[Hashable | None] = []
    for sentence, partner in zip(right, pair_sentences(right, given), strict=True):
        for ours, theirs in pair_targets(sentence.annotations or (), (partner and partner.annotations) or ()):
            seed = mixed and theirs and Target(sentence, theirs).label
            if ours.frame and not ours.frame.endswith(_PROTO_FRAME) and not seed:
                frames.append(ours.frame)
                labels.append(theirs and ((theirs.frame or len(labels),) if theirs.new else theirs.frame))
    if frames and not any(labels):
        raise FramellmError("No predicted target has a frame and the span of a gold one. Check the two files.")
    if labelled is None and not any(isinstance(label, str) for label in labels):
        labelled = ()
    if not mixed:
        targets = [Target(target.sentence, replace(target.annotation, frame=None)) for target in targets]
    known = {target.label for target in targets + given_seeds(labelled or (), lexicon) if target.label}
    if labelled is None and not known and any(target.annotation.source in _KNOW_THE_LEXICON for target in targets):
        known = {frame.name for frame in load_lexicon(lexicon)}
    elif labelled is None and not known:
        known = {seed.label or "" for seed in training_seeds({target.pos for target in targets}, lexicon)}
    return score_clusters(frames, labels, known)


def _score_semeval(gold: Path, predicted: Path) -> ClusterScores:
    """The task's own files need no sentences, and have no known frames."""
    given = {(line.sentence, line.positions): line.frame for line in read_instances(predicted)}
    right = [line for line in read_instances(gold) if line.frame]
    return score_clusters([line.frame or "" for line in right], [given.get((r.sentence, r.positions)) for r in right])
