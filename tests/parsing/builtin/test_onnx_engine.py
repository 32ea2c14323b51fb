"""The cache of compiled parsers, with a script in place of the slow compiler."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from framellm import FramellmError
from framellm.parsing.builtin import onnx_engine
from framellm.storage import cache_folder

FOLDER = SimpleNamespace(path=Path("parser"), fingerprint="f")


@pytest.fixture
def compiler(monkeypatch):
    state, run = SimpleNamespace(runs=0, then=""), subprocess.run

    def stand_in(command, **options):
        state.runs += 1
        script = f"import sys; open(sys.argv[1] + '/weights', 'w').write('sound'); {state.then}"
        return run([sys.executable, "-Sc", script, command[-2]], **options)

    monkeypatch.setattr(subprocess, "run", stand_in)
    return state


@pytest.mark.parametrize(("name", "content"), [("weights", b"found"), ("weights", b""), ("checksums.txt", b"\xff")])
def test_a_damaged_copy_is_compiled_again_and_once_for_all_who_wait(compiler, name, content):
    path = onnx_engine._compiled(FOLDER, None, "int8")
    (path / name).write_bytes(content)
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: onnx_engine._compiled(FOLDER, None, "int8"), range(3))) == {path}
    assert ((path / "weights").read_text(), compiler.runs) == ("sound", 2)


def test_a_compiler_that_runs_out_of_room_leaves_nothing(compiler):
    compiler.then = "raise OSError(28, 'No space left on device')"
    with pytest.raises(FramellmError, match=r"No space left on device\. Free some space"):
        onnx_engine._compiled(FOLDER, None, "int8")
    assert [path for path in cache_folder().iterdir() if path.suffix != ".lock"] == []
