"""The open-world benchmark: python eval/open_world.py

FrameNet's test set has almost no unknown frames, so each of five folds hides a fifth of the frames and, apart from
those, a fifth of the units. What is hidden loses its lexicon entry, its training instances and its exemplars.
"""

import hashlib
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import framellm
from framellm import Lexicon, Sentence
from framellm.induction.methods import cluster
from framellm.induction.seeds import exemplar_seeds
from framellm.induction.settings import DEFAULTS, ENCODER
from framellm.induction.targets import Target, targets_of
from framellm.metrics.clusters import score_clusters
from framellm.workflows.tables import Cell, Table
from reporting import begin, markdown, spread
from verbs import Experiment, frames_of, verbs

FOLDS = 5


def fold_of(name: str) -> int:
    return int(hashlib.sha256(name.encode()).hexdigest(), 16) % FOLDS


def alone(targets: Sequence[Target]) -> list[Sentence]:
    return [replace(target.sentence, annotations=(target.annotation,)) for target in targets]


def induced(**options: Any) -> list[Hashable]:
    found = framellm.induce(alone(verbs("test")), keep="targets", runs=1, **options)
    return [(t.annotation.frame,) if t.annotation.new else t.annotation.frame for t in targets_of(found.sentences)]


def closed_world() -> Table:
    """By the clustering paper's rule, a frame that no training verb has is right only in a new cluster."""
    test, rows = Experiment(verbs("test"), verbs("train"), "unit"), list[list[Cell]]()
    classified = targets_of(framellm.load().parse(alone(test.scored), keep="targets"))
    for name, predicted in (
        ("No model: the unit's most frequent frame", test.most_frequent_frame()),
        ("The built-in parser, which cannot find new frames", [target.annotation.frame for target in classified]),
        ("The default method, with BERT", induced(encoder=ENCODER)),
        ("The default method, with the built-in parser", induced()),
    ):
        scores, by_paper = (
            score_clusters(frames_of(test.scored), predicted, known)
            for known in ({frame.name for frame in framellm.load_lexicon()}, set(frames_of(test.train)))
        )
        rows.append([name, *(spread([value]) for value in (scores.bcubed_f, scores.accuracy, by_paper.accuracy))])
    columns = ["", "B³ F", "Accuracy", "Accuracy, if only training's frames count as known"]
    return Table("Test verbs by gold unit, with nothing hidden", columns, rows)


def run_fold(fold: int) -> Iterator[tuple[str, list[float | None]]]:
    def listed(frame: str | None, unit: str | None) -> bool:
        return fold not in (fold_of(frame or ""), fold_of(f"{frame}/{unit}"))

    def visible(target: Target) -> bool:
        return listed(target.label, target.annotation.unit)

    test = Experiment(verbs("test"), list(filter(visible, verbs("train"))), "unit")
    known = {frame.name for frame in framellm.load_lexicon() if fold_of(frame.name) != fold}
    problem, settings = test.problem(seeded=True), DEFAULTS["paper"]
    labels = cluster(test.vectors_at(settings.alpha), problem, settings)
    lexicon = Lexicon(
        tuple(
            replace(frame, units=tuple(unit for unit in frame.units if listed(frame.name, unit.name)))
            for frame in framellm.load_lexicon()
            if frame.name in known
        )
    )
    exemplars = alone(list(filter(visible, exemplar_seeds({"v"}, None))))
    systems: dict[str, Sequence[Hashable]] = {
        "No model: the unit's most frequent frame, and a new cluster for an unlisted unit": test.most_frequent_frame(
            listed
        ),
        "The paper's induction settings": problem.names(labels[: len(test.scored)]),
        "The default method, with BERT": induced(
            labelled=alone(test.train), exemplars=exemplars, lexicon=lexicon, encoder=ENCODER
        ),
    }
    for name, predicted in systems.items():
        scores = score_clusters(frames_of(test.scored), predicted, known)
        pairs = zip(test.scored, predicted, strict=True)
        new_units = [target.label == frame for target, frame in pairs if target.label in known and not visible(target)]
        yield name, [scores.bcubed_f, scores.accuracy, scores.new_frame_f1, sum(new_units) / len(new_units)]


def main() -> None:
    begin("The open-world benchmark", "eval/open_world.py")
    folds = [dict(run_fold(fold)) for fold in range(FOLDS)]
    rows: list[list[Cell]] = [
        [name, *map(spread, zip(*(fold[name] for fold in folds), strict=True))] for name in folds[0]
    ]
    columns = ["", "B³ F", "Accuracy", "New-frame F1", "New-unit accuracy"]
    print(markdown(Table("Test verbs by gold unit: mean and standard deviation of five folds", columns, rows)))
    print(markdown(closed_world()))


if __name__ == "__main__":
    main()
