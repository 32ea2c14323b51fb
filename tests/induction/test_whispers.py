from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone

from framellm import ChineseWhispers, FramellmError
from framellm.induction import graph
from framellm.induction.graph import normalise, similarity_graph
from framellm.induction.methods import cluster
from framellm.induction.problem import Problem
from framellm.induction.search import search
from framellm.induction.settings import DEFAULTS, STRATEGIES, choose_settings
from framellm.metrics.clusters import score_clusters


def at(*degrees):
    return normalise(np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]))


def blobs(size=20):
    frames = np.repeat(np.arange(3), size)
    return normalise(np.eye(12)[frames] + np.random.default_rng(0).normal(0, 0.05, (3 * size, 12))), frames


def test_blocks_give_the_graph_of_the_dense_matrix(monkeypatch):
    monkeypatch.setattr(graph, "_ROWS", 7)
    monkeypatch.setattr(graph, "_COLUMNS", 11)
    vectors = normalise(np.random.default_rng(0).normal(size=(50, 4)))
    built = similarity_graph(vectors, 0.5)
    matrix = sparse.csr_array((np.ones(len(built.neighbours)), built.neighbours, built.starts), shape=(50, 50))
    assert (matrix.toarray() == ((vectors @ vectors.T >= 0.5) & ~np.eye(50, dtype=bool))).all()


def test_too_many_edges_are_refused(monkeypatch):
    monkeypatch.setattr(graph, "MAX_EDGES", 10)
    with pytest.raises(FramellmError, match="Raise the threshold"):
        ChineseWhispers().fit(np.ones((6, 2)))


def test_the_estimator():
    vectors, frames = blobs()
    assert clone(ChineseWhispers(0.8)).fit_predict(vectors).tolist() == frames.tolist()
    y = np.full(60, -1)
    y[25] = 10**12
    assert ChineseWhispers(0.8).fit_predict(vectors, y)[[0, 20, 40]].tolist() == [10**12 + 1, 10**12, 10**12 + 2]
    assert ChineseWhispers().fit_predict([]).tolist() == []
    assert ChineseWhispers(1).fit_predict([[0, 0], [0.1, 0.7], [0.1, 0.7]]).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("vectors", "y", "message"),
    [
        ([[1, np.nan]], None, "not finite"),
        ([1, 2], None, "shape"),
        ([[1, 2]], ["a"], "whole"),
        ([[1]], [0, 1], "whole"),
    ],
)
def test_bad_input(vectors, y, message):
    with pytest.raises(FramellmError, match=message):
        ChineseWhispers().fit(vectors, y)


@given(st.integers(0, 10**6), st.floats(0, 0.9))
def test_a_sparse_graph_gives_the_same_fixed_point(seed, threshold):
    rng = np.random.default_rng(seed)
    vectors, y = normalise(rng.normal(size=(30, 3))), rng.choice([-1, -1, -1, -1, 0, 1], 30)
    joined = (vectors @ vectors.T >= threshold) & ~np.eye(30, dtype=bool)
    estimator = ChineseWhispers(threshold, random_state=seed)
    labels = estimator.fit_predict(vectors, y)
    assert labels.tolist() == estimator.fit_predict(sparse.coo_array(np.tril(joined)), y).tolist()
    for node in np.flatnonzero(y < 0):
        votes = Counter(labels[joined[node]])
        assert votes[labels[node]] == max(votes.values(), default=0)


@given(
    st.integers(0, 10**6),
    st.sampled_from([("one-step", None), *((m, s) for m in ("paper", "one-per-lemma") for s in STRATEGIES)]),
    st.floats(-1, 1),
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([None, None, "Buy", "Sell", "Pay"])), max_size=30),
)
def test_seeds_never_change_and_no_cluster_holds_two_labels(seed, method, threshold, rows):
    problem = Problem([lemma for lemma, _ in rows], [frame for _, frame in rows])
    vectors = normalise(np.random.default_rng(seed).normal(size=(len(rows), 3)))
    labels = cluster(vectors, problem, choose_settings(method[0], strategy=method[1], threshold=threshold), seed)
    seeded = {(label, frame) for label, frame in zip(labels, problem.frames, strict=True) if frame}
    assert all(problem.names([label]) == [frame] for label, frame in seeded)
    assert len(seeded) == len({label for label, _ in seeded})


@pytest.mark.parametrize(
    ("strategy", "frames"), [("label", {"Wide"}), ("merger", {"Near"}), ("distinct", {"Wide", "Near"})]
)
def test_the_strategies(strategy, frames):
    # The target is joined to two lemmas of Wide and one of Near. Wide's mean, over all its lemmas, lies far away.
    vectors = at(0, 20, -20, 180, 180, 180, 5)
    problem = Problem("tabcden", [None, *["Wide"] * 5, "Near"])
    settings = choose_settings("paper", strategy=strategy)
    assert {problem.names(cluster(vectors, problem, settings, seed))[0] for seed in range(20)} == frames


def test_the_local_step_splits_senses_that_one_cluster_per_lemma_joins():
    vectors, problem = at(0, 2, 90, 92, 91), Problem("aaaab", [None] * 5)
    assert cluster(vectors, problem, DEFAULTS["paper"]).tolist() == [0, 0, 1, 1, 1]
    assert cluster(vectors, problem, choose_settings("one-per-lemma", threshold=0.8)).tolist() == [0, 0, 0, 0, 1]


@pytest.mark.parametrize("method", [method for method in DEFAULTS if method not in ("one-per-lemma", "guided")])
def test_every_method_finds_clear_clusters(method):
    vectors, frames = blobs()
    seeded = [str(frame) if row % 5 < 3 and DEFAULTS[method].uses_seeds else None for row, frame in enumerate(frames)]
    labels = cluster(vectors, Problem("ab" * 30, seeded), DEFAULTS[method])
    assert labels.tolist() == frames.tolist()


def test_the_search_finds_the_alpha_and_threshold_that_work():
    vectors, frames = blobs()

    def score(labels):
        return score_clusters(list(map(str, frames)), labels.tolist()).bcubed_f

    start = choose_settings("one-step", threshold=0.99)
    best, value = search(
        lambda a: vectors if a == 0.3 else vectors[[0] * 60], Problem("a" * 60, [None] * 60), start, score
    )
    assert (best.alpha, value) == (0.3, 1)
    assert best.threshold < 0.99


def test_a_setting_that_the_method_lacks_is_refused():
    with pytest.raises(FramellmError, match="average has no threshold"):
        choose_settings("average", threshold=0.5)
