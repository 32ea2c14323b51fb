import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from framellm import FramellmError
from framellm.storage import Shelf, atomic, cache_folder, clear_finished, publish, resumable, work_folder, write_text

HALF_WRITTEN = """
import pathlib, sys
from framellm.storage import atomic
with atomic(pathlib.Path(sys.argv[1])) as temporary:
    temporary.write_text("half")
    print(flush=True)
    input()
"""
ENTRIES = {b"key %d" % number: b"value %d " % number * 40 for number in range(40)}


def interrupt(folder, job):
    with pytest.raises(KeyboardInterrupt), resumable(folder, job, ["out"], overwrite=False) as work:
        (work / "half").write_text("done")
        raise KeyboardInterrupt


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), atomic(path) as temporary:
        temporary.write_text("new")
        raise ZeroDivisionError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("overwrite", [False, True])
def test_the_same_job_resumes(tmp_path, overwrite):
    interrupt(tmp_path, {"seed": 1})
    with resumable(tmp_path, {"seed": 1}, ["out"], overwrite) as work:
        assert (work / "half").read_text() == "done"
    assert list(tmp_path.iterdir()) == []


def test_another_job_is_refused_and_loses_nothing(tmp_path):
    interrupt(tmp_path, {"seed": 1})
    with pytest.raises(FramellmError, match="differs in: seed"), resumable(tmp_path, {"seed": 2}, ["out"], False):
        pass
    assert list(tmp_path.rglob("half"))


def test_overwrite_deletes_nothing_ahead_of_time(tmp_path):
    (tmp_path / "out").write_text("old")
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(FramellmError, match="--overwrite"), resumable(tmp_path, {}, ["out"], False):
        pass
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes", "out"]
    with resumable(tmp_path, {}, ["out"], True):
        assert (tmp_path / "out").read_text() == "old"
    assert (tmp_path / "notes").read_text() == "mine"


def test_two_runs_cannot_share_a_folder(tmp_path):
    with (
        resumable(tmp_path, {}, [], False),
        pytest.raises(FramellmError, match="Another process"),
        resumable(tmp_path, {}, [], False),
    ):
        pass


def test_the_next_write_clears_away_a_killed_one_but_not_a_live_one(tmp_path):
    path = tmp_path / "out [1].csv"
    command = [sys.executable, "-c", HALF_WRITTEN, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write_text(path, "first")
        assert sorted(file.read_text() for file in tmp_path.rglob("*.csv")) == ["first", "half"]
        writer.kill()
    write_text(path, "second")
    assert list(tmp_path.iterdir()) == [path]


def test_only_a_finished_jobs_scratch_files_are_cleared(tmp_path):
    interrupt(tmp_path, {})
    clear_finished(tmp_path)
    assert (work_folder(tmp_path) / "half").exists()
    next(tmp_path.rglob("job.json")).unlink()
    clear_finished(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_new_weights_never_lie_beside_an_old_manifest(tmp_path):
    for name in ("new/a", "new/manifest", "new/z", "out/a", "out/manifest", "out/z/in the way"):
        write_text(tmp_path / name, name)
    with pytest.raises(OSError):
        publish(tmp_path / "new", tmp_path / "out", "manifest")
    assert (tmp_path / "out/a").read_text() == "new/a" and not (tmp_path / "out/manifest").exists()


def test_a_cache_folder_that_cannot_be_made_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FRAMELLM_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(FramellmError, match="FRAMELLM_CACHE"):
        cache_folder()


def test_a_damaged_shelf_gives_nothing_wrong_and_fills_again(tmp_path):
    shelf, chance = Shelf(tmp_path / "shelf", private=True), random.Random(0)
    shelf.write(ENTRIES)
    sound = shelf.path.read_bytes()
    places = [*range(0, 112, 2), sound.index(b"checksum"), *chance.sample(range(len(sound)), 30)]
    spoilt = [sound[:at] + chance.randbytes(2) + sound[at + 2 :] for at in places]
    for raw in (*spoilt, sound[:5000], sound[:4096] + bytes(len(sound) - 4096)):
        shelf.path.write_bytes(raw)
        assert shelf.read(ENTRIES).items() <= ENTRIES.items()
        shelf.write(ENTRIES)
        assert shelf.read(ENTRIES) == ENTRIES


def test_damage_to_a_value_costs_that_value_alone(tmp_path):
    shelf = Shelf(tmp_path / "shelf")
    shelf.write(ENTRIES)
    shelf.path.write_bytes(shelf.path.read_bytes().replace(b"value 7 ", b"value 8 "))
    assert ENTRIES.keys() - shelf.read(ENTRIES).keys() == {b"key 7"}


def test_writers_share_a_shelf(tmp_path):
    shelf = Shelf(tmp_path / "shelf", private=True)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: shelf.write({key: ENTRIES[key]}), ENTRIES))
    assert shelf.read(ENTRIES) == ENTRIES
    shelf.drop(b"key 1")
    assert (shelf.count(b"key"), shelf.count(b"ey")) == (29, 0)
