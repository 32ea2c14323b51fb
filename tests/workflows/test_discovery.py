import json
import os
import subprocess
import sys

import numpy as np
import pytest

import framellm
from framellm import Annotation, FramellmError, Role, Sentence
from framellm.annotation import Token
from framellm.encoder.network import Network
from framellm.induction.settings import DEFAULTS


def sentence(word, frame=None, **fields):
    return Sentence(text=f"Bo {word} it", annotations=(Annotation(((3, 3 + len(word)),), frame=frame, **fields),))


def frames(found):
    return [annotation.frame for s in found.sentences for annotation in s.annotations]


def test_close_seeds_keep_their_labels_and_the_rest_is_described(tmp_path):
    inputs = [sentence("bought", "Commerce_buy"), sentence("sold", "Commerce_sell"), sentence("buys")]
    inputs += [sentence("sang"), sentence("hums"), sentence("sings")]
    vectors = [[1, 0, 0], [1, 0.01, 0], [1, -0.9, 0], [0, 0.1, 1], [0, 0.4, 1], [0, 0.2, 1]]
    found = framellm.induce(inputs, vectors=vectors, method="paper")
    assert found.sentences[:2] == inputs[:2]
    assert frames(found)[2:] == ["Commerce_buy", "Sing_hum", "Sing_hum", "Sing_hum"]
    assert [(s.annotations[0].new, s.annotations[0].source) for s in found.sentences[2:4]] == [
        (None, "induce:paper"),
        (True, "induce:paper"),
    ]
    found.save(tmp_path)
    new, buy, _ = json.loads((tmp_path / "frames.json").read_bytes())["frames"]
    assert (new["size"], new["words"], new["sentences"][0]["text"]) == (3, {"sing": 2, "hum": 1}, "Bo sings it")
    assert list(new["nearest"]) == ["Commerce_sell", "Commerce_buy"]
    assert (buy["size"], buy["seeds"], list(buy["nearest"])) == (2, 1, ["Commerce_sell"])

    gold = [
        sentence(s.text.split()[1], frame)
        for s, frame in zip(inputs, ["Commerce_buy"] * 3 + ["Singing"] * 3, strict=True)
    ]
    scores = framellm.evaluate_clusters(gold, tmp_path / "sentences.jsonl")
    assert (scores.instances, scores.accuracy, scores.new_frame_f1, scores.bcubed_f) == (4, 1, 1, 1)


def test_one_seed_gives_the_same_files_under_any_hash_seed(tmp_path):
    rng = np.random.default_rng(0)
    inputs = [sentence(f"w{rng.integers(20)}", f"F{rng.integers(5)}" if n % 9 == 0 else None) for n in range(200)]
    framellm.write_sentences(tmp_path / "in.jsonl", inputs)
    np.save(tmp_path / "v.npy", rng.normal(size=(200, 5)))

    def files(hash_seed):
        command = [sys.executable, "-m", "framellm", "induce", "in.jsonl", "--vectors", "v.npy", "-o", hash_seed]
        subprocess.run(command, check=True, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": hash_seed})
        return {path.name: path.read_bytes() for path in (tmp_path / hash_seed).iterdir()}

    assert files("1") == files("2")


@pytest.mark.parametrize("method", [method for method in DEFAULTS if method != "logistic"])
@pytest.mark.parametrize("copies", [0, 1, 500])
def test_no_target_one_target_and_many_copies_without_seeds(embedder, tmp_path, method, copies):
    inputs = [Sentence(text="Hmm.", annotations=()), *[sentence("lent")] * copies]
    found = framellm.induce(inputs, labelled=[], lexicon=framellm.Lexicon(()), method=method, encoder=embedder)
    assert (frames(found), found.sentences[0]) == (["Lend"] * copies, inputs[0])
    found.save(tmp_path)
    assert ("has no targets" in (tmp_path / "report.html").read_text("utf-8")) == (copies == 0)


@pytest.mark.parametrize(("threshold", "notice"), [(-1, "One giant cluster"), (1, "are singletons")])
def test_the_report_says_when_a_threshold_is_off(tmp_path, threshold, notice):
    inputs = [sentence(f"<script>{n}") for n in range(10)]
    framellm.induce(inputs, vectors=np.eye(10), method="one-step", threshold=threshold).save(tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert notice in page
    assert "Bo <mark>&lt;script&gt;0</mark> it" in page and "<script" not in page


def test_another_threshold_embeds_nothing(embedder, monkeypatch):
    inputs = [sentence("lent"), sentence("hummed")]
    low = framellm.induce(inputs, encoder=embedder, method="paper", local_threshold=-1, threshold=-1)
    monkeypatch.setattr(Network, "__init__", None)
    high = framellm.induce(inputs, encoder=embedder, method="paper", local_threshold=1, threshold=1)
    assert (low.seeds, frames(low)[1], frames(high)) == (2, "Singing", ["Lend", "Hum"])


def test_a_models_frame_is_no_seed_and_its_roles_go_with_it():
    guessed = sentence("lent", "Singing", source="parser", roles=(Role("Singer", ((0, 2),)),))
    found = framellm.induce([sentence("lent", "Lending"), guessed], vectors=[[1], [1]])
    assert found.sentences[1] == sentence("lent", "Lending", source="induce:guided")


def test_gold_never_passes_for_a_prediction(embedder):
    with pytest.raises(FramellmError, match="--keep targets"):
        framellm.induce("test", encoder=embedder)
    found = framellm.induce("test", encoder=embedder, keep="targets", method="paper", dev="dev")
    assert framellm.evaluate_clusters("test", found.sentences).instances == 3


def test_tagged_verbs_are_targets_and_untagged_text_is_flagged():
    tagged = Sentence(text="Jörg sang", tokens=(Token((0, 4), pos="PROPN"), Token((5, 9), "singen", "VERB")))
    found = framellm.induce([tagged, Sentence(text="Raw text")], vectors=[[1]])
    assert found.frames[0].words == {"singen": 1}
    assert found.sentences[1].error == "no target was given"


def test_bad_vectors(tmp_path):
    with pytest.raises(FramellmError, match="2 vectors for 1 targets"):
        framellm.induce([sentence("lent")], vectors=np.eye(2))
    np.save(tmp_path / "v.npy", np.array([{}], dtype=object))
    with pytest.raises(FramellmError, match="not an array of numbers"):
        framellm.induce([sentence("lent")], vectors=tmp_path / "v.npy")


def test_the_nearest_seeds_come_first():
    inputs = [sentence("buys"), sentence("sang"), sentence("sold", "Commerce_sell"), sentence("bought", "Commerce_buy")]
    space = framellm.induce(inputs, vectors=[[1, 0], [1, 0], [3, 4], [4, 3]], method="paper").space
    near = [(seed.label, round(cosine, 3)) for seed, cosine in space.nearest_seeds(0, 5)]
    assert near == [("Commerce_buy", 0.8), ("Commerce_sell", 0.6)]


@pytest.mark.parametrize("each", [1, 2, 15])
def test_the_map_keeps_groups_apart(each):
    vectors = np.repeat(np.eye(2, 6), each, 0) + np.random.default_rng(0).normal(0, 0.02, (2 * each, 6))
    points = framellm.induce([sentence("sang")] * len(vectors), vectors=vectors).space.points()
    assert points.min() >= 0 and points.max() <= 1
    first, second = points[:each], points[each:]
    assert np.ptp(first[:, 0]) < abs(first[:, 0].mean() - second[:, 0].mean())
