import csv
from dataclasses import replace

import lxml.html
import openpyxl
import pandas
import pytest

import framellm
from framellm import Annotation, Role, Sentence
from framellm.formats.sheets import write_xlsx_rows
from stories import stories

TEXT = "=1+1 <b>lent</b> @Ida -5"
ROLES = (Role("Lender", ((0, 4),), "=1+1", 0.5), Role("Item", ((8, 12),), "lent"), Role("Time", ((17, 21), (22, 24))))
RESULTS = [
    Sentence(
        text=TEXT,
        doc="007",
        annotations=(
            Annotation(((8, 12),), frame="Lending", roles=ROLES),
            Annotation(((0, 12),), frame="Calm", roles=()),
        ),
    ),
    Sentence(text="Hmm.", doc="007", annotations=()),
    Sentence(text="Oh.", doc="8", meta={"frame": "+x", "n": -5}, annotations=()),
    Sentence(text="", doc="9", error="bad row"),
]


def test_the_long_table():
    table = framellm.to_table(RESULTS).astype(object).fillna("")
    assert table[
        ["doc", "frame", "role", "filler", "role_start", "role_end", "error", "meta.frame"]
    ].values.tolist() == [
        ["007", "Lending", "Lender", "=1+1", 0, 4, "", ""],
        ["007", "Lending", "Item", "lent", 8, 12, "", ""],
        ["007", "Lending", "Time", "@Ida -5", 17, 24, "", ""],
        ["007", "Calm", "", "", "", "", "", ""],
        ["8", "", "", "", "", "", "", "+x"],
        ["9", "", "", "", "", "", "bad row", ""],
    ]


def test_spreadsheets_run_no_formula(tmp_path):
    for name in ("out.csv", "out.xlsx", "out.parquet"):
        assert framellm.write_sentences(tmp_path / name, iter(RESULTS)) == 4
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [rows[0]["filler"], rows[2]["filler"], rows[4]["meta.frame"], rows[4]["n"]] == [
        "'=1+1",
        "'@Ida -5",
        "'+x",
        "-5",
    ]
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if cell.value in ("=1+1", TEXT, "007")} == {"s"}
    assert pandas.read_parquet(tmp_path / "out.parquet")["filler"][0] == "=1+1"


def test_a_workbook_keeps_no_text_in_the_systems_folder(tmp_path, monkeypatch):
    (system := tmp_path / "system").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(system))
    seen = []

    def rows():
        yield [TEXT]
        seen.extend(system.iterdir())

    write_xlsx_rows(tmp_path / "out.xlsx", ["sentence"], rows(), {})
    assert not seen


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "html", "conll", "jsonl"])
def test_nothing_is_a_valid_result(tmp_path, suffix):
    assert framellm.write_sentences(tmp_path / f"out.{suffix}", []) == 0
    assert [path.name for path in tmp_path.iterdir()] == [f"out.{suffix}"]


def test_the_page_shows_the_text_once_a_frame(tmp_path):
    framellm.write_sentences(tmp_path / "out.html", RESULTS[:1])
    page = lxml.html.parse(tmp_path / "out.html").getroot()
    names = page.find_class("name")
    assert [name.text for name in names] == ["Lender", "Item", "Time", "Time"]
    for name in names:
        name.drop_tree()
    assert [row[1].text_content().strip() for row in page.find_class("row")] == [TEXT, TEXT]


def test_conll_scores_as_its_source_does_even_in_lower_case_with_unk(tmp_path):
    gold = [replace(s, text=s.text.removesuffix(" .") + ".", tokens=None) for s in stories(30)]
    framellm.write_sentences(tmp_path / "ours.conll", gold)
    lines = [line.split("\t") for line in (tmp_path / "ours.conll").read_text().split("\n")]
    theirs = ([c[0], "UNK" if c[1] == "oar" else c[1].lower(), *c[2:]] if c[0] else c for c in lines)
    (tmp_path / "theirs.conll").write_text("\n".join(map("\t".join, theirs)))
    for pair in ((gold, tmp_path / "theirs.conll"), (tmp_path / "ours.conll", gold)):
        assert {score.value for score in framellm.evaluate_srl(*pair).parsing.scores.values()} == {1}
