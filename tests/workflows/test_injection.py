import json
import re
import shutil

import pytest

import framellm
from framellm import FramellmError
from framellm.parsing.labeller import LlmLabeller
from framellm.qa import replies
from framellm.workflows import injection
from tiny import MINI


@pytest.fixture
def settings(llama, embedder, monkeypatch):
    monkeypatch.setattr(replies, "MAX_TOKENS", dict.fromkeys(replies.MAX_TOKENS, 8))
    return {"model": llama, "embedder": embedder, "frames": "Lending", "unseen": "Sailing", "coverage": 1}


def test_an_interrupted_run_resumes_and_a_finished_one_is_kept(settings, tmp_path, monkeypatch):
    whole = framellm.inject(output=tmp_path / "whole", settings=settings)
    assert sorted(path.name for path in (tmp_path / "whole").glob("[!.]*")) == [
        "adapter",
        "dataset",
        "predictions",
        "report.html",
        "report.json",
    ]
    assert list(whole.qa.scores["unseen"]) == ["before", "after", "chance", "always yes", "name match"]
    assert whole.srl["after, grounded"].failed == 0
    assert whole.text_loss["before"] != whole.text_loss["after"]
    assert f"{whole.text_loss['after']:.2f}" in (tmp_path / "whole" / "report.html").read_text("utf-8")

    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(LlmLabeller, "label", None)
        framellm.inject(output=tmp_path / "broken", settings=settings)
    finished = (tmp_path / "broken" / "predictions" / "before-qa.jsonl").stat().st_mtime_ns
    monkeypatch.setattr("framellm.llm.training.train_adapter", None)
    assert framellm.inject(output=tmp_path / "broken", settings=settings) == whole
    assert (tmp_path / "broken" / "predictions" / "before-qa.jsonl").stat().st_mtime_ns == finished

    fewer = framellm.inject(output=tmp_path / "broken", settings=settings | {"srl_modes": ["paper"]}, overwrite=True)
    assert fewer.qa == whole.qa and not list((tmp_path / "broken").rglob("*grounded*"))

    monkeypatch.setattr(injection, "score_qa", None)
    assert framellm.inject(output=tmp_path / "whole", settings=settings) == whole
    with pytest.raises(FramellmError, match="--overwrite"):
        framellm.inject(output=tmp_path / "whole", settings=settings | {"seed": 1})

    folder = tmp_path / "whole"
    again = framellm.evaluate_qa(folder, folder / "adapter", embedder=settings["embedder"])
    assert again.signature == whole.qa.signature
    assert again.scores["seen"]["model"]["T3"] == whole.qa.scores["seen"]["after"]["T3"]
    srl = framellm.evaluate_srl(folder / "predictions" / "gold.jsonl", folder / "predictions" / "after-grounded.jsonl")
    assert srl.roles["predicted"] == whole.srl["after, grounded"]


def test_a_lexicon_without_sentences_and_with_markup_in_its_names(settings, tmp_path):
    own = tmp_path / "lexicon"
    shutil.copytree(MINI / "frame", own / "frame")
    path = own / "frame" / "Lending.xml"
    path.write_text(path.read_text().replace('name="Item"', 'name="&lt;script&gt;"'))
    framellm.inject(output=tmp_path / "out", settings=settings | {"lexicon": own})
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "&lt;script&gt;" in page and "<polyline" in page and "was not scored" in page
    assert not re.search(r"<script|<link|src=|url\(", page)
    assert json.loads((tmp_path / "out" / "report.json").read_bytes())["srl"] == {}


def test_a_users_own_rows_train(llama, tmp_path):
    for split in ("train", "validation"):
        (tmp_path / f"{split}.jsonl").write_text('{"question": "Who?", "answer": "Bo."}\n')
    manifest = framellm.train_llm(tmp_path, output=tmp_path / "out", settings={"model": llama, "training.epochs": 2})
    assert (manifest.training["rows"], manifest.training["steps"], manifest.lexicon) == (1, 2, None)


def test_a_mistyped_embedder_fails_before_training(settings, tmp_path):
    with pytest.raises(FramellmError, match="org/mistyped"):
        framellm.inject(output=tmp_path / "out", settings=settings | {"embedder": "org/mistyped"})
    assert not (tmp_path / "out").exists()


def test_replies_to_another_datasets_questions_are_refused(tmp_path):
    framellm.questions("Lending").save(tmp_path)
    other = framellm.questions("Lending", seed=1).splits["test"]
    replies.write_replies(tmp_path / "r.jsonl", other, {row.id: row.answer for row in other})
    with pytest.raises(FramellmError, match="answers another question"):
        framellm.evaluate_qa(tmp_path, replies=tmp_path / "r.jsonl")


def test_roles_given_as_text_are_grounded_and_unannotated_gold_is_not_scored():
    def sentence(text, role):
        return framellm.Sentence(text=text, annotations=(framellm.Annotation(frame="Lending", roles=(role,)),))

    gold = [sentence("Bo lent it", framellm.Role("Lender", text="Bo")), framellm.Sentence(text="Not annotated")]
    for filler, score in (("Bo", 1), ("it", 0), ("Ida", 0)):
        predicted = [sentence(s.text, framellm.Role("Lender", text=filler)) for s in gold]
        scores = framellm.evaluate_srl(gold, predicted).roles
        assert (scores["predicted"].f1["exact"].value, scores["first core roles"].f1["exact"].value) == (score, 0)


def test_training_goes_on_from_an_adapter(settings, tmp_path):
    settings |= {"srl_modes": []}
    first = framellm.inject(output=tmp_path / "first", settings=settings)
    settings |= {"model": tmp_path / "first" / "adapter", "training.learning_rate": 1e-9}
    second = framellm.inject(output=tmp_path / "second", settings=settings)
    assert second.text_loss["before"] == first.text_loss["after"] != first.text_loss["before"]
    assert second.text_loss["after"] == pytest.approx(first.text_loss["after"], abs=1e-5)
    assert second.training["earlier_rows"] == first.training["rows"]

    with pytest.raises(FramellmError, match=r"training\.alpha=32"):
        framellm.train_llm(output=tmp_path / "third", settings=settings | {"training.alpha": 8})
    with pytest.raises(FramellmError, match="would replace"):
        framellm.inject(output=tmp_path / "first", settings=settings, overwrite=True)
    with pytest.raises(FramellmError, match="cannot also write"):
        framellm.train_llm(output=settings["model"], settings=settings, overwrite=True)


@pytest.mark.parametrize(
    ("written", "wanted", "expected"), [(True, 2, []), (True, 1, [1]), (False, 1, []), (False, 2, [2])]
)
def test_a_stage_stopped_around_its_write_is_neither_lost_nor_mistaken(tmp_path, written, wanted, expected):
    def stopped(path):
        if written:
            path.write_text("2")
        raise KeyboardInterrupt

    injection._Stages(tmp_path).make("file", 1, lambda path: path.write_text("1"))
    with pytest.raises(KeyboardInterrupt):
        injection._Stages(tmp_path).make("file", 2, stopped)
    made = []
    injection._Stages(tmp_path).make("file", wanted, lambda _: made.append(wanted))
    assert made == expected
