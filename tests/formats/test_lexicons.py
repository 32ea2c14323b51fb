import unicodedata
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import framellm
from framellm import FramellmError, Lexicon
from framellm.formats.sheets import read_sheet, write_csv_rows
from framellm.lexicon import Frame, FrameElement, LexicalUnit
from tiny import MINI

ROLES = (FrameElement("Giver", "Core", ""), FrameElement("Gift", "Core", ""), FrameElement("Time", "Peripheral", ""))
UNITS = (LexicalUnit("qiāšu.v", "v"), LexicalUnit("ṭātu.n", "n"))
GIVING = Lexicon((Frame("Free_giving", "A Giver hands over, for good, a Gift.", ROLES, UNITS),))
WIDE = [
    ["Frame", "Definition", "Lexical Units", "Core roles", "Non-core roles"],
    ["Free giving", GIVING.frames[0].definition, "qiāšu.v, ṭātu.N", "Giver; Gift", "Time"],
]
LONG = [
    ["My lexicon"],
    [],
    ["FRAME", "frame definition", "word", "POS", "role", "core", "notes"],
    ["Free_giving", GIVING.frames[0].definition, "qiāšu", "Verb", "Giver", "yes", "sure"],
    [],
    ["", "", unicodedata.normalize("NFD", " ṭātu "), "n.", "Gift"],
    ["free-giving", "", "", "", "Time", "no"],
]


def save(path, rows, separator=",", encoding="utf-8"):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        path.write_bytes("\r\n".join(separator.join(f'"{cell}"' for cell in row) for row in rows).encode(encoding))
    return path


@pytest.mark.parametrize("rows", [WIDE, LONG])
@pytest.mark.parametrize("saved", [("a.csv",), ("a.CSV", ";", "utf-8-sig"), ("a.tsv", "\t", "utf-16"), ("a.xlsx",)])
def test_a_sheet_in_either_layout_as_people_save_it(tmp_path, rows, saved):
    assert framellm.load_lexicon(path := save(tmp_path / saved[0], rows, *saved[1:])) == GIVING
    assert list(framellm.corpus("train", lexicon=path)) == []


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_all_faults_of_a_sheet_come_with_their_rows(tmp_path, name):
    rows = [*LONG, ["Free_giving", "Another."], [], ["Taking", "", "leqû"], ["", "", "", "", "Taker", "maybe"]]
    with pytest.raises(FramellmError, match=r"(?s)row 8: .*another definition.*row 10: 'leqû' has no.*row 11: 'maybe'"):
        framellm.load_lexicon(save(tmp_path / name, rows))
    with pytest.raises(FramellmError, match="no header with 'frame'"):
        framellm.load_lexicon(save(tmp_path / name, [["Rahmen", "word"], ["A", "b.v"]]))


@settings(max_examples=40)
@given(st.lists(st.text('ab é=+-@,;"\n', min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4))
def test_cells_come_back_from_csv(tmp_path, cells):
    write_csv_rows(tmp_path / "a.csv", ["id", "cell"], enumerate(cells))
    assert [row.cells["cell"] for row in read_sheet(tmp_path / "a.csv", {"id": (), "cell": ()})] == cells


@pytest.mark.parametrize("name", ["own.json", "own.zip", "own"])
def test_a_written_lexicon_reads_back_and_is_not_overwritten(tmp_path, lexicon, name):
    marked = replace(GIVING.frames[0], definition="A <b>Giver</b> & a Gift.")
    own = Lexicon(tuple(sorted((*lexicon.frames, marked), key=lambda frame: frame.name)), lexicon.relations)
    framellm.write_lexicon(tmp_path / name, own)
    with pytest.raises(FramellmError, match="--overwrite"):
        framellm.write_lexicon(tmp_path / name, GIVING)
    assert framellm.load_lexicon(tmp_path / name) == own
    framellm.write_lexicon(tmp_path / name, GIVING, overwrite=True)
    assert framellm.load_lexicon(tmp_path / name) == GIVING


def test_what_xml_would_lose_is_refused(tmp_path):
    with pytest.raises(FramellmError, match="cannot name a file"):
        framellm.write_lexicon(tmp_path / "out", Lexicon((Frame("../Up", ""),)))
    (tmp_path / "lu").mkdir()
    (tmp_path / "lu" / "lu1.xml").write_bytes(next((MINI / "lu").glob("*.xml")).read_bytes())
    with pytest.raises(FramellmError, match="annotated sentences"):
        framellm.write_lexicon(tmp_path, GIVING, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["lu"]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('{"format": 2, "frames": []}', "Upgrade"),
        ('{"frames": [{"name": "A", "definition": "", "unit": []}]}', "Did you mean units"),
        ('{"frames": [{"name": "A", "definition": ""}, {"name": "A", "definition": ""}]}', "twice"),
        ('{"frames": [{"name": "A"}]}', "definition"),
        ("[" * 10**5, "no lexicon"),
    ],
    ids=range(5),
)
def test_bad_json(tmp_path, text, fault):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(FramellmError, match=fault):
        framellm.load_lexicon(tmp_path / "a.json")
