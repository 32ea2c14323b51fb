"""FrameNet's verb instances, set up as in the clustering paper."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import framellm
from framellm.encoder.targets import TargetEncoder
from framellm.induction.graph import Labels, Vectors
from framellm.induction.problem import Problem
from framellm.induction.settings import ENCODER, Grouping
from framellm.induction.targets import Target, only_pos, targets_of
from framellm.llm.hub import find_model
from framellm.metrics.clusters import ClusterScores, score_clusters
from framellm.workflows.embedding import vectors_of


@cache
def verbs(split: str) -> list[Target]:
    return targets_of(only_pos(framellm.corpus(split), ["v"]))


def embed(targets: Sequence[Target], encoder: str = ENCODER) -> Callable[[float], Vectors]:
    return vectors_of(targets, TargetEncoder(find_model(encoder, ENCODER)))


def frames_of(targets: Sequence[Target]) -> list[str]:
    return [target.label or "" for target in targets]


@dataclass
class Experiment:
    """The `scored` verbs are clustered together with the training verbs, and come first."""

    scored: list[Target]
    train: list[Target]
    group_by: Grouping

    @cached_property
    def vectors_at(self) -> Callable[[float], Vectors]:
        return embed(self.scored + self.train)

    def problem(self, seeded: bool) -> Problem:
        seeds = [target.label if seeded else None for target in self.train]
        lemmas = [target.group(self.group_by, "en") for target in self.scored + self.train]
        return Problem(lemmas, [*[None] * len(self.scored), *seeds])

    def score(self, problem: Problem, labels: Labels) -> ClusterScores:
        return score_clusters(frames_of(self.scored), problem.names(labels[: len(self.scored)]), problem.known)

    def most_frequent_frame(self, listed: Callable[[str, str], bool] = lambda frame, unit: True) -> list[Hashable]:
        """Of the frames that list the unit, its commonest in training. An unlisted unit is a new cluster."""
        candidates = defaultdict(list)
        for frame in framellm.load_lexicon():
            for unit in frame.units:
                if listed(frame.name, unit.name):
                    candidates[unit.name].append(frame.name)
        counts = Counter((target.annotation.unit, target.label) for target in self.train)
        units = [target.annotation.unit or "" for target in self.scored]
        return [max(candidates[unit], key=lambda f: counts[unit, f]) if candidates[unit] else (unit,) for unit in units]
