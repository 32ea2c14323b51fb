"""Choose a method's settings on dev."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product

from framellm.induction.graph import Labels, Vectors
from framellm.induction.methods import LocalClusters, cluster, global_step, local_step
from framellm.induction.problem import Problem
from framellm.induction.settings import STRATEGIES, Settings
from framellm.progress import bar

ALPHAS = tuple(round(1 - step / 10, 1) for step in range(11))
_STEP = 0.05


def search(
    vectors_at: Callable[[float], Vectors],
    problem: Problem,
    start: Settings,
    score: Callable[[Labels], float],
    alphas: Sequence[float] = ALPHAS,
    seed: int = 0,
) -> tuple[Settings, float]:
    """The best settings and their score.

    Every alpha is tried. The other settings climb from the best of the alpha before, until no neighbour is better:
    masking shifts all cosines, so a fixed grid would spend most of its time on graphs that are far too dense.
    """
    results = []
    for alpha in bar("Tuning", "alphas", alphas):
        start, value = _climb(vectors_at(alpha), problem, replace(start, alpha=alpha), score, seed)
        results.append((start, value))
    return max(results, key=lambda result: result[1])


def _climb(
    vectors: Vectors, problem: Problem, current: Settings, score: Callable[[Labels], float], seed: int
) -> tuple[Settings, float]:
    @cache
    def local(threshold: float | None) -> LocalClusters:
        return local_step(vectors, problem, replace(current, local_threshold=threshold), seed)

    @cache
    def value(settings: Settings) -> float:
        if settings.threshold is None:
            return score(cluster(vectors, problem, settings, seed))
        return score(global_step(local(settings.local_threshold), settings, seed))

    while (best := max([current, *_neighbours(current, bool(problem.known))], key=value)) != current:
        current = best
    return current, value(current)


def _neighbours(settings: Settings, seeded: bool) -> Iterator[Settings]:
    for name, step in product(("local_threshold", "threshold"), (_STEP, -_STEP, 2 * _STEP, -2 * _STEP)):
        if (now := getattr(settings, name)) is not None and 0 <= (moved := round(now + step, 2)) < 1:
            yield replace(settings, **{name: moved})
    if settings.strategy and seeded:
        yield from (replace(settings, strategy=strategy) for strategy in STRATEGIES)
    if settings.regularisation:
        for strength in (settings.regularisation * 10, settings.regularisation / 10):
            yield replace(settings, regularisation=float(f"{strength:.3g}"))
