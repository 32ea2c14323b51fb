"""What editors, spreadsheets and pandas do to a file gives the clean file's result, or a message."""

import json
import unicodedata
import zipfile
from dataclasses import replace

import pytest

import framellm
from framellm import FramellmError, Sentence
from framellm.formats.toml import read_toml
from framellm.induction.findings import Finding
from framellm.induction.review import read_review, write_review
from framellm.lexicon import Frame, FrameElement, LexicalUnit

LENDING = Frame("Lending", "Jörg lends.", (FrameElement("Lender", "Core", ""),), (LexicalUnit("lend.v", "v"),))
JSON = (
    '{"format": 1, "relations": [], "frames": [{"name": "Lending", "definition": "Jörg lends.", "elements": '
    '[{"name": "Lender", "coreness": "Core", "definition": ""}], "units": [{"name": "lend.v", "pos": "v"}]}]}'
)
XML = (
    '<!DOCTYPE frame [<!ENTITY o "ö">]><frame name="Lending"><definition>Jörg lends.</definition>'
    '<FE name="Lender" coreType="Core"/><lexUnit name="lend.v"/></frame>'
)
FINDING = Finding(
    id=1, kind="new frame", frame="True", support=2, stability=1, words={}, units=("café.n",), sentences=[]
)


@pytest.fixture
def saved(tmp_path):
    def save(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return tmp_path / name

    return save


def texts(path, **options):
    return [None if sentence.error else sentence.text for sentence in framellm.read_documents(path, **options)]


def test_nan_as_pandas_writes_it_is_null(saved):
    nan = float("nan")
    rows = [{"id": 7.0, "text": "NaN won.", "age": nan, "ranks": [-1e999]}, {"id": nan, "text": nan}]
    first, second = framellm.read_documents(saved("a.jsonl", "\n".join(map(json.dumps, rows))))
    assert (first.id, first.text, first.meta) == ("7:1", "NaN won.", {"age": None, "ranks": [None]})
    assert (second.doc, second.text, second.error) == ("a.jsonl#2", "", None)
    gold = saved("b.jsonl", json.dumps({"text": "Hi", "start": 4.0, "annotations": nan}))
    assert list(framellm.read_sentences(gold)) == [Sentence(text="Hi", start=4)]


def test_joined_files_keep_their_byte_order_marks(saved):
    path = saved("a.jsonl", '{"ID": "x", "text": "Hi."}\n'.encode("utf-8-sig") * 2)
    assert [s.doc for s in framellm.read_documents(path)] == ["x", "x"]
    assert [s.text for s in framellm.read_sentences(path)] == ["Hi.", "Hi."]


@pytest.mark.parametrize("separator", [", ", "; "])
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_space_after_the_separator(saved, separator, quote):
    def table(header, row):
        return separator.join(f"{quote}{name}{quote}" for name in header) + "\n" + separator.join(row)

    path = saved("a.csv", table(["id", "text", "outlet"], ["1", '"Yes, so; no."', "Post"]))
    assert [(s.start, s.text, s.meta) for s in framellm.read_documents(path)] == [
        (0, "Yes, so; no.", {"outlet": "Post"})
    ]
    path = saved("b.csv", table(["frame", "definition"], ["A", '"Yes, so; no."']))
    assert framellm.load_lexicon(path).frames == (Frame("A", "Yes, so; no."),)


def test_a_space_that_is_part_of_the_text_stays(saved):
    assert texts(saved("a.csv", "id,text\n1, Hi."), split=False) == [" Hi."]


def test_a_made_up_column_name_hides_no_real_one(saved):
    (sentence,) = framellm.read_documents(saved("a.csv", "text,a_4,a,a\nHi.,1,2,3"))
    assert list(sentence.meta.values()) == ["1", "2", "3"]


@pytest.mark.parametrize(("name", "content"), [("a.jsonl", "\n"), ("a.conllu", "# Nothing"), ("a.csv", "id,text\n")])
def test_a_file_without_rows_is_accounted_for(saved, name, content):
    assert list(framellm.read_documents(saved(name, content))) == [Sentence(id=f"{name}:1", text="", doc=name, start=0)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_a_blank_line_with_any_line_ends(saved, end):
    assert texts(saved("a.txt", f"A headline{end}{end}The{end}body")) == ["A headline", f"The{end}body"]
    assert texts(saved("a.conllu", "".join(f"{n}\tSo" + "\t_" * 8 + end for n in (1, 2)))) == ["So So"]


@pytest.mark.parametrize("space", "\u00a0\u2009\u3000")
def test_a_wide_space_before_a_full_stop(saved, space):
    assert " ".join(texts(saved("a.txt", f"It is plan B{space}. We left."))) == f"It is plan B{space}. We left."


def test_a_guessed_legacy_encoding_is_reported_once(saved, tmp_path, caplog):
    for name in ("a.txt", "b.txt"):
        saved(name, "Zoë sold the café.", "cp1252")
    assert texts(tmp_path) == ["Zoë sold the café."] * 2 and caplog.text.count("Windows-1252") == 1
    framellm.load_lexicon(saved("a.csv", "frame,definition\nLending,Jörg lends.", "cp1252"))
    assert "a.csv is read as Windows-1252" in caplog.text


@pytest.mark.parametrize(("encoding", "message"), [("utf-16", "do not fit"), ("hex", "no encoding")])
def test_a_wrong_encoding_is_named(saved, encoding, message):
    with pytest.raises(FramellmError, match=message):
        texts(saved("a.txt", "Hi."), encoding=encoding)


def test_toml_keeps_a_line_separator_in_a_string(saved):
    assert read_toml(saved("a.toml", 'a = """b\u2028c"""\rd = 1')) == {"a": "b\u2028c", "d": 1}


def test_a_bad_line_of_open_sesame_costs_only_its_block(saved):
    def block(word, number, frame, tag="O"):
        return "\t".join(["1", word, *"____", number, *"_____", "a.v", frame, tag]) + "\n\n"

    blocks = ["1\tcut\n\n# A note\n", block("Go", "0", "A"), block("Go", "0", "B", "?"), block("Go", "0", "C")]
    path = saved("a.conll", "".join([*blocks, block("Run", "1", "D")]))
    found = [s.error or [a.frame for a in s.annotations] for s in framellm.read_documents(path)]
    assert "line 1:" in found[0] and found[1] == ["A", "C"] and "line 6:" in found[2] and found[3:] == [["D"]]
    with pytest.raises(FramellmError, match="line 1:"):
        list(framellm.corpus(path))


@pytest.mark.parametrize(("old", "new"), [('"Core"', '" CORE"'), ('"v"', '"Verb"'), ('"v"', '"V"'), ("1", '"1"')])
def test_harmless_spellings_in_a_json_lexicon(saved, old, new):
    assert framellm.load_lexicon(saved("a.json", JSON.replace(old, new))).frames == (LENDING,)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Core"', '"Kern"', r"frame 1 \(Lending\): 'Kern' is no coreness"),
        ('"v"', '"n"', "is not a 'n'"),
        ('"Lending"', '" "', "a name is empty"),
        ("relations", "relation", "Did you mean relations"),
        ('"v"', '"v", "defintion": ""', "Did you mean definition"),
        ("[], ", "[],\n,", "line 2 column 1"),
    ],
)
def test_what_a_json_lexicon_would_lose_is_refused(saved, old, new, message):
    with pytest.raises(FramellmError, match=message):
        framellm.load_lexicon(saved("a.json", JSON.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new"),
    [("Jörg", "J&o;rg"), ("Core", "core"), ("Jörg lends.", "<def-root><fen>Jörg</fen> lends. <ex>So.</ex></def-root>")],
)
def test_xml_written_by_hand_and_zipped_by_powershell(tmp_path, old, new):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("mine\\frame\\Lending.xml", XML.replace(old, new))
    assert framellm.load_lexicon(tmp_path / "a.zip").frames == (LENDING,)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<corpus/>", "no <body>"),
        ('<corpus><body><s><splitword idref="n"/><nt id="n"/></s></body></corpus>', "no word n"),
    ],
)
def test_bad_tiger(saved, content, message):
    with pytest.raises(FramellmError, match=message):
        list(framellm.corpus(saved("a.xml", content)))


def test_lists_in_a_lexicon_sheet(saved):
    lexicon = framellm.load_lexicon(saved("a.csv", 'frame,units\nA,"借.v，贷.v | a [b, c].n"\nFrame,Units\nB,d.v'))
    assert [[unit.name for unit in frame.units] for frame in lexicon] == [["借.v", "贷.v", "a [b, c].n"], ["d.v"]]
    with pytest.raises(FramellmError, match=r"row 2: .* several units"):
        framellm.load_lexicon(saved("a.csv", "frame,units\nA,lend.v loan.n"))


def test_what_a_spreadsheet_does_to_a_review_is_no_edit(tmp_path):
    write_review(path := tmp_path / "a.csv", [FINDING], "run")
    sheet = path.read_text("utf-8").replace("\n1,", "\n1.0,").replace("True", "TRUE")
    path.write_text(unicodedata.normalize("NFD", sheet), "utf-8")
    assert read_review(path, {1: FINDING}, "run") == [FINDING]


def test_a_cleared_cell_takes_effect_or_is_reported(tmp_path, caplog):
    later = replace(FINDING, status="accepted", definition="So it is.", roles=("Fact",))
    write_review(path := tmp_path / "a.csv", [FINDING], "run")
    assert read_review(path, {1: later}, "run") == [later]
    assert "the decision of finding 1, the definition of finding 1, the roles of finding 1" in caplog.text
    caplog.clear()
    write_review(path, [later], "run")
    path.write_text(path.read_text("utf-8").replace("accepted,", ",").replace("So it is.,Fact", ","), "utf-8")
    assert read_review(path, {1: later}, "run") == [FINDING] and not caplog.text
