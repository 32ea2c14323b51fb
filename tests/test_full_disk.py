"""A limit on the size of files stands in for a full disk: it stops every library's writer in the same way."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

import framellm
from framellm import FramellmError
from framellm.encoder import tsdae
from framellm.storage import Shelf
from stories import stories

resource = pytest.importorskip("resource")


@contextmanager
def full_after(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet", "html"])
def test_the_old_file_stays_and_nothing_else(tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    path.write_text("old")
    with pytest.raises(FramellmError, match=rf"out.{suffix}: File too large. Free some space"), full_after(3000):
        framellm.write_sentences(path, stories(30), overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("seconds", [0, 1000], ids=["torch's checkpoint", "safetensors' weights"])
def test_training_says_so_and_goes_on_later(embedder, tmp_path, monkeypatch, seconds):
    monkeypatch.setattr(tsdae, "SAVE_SECONDS", seconds)
    with pytest.raises(FramellmError, match="Free some space"), full_after(20_000):
        framellm.train_tsdae(stories(2), output=tmp_path, encoder=embedder)
    framellm.train_tsdae(stories(2), output=tmp_path, encoder=embedder)
    assert not list(tmp_path.glob(".*"))
    assert (tmp_path / "model.safetensors").stat().st_mode == (tmp_path / "config.json").stat().st_mode


def test_a_full_shelf_keeps_what_it_has(tmp_path):
    shelf = Shelf(tmp_path / "shelf")
    shelf.write({b"old": b"kept"})
    with pytest.raises(FramellmError, match="free space"), full_after(40_000):
        shelf.write({b"new": bytes(50_000)})
    assert shelf.read([b"old", b"new"]) == {b"old": b"kept"}


def test_standard_output_fails_with_one_message(tmp_path):
    framellm.write_sentences(tmp_path / "in.jsonl", stories(1))
    command = [sys.executable, "-EB", "-m", "framellm", "corpus", tmp_path / "in.jsonl"]
    with (tmp_path / "out").open("wb") as output, full_after(50):
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, encoding="utf-8")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "Free some space" in line
