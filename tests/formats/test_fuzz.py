"""Any input gives a sound result or a message. Files are good ones with a few edits, which reach deeper than noise."""

import io
import json
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import framellm
from framellm import FramellmError
from framellm.formats.berkeley import Release
from framellm.formats.sentences import to_json
from framellm.formats.vectors import read_vectors
from framellm.llm.exchange import Reply
from framellm.parsing.reply import BadReply, Claim, read_reply, write_reply
from framellm.qa.reading import Reader
from framellm.qa.wordings import load_wordings
from framellm.templates import Wording
from framellm.workflows.recipe import load_recipe
from tiny import MINI

QUICK = settings(max_examples=20)
PIECES = [
    *"\"',;|\t\n\r <>/=&#.-_[]{}()\\\0\ufeff\u2028²٣é09",
    *("", "\n\n", "NaN", "null", "1e999", "9" * 5000, "\\ud83d", "_xD83D_", "text", "&x;", "B-", "-:-", "[]", "{}"),
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 9999),
        st.sampled_from([0, 0, 1, 1, 2, 5, 30]),
        st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=2),
    ),
    min_size=1,
    max_size=4,
)
ROW = '{"id": 7, "text": "Bo lent it. Yes.", "start": 0, "doc": "a", "meta": {"n": 1.5}, "tokens": [{"span": [0, 2]}]'
JSONL = ROW + ', "annotations": [{"target": [[3, 7]], "roles": [{"name": "A", "spans": [[0, 2]]}]}]}\n{"text": "Hi"}'
CONLLU = "# sent_id = s\n# text = im Bad\n" + "".join(
    f"{number}\t{word}" + "\t_" * 8 + "\n" for number, word in [("1-2", "im"), (1, "in"), (2, "dem"), (3, "Bad")]
)
SESAME = ("1\tBo" + "\t_" * 12 + "\tS-Lender\n2\tlent" + "\t_" * 10 + "\tlend.v\tLending\tO\n\n") * 2
TIGER = (
    '<corpus><body><s><t id="1" word="Leihrad" pos="NN"/><t id="2" word="ab"/><nt id="3"><edge idref="1"/></nt>'
    '<splitword idref="1"><part id="4" word="Leih"/><part id="5" word="Rad"/></splitword><frame name="A">'
    '<target lemma="b"><fenode idref="4"/></target><fe name="C"><fenode idref="3"/></fe></frame></s></body></corpus>'
)
LEXICON = (
    '{"format": 1, "relations": [{"kind": "K", "parent": "A", "child": "A"}], "frames": [{"name": "A", "definition": '
    '"", "elements": [{"name": "B", "coreness": "Core", "definition": ""}], "units": [{"name": "c.v", "pos": "v"}]}]}'
)
SHEET = (
    '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData><row r="1">'
    '<c r="A1" t="str"><v>text</v></c></row><row r="2"><c r="A2" t="str"><v>Hi.</v></c></row><row><c s="0"><v>3</v></c>'
    "</row></sheetData></worksheet>"
)
NPY = b"\x93NUMPY\x01\x00\x3c\x00{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }\n" + bytes(8)


def edited(raw, edits):
    raw = raw if isinstance(raw, bytes) else raw.encode()
    for at, removed, piece in edits:
        at = at * 7919 % (len(raw) + 1)
        raw = raw[:at] + piece + raw[at + removed :]
    return raw


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def sound(sentences):
    for sentence in (sentences := list(sentences)):
        sentence.check()
        json.dumps(to_json(sentence), ensure_ascii=False).encode()
    return sentences


def documents(path):
    return len(sound(framellm.read_documents(path))) > 0


def corpus(path, **options):
    return all(isinstance(sentence.text, str) for sentence in sound(framellm.corpus(path, **options)))


def semeval(path):
    path.with_suffix(".conllu").write_text(CONLLU)
    return corpus(path, conllu=path.with_suffix(".conllu"))


def frames(path):
    lexicon = Release(path).lexicon() if path.suffix == ".zip" else framellm.load_lexicon(path)
    return len(lexicon) > 0 and all(frame.name and all(e.name for e in frame.elements) for frame in lexicon)


def frame_file(path):
    path.with_suffix(".zip").write_bytes(zipped({"frame/a.xml": path.read_bytes()}))
    return frames(path.with_suffix(".zip"))


def worksheet(path):
    framellm.write_sentences(book := path.with_suffix(".xlsx"), [], overwrite=True)
    with zipfile.ZipFile(book) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    book.write_bytes(zipped(members | {"xl/worksheets/sheet1.xml": path.read_bytes()}))
    return documents(book)


FILES = {
    "documents.csv": (documents, 'id,text,note\n1,"Hi, ""Bo"".\nBye.",a\n2,Zoë.,\n'),
    "documents.tsv": (documents, "id\ttext\n1\tHi.\n2\tZoë.\n".encode("utf-16")),
    "documents.txt": (documents, "Zoë left. Bo\r\nstayed.\n\nSo."),
    "documents.jsonl": (documents, JSONL),
    "documents.conll": (documents, SESAME),
    "worksheet.xml": (worksheet, SHEET),
    "corpus.jsonl": (corpus, JSONL),
    "corpus.conllu": (corpus, CONLLU),
    "tiger.xml": (corpus, TIGER),
    "berkeley.xml": (corpus, (MINI / "lu" / "lu1.xml").read_bytes()),
    "semeval.txt": (semeval, "#s 1_2 in.Place Bad-:-3-:-Ground im-:-1-:-A\n"),
    "lexicon.csv": (frames, 'frame,word,pos,role,core\nA,"b, c [d, e]",v,F,yes\n,g.n,,H,no\n'),
    "lexicon.json": (frames, LEXICON),
    "lexicon.zip": (frames, zipped({"fn/frame/a.xml": '<frame name="A"/>'})),
    "frame.xml": (frame_file, (MINI / "frame" / "Lending.xml").read_bytes()),
    "recipe.toml": (lambda path: load_recipe(path).seed >= 0, 'model = "a"\nseed = 1\n[training]\nepochs = 1.5\n'),
    "vectors.npy": (lambda path: read_vectors(path).dtype.kind in "fiub", NPY),
}


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file(tmp_path, name):
    is_sound, content = FILES[name]
    (path := tmp_path / name).write_bytes(edited(content, []))
    assert is_sound(path)

    @QUICK
    @given(EDITS)
    def check(edits):
        path.write_bytes(edited(content, edits))
        with suppress(FramellmError):
            assert is_sound(path)

    check()


@QUICK
@given(EDITS)
def test_a_damaged_reply(edits):
    whole = write_reply(Claim("A", "b", {"C": ["d", "e"], "F": ["g"]}), "h").replace('"F"', '"C"')
    with suppress(BadReply):
        for claim in read_reply(Reply(edited(whole, edits).decode(errors="replace"))):
            assert all(piece.encode().strip() for pieces in claim.fillers.values() for piece in pieces)


@QUICK
@given(st.lists(st.sampled_from(["{", "}", "|", "a", "b", "{a}", "{x|y}", " "]), max_size=8).map("".join))
def test_a_wording_without_faults_can_be_filled(text):
    wording = Wording(f"{{a}} {text}")
    if not wording.faults(["a"], forms=True):
        for second in (False, True):
            filled, spans = wording.locate({"a": "{b}"}, second)
            assert filled[slice(*spans["a"])] == "{b}"


WORDS = ["Lending", "calm", "Item", "lend", " frame", " and ", " is ", "not ", "Yes", "no", "A", "(B)", "answer: ", "ß"]
ANSWERS = st.lists(st.sampled_from([*WORDS, *' ,.:-*"“()\n', "1. ", "* "]) | st.text(max_size=2)).map("".join)


@pytest.fixture(scope="module")
def reader(lexicon):
    return Reader(lexicon, load_wordings().words)


def readings(reader, reply):
    options = ["Lending", "Calm"]
    return {
        "verdict": reader.verdict(reply),
        "option": reader.option(reply, options, "Calm"),
        "frame": reader.frame(reply),
        "frames": reader.frames(reply, "Calm"),
        "roles": reader.roles(reply, "Calm"),
        "units": reader.units(reply, "Calm", {"lend"}),
    }


@QUICK
@given(ANSWERS)
def test_any_answer_is_read_as_something_that_was_on_offer(reader, lexicon, reply):
    read, names = readings(reader, reply), {frame.name for frame in lexicon}
    assert read["verdict"] in ("yes", "no", None) and read["option"] in ("Lending", "Calm", None)
    assert read["frame"] in {*names, None} and read["frames"] <= names - {"Calm"}


@pytest.mark.parametrize("loop", ["\n", "(", "a and ", "Calm "])
def test_an_answer_that_loops_is_read_to_its_end(reader, loop):
    assert readings(reader, f"So {loop * (10_000 // len(loop))}. The Lending frame.")["frame"] == "Lending"
