import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framellm import FramellmError, Role
from framellm.formats import xml
from framellm.formats.berkeley import Release
from framellm.formats.definitions import plain_definition
from framellm.lexicon import Relation
from tiny import MINI


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(MINI, tmp_path / "release")


def test_the_lexicon(lexicon):
    frame = lexicon.frame("Baking_bread")
    assert len(lexicon) == 8
    assert [element.name for element in frame.core] == ["Baker", "Dough", "Loaf"]
    assert [(unit.word, unit.pos) for unit in frame.units] == [("bake", "v"), ("knead", "v"), ("crusty", "a")]
    assert lexicon.relations == (Relation("Perspective_on", "Lending", "Borrowing"),)


def test_pieces_nulls_and_ranks():
    sentence = next(s for s in Release(MINI).sentences("fulltext") if s.id == "1")
    assert sentence.text == " Ida handed the oar over in red ."
    assert sentence.annotations[0].target == ((5, 11), (20, 24))
    assert sentence.annotations[0].roles == (
        Role("Lender", ((1, 4),), "Ida"),
        Role("Item", ((12, 19), (25, 31)), "the oar in red"),
        Role("Borrower", null="DNI"),
    )


@pytest.mark.parametrize("inner", [".", "release"])
def test_a_zip_equals_its_folder(copy, lexicon, tmp_path_factory, inner):
    root = copy if inner == "." else copy.parent
    archive = shutil.make_archive(tmp_path_factory.mktemp("zip") / "a", "zip", root, inner)
    assert Release(copy / archive).lexicon().fingerprint == lexicon.fingerprint
    assert list(Release(copy / archive).sentences("lu")) == list(Release(MINI).sentences("lu"))


def test_frames_alone_are_a_lexicon(copy):
    shutil.rmtree(copy / "fulltext")
    (copy / "frRelation.xml").unlink()
    (copy / "frame" / "._Calm.xml").write_bytes(b"\0")
    release = Release(copy.parent)
    assert (len(release.lexicon()), release.lexicon().relations, list(release.sentences("fulltext"))) == (8, (), [])


@pytest.mark.parametrize(
    ("content", "message"),
    [("<frame", "not well-formed"), ("<frame/>", "<frame> has no name"), ("<html/>", "holds <html>")],
)
def test_a_bad_file_is_named(copy, content, message):
    (copy / "frame" / "Calm.xml").write_text(content)
    with pytest.raises(FramellmError, match=rf"Calm\.xml.*{message}"):
        Release(copy).lexicon()


def test_entities_read_no_file(copy):
    (copy / "secret").write_text("hidden")
    (copy / "frame" / "Calm.xml").write_text(
        f'<!DOCTYPE frame [<!ENTITY e SYSTEM "{(copy / "secret").as_uri()}">]>'
        '<frame name="Calm"><definition>Still &e;</definition></frame>'
    )
    with pytest.raises(FramellmError, match="Entity 'e' not defined"):
        Release(copy).lexicon()


def test_folders_and_relations_may_be_in_any_case(copy, lexicon):
    (copy / "fulltext").rename(copy / "FullText")
    (copy / "frRelation.xml").rename(copy / "FRRELATION.XML")
    for release in map(Release, (copy, Path(shutil.make_archive(str(copy), "zip", copy)))):
        assert release.lexicon() == lexicon and len(release.names("fulltext")) == 3


def test_a_member_over_the_limit_is_not_unpacked(copy, monkeypatch):
    monkeypatch.setattr(xml, "MAX_XML_BYTES", 100)
    with pytest.raises(FramellmError, match="larger than the limit"):
        Release(copy / shutil.make_archive(copy, "zip", copy)).lexicon()


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<def-root>A <fen>Cook</fen> stirs .\n<ex>He <t>stirred</t>.</ex></def-root>", "A Cook stirs."),
        ("It is a noun, as in: <ex>a pan</ex>. It may be plural", "It is a noun. It may be plural."),
        ('The pot. Ida <t>filled</t> <fex name="Pot">a pan</fex>.', "The pot."),
        ('A vessel. The <fex name="Pot">Pot</fex> is hot.', "A vessel. The Pot is hot."),
        ("It is hot: <ex>x</ex> or it is cold.", "It is hot, or it is cold."),
        ("Used when a < b, e.g. in sums.", "Used when a < b, e.g. in sums."),
        ("<def-root><ex>Only an example.</ex></def-root>", ""),
    ],
)
def test_definitions(markup, text):
    assert plain_definition(markup, {"pot"}) == text


@given(st.lists(st.sampled_from(["<fen>Pot</fen>", "<ex>secret</ex>", "<ex/>", " ", "\n", ":", ".", "and ", "as in"])))
def test_no_markup_or_example_survives(parts):
    text = plain_definition("".join(parts))
    assert "<" not in text and "secret" not in text
    assert text.count("Pot") == parts.count("<fen>Pot</fen>")
