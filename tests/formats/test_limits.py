"""Input that is too large, too deep or too slow to read is refused by name."""

import io
import sys
import zipfile

import pytest

import framellm
from framellm import FramellmError
from framellm.formats.definitions import plain_definition
from framellm.formats.text import MAX_LINE, read_text
from framellm.formats.vectors import read_vectors
from framellm.llm.exchange import Reply
from framellm.parsing.reply import BadReply, read_reply
from framellm.workflows.recipe import load_recipe

FRAME = '<frame name="A"><definition>{}</definition></frame>'


def documents(path):
    return list(framellm.read_documents(path))


def corpus(path):
    return list(framellm.corpus(path))


def npy(header):
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode()


@pytest.mark.parametrize(
    ("name", "read", "content", "message"),
    [
        ("a.jsonl", corpus, '{"text": "a", "b": ' + "[" * 300 + "]" * 300 + "}", "nested over 200 deep"),
        ("a.json", framellm.load_lexicon, '{"frames": ' + "[" * 10**5, "nested over 200 deep"),
        ("a.toml", load_recipe, "a." * 10**5 + "a = 1", "nested too deep"),
        ("a.toml", load_recipe, "b = {" + '"a" . ' * 10**4 + "a = 1}", "nested too deep"),
        ("a.toml", load_recipe, "a = " + "[" * 10**4, "nested too deep"),
        ("a.toml", load_recipe, "seed = " + "9" * 5000, "not valid TOML"),
        ("a.toml", load_recipe, "seed = 0x" + "9" * 5000, "seed: .* less than"),
        ("a.xml", corpus, "<a>" * 300, "depth"),
        ("a.csv", documents, "id,text\n" + '5","x\n' * 2000, "quotes that never close"),
        ("a.csv", documents, "text" + ",a" * 2**14, "16,384 columns"),
        ("a.npy", read_vectors, npy("(" * 5000), "numpy.save"),
        ("a.npy", read_vectors, npy("-" * 9000 + "1"), "numpy.save"),
        ("a.npy", read_vectors, npy(str({"descr": "<f4", "fortran_order": False, "shape": (10**30, 3)})), "numpy.save"),
    ],
    ids=range(13),
)
def test_too_deep_or_too_wide(tmp_path, name, read, content, message):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(FramellmError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize(("name", "read"), [("a.csv", documents), ("a.jsonl", documents), ("a.jsonl", corpus)])
def test_a_line_without_end(tmp_path, name, read):
    (tmp_path / name).write_bytes(b"\n" + b"a" * (MAX_LINE + 1))
    with pytest.raises(FramellmError, match=r"line 2: .* 16,777,216 characters"):
        read(tmp_path / name)


def test_a_pipe_has_the_limit_of_a_file(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe := io.BytesIO(b" " * 2**23)))
    with pytest.raises(FramellmError, match="limit of 1 MB"):
        read_text("-", limit=2**20)
    assert pipe.tell() < 2**22


@pytest.mark.parametrize(("name", "read"), [("a.zip", framellm.load_lexicon), ("a.xlsx", documents)])
@pytest.mark.parametrize(
    ("member", "size", "method", "message"),
    [
        ("../frame/a.xml", 1, zipfile.ZIP_DEFLATED, "points outside"),
        ("/frame/a.xml", 1, zipfile.ZIP_DEFLATED, "points outside"),
        ("frame\\..\\..\\a.xml", 1, zipfile.ZIP_DEFLATED, "points outside"),
        ("frame/a.xml", 2**25, zipfile.ZIP_DEFLATED, "would unpack to 32 MB"),
        ("frame/a.xml", 1, zipfile.ZIP_BZIP2, "unusual method"),
    ],
)
def test_an_archive_is_judged_by_its_table_of_contents(tmp_path, name, read, member, size, method, message):
    with zipfile.ZipFile(tmp_path / name, "w", method) as archive:
        archive.writestr(member, "a")
        archive.infolist()[0].file_size = size
    with pytest.raises(FramellmError, match=message):
        read(tmp_path / name)


def test_a_workbook_with_a_row_far_below_the_last(tmp_path):
    framellm.write_sentences(tmp_path / "a.xlsx", [framellm.Sentence(text="Hi.")])
    with zipfile.ZipFile(tmp_path / "a.xlsx") as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'<row r="2"', b'<row r="4000000000"'))
    with pytest.raises(FramellmError, match="1,048,576 rows"):
        documents(tmp_path / "b.xlsx")


def test_entities_do_not_multiply(tmp_path):
    (tmp_path / "frame").mkdir()
    tenfold = "".join(f'<!ENTITY a{n} "{f"&a{n + 1};" * 10}">' for n in range(10)) + '<!ENTITY a10 "ha">'
    (tmp_path / "frame" / "A.xml").write_text(f"<!DOCTYPE frame [{tenfold}]>" + FRAME.format("&a0;"))
    with pytest.raises(FramellmError, match="not well-formed"):
        framellm.load_lexicon(tmp_path)


def test_a_definition_has_a_limit_and_is_quick_below_it(tmp_path):
    assert plain_definition("a" + "\n" * 15_000 + "b") == "a b."
    (tmp_path / "frame").mkdir()
    (tmp_path / "frame" / "A.xml").write_text(FRAME.format("a" * 20_001))
    with pytest.raises(FramellmError, match="20,000 characters"):
        framellm.load_lexicon(tmp_path)


def test_a_reply_that_only_opens_objects():
    with pytest.raises(BadReply, match="broken or cut off"):
        read_reply(Reply('{"a":' * 10**5))
