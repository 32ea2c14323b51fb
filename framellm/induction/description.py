"""Describe each frame of the input, so that a person can judge it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from framellm.induction.disk import blocks
from framellm.induction.findings import TYPICAL, Finding, Typical
from framellm.induction.graph import Vectors, normalise, sum_by
from framellm.induction.senses import Sense
from framellm.induction.targets import word_of

NEAREST = 3


@dataclass(frozen=True)
class Cluster:
    """`size` counts the input's targets. `nearest` has the cosine with the mean seed of other known frames."""

    name: str
    new: bool
    size: int
    seeds: int
    words: dict[str, int]
    sentences: list[Typical]
    nearest: dict[str, float]


def describe(
    senses: Sequence[Sense],
    frames: Sequence[str | None],
    sums: Vectors,
    findings: Sequence[Finding],
    known: Collection[str],
) -> list[Cluster]:
    """Largest first. `frames` has the frame of each sense, or None if it was rejected."""
    words, typical = defaultdict[str, Counter[str]](Counter), defaultdict[str, list[Typical]](list)
    seeds = Counter[str]()
    for sense, frame in zip(senses, frames, strict=True):
        if frame and sense.inputs:
            words[frame][word_of(sense.unit)] += sense.inputs
        if sense.frame:
            seeds[sense.frame] += sense.count
    for finding in sorted(findings, key=lambda finding: -finding.support):
        typical[finding.frame] += finding.sentences if finding.status != "rejected" else ()

    def centres(names: Sequence[str], owners: Sequence[str | None]) -> Vectors:
        codes: dict[str | None, int] = {name: code for code, name in enumerate(names)}
        labels = np.array([codes.get(owner, len(names)) for owner in owners], np.int64)
        return normalise(sum_by(sums, labels, len(names))[: len(names)])

    names, seeded, clusters = list(words), list(seeds), []
    own = centres(names, [frame if sense.inputs else None for sense, frame in zip(senses, frames, strict=True)])
    others = centres(seeded, [sense.frame for sense in senses])
    for block in blocks(len(names), 1024):
        for name, cosines in zip(names[block], own[block] @ others.T, strict=True):
            ranked = [at for at in np.argsort(-cosines, kind="stable")[: NEAREST + 1] if seeded[at] != name]
            clusters.append(
                Cluster(
                    name=name,
                    new=name not in known,
                    size=words[name].total(),
                    seeds=seeds[name],
                    words=dict(words[name].most_common()),
                    sentences=typical[name][:TYPICAL],
                    nearest={seeded[at]: round(float(cosines[at]), 3) for at in ranked[:NEAREST]},
                )
            )
    return sorted(clusters, key=lambda cluster: (-cluster.size, len(cluster.name), cluster.name))


def notices(clusters: Sequence[Cluster]) -> list[str]:
    """What a reader should know before trusting the clusters."""
    total = sum(cluster.size for cluster in clusters)
    if not total:
        return ["The input has no targets, so there is nothing to cluster."]
    if total > 2 and clusters[0].size >= 0.8 * total:
        return [
            f"One giant cluster, {clusters[0].name}, holds {clusters[0].size:,} of the {total:,} targets. "
            "Unless they are really alike, raise the thresholds."
        ]
    alone = sum(cluster.new and cluster.size == 1 for cluster in clusters)
    if total > 1 and alone >= 0.8 * total:
        return [f"{alone:,} of the {total:,} targets are singletons, each in a new cluster. Lower the thresholds."]
    return []
