"""Run a method under several random seeds, and turn its labels into findings."""

from dataclasses import dataclass, replace

import numpy as np

from framellm.induction.calibration import GuidedMethod
from framellm.induction.findings import Finding, finding_codes, rank_findings
from framellm.induction.graph import Labels, Vectors
from framellm.induction.memory import Inventory, Memory
from framellm.induction.methods import cluster
from framellm.induction.problem import Problem
from framellm.induction.senses import gather_senses, typicality
from framellm.induction.settings import Settings
from framellm.induction.targets import (
    Target,
)
from framellm.workers import Workers


@dataclass(frozen=True)
class Outcome:
    """`runs` has the labels under each random seed, and `learnt` what else `Memory` keeps."""

    settings: Settings
    space: Vectors
    runs: list[Labels]
    learnt: dict[str, np.ndarray]


def run_method(vectors: Vectors, problem: Problem, settings: Settings, seeds: list[int], workers: Workers) -> Outcome:
    if settings.method == "guided" and len(vectors):
        method = GuidedMethod(vectors, problem)
        tunings = [method.calibrate(settings, seed) for seed in seeds]
        runs = [method.cluster(tuning, seed, workers) for tuning, seed in zip(tunings, seeds, strict=True)]
        settings = replace(settings, local_threshold=tunings[0].local_threshold, threshold=tunings[0].threshold)
        return Outcome(
            settings, method.space, runs, vars(method.projection) | {"weights": np.array(tunings[0].weights)}
        )
    seeds = seeds if settings.is_random else seeds[:1]
    if settings.uses_seeds:
        return Outcome(settings, vectors, [cluster(vectors, problem, settings, seed, workers) for seed in seeds], {})
    free, runs = np.flatnonzero(problem.seeds < 0), [problem.seeds.copy() for _ in seeds]
    unseeded = Problem([problem.lemmas[row] for row in free.tolist()], [None] * len(free))
    for labels, seed in zip(runs, seeds, strict=True):
        labels[free] = len(problem.known) + cluster(vectors[free], unseeded, settings, seed, workers)
    return Outcome(settings, vectors, runs, {})


def interpret(
    everyone: list[Target], inputs: int, lemmas: list[str], problem: Problem, outcome: Outcome, inventory: Inventory
) -> tuple[list[Finding], Memory]:
    free, lemma_codes = np.flatnonzero(problem.seeds < 0), Problem(lemmas, ()).lemma_codes
    codes = [finding_codes(labels[free], lemma_codes[free], len(problem.known)) for labels in outcome.runs]
    groups = np.full(len(everyone), codes[0].max(initial=-1) + 1)
    groups[free] = codes[0]
    findings, ids = rank_findings(
        [everyone[row] for row in free.tolist()],
        [lemmas[row] for row in free.tolist()],
        problem.names(outcome.runs[0][free].tolist()),
        codes,
        typicality(outcome.space, groups)[free],
        inventory.evoked(zip(lemmas, problem.frames, strict=True)),
        inventory.known,
    )
    remaining = iter(ids.tolist())
    owners = [frame or next(remaining) for frame in problem.frames]
    senses, sums, members = gather_senses(everyone, lemmas, owners, inputs, outcome.space)
    return findings, Memory(replace(inventory, senses=senses), sums, members[:inputs], **outcome.learnt)
