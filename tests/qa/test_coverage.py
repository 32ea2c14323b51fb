from collections import Counter
from dataclasses import replace
from itertools import islice, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import framellm
from audit import false_labels
from framellm import FramellmError, questions
from framellm.lexicon import Frame, FrameElement
from framellm.llm.exchange import Reply
from framellm.parsing.labeller import LlmLabeller
from framellm.parsing.prompts import Prompts
from framellm.qa.invention import Inventor
from framellm.qa.scoring import Scorer
from framellm.qa.sentences import SentenceRows
from framellm.qa.wordings import load_wordings
from framellm.templates import BUILT_IN
from stories import stories
from tiny import MINI

NAMES = sorted(path.stem for path in (MINI / "frame").glob("*.xml"))


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sets(st.sampled_from(NAMES), min_size=2))
def test_one_round_is_true_balanced_and_complete(tmp_path, lexicon, seed, names):
    unseen, *seen = sorted(names)
    paper, dataset = (questions(seen, unseen=[unseen], seed=seed, tasks="all", coverage=rounds) for rounds in (0, 1))
    dataset.save(tmp_path, overwrite=True)
    assert false_labels(tmp_path, MINI) == []

    rows = dataset.splits["train"]
    assert dataset.splits == paper.splits | {"train": rows}
    assert all(".train." in row.question_template and ".train." in row.answer_template for row in rows)
    verdicts = Counter((row.task, row.gold[0]) for row in rows if row.kind == "closed")
    assert all(verdicts[task, "yes"] == verdicts[task, "no"] for task, _ in verdicts)
    for frame in map(lexicon.frame, seen):
        true = [row for row in rows if row.frame == frame.name and row.gold == ("yes",)]
        assert {row.units[0] for row in true if row.task == "T11"} == {unit.name for unit in frame.units}
        assert {row.roles[0] for row in true if row.task == "T9"} == {e.name for e in frame.core if e.definition}
        asked = {row.roles[0] for row in rows if (row.frame, row.task) == (frame.name, "T14")}
        assert asked == {element.name for element in frame.elements if frame.elements != frame.core}
        paired = {role for row in true if row.task == "T7" for role in row.roles}
        assert paired == {element.name for element in frame.core if frame.core[1:]}


def test_related_frames_give_hard_negatives_unless_unseen():
    def taught(**options):
        return repr(questions("Lending", tasks="all", coverage=4, **options).splits["train"])

    assert "cadge" in taught() and "has as a perspective: Borrowing" in taught()
    assert "cadge" not in taught(unseen="Borrowing") and "Borrowing" not in taught(unseen="Borrowing")
    assert "Sailing" not in taught(unseen="Sailing")


def test_more_tasks_leave_the_papers_rows_alone_and_are_scored(lexicon):
    paper, more = (questions("Lending", tasks=tasks).splits["test"] for tasks in ("paper", "all"))
    assert more[: len(paper)] == paper
    scorer, rows = Scorer(lexicon, load_wordings().words, lambda pairs: [0.0] * len(pairs)), more[len(paper) :]
    scores = scorer.score(rows, [row.answer for row in rows])
    assert [scores[task]["frames_f1"].value for task in ("T12", "T13")] == [1, 1]
    assert scores["T14"]["closed_f1"].value == 1
    row = replace(rows[0], gold=("Borrowing", "Sailing"))
    reply = "Lending has: borrowing, Calm and Singing."
    assert scorer.score([row], [reply])["T12"]["frames_f1"].value == pytest.approx(2 * 1 / (3 + 2))


def test_sentence_rows_are_what_inference_asks_and_reads(lexicon):
    # A reply cannot say which of two like fillers it means, nor give a role in two pieces.
    gold = [s for s in stories(30) if "who" not in s.text and len(set(words := s.text.split())) == len(words)]
    rows = SentenceRows(lexicon, ["Lending"], [], Prompts()).sample(gold, 999, 999, "train", 0)
    answers = {row.question: row.answer for row in rows}

    class Reciter:
        name = "reciter"

        def generate(self, requests, label):
            return [Reply(answers[request.prompt]) for request in requests]

    labelled = LlmLabeller(Reciter(), lexicon, Prompts(), "grounded").label([s.keep("frames") for s in gold])
    assert framellm.evaluate_srl(gold, labelled).roles["predicted"].f1["exact"].value == 1
    assert {row.answer for row in rows if row.task == "S1"} <= {'{"frame": "Lending"}', '{"frame": "Sailing"}'}
    assert any(row.task == "S1" for row in rows)
    assert "Sailing" not in repr(SentenceRows(lexicon, ["Lending"], ["Sailing"], Prompts()).sample(gold, 9, 9, "", 0))


def test_frames_take_turns_at_exemplars_and_only_the_seen_are_repeated(lexicon):
    maker, gold = SentenceRows(lexicon, ["Lending", "Sailing"], [], Prompts()), stories(200)
    assert Counter(row.frame for row in maker.exemplars(gold, 10, 0)) == {"Lending": 5, "Sailing": 5}
    rows = maker.sample(gold, 4, 5, "train", 0, repeats=3)
    assert Counter(row.frame in ("Lending", "Sailing") for row in rows) == {True: 12, False: 5}
    assert len({row.id for row in rows}) == 17


def test_sentences_come_from_the_training_split_alone(tmp_path, lexicon, embedder):
    dataset = questions("all", sentences=50)
    taught = [row.question.replace("**", "") for row in dataset.splits["train"] if row.kind == "sentence"]
    texts = [" ".join(sentence.text.split()) for sentence in framellm.corpus("train")]
    assert taught and all(any(text in question for text in texts) for question in taught)
    assert dataset.splits["test"] == questions("all").splits["test"]
    dataset.save(tmp_path)
    assert "| S2 | the roles in a sentence | sentence |" in (tmp_path / "README.md").read_text()
    with pytest.raises(FramellmError, match="holds no sentences"):
        questions("all", sentences=1, lexicon=lexicon)


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_made_up_sentences_have_true_spans_and_nothing_unseen(lexicon, seed):
    inventor, frame = Inventor(lexicon, ["Sailing"]), lexicon.frame("Lending")
    for sentence in islice(inventor.invent([frame], str(seed)), 20):
        sentence.check()
        (annotation,) = sentence.annotations
        spans = sorted([*annotation.target, *(role.spans[0] for role in annotation.roles)])
        assert all(first[1] < second[0] for first, second in pairwise(spans))
        assert {role.name for role in annotation.roles} <= {element.name for element in frame.elements}
        assert sentence.text[slice(*annotation.target[0])].startswith(annotation.unit[:3])
        assert not set(sentence.text.lower()) & set("[]{}") and "sail" not in sentence.text


def test_a_definition_gives_subject_object_and_prepositions(lexicon):
    names = ("Victim", "Goods", "Cause", "Thief")
    roles = (*(FrameElement(name, "Core", "") for name in names), FrameElement("Time", "Peripheral", ""))
    slots, others = Inventor(lexicon, []).valence(Frame("Theft", "A Thief or Cause takes Goods from a Victim.", roles))
    assert slots == {"subject": "Thief", "object": "Goods"}
    assert others.keys() == {"Victim", "Time"} and others["Victim"] == ["from {thing}"]


def test_made_up_rows_need_no_corpus_and_a_faulty_grammar_is_named(lexicon, tmp_path):
    splits = questions("Lending", invented=20, lexicon=lexicon).splits
    assert [sum(row.task == "S3" for row in splits[split]) for split in ("train", "validation", "test")] == [20, 2, 0]
    grammar = (BUILT_IN / "invented.toml").read_text()
    for old, new, fault in (("{month}", "{moon}", "{moon} is not under"), ("target:", "aim:", "No sentence of")):
        (tmp_path / "invented.toml").write_text(grammar.replace(old, new))
        with pytest.raises(FramellmError, match=fault):
            questions("Lending", invented=1, templates=tmp_path)
