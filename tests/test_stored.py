"""What format 1 stored must open whole in every later version. Never edit the files to make these pass."""

import json
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest

import framellm
from framellm import Annotation, Sentence
from framellm.qa.stored import lexicon_of, read_split
from framellm.workflows.models import Model

STORED = Path(__file__).parent / "stored" / "1"


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_sentences(tmp_path):
    framellm.write_sentences(tmp_path / "again.jsonl", framellm.read_sentences(STORED / "sentences.jsonl"))
    assert rows(tmp_path / "again.jsonl") == rows(STORED / "sentences.jsonl")


@pytest.mark.parametrize("split", ["train", "validation", "test", "unseen"])
def test_a_dataset(split):
    read = json.loads(msgspec.json.encode(read_split(STORED / "dataset", split)))
    for row, stored in zip(read, rows(STORED / "dataset" / f"{split}.jsonl"), strict=True):
        assert row.items() >= stored.items()
    assert lexicon_of(STORED / "dataset") == Model(STORED / "adapter").manifest.lexicon is not None


def test_an_adapter():
    models = framellm.load(STORED / "adapter", base=STORED / "base"), framellm.load(STORED / "base")
    tuned, base = (model.ask("Define the Lending frame.", max_tokens=2) for model in models)
    assert tuned.startswith("Is") and not base.startswith("Is")


def test_a_parser():
    """Before the built-in parser is replaced, keep a parser of its format beside the other files."""
    folder = Model("builtin:parser").check_parser()
    assert (folder.manifest.format, folder.fingerprint) == (1, "61c076cecdb59df4")
    assert len(folder.vectors().frames) == len(folder.inventory.lexicon) == 1221


def test_induced_frames_their_sheet_and_their_lexicon(tmp_path, lexicon):
    found = framellm.load_discovery(STORED / "found")
    assert [(f.frame, f.status) for f in found.findings[:2]] == [("Knitting", "accepted"), ("Weave", "open")]
    assert found.sentences == list(framellm.read_sentences(STORED / "found" / "sentences.jsonl"))
    new = [Sentence(text="purl", annotations=(Annotation(((0, 4),), "purl.v"),))]
    assert next(found.assign(new, vectors=np.eye(8)[[1]])).annotations[0].frame == "Knitting"

    sheet = Path(shutil.copy(STORED / "review.csv", tmp_path))
    sheet.write_bytes(sheet.read_bytes().replace(b"\n2,,", b"\n2,reject,"))
    assert [finding.status for finding in found.read_review(sheet).findings] == ["accepted", "rejected", "open"]

    knitting = framellm.load_lexicon(STORED / "lexicon.json").frame("Knitting")
    assert knitting == found.grow(lexicon).frame("Knitting")
    assert (knitting.definition, [unit.name for unit in knitting.units]) == (
        "A Knitter loops yarn.",
        ["knit.v", "purl.v"],
    )
