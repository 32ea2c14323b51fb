import hashlib
import shutil
import tarfile
import zipfile
from http.server import SimpleHTTPRequestHandler

import pytest

from framellm import FramellmError, load_lexicon
from framellm.formats.berkeley import Release
from framellm.framenet import sources
from framellm.storage import cache_folder
from tiny import MINI


@pytest.fixture
def mirror(tmp_path, serve, monkeypatch):
    """Both downloads, made of the miniature lexicon and served on loopback."""
    monkeypatch.delenv("FRAMELLM_LEXICON")
    monkeypatch.setattr(sources, "_installed", lambda: None)
    shutil.make_archive(tmp_path / "fn", "zip", MINI)
    with tarfile.open(tmp_path / "fn.tar.bz2", "w:bz2") as tar:
        tar.add(MINI, "lib/nltk_data/corpora/framenet_v17")
        tar.add(MINI, "lib/nltk_data/corpora/framenet_v15")
    address = serve(SimpleHTTPRequestHandler, directory=tmp_path)
    monkeypatch.setattr(sources, "NLTK_URL", f"{address}/fn.zip")
    monkeypatch.setattr(sources, "_conda_url", lambda: f"{address}/fn.tar.bz2")
    for name, file in (("NLTK_SHA256", "fn.zip"), ("CONDA_SHA256", "fn.tar.bz2")):
        monkeypatch.setattr(sources, name, hashlib.sha256((tmp_path / file).read_bytes()).hexdigest())
    return tmp_path


def test_nltks_archive_is_fetched_once(mirror, lexicon):
    (mirror / "fn.tar.bz2").unlink()
    assert load_lexicon() == lexicon
    (mirror / "fn.zip").unlink()
    assert load_lexicon() == lexicon


def test_conda_serves_when_the_archive_does_not(mirror, lexicon):
    (mirror / "fn.zip").unlink()
    assert load_lexicon() == lexicon
    assert not list(cache_folder().glob("*.bz2"))


def test_a_cut_download_is_refused_and_leaves_nothing(mirror, monkeypatch):
    monkeypatch.setenv("FRAMELLM_SOURCE", "nltk")
    (mirror / "fn.zip").write_bytes((mirror / "fn.zip").read_bytes()[:-9])
    with pytest.raises(FramellmError, match=r"(?s)SHA256.*--lexicon"):
        load_lexicon()
    assert [path for path in cache_folder().iterdir() if path.suffix != ".lock"] == []


def test_an_installed_copy_is_used(tmp_path, monkeypatch):
    monkeypatch.delenv("FRAMELLM_LEXICON")
    monkeypatch.setenv("FRAMELLM_SOURCE", "installed")
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    folder = shutil.copytree(MINI, tmp_path / "corpora" / "framenet_v17")
    assert sources.locate() == folder


def test_a_damaged_archive_is_fetched_again_once_it_is_needed(mirror, lexicon, monkeypatch):
    load_lexicon()
    archive = sources.locate()
    with zipfile.ZipFile(archive) as opened:
        member = next(info for info in opened.infolist() if info.filename.endswith("frame/Calm.xml"))
    with archive.open("r+b") as file:
        file.seek(member.header_offset + 100)
        file.write(b"damage")
    assert load_lexicon() == lexicon
    assert archive.read_bytes() == (mirror / "fn.zip").read_bytes()
    monkeypatch.setattr(Release, "parse", None)
    assert load_lexicon() == lexicon


@pytest.mark.parametrize("damaged", [False, True])
def test_a_stop_while_unpacking_keeps_a_sound_download(mirror, lexicon, monkeypatch, damaged):
    monkeypatch.setenv("FRAMELLM_SOURCE", "conda")
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(sources, "repack", None)
        load_lexicon()
    (package,) = cache_folder().glob("*.bz2")
    (package if damaged else mirror / "fn.tar.bz2").write_bytes(b"BZh9")
    assert load_lexicon() == lexicon
    assert not package.exists()
