import shutil

import pytest

from framellm import FramellmError, corpus, load_lexicon
from framellm.formats.berkeley import Release
from framellm.framenet.examples import frame_examples
from framellm.storage import cache_folder
from tiny import MINI


def summary(part):
    return {s.id: [(a.unit, [role.name for role in a.roles]) for a in s.annotations] for s in corpus(part)}


def test_train_drops_repeats_unannotated_sets_and_labels_off_the_tokens():
    assert summary("train") == {"1": [("hand (over).v", ["Lender", "Item", "Borrower"])], "2": [("hum.v", ["Singer"])]}


def test_test_keeps_unannotated_sets_as_having_no_roles():
    assert summary("test")["5"] == [("lend.v", ["Lender", "Borrower", "Item"]), ("sing.v", [])]


def test_exemplars_lose_held_out_sentences_by_id_and_by_text():
    assert summary("exemplars") == {"1234567890123": [("lend.v", ["Lender"])]}


def test_a_sentence_without_frames_is_not_a_negative():
    assert next(s for s in corpus("fulltext") if s.id == "3").annotations is None


def test_paths_convert():
    assert [s.id for s in corpus(MINI / "fulltext" / "KBEval__atm.xml")] == ["5", "6"]
    assert len(list(corpus(MINI))) == 9
    with pytest.raises(FramellmError, match="one of: train"):
        corpus("tset")


def test_the_second_load_reads_no_xml(lexicon, monkeypatch):
    load_lexicon()
    monkeypatch.setattr(Release, "parse", None)
    assert load_lexicon() == lexicon


@pytest.mark.parametrize("damage", [lambda raw: raw[:-40], lambda raw: raw.replace(b"Baker", b"Maker"), lambda _: b""])
def test_a_damaged_cache_is_built_again(lexicon, damage):
    load_lexicon()
    (path,) = cache_folder().glob("*.zip")
    path.write_bytes(damage(path.read_bytes()))
    assert load_lexicon() == lexicon


def test_an_edit_shows_and_replaces_the_old_entry(tmp_path):
    folder = shutil.copytree(MINI, tmp_path / "own")
    load_lexicon(folder)
    path = folder / "frame" / "Calm.xml"
    path.write_text(path.read_text().replace("Nothing stirs", "All is still"))
    assert load_lexicon(folder).frame("Calm").definition == "All is still."
    assert len(list(cache_folder().glob("*.zip"))) == 1


def test_examples_have_one_annotation_each_and_none_is_held_out():
    found = {frame: {(s.id, len(s.annotations)) for s in sentences} for frame, sentences in frame_examples().items()}
    assert found == {"Lending": {("1", 1), ("1234567890123", 1)}, "Singing": {("2", 1)}}
