import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from framellm.induction import disk, sampling
from framellm.induction.calibration import GuidedMethod
from framellm.induction.findings import agreement
from framellm.induction.graph import mutual_graph, normalise
from framellm.induction.guided import global_step
from framellm.induction.problem import Problem
from framellm.induction.sampling import whisper_vectors
from framellm.induction.settings import DEFAULTS, choose_settings
from framellm.metrics.clusters import score_clusters


def world(offset, ordered):
    """40 frames of 5 lemmas. Three directions of noise drown the frames, and `offset` makes all cosines high."""
    rng, frames = np.random.default_rng(0), np.tile(np.repeat(np.arange(40), 5), 8)
    lemmas = np.tile(np.arange(200), 8)
    if ordered:
        frames[400:], lemmas[400:] = np.sort(frames[400:]), np.sort(lemmas[400:])
    vectors = rng.normal(size=(40, 48))[frames] + 0.4 * rng.normal(size=(200, 48))[lemmas] + offset
    vectors += rng.normal(size=(1600, 48)) * np.where(np.arange(48) < 3, 6, 0.4)
    # Frames from 32 up are unknown, and so is the last lemma of each frame.
    seeded = (np.arange(1600) >= 400) & (frames < 32) & (lemmas % 5 < 4)
    labels = [f"F{frame}" if seed else None for frame, seed in zip(frames, seeded, strict=True)]
    return normalise(vectors), Problem(list(map(str, lemmas)), labels), [f"F{frame}" for frame in frames]


@pytest.mark.parametrize(("offset", "ordered"), [(0, False), (5, True)])
def test_new_units_and_new_frames_are_found_on_any_scale_of_cosines_and_in_any_order(offset, ordered):
    vectors, problem, gold = world(offset, ordered)
    method = GuidedMethod(vectors, problem)
    labels = method.cluster(method.calibrate(DEFAULTS["guided"], 0), 0)
    scores = score_clusters(gold[:400], problem.names(labels[:400]), problem.known)
    assert min(scores.bcubed_f, scores.accuracy, scores.new_frame_f1) > 0.9
    assert (labels == problem.seeds)[problem.seeds >= 0].all()
    eager = method.cluster(method.calibrate(choose_settings("guided", novelty=10), 0), 0)
    assert (eager >= 32).sum() > (labels >= 32).sum()


def test_a_calibration_is_kept_for_other_input_and_not_for_other_seeds(monkeypatch):
    vectors, problem, _ = world(0, False)
    first = GuidedMethod(vectors, problem).calibrate(DEFAULTS["guided"], 0)
    monkeypatch.setattr(GuidedMethod, "_trials", None)
    fewer = Problem(problem.lemmas[200:], problem.frames[200:])
    assert GuidedMethod(vectors[200:], fewer).calibrate(DEFAULTS["guided"], 0).threshold == first.threshold
    with pytest.raises(TypeError):
        GuidedMethod(-vectors, problem).calibrate(DEFAULTS["guided"], 0)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.booleans())
def test_the_shortcut_keeps_seeds_and_finds_what_the_exact_graph_finds(seed, seeded):
    rng = np.random.default_rng(seed)
    senses = np.concatenate([rng.integers(3, size=600), [3, 3, 4]])
    vectors, seeds = normalise(np.eye(5)[senses] + rng.normal(0, 0.05, (603, 5))), np.full(603, -1)
    seeds[:2] = [7 + senses[0], 7 + senses[1]] if seeded else -1
    labels = whisper_vectors(vectors, 0.8, seeds, seed, exact=50)
    assert score_clusters(list(map(str, senses)), labels.tolist()).bcubed_f == 1
    assert (labels == seeds)[seeds >= 0].all() and (labels[-3:] > seeds.max()).all()


def test_a_lemma_of_200_000_builds_no_large_graph(monkeypatch):
    sizes, build = [], sampling.similarity_graph
    monkeypatch.setattr(sampling, "similarity_graph", lambda rows, cut: sizes.append(len(rows)) or build(rows, cut))
    senses = np.arange(200_000) % 3
    labels = whisper_vectors(np.eye(3, dtype=np.float32)[senses], 0.5, np.full(200_000, -1), 0, exact=300)
    assert len(set(zip(senses, labels, strict=True))) == len(set(labels)) == 3 and max(sizes) <= 301


def test_many_vectors_lie_on_disk():
    vectors = np.random.default_rng(0).random((2 * disk.BLOCK + 1, 3), np.float32)
    stored = disk.on_disk(len(vectors), vectors.__getitem__)
    assert (stored == vectors).all() and not stored.flags.writeable


def test_stability_is_the_best_jaccard_index():
    assert agreement(np.array([0, 0, 0, 1, 2]), np.array([0, 0, 1, 1, 2])).tolist() == [2 / 3, 1 / 2, 1]


@settings(max_examples=15)
@given(st.integers(0, 99), st.integers(0, 40), st.integers(1, 6))
def test_the_mutual_graph_is_that_of_a_full_sort(seed, size, nearest):
    vectors = normalise(np.random.default_rng(seed).normal(size=(size, 4)))
    cosines = vectors @ vectors.T - 9 * np.eye(size)
    among = (np.argsort(np.argsort(-cosines)) < nearest) & (cosines >= 0.3)
    starts, neighbours = mutual_graph(vectors, 0.3, nearest)
    for node, joined in enumerate(among & among.T):
        assert sorted(neighbours[starts[node] : starts[node + 1]]) == np.flatnonzero(joined).tolist()


def test_words_that_all_look_alike_make_no_giant_frame():
    rng, frames = np.random.default_rng(0), np.repeat(np.arange(40), 4)
    means = normalise(2 + rng.normal(size=(40, 64))[frames] + rng.normal(0, 0.3, (160, 64)))
    assert (means @ means.T).min() > 0.55
    found = global_step(means, np.arange(160), 0, 0.55, 0)
    assert score_clusters(list(map(str, frames)), found.tolist()).bcubed_f > 0.9
