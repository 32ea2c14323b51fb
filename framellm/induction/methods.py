"""From vectors to labels, by each published method. Most cluster each lemma's targets, and then those clusters."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from framellm.errors import FramellmError
from framellm.induction.graph import Labels, Vectors, normalise, sum_by
from framellm.induction.problem import Problem, pair_codes
from framellm.induction.sampling import EXACT_GLOBAL, EXACT_LOCAL, whisper_vectors
from framellm.induction.settings import Settings
from framellm.induction.whispers import renumber
from framellm.workers import HERE, Workers


@dataclass(frozen=True)
class LocalClusters:
    """`of` gives each target's cluster. The others have a row a cluster."""

    of: Labels
    sums: Vectors
    seeds: Labels


def mix(plain: Vectors | None, masked: Vectors | None, alpha: float) -> Vectors:
    """Either may be None where its weight is 0."""
    parts = [weight * normalise(part) for weight, part in ((alpha, plain), (1 - alpha, masked)) if part is not None]
    return normalise(parts[0] if len(parts) == 1 else parts[0] + parts[1])


def cluster(vectors: Vectors, problem: Problem, settings: Settings, seed: int = 0, workers: Workers = HERE) -> Labels:
    """`vectors` are normalised. A method that takes no seeds must be given a problem without any."""
    assert settings.uses_seeds or not problem.known
    if not len(vectors):
        return np.empty(0, np.int64)
    match settings.method:
        case "logistic":
            return _classify(vectors, problem.seeds, settings.regularisation or 1.0)
        case "average":
            from framellm.induction.agglomerative import cut_by_silhouette

            return renumber(cut_by_silhouette(vectors, len(problem.groups)), 0)
        case _:
            return global_step(local_step(vectors, problem, settings, seed, workers), settings, seed)


def local_step(
    vectors: Vectors, problem: Problem, settings: Settings, seed: int, workers: Workers = HERE
) -> LocalClusters:
    """Every lemma starts from the same `seed`, so its clusters do not depend on the other lemmas."""
    if settings.method == "one-step":
        return LocalClusters(np.arange(len(vectors)), vectors, problem.seeds)
    labels = problem.by_lemma(partial(_split, settings, seed), vectors, workers)
    first, of = pair_codes(problem.lemma_codes, labels)
    seeds = np.full(len(first), -1)
    np.maximum.at(seeds, of, problem.seeds)
    return LocalClusters(of, sum_by(vectors, of), seeds)


def global_step(local: LocalClusters, settings: Settings, seed: int) -> Labels:
    assert settings.threshold is not None
    of, sums, seeds = local.of, local.sums, local.seeds
    known = int(seeds.max()) + 1
    if not settings.uses_seeds:
        from framellm.induction.agglomerative import cut_at_similarity

        return renumber(cut_at_similarity(normalise(sums), settings.threshold)[of], 0)
    if settings.strategy == "merger":
        merged = renumber(np.where(seeds >= 0, seeds, known + np.arange(len(seeds))), known)
        of, sums = merged[of], sum_by(sums, merged)
        seeds = np.where(np.arange(len(sums)) < known, np.arange(len(sums)), -1)
    join = partial(whisper_vectors, normalise(sums), settings.threshold, seed=seed, exact=EXACT_GLOBAL)
    if settings.strategy == "distinct":
        frames = seeds[seeds >= 0]
        apart = join(np.where(seeds >= 0, np.cumsum(seeds >= 0) - 1, -1))
        labels = np.concatenate([frames, known + np.arange(len(seeds))])[apart]
    else:
        labels = join(seeds)
    return renumber(labels[of], known)


def _split(settings: Settings, seed: int, _: str, vectors: Vectors, seeds: Labels) -> Labels:
    """One lemma's clusters. Labels above those of `seeds` are new."""
    if settings.method == "one-per-lemma" or len(seeds) == 1:
        return np.where(seeds >= 0, seeds, seeds.max() + 1)
    if settings.method == "yamada-xmeans":
        from framellm.induction.xmeans import xmeans

        return xmeans(vectors, seed)
    assert settings.local_threshold is not None
    if settings.method == "yamada-average":
        from framellm.induction.agglomerative import cut_at_similarity

        return cut_at_similarity(vectors, settings.local_threshold)
    return whisper_vectors(vectors, settings.local_threshold, seeds, seed, EXACT_LOCAL)


def _classify(vectors: Vectors, seeds: Labels, regularisation: float) -> Labels:
    import warnings

    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    if seeds.max() < 1:
        raise FramellmError("Logistic regression needs seeds of at least two frames. Give them with --labelled.")
    model = make_pipeline(StandardScaler(), LogisticRegression(alpha=1 / regularisation, tol=1e-3))
    with warnings.catch_warnings():
        # Hundreds of frames with a few seeds each make scikit-learn suspect a regression problem.
        warnings.filterwarnings("ignore", "The number of unique classes")
        model.fit(vectors[seeds >= 0], seeds[seeds >= 0])
    return np.where(seeds >= 0, seeds, model.predict(vectors))
