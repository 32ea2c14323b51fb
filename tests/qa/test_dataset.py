import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit import false_labels
from framellm import FramellmError, Lexicon, questions
from framellm.qa.stored import lexicon_of, read_split
from tiny import MINI

NAMES = sorted(path.stem for path in (MINI / "frame").glob("*.xml"))


def test_row_counts():
    # Lending has 3 core elements, and 6 verbs and 2 nouns, which make 3 buckets.
    splits = questions("Lending").splits
    train, test = (list(Counter(row.task for row in splits[split]).values()) for split in ("train", "test"))
    assert train == [3, 3, 5, 3, 3, 3, 5, 3, 15, 5, 15]
    assert test == [1, 1, 2, 1, 1, 1, 2, 3, 6, 2, 6]


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sets(st.sampled_from(NAMES), min_size=2))
def test_every_label_is_true(tmp_path, seed, names):
    unseen, *seen = sorted(names)
    questions(seen, unseen=[unseen], seed=seed).save(tmp_path, overwrite=True)
    assert false_labels(tmp_path, MINI) == []


def test_the_audit_sees_a_false_label_in_each_task(tmp_path):
    dataset = questions("Lending,Singing")
    rows = dataset.splits["test"]
    wrong = {row.task: replace(row, frame="Singing") for row in rows if row.frame == "Lending" and row.gold != ("no",)}
    wrong["T5"] = replace(wrong["T5"], gold=("Singing",))
    wrong["T6"] = replace(wrong["T6"], gold=("Song",))
    wrong["T8"] = replace(wrong["T8"], roles=("Song",), question="Song?")
    wrong["T9"] = replace(wrong["T9"], frame="Lending", gold=("no",), answer="No, it is not.")
    replace(dataset, splits=dataset.splits | {"test": list(wrong.values())}).save(tmp_path)
    assert {name.split(":")[0] for name in false_labels(tmp_path, MINI)} == set(wrong)


@pytest.mark.parametrize("seed", range(5))
def test_nothing_of_an_unseen_frame_is_taught(seed):
    splits = questions("Borrowing,Lending", unseen="Juggling", seed=seed).splits
    taught = repr(splits["train"] + splits["validation"]).lower()
    assert not [word for word in ("juggl", "toss", "props", "in the air", "throws") if word in taught]
    assert all(".test." in row.question_template and ".test." in row.answer_template for row in splits["unseen"])


def test_every_frame_that_fits_is_gold():
    (row,) = (row for row in questions("Borrowing").splits["test"] if row.task == "T5")
    assert row.gold == ("Borrowing", "Juggling", "Lending")


def test_related_frames_give_no_distractors():
    rows = [row for seed in range(10) for row in questions("Borrowing,Lending", seed=seed).splits["train"]]
    assert not [row for row in rows if row.frame == "Lending" and row.units in (("borrow.v",), ("cadge.v",))]


def test_a_lexicon_of_one_frame_still_gives_open_rows(lexicon):
    rows = questions("all", lexicon=Lexicon((lexicon.frame("Sailing"),))).splits["train"]
    assert {row.kind for row in rows} == {"open"}


def test_fact_spans_hold_the_fact():
    for row in questions("all").splits["train"]:
        ((start, end),) = row.fact_spans
        if row.task not in ("T4", "T10"):
            assert row.answer[start:end].lower() == row.gold[0].lower()


def test_one_seed_gives_the_same_bytes_in_any_process(tmp_path):
    def files(name, seed, hash_seed):
        command = [
            sys.executable,
            "-m",
            "framellm",
            "questions",
            "--frames",
            "all",
            "--seed",
            seed,
            "-o",
            tmp_path / name,
        ]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": hash_seed})
        return {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}

    assert files("a", "1", "1") == files("b", "1", "2") != files("c", "2", "1")


@pytest.mark.parametrize("unseen", ["Sailing", None])
def test_datasets_opens_every_split(tmp_path, unseen):
    import datasets

    made = questions("Lending", unseen=unseen)
    made.save(tmp_path / "qa")
    loaded = datasets.load_dataset(str(tmp_path / "qa"), cache_dir=str(tmp_path / "cache"))
    assert loaded.num_rows == {split: len(rows) for split, rows in made.splits.items() if rows}
    assert read_split(tmp_path / "qa", "train") == made.splits["train"]
    assert lexicon_of(tmp_path / "qa") == made.lexicon


def test_trl_trains_on_the_files_as_they_are(tmp_path, llama):
    import datasets
    from trl import SFTConfig, SFTTrainer, __version__

    questions("Lending").save(tmp_path / "qa")
    rows = datasets.load_dataset(str(tmp_path / "qa"), split="train", cache_dir=str(tmp_path / "cache"))
    config = SFTConfig(str(tmp_path), max_steps=1, use_cpu=True, bf16=False, report_to="none", save_strategy="no")
    trainer = SFTTrainer(llama, config, train_dataset=rows)
    assert len(trainer.train_dataset) == len(rows)
    assert rows[0]["answer"] in trainer.processing_class.decode(trainer.train_dataset[0]["input_ids"])
    if __version__.startswith("1.15."):
        pytest.skip("This TRL takes its loss with a Triton kernel, so it does not train on a CPU.")
    assert trainer.train().training_loss > 0


def test_a_frame_cannot_be_seen_and_unseen():
    with pytest.raises(FramellmError, match="Lending cannot be both"):
        questions("Lending", unseen="lending")


def test_chosen_tasks_keep_their_rows():
    whole, some = (questions("Lending", tasks=tasks).splits["train"] for tasks in (None, "t4, T1"))
    assert [row.question for row in some] == [row.question for row in whole if row.task in ("T1", "T4")]
    with pytest.raises(FramellmError, match="no task T15"):
        questions("Lending", tasks=["T15"])
