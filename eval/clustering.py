"""Reproduce the FrameNet columns of Tables 2 and 3 of Barteld, Remus et al.: python eval/clustering.py

Settings are searched for on train + dev, scoring dev. The figures are from train + test, scoring test.
"""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from framellm.induction.agglomerative import build_tree, cut_at_count
from framellm.induction.graph import normalise
from framellm.induction.methods import cluster, global_step, local_step
from framellm.induction.search import ALPHAS, search
from framellm.induction.settings import DEFAULTS, Method, Settings
from framellm.metrics.clusters import ClusterScores, score_clusters
from framellm.workflows.tables import Cell, Table
from reporting import begin, markdown, spread
from verbs import Experiment, frames_of, verbs

SEEDS = range(5)


@dataclass(frozen=True)
class Row:
    """Without `settings`, they are searched for."""

    name: str
    method: Method
    seeded: bool
    published: str
    settings: Settings | None = None


IDENTIFICATION = replace(DEFAULTS["paper"], alpha=0.5, threshold=0.7)
TABLE_2 = [
    Row("Yamada, group average", "yamada-average", False, "0.53 / 0.70 / 0.60"),
    Row("Yamada, X-means", "yamada-xmeans", False, "0.53 / 0.68 / 0.60"),
    Row("One-step", "one-step", False, "0.75 / 0.44 / 0.55"),
    Row("One-step, seeded", "one-step", True, "0.80 / 0.46 / 0.59"),
    Row("One cluster per verb", "one-per-lemma", False, "0.84 / 0.64 / 0.72"),
    Row("One cluster per verb, seeded", "one-per-lemma", True, "0.81 / 0.67 / 0.73"),
    Row("Local-global", "paper", False, "0.87 / 0.63 / 0.73"),
    Row("**Local-global, seeded**, published settings", "paper", True, "0.81 / 0.77 / 0.79", DEFAULTS["paper"]),
    Row("The same, our search", "paper", True, ""),
]
TABLE_3 = [
    Row("Logistic regression", "logistic", True, "0.61"),
    Row("One-step, seeded", "one-step", True, "0.33"),
    Row("One cluster per verb, seeded", "one-per-lemma", True, "0.40"),
    Row("**Local-global, seeded**, published settings", "paper", True, "0.69", IDENTIFICATION),
    Row("The same, our search", "paper", True, ""),
]


def tune(row: Row, dev: Experiment, measure: str) -> Settings:
    problem = dev.problem(row.seeded)
    # One logistic regression costs as much as a hundred clusterings.
    alphas = (1.0, 0.7, 0.4) if row.method == "logistic" else ALPHAS
    start = DEFAULTS[row.method]
    return search(dev.vectors_at, problem, start, lambda labels: getattr(dev.score(problem, labels), measure), alphas)[
        0
    ]


def runs(test: Experiment, settings: Settings, seeded: bool) -> list[ClusterScores]:
    """Five seeds for each step that has any."""
    problem, vectors = test.problem(seeded), test.vectors_at(settings.alpha)
    if settings.method == "logistic":
        return [test.score(problem, cluster(vectors, problem, settings))]
    local_seeds = SEEDS if settings.method in ("paper", "yamada-xmeans") else [0]
    steps = [local_step(vectors, problem, settings, seed) for seed in local_seeds]
    global_seeds = SEEDS if settings.uses_seeds else [0]
    return [test.score(problem, global_step(local, settings, seed)) for local in steps for seed in global_seeds]


def yamadas_stop(test: Experiment, dev: Experiment, settings: Settings) -> list[ClusterScores]:
    """Yamada et al. merge until as large a share of pairs is joined as share a frame among dev's units."""

    def joined(labels: object) -> float:
        sizes = np.unique(np.asarray(labels), return_counts=True)[1]
        return float(sizes @ (sizes - 1) / (sizes.sum() * (sizes.sum() - 1)))

    wanted = joined([frame for _, frame in {(target.annotation.unit, target.label) for target in dev.scored}])
    problem = test.problem(seeded=False)
    local = local_step(test.vectors_at(settings.alpha), problem, settings, 0)
    tree = build_tree(normalise(local.sums))
    cuts = (cut_at_count(tree, clusters) for clusters in range(len(tree), 0, -1))
    return [test.score(problem, next(cut for cut in cuts if joined(cut) >= wanted)[local.of])]


def sensitivity(test: Experiment) -> Table:
    """How far one setting moves the rows that differ from the published ones. Nothing is chosen from this table."""
    thresholds = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85)
    lines: list[tuple[str, Method, bool, str]] = [
        ("One-step, B³ F", "one-step", False, "bcubed_f"),
        ("One-step, seeded, accuracy", "one-step", True, "accuracy"),
        ("One cluster per verb, seeded, accuracy", "one-per-lemma", True, "accuracy"),
    ]
    rows: list[list[Cell]] = []
    vectors = test.vectors_at(1.0)
    for name, method, seeded, measure in lines:
        problem = test.problem(seeded)
        labels = (cluster(vectors, problem, replace(DEFAULTS[method], threshold=value)) for value in thresholds)
        rows.append([name, *(spread([getattr(test.score(problem, run), measure)]) for run in labels)])
    return Table("On test by threshold, with plain vectors and one seed", ["", *map(str, thresholds)], rows)


def bcubed(scores: list[ClusterScores]) -> list[Cell]:
    return [spread([getattr(s, f"bcubed_{part}") for s in scores]) for part in ("precision", "recall", "f")]


def accuracy(scores: list[ClusterScores]) -> Cell:
    return spread([s.accuracy for s in scores])


def main() -> None:
    begin("The clustering paper's tables", "eval/clustering.py")
    dev, test = (Experiment(verbs(split), verbs("train"), "lemma") for split in ("dev", "test"))
    by_unit = Experiment(test.scored, test.train, "unit")
    print("Verbs are grouped by the lemma of the surface word, except where a row says otherwise.")
    print("± is the standard deviation over seeds: five local by five global ones, where a step has any.\n")
    induction: list[list[Cell]] = []
    for row in TABLE_2:
        settings = row.settings or tune(row, dev, "bcubed_f")
        induction.append([row.name, *bcubed(runs(test, settings, row.seeded)), row.published, str(settings)])
        if row.method in ("paper", "one-per-lemma") and not row.seeded:
            induction.append(["The same, by gold unit", *bcubed(runs(by_unit, settings, False)), "", ""])
        if not settings.uses_seeds:
            stopped = bcubed(yamadas_stop(test, dev, settings))
            induction.append(["The same, stopped by Yamada's rule", *stopped, row.published, ""])
    identification: list[list[Cell]] = []
    for row in TABLE_3:
        settings = row.settings or tune(row, dev, "accuracy")
        identification.append([row.name, accuracy(runs(test, settings, row.seeded)), row.published, str(settings)])

    name = "Local-global, seeded, published settings, by gold unit"
    induction.append([name, *bcubed(runs(by_unit, DEFAULTS["paper"], True)), "", ""])
    identification.append([name, accuracy(runs(by_unit, IDENTIFICATION, True)), "", ""])
    problem = test.problem(seeded=True)
    size, vectors = len(test.scored), test.vectors_at(1.0)
    for strength in (1, 10):
        labels = LogisticRegression(alpha=1 / strength).fit(vectors[size:], problem.seeds[size:]).predict(vectors)
        name = f"Logistic regression, not standardised, C = {strength}"
        identification.append([name, accuracy([test.score(problem, labels)]), "0.61", ""])
    for name, predicted in (
        ("Baseline: one new cluster per gold unit", [(target.annotation.unit,) for target in test.scored]),
        ("Baseline: the gold unit's most frequent frame", test.most_frequent_frame()),
    ):
        scores = [score_clusters(frames_of(test.scored), predicted, set(frames_of(test.train)))]
        induction.append([name, *bcubed(scores), "", ""])
        identification.append([name, accuracy(scores), "", ""])
    print(markdown(Table("Table 2: induction", ["", "B³ P", "B³ R", "B³ F", "Published", "Settings"], induction)))
    print(markdown(Table("Table 3: identification", ["", "Accuracy", "Published", "Settings"], identification)))
    print(markdown(sensitivity(test)))


if __name__ == "__main__":
    main()
