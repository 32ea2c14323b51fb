"""Set the guided method up from the seeds alone, by hiding some of what they show and finding it again."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from framellm.induction.disk import on_disk
from framellm.induction.graph import Labels, Vectors
from framellm.induction.guide import PRIOR, Guide, Weights, leaning
from framellm.induction.guided import Tuning, global_step, guide_of, local_step, sense_means, with_hints
from framellm.induction.problem import Problem, pair_codes
from framellm.induction.projection import Projection, fit_projection
from framellm.induction.settings import Settings
from framellm.metrics.clusters import score_clusters
from framellm.storage import Shelf, cache_folder, digest
from framellm.workers import HERE, Workers

VERSION = 1
"""Raise this when the same seeds would give another calibration."""

LEAST_SEEDS = 200
_MOST_SEEDS, _MOST_ASKED = 36_000, 2000
_ROUNDS, _STRETCHES, _HIDDEN = 3, 60, 0.2
_PULL, _MOST_TRUST = 0.1, 4
_THRESHOLDS = [step / 20 for step in range(2, 20)]


class GuidedMethod:
    """`vectors` are normalised, and `space` has them after the projection."""

    def __init__(self, vectors: Vectors, problem: Problem) -> None:
        self._vectors, self._problem = vectors, problem
        taught = with_hints(problem)
        self._lessons = problem.seeds if (problem.seeds >= 0).sum() >= LEAST_SEEDS else taught
        rows = _some(np.flatnonzero(taught >= 0), _MOST_SEEDS)
        background = rows if len(rows) > 10 * LEAST_SEEDS else _some(np.arange(len(vectors)), _MOST_SEEDS)
        self.projection = _projection(vectors, problem, taught, rows, background)
        self.space = on_disk(len(vectors), lambda block: self.projection(vectors[block]))
        self._guide = guide_of(self.space, problem, taught)
        self._rows = _some(np.flatnonzero(self._lessons >= 0), _MOST_SEEDS)

    def calibrate(self, settings: Settings, seed: int) -> Tuning:
        """What `settings` give is kept."""
        tuning, distrust = Tuning(), 0.0
        if len(self._rows) >= LEAST_SEEDS:
            shelf, key = Shelf(cache_folder() / "calibrations.sqlite"), f"{self._fingerprint}/{seed}".encode()
            if not (stored := shelf.read([key])):
                shelf.write(stored := {key: msgspec.json.encode(self._fit(seed))})
            tuning, expected = msgspec.json.decode(stored[key], type=tuple[Tuning, float])
            # A lexicon that lacks few of the input's words also lacks few of their senses.
            distrust = float(np.clip(self._guide.unlisted_odds(self._problem) - expected, -_MOST_TRUST, 0))
        given = {name: getattr(settings, name) for name in ("local_threshold", "threshold")}
        weights = tuple(leaning(np.array(tuning.weights), settings.novelty or 0, distrust).tolist())
        return replace(tuning, weights=weights, **{name: value for name, value in given.items() if value is not None})

    def cluster(self, tuning: Tuning, seed: int, workers: Workers = HERE) -> Labels:
        labels, known = local_step(self.space, self._problem, self._guide, tuning, seed, workers), self._guide.size
        return global_step(sense_means(self.space, labels, known), labels, known, tuning.threshold, seed)

    @cached_property
    def _fingerprint(self) -> str:
        """Of all that `_fit` reads. With seeds enough, the input is no part of it."""
        problem, rows = self._problem, self._rows
        lemmas, typical = [problem.lemmas[row] for row in rows.tolist()], rows < len(self._vectors) - problem.atypical
        arrays = [hashlib.sha256(array.data).digest() for array in (self._vectors[rows], self._lessons[rows], typical)]
        return digest((VERSION, arrays, lemmas, [problem.listed.get(lemma) for lemma in lemmas], problem.known))

    def _fit(self, seed: int) -> tuple[Tuning, float]:
        """Also the log odds that a target's lemma has no frame, in the trials."""
        trials = list(self._trials(self._rows, np.random.default_rng(seed)))
        tuning = Tuning(tuple(_fit_weights(trials).tolist()), _local_threshold(trials))
        unlisted = float(np.mean([trial.guide.unlisted_odds(trial.problem) for trial in trials]))
        return replace(tuning, threshold=_global_threshold(trials, tuning, seed)), unlisted

    def _trials(self, rows: Labels, rng: np.random.Generator) -> Iterator[_Trial]:
        """Each asks about a third of the seeds, in stretches, since neighbouring sentences are too much alike."""
        problem, vectors = self._problem, self._vectors[rows]
        lemmas, frames = [problem.lemmas[row] for row in rows], problem.names(self._lessons[rows])
        listed = {lemma: problem.listed.get(lemma, ()) for lemma in sorted(set(lemmas))}
        senses = sorted({*zip(lemmas, frames, strict=True), *((w, f) for w, own in listed.items() for f in own)})
        # Seeds that are unlike the input are asked about only where there is little else.
        typical = int((rows < len(self._vectors) - problem.atypical).sum())
        typical = typical if typical >= LEAST_SEEDS else len(rows)
        # In a file that is sorted by unit or frame, a stretch would take all the seeds of a sense with it.
        ordered = np.mean(np.diff(self._lessons[rows[:typical]]) == 0) > 0.4
        places, turns = rng.permutation(typical) if ordered else np.arange(typical), np.full(len(rows), -1)
        turns[:typical] = (rng.permutation(_STRETCHES) % _ROUNDS)[places * _STRETCHES // typical]
        for turn in range(_ROUNDS):
            gone = {frame for frame in problem.known if rng.random() < _HIDDEN}
            shown = {sense for sense in senses if rng.random() >= _HIDDEN and sense[1] not in gone}
            labels = [
                str(frame) if own != turn and (lemma, frame) in shown else None
                for lemma, frame, own in zip(lemmas, frames, turns, strict=True)
            ]
            left = {lemma: [frame for frame in own if (lemma, frame) in shown] for lemma, own in listed.items()}
            part = Problem(lemmas, labels, left, len(rows) - typical)
            projection = _projection(vectors, part, part.seeds, np.flatnonzero(part.seeds >= 0), np.arange(len(rows)))
            space, asked = projection(vectors), _some(np.flatnonzero(turns == turn), _MOST_ASKED)
            yield _Trial(
                guide_of(space, part, part.seeds),
                Problem([lemmas[row] for row in asked], [None] * len(asked)),
                space[asked],
                np.array([part.codes.get(frames[row], len(part.known)) for row in asked]),
                [str(frames[row]) for row in asked],
            )


@dataclass(frozen=True)
class _Trial:
    """`right` is the guide's number for each target's frame, or for a new one."""

    guide: Guide
    problem: Problem
    vectors: Vectors
    right: Labels
    gold: list[str]


def _some(rows: Labels, most: int) -> Labels:
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def _projection(vectors: Vectors, problem: Problem, taught: Labels, rows: Labels, background: Labels) -> Projection:
    senses = pair_codes(problem.lemma_codes[rows], taught[rows])[1]
    return fit_projection(vectors[rows], taught[rows], senses, vectors[background])


def _fit_weights(trials: list[_Trial]) -> Weights:
    """A conditional logit, drawn towards the prior."""
    from scipy.optimize import minimize

    tables, sizes, observed = [], list[int](), np.zeros(len(PRIOR))
    for trial in trials:
        for lemma, rows in trial.problem.groups.items():
            options, features = trial.guide.options(lemma, trial.vectors[rows], trial.vectors[rows])
            hits = options == trial.right[rows, None]
            # Where the right frame is not even an option, a new one is the lesser mistake.
            hits[~hits.any(1), 0] = True
            observed += features[hits].sum(0)
            tables.append(features.reshape(-1, len(PRIOR)))
            sizes += [options.shape[1]] * len(rows)
    table, starts = np.concatenate(tables, dtype=np.float64), np.cumsum([0, *sizes[:-1]])

    def loss(weights: Weights) -> tuple[float, Weights]:
        logits, away = table @ weights, weights - PRIOR
        totals = np.logaddexp.reduceat(logits, starts)
        expected = np.exp(logits - np.repeat(totals, sizes)) @ table
        return totals.sum() - observed @ weights + _PULL * away @ away, expected - observed + 2 * _PULL * away

    return minimize(loss, PRIOR, jac=True, method="L-BFGS-B").x.round(3)


def _local_threshold(trials: list[_Trial]) -> float:
    """Halfway between the mean cosines of a lemma's targets in one frame and in two."""
    means: dict[bool, list[float]] = {True: [], False: []}
    for trial in trials:
        gold = np.array(trial.gold)
        for rows in (rows for rows in trial.problem.groups.values() if len(rows) > 1):
            first, second = np.triu_indices(len(rows), 1)
            cosines = (trial.vectors[rows] @ trial.vectors[rows].T)[first, second]
            alike = gold[rows][first] == gold[rows][second]
            for same in np.unique(alike).tolist():
                means[same].append(float(cosines[alike == same].mean()))
    if not all(means.values()):
        return Tuning.local_threshold
    return round(float(np.mean(means[True]) + np.mean(means[False])) / 2, 2)


def _global_threshold(trials: list[_Trial], tuning: Tuning, seed: int) -> float:
    """That of the best B³ F, and of equals the nearest to the default."""
    scores = dict.fromkeys(sorted(_THRESHOLDS, key=lambda threshold: abs(threshold - Tuning.threshold)), 0.0)
    for trial in trials:
        labels, known = local_step(trial.vectors, trial.problem, trial.guide, tuning, seed), trial.guide.size
        means = sense_means(trial.vectors, labels, known)
        for threshold in scores:
            found = global_step(means, labels, known, threshold, seed)
            scores[threshold] += score_clusters(trial.gold, found.tolist()).bcubed_f
    return max(scores, key=scores.__getitem__)
