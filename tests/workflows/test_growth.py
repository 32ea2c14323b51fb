"""From raw text to a grown lexicon."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import openpyxl
import pytest

import framellm
from framellm import Annotation, FramellmError, Sentence
from framellm.annotation import Token, covered
from framellm.lexicon import Lexicon
from framellm.llm.exchange import Reply
from framellm.llm.local import LocalModel
from framellm.parsing.builtin.parser import Parser
from framellm.workflows.embedding import ParserEncoder
from stories import stories, summary

WORDS = {"sing": 0, "hum": 0, "trill": 0, "knit": 1, "purl": 1, "weave": 2, "=snore": 3}


def corpus(words):
    """Sentences with a verb each, and vectors that put the verbs of one number in WORDS together."""
    texts = [(f"{word} {at}", word) for at, word in enumerate(words)]
    sentences = [Sentence(text=text, annotations=(Annotation(((0, len(word)),), f"{word}.v"),)) for text, word in texts]
    return sentences, np.eye(8)[[WORDS[word] for word in words]] + np.random.default_rng(0).normal(
        0, 0.02, (len(words), 8)
    )


@pytest.fixture
def found(lexicon):
    sentences, vectors = corpus(["sing"] * 9 + ["trill"] * 3 + ["knit"] * 4 + ["purl"] * 3 + ["weave"] * 2 + ["=snore"])
    return framellm.induce(sentences, vectors=vectors, lexicon=lexicon)


def frames_of(sentences):
    return [annotation.frame for sentence in sentences for annotation in sentence.annotations]


def test_findings_are_named_and_ranked(found):
    assert [(f.id, f.kind, f.frame, f.units, f.support, f.stability) for f in found.findings] == [
        (1, "new frame", "Knit_purl", ("knit.v", "purl.v"), 7, 1),
        (2, "new unit", "Singing", ("trill.v",), 3, 1),
        (3, "new frame", "Weave", ("weave.v",), 2, 1),
        (4, "new frame", "Snore", ("=snore.v",), 1, 1),
        (5, "evidence", "Singing", ("sing.v",), 9, 1),
    ]


def test_merge_rename_save_load_and_assign(found, lexicon, tmp_path):
    reviewed = found.accept(1, 2).merge(1, 3).rename(3, "Making cloth").reject(4)
    reviewed.save(tmp_path)
    loaded = framellm.load_discovery(tmp_path)
    assert (loaded, loaded.sentences, loaded.frames) == (reviewed, reviewed.sentences, reviewed.frames)
    assert [(f.id, f.words) for f in loaded.findings] == [(f.id, f.words) for f in found.findings]
    assert [(f.name, f.new, f.size) for f in loaded.frames] == [("Singing", False, 12), ("Making_cloth", True, 9)]
    assert frames_of(loaded.sentences) == ["Singing"] * 12 + ["Making_cloth"] * 9 + [None]
    assert frames_of(loaded.accept(4).sentences)[-1] == "Snore"

    sentences, vectors = corpus(["weave", "hum", "=snore", "purl"])
    assert frames_of(loaded.assign(sentences, vectors=vectors)) == ["Making_cloth", "Singing", None, "Making_cloth"]
    grown = loaded.grow(lexicon)
    assert [unit.name for unit in grown.frame("Making_cloth").units] == ["knit.v", "purl.v", "weave.v"]
    assert grown.frame("Singing").units[:-1] == lexicon.frame("Singing").units and len(grown) == len(lexicon) + 1
    assert loaded.grow(grown) == grown and found.merge(1, 3).accept(1).finding(3).status == "accepted"
    with pytest.raises(FramellmError, match="--keep targets"):
        gold = Sentence(text="hum", annotations=(Annotation(((0, 3),), "hum.v", "Singing"),))
        list(loaded.assign([gold], vectors=vectors[:1]))
    assert found.rename(3, "singing").finding(3).kind == "new unit"

    (tmp_path / "sentences.jsonl").write_text('{"text": "Gone"}')
    with pytest.raises(FramellmError, match="were changed"):
        framellm.load_discovery(tmp_path).save(tmp_path / "copy")


@pytest.mark.parametrize("name", ["review.csv", "review.xlsx"])
def test_an_untouched_sheet_changes_nothing_and_another_runs_is_refused(found, tmp_path, name):
    reviewed = found.accept(4).define(4, "-ish, loud", ["Sleeper"])
    reviewed.write_review(tmp_path / name)
    later = reviewed.reject(4).accept(1).rename(1, "Knitting").define(3, "Cloth is made.")
    assert (reviewed.read_review(tmp_path / name), later.read_review(tmp_path / name)) == (reviewed, later)
    sentences, vectors = corpus(["knit", "weave"])
    with pytest.raises(FramellmError, match="row 2: it is not of this run"):
        framellm.induce(sentences, vectors=vectors).read_review(tmp_path / name)


def test_the_commands_take_an_edited_sheet(found, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "framellm", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    found.save(tmp_path / "found")
    found.write_review(tmp_path / "review.xlsx")
    book = openpyxl.load_workbook(tmp_path / "review.xlsx")
    for cell, text in {"B2": "Yes ", "C2": "Knitting", "D2": "knit.v; crochet.v", "F2": "Maker, Cloth"}.items():
        book.active[cell] = text
    book.save(tmp_path / "review.xlsx")
    assert "Knitting" in run("review", "found", "--sheet", "review.xlsx", "--reject", "3,4")
    assert frames_of(framellm.read_sentences(tmp_path / "found" / "sentences.jsonl")).count("Knitting") == 4
    run("grow", "found", "-o", "grown.json")
    frame = framellm.load_lexicon(tmp_path / "grown.json").frame("Knitting")
    assert [[part.name for part in own] for own in (frame.units, frame.core)] == [
        ["knit.v", "crochet.v"],
        ["Maker", "Cloth"],
    ]


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ("1,maybe", "row 2: 'maybe' is no decision"),
        ("1,yes\n\n99,no", "row 4: there is no finding"),
        ("1,y\n1,n", "another row"),
    ],
)
def test_a_faulty_sheet(found, tmp_path, rows, fault):
    (tmp_path / "a.csv").write_text(f"ID,Decision\n{rows}")
    with pytest.raises(FramellmError, match=fault):
        found.read_review(tmp_path / "a.csv")


def test_drafts_are_validated_and_marked_until_a_person_rewrites_them(found, lexicon, llama, monkeypatch):
    assert found.draft(llama, 1).finding(1).roles
    replies = ['Sure: {"definition": "A Maker makes Cloth.", "roles": ["Maker", "Cloth"]}', '{"definition": "x"}']
    replies.append('{"definition": "A Cook makes Food from Ingredients.", "roles": ["Cook"]}')
    monkeypatch.setattr(LocalModel, "generate", lambda *_: list(map(Reply, replies)))
    drafted = found.draft(llama).accept(1)
    assert [f.drafted_by for f in drafted.findings] == [str(llama), None, None, None, None]
    assert drafted.grow(lexicon).frame("Knit_purl").definition == "A Maker makes Cloth. (Machine-made draft.)"
    both = drafted.merge(1, 3).define(3, "Mine.", ["Weaver"]).grow(lexicon).frame("Knit_purl")
    assert (both.definition, [role.name for role in both.elements]) == ("Mine.", ["Weaver"])
    assert drafted.define(1, "Mine.").grow(lexicon).frame("Knit_purl").definition == "Mine."


def test_the_loop(parser, parser_folder, lexicon, tmp_path, monkeypatch):
    from nltk.corpus.reader.framenet import FramenetCorpusReader

    without = Lexicon(tuple(frame for frame in lexicon if frame.name != "Borrowing"))
    seeds = [story for story in stories(300, 2) if story.annotations[0].frame != "Borrowing"]
    (tmp_path / "raw.csv").write_text("\n".join(["Body", *(f'"{story.text}"' for story in stories(60, 3))]))
    options = {"labelled": seeds, "lexicon": without, "encoder": ParserEncoder(parser), "pos": "v"}
    found = framellm.induce(tmp_path / "raw.csv", **options)
    (new,) = (finding for finding in found.findings if "borrow.v" in finding.units)
    assert (new.kind, new.frame, new.units) == ("new frame", "Borrow", ("borrow.v",))
    with monkeypatch.context() as patch:
        patch.setattr(Parser, "senses", None)
        assert framellm.induce(tmp_path / "raw.csv", threshold=0.9, **options).finding_ids

    found = (
        found.accept(new.id).rename(new.id, "Cadging").define(new.id, "A Borrower takes an Item.", ["Borrower", "Item"])
    )
    framellm.write_lexicon(grown := tmp_path / "grown", found.grow(without))
    rows = framellm.questions("Cadging", lexicon=grown).splits["train"]
    assert {row.gold for row in rows if row.task == "T10"} == {("borrow.v",)}
    parsed = framellm.load(parser_folder, lexicon=grown, runtime="torch").parse("Ida did n't borrow a pen .")
    assert summary(parsed)[0][:2] == ("Cadging", "borrow")

    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    reader = FramenetCorpusReader(str(grown), [])
    frame = reader.frame("Cadging")
    assert (frame.definition, list(frame.FE), list(frame.lexUnit)) == (
        found.finding(new.id).definition,
        ["Borrower", "Item"],
        ["borrow.v"],
    )
    assert len(reader.frames()) == len(lexicon) and list(reader.lus("borrow")[0].exemplars) == []


def test_a_spreadsheet_lexicon_seeds_a_language_with_no_tagger(embedder, tmp_path):
    verbs = [f"{first}a{last}u" for first in "šṭrq" for last in "šṭk"]
    rows = [f"Act_{at};An Actor does deed {at}.;{verb}.v;Actor, Thing{at}" for at, verb in enumerate(verbs)]
    (sheet := tmp_path / "own.csv").write_text("\n".join(["Frame;Definition;Units;Roles", *rows]), "utf-8-sig")
    assert "ṭašu" in repr(framellm.questions("all", lexicon=sheet).splits["train"])
    texts = [f"{verb.upper()} {at}." for verb in verbs for at in range(3)]
    found = framellm.induce(texts, lexicon=sheet, encoder=embedder, language="none")
    assert frames_of(found.sentences) == [f"Act_{at}" for at in range(12) for _ in range(3)]
    assert {finding.kind for finding in found.findings} == {"evidence"}


def test_tagged_content_words_are_targets_and_another_language_needs_an_encoder():
    tags = [("Hund", "NOUN"), ("sein", "AUX"), ("müde", "ADJ")]
    tokens = tuple(Token(span, *tag) for span, tag in zip([(0, 5), (6, 10), (11, 15)], tags, strict=True))
    sentence = Sentence(text="Hunde sind müde", tokens=tokens)
    (found,) = framellm.induce([sentence], vectors=np.eye(2), language="de").sentences
    assert [(covered(found.text, a.target), a.unit) for a in found.annotations] == [
        ("Hunde", "Hund.n"),
        ("müde", "müde.a"),
    ]
    with pytest.raises(FramellmError, match="--encoder"):
        framellm.induce([sentence], language="de")


def test_files_of_two_runs_are_not_mixed(found, tmp_path):
    found.save(tmp_path)
    stored = json.loads((tmp_path / "frames.json").read_bytes())
    for change, fault in (({"run": "run-0"}, "not of one run"), ({"format": 2}, "Upgrade"), ({"seed": "x"}, "damaged")):
        (tmp_path / "frames.json").write_text(json.dumps(stored | change))
        with pytest.raises(FramellmError, match=fault):
            framellm.load_discovery(tmp_path)


def test_a_folder_keeps_its_bad_rows_and_is_not_mixed_with_our_output(found, lexicon, parser, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Bo lent Ida a pen ."}\n{"text": ')
    found.save(tmp_path / "found")
    framellm.write_lexicon(tmp_path / "grown", lexicon)
    good, bad = framellm.induce(tmp_path, keep="text", encoder=ParserEncoder(parser), skip=tmp_path / "found").sentences
    assert "Lending" in frames_of([good]) and "line 2" in bad.error


def test_the_default_seeds_have_exemplars_and_the_published_methods_do_not(embedder):
    def seeds(**options):
        sentences, _ = corpus(["sing", "knit"])
        return framellm.induce(sentences, encoder=embedder, **options).seeds

    def verbs(part):
        return sum(a.unit.endswith(".v") for sentence in framellm.corpus(part) for a in sentence.annotations)

    assert seeds() == verbs("train") + verbs("exemplars") > verbs("train") == seeds(method="paper")
    assert seeds(exemplars=stories(7)) == 7


def test_the_seeds_follow_a_change_to_the_lexicon(embedder, tmp_path):
    mine = shutil.copytree(os.environ["FRAMELLM_LEXICON"], tmp_path / "mine")
    sentences, _ = corpus(["sing", "knit"])
    before = framellm.induce(sentences, encoder=embedder, lexicon=mine).seeds
    (mine / "lu" / "lu1.xml").unlink()
    assert 0 < framellm.induce(sentences, encoder=embedder, lexicon=mine).seeds < before


def test_the_lexicons_own_text_is_not_seeded_with_its_answers(embedder):
    found = framellm.induce("train", keep="targets", encoder=embedder)
    places = [(target.sentence.text, target.spans) for target in found.space.targets]
    assert found.seeds and not set(places[: found.space.size]) & set(places[found.space.size :])
