import csv
import io
import json

import openpyxl
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import framellm
from framellm import FramellmError, read_documents
from framellm.formats.splitting import MAX_LENGTH, split_chunks, split_text

HEADER = ["id", "Body", "outlet"]
ROWS = [
    ["007", "Zoë sold the café, then left. He said “no”; she\nstayed.", "Post"],
    ["8", "", "NA"],
    ["9", "NA", ""],
    ["10", "1984", "Le Télégraphe"],
]
EXPECTED = [
    ("007:1", "007", 0, "Zoë sold the café, then left.", {"outlet": "Post"}),
    ("007:2", "007", 30, "He said “no”; she\nstayed.", {"outlet": "Post"}),
    ("8:1", "8", 0, "", {"outlet": "NA"}),
    ("9:1", "9", 0, "NA", {"outlet": ""}),
    ("10:1", "10", 0, "1984", {"outlet": "Le Télégraphe"}),
]


def read(path, **options):
    return [(s.id, s.doc, s.start, s.error or s.text, s.meta) for s in read_documents(path, **options)]


def saved(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("above", [[], [["Articles, by outlet; 2024"], []], [["Text", "", ""], ["", "", ""]]])
def test_a_csv_as_people_save_it(tmp_path, encoding, separator, above):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([*above, HEADER, *ROWS, ["", "", ""]])
    assert read(saved(tmp_path / "in.CSV", file.getvalue().encode(encoding))) == EXPECTED


def test_other_formats_give_the_same(tmp_path):
    book = openpyxl.Workbook()
    for variable in ("Codebook, with no documents", "id", "text", "outlet"):
        book.active.append([variable])
    sheet = book.create_sheet()
    for row in [["Articles"], [], HEADER, *ROWS[:3], [10.0, 1984, ROWS[3][2]]]:
        sheet.append(row)
    book.save(tmp_path / "in.xlsx")
    pandas.DataFrame(ROWS, columns=HEADER).replace("", None).to_parquet(tmp_path / "in.parquet")
    saved(tmp_path / "in.jsonl", "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS))
    for name in ("in.xlsx", "in.parquet", "in.jsonl"):
        assert read(tmp_path / name) == EXPECTED


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("id;story\n1;Hi.", None, "no column 'text'. Its columns are: 'id', 'story'"),
        ("Text,Body\na,b", None, "in Text or Body"),
        ("id,text\n1,a", "txet", "no column 'txet'. Its columns are: 'id', 'text'"),
        ("id,message,type\n1,Hi.,photo\n2,Bye.,text\n3,Oh.,photo", None, "Its columns are: 'id', 'message', 'type'"),
        ("", None, "is empty"),
        ("a\0b\0", None, "is not text"),
    ],
)
def test_an_unclear_table_is_refused(tmp_path, content, column, message):
    with pytest.raises(FramellmError, match=message):
        read(saved(tmp_path / "in.csv", content), text_column=column)


def test_another_column_called_text_is_kept(tmp_path):
    path = saved(tmp_path / "in.csv", "text,story,,note,note\nshort,Long.,,a,b")
    assert read(path, text_column="story")[0][3:] == ("Long.", {"text_1": "short", "note": "a", "note_5": "b"})


def test_one_bad_row_costs_only_itself(tmp_path):
    table = saved(tmp_path / "in.tsv", 'id\ttext\n1\t"Go," he said.\n2\ta\tb\n3\t"Never closed\n4\tFine.\n')
    assert [text for *_, text, _ in read(table)] == [
        '"Go," he said.',
        "in.tsv, row 2: the row has 3 cells for 2 columns: quote its text",
        '"Never closed',
        "Fine.",
    ]
    lines = saved(
        tmp_path / "in.jsonl", '{"id": 1}\n{"text": \n[1]\n{"text": "a", "annotations": 3}\n{"text": "Fine."}'
    )
    assert [bool(sentence.error) for sentence in read_documents(lines)] == [True] * 4 + [False]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("in.tsv", 'id\ttext\n1\t"We win.\n2\tWe do."\n3\t"A\nb"', ['"We win.', 'We do."', "A\nb"]),
        ("in.csv", 'id,text\n1,"He said "hi", then left.\nMore."\n2,Fine.', [None, None, "Fine."]),
        ("in.csv", "text\nIt’s\n“So”\n".encode() + b"caf\xe9\n", ["It’s", "“So”", None]),
        ("in.conllu", "1\tCut\n\n1\tFine" + "\t_" * 8, [None, "Fine"]),
        ("in.txt", "A headline\n \t\nThe body", ["A headline", "The body"]),
    ],
)
def test_a_flaw_spoils_no_other_row(tmp_path, name, content, expected):
    assert [None if s.error else s.text for s in read_documents(saved(tmp_path / name, content))] == expected


def test_columns_named_like_our_keys_are_kept_as_columns(tmp_path):
    columns = {"start": 3200, "tokens": [5, 17], "meta": "x", "end": 4.5}
    path = saved(tmp_path / "in.jsonl", json.dumps({"id": 0, "text": "Hi."} | columns))
    assert read(path) == [("0:1", "0", 0, "Hi.", columns)]


def test_rows_in_a_folder_name_their_file(tmp_path):
    for name in ("a.csv", "b/a.csv"):
        saved(tmp_path / name, "id,text\n1,Hi.")
    assert [sentence.meta for sentence in read_documents(tmp_path)] == [{"file": "a.csv"}, {"file": "b/a.csv"}]


def test_a_folder_accounts_for_every_file(tmp_path):
    wrapped = "One line\r\nwraps here. Two.\r\n\r\nA heading\r\n\r\nThree."
    for name, content in {"b/a.txt": wrapped, "c.txt": "", "d.xlsx": "no", ".hidden.txt": "x", "e.png": "x"}.items():
        saved(tmp_path / name, content)
    *found, empty, broken = read_documents(tmp_path)
    assert [s.text for s in found] == ["One line\r\nwraps here.", "Two.", "A heading", "Three."]
    assert all(s.doc == "b/a.txt" and wrapped[s.start :].startswith(s.text) for s in found)
    assert (empty.doc, empty.text, broken.doc) == ("c.txt", "", "d.xlsx") and "as a workbook" in broken.error


def test_no_split_takes_lines_and_a_legacy_encoding_can_be_named(tmp_path):
    path = saved(tmp_path / "in.txt", "Да. Нет\n\nЕщё".encode("cp1251"))
    assert [(s.start, s.text) for s in read_documents(path, split=False, encoding="cp1251")] == [
        (0, "Да. Нет"),
        (9, "Ещё"),
    ]


PARTS = st.sampled_from(["Word ", "ends. ", "\n", "\n\n", '"', "😊", "x" * 2500, "a " * 1100]) | st.text(max_size=4)


@given(st.lists(PARTS, max_size=12), st.integers(1, 3000))
def test_splitting_keeps_every_character_at_its_offset(parts, size):
    text = "".join(parts)
    size = max(size, len(text) // 20)
    for found in (
        split_text(text, "en"),
        split_chunks((text[at : at + size] for at in range(0, len(text), size)), "en"),
    ):
        pieces = list(found)
        assert all(text[start:].startswith(piece) and len(piece) <= MAX_LENGTH for start, piece in pieces)
        assert "".join("".join(piece.split()) for _, piece in pieces) == "".join(text.split())


@pytest.mark.parametrize("table", ["roles.csv", "roles.xlsx", "roles.parquet"])
def test_results_in_a_folder_are_not_read_back(tmp_path, table):
    (tmp_path / "a.txt").write_text("Ida lent Bo a pen.")
    framellm.write_sentences(tmp_path / table, framellm.corpus("train"))
    framellm.write_sentences(tmp_path / "found" / "sentences.jsonl", framellm.corpus("train"))
    parsed = framellm.Annotation(((4, 8),), frame="Lending", source="builtin:parser")
    framellm.write_sentences(
        tmp_path / "a.jsonl", [framellm.Sentence(text="Ida lent.", doc="a.txt", annotations=(parsed,))]
    )
    (tmp_path / "found" / "memory.safetensors").touch()
    assert [sentence.text for sentence in framellm.read_documents(tmp_path)] == ["Ida lent Bo a pen."]


def test_a_column_called_error_is_the_users_own(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"text": "Hi.", "error": false}\n{"text": "Ho.", "error": "404"}')
    found = [(sentence.error, sentence.meta) for sentence in framellm.read_documents(path)]
    assert found == [(None, {"error": False}), (None, {"error": "404"})]


def test_a_formula_with_no_stored_result_is_read_as_written(tmp_path, caplog):
    book = openpyxl.Workbook()
    for row in [["text", "outlet"], ["Hi.", None], ["== Rain ==", "Post"]]:
        book.active.append(row)
    book.active["B2"].number_format = "@"
    book.save(tmp_path / "in.xlsx")
    assert [row[3:] for row in read(tmp_path / "in.xlsx")] == [
        ("Hi.", {"outlet": ""}),
        ("== Rain ==", {"outlet": "Post"}),
    ]
    assert caplog.text.count("no result for some formulas") == 1


def test_the_zero_that_stands_in_for_a_result_is_not_read(tmp_path):
    table = pandas.DataFrame({"text": ["== Rain ==", "Hi."], "likes": [0, 3]})
    table.to_excel(tmp_path / "in.xlsx", index=False, engine="xlsxwriter")
    assert [row[3:] for row in read(tmp_path / "in.xlsx")] == [("== Rain ==", {"likes": "0"}), ("Hi.", {"likes": "3"})]


def test_a_formula_that_gave_zero_is_read_as_zero(tmp_path):
    with pandas.ExcelWriter(tmp_path / "in.xlsx", engine="xlsxwriter") as writer:
        writer.book.calc_on_load = False
        pandas.DataFrame({"text": ["Hi."], "likes": ["=1-1"]}).to_excel(writer, index=False)
    assert [row[3:] for row in read(tmp_path / "in.xlsx")] == [("Hi.", {"likes": "0"})]
