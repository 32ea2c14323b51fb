"""The networks on ONNX Runtime, for a CPU. It starts without torch, from a copy that is compiled once."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from framellm.errors import FramellmError
from framellm.parsing.builtin.folder import ParserFolder
from framellm.parsing.builtin.windows import Arrays
from framellm.progress import log
from framellm.storage import PathLike, cache_folder, cache_lock, checksum, digest, lack_of_room, scratch

VERSION = 1
"""Raise this when the networks or the compiler change."""

_CHECKSUMS = "checksums.txt"


class OnnxEngine:
    def __init__(self, folder: ParserFolder, base: PathLike | None, precision: str) -> None:
        # ONNX Runtime reports its use to Microsoft, and only this variable, set before it loads, stops all of that.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        compiled = _compiled(folder, base, precision)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Each shape of batch would otherwise keep a memory plan of its own.
        options.enable_mem_pattern = False
        # The two sessions have a pool of threads each, and the idle one must not spin.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or 0)
        self._scanner, self._pointer = (
            onnxruntime.InferenceSession(compiled / f"{name}.onnx", options, ["CPUExecutionProvider"])
            for name in ("scanner", "pointer")
        )
        self.tokenizer = Tokenizer.from_file(str(compiled / "tokenizer.json"))
        self.limit = int((compiled / "limit.json").read_text())

    def scan(self, inputs: Arrays) -> Sequence[NDArray[Any]]:
        return self._scanner.run(None, inputs)

    def point(self, inputs: Arrays) -> Sequence[NDArray[Any]]:
        return self._pointer.run(None, inputs)


def _compiled(folder: ParserFolder, base: PathLike | None, precision: str) -> Path:
    key = digest((VERSION, folder.fingerprint, base and os.fspath(base), version("onnxruntime")))
    path = cache_folder() / f"parser-{precision}-{key}"
    if not _whole(path):
        with cache_lock(path):
            if not _whole(path):
                log.info("Compiling %s for this processor, once. That takes about a minute.", folder.path)
                shutil.rmtree(path, ignore_errors=True)
                # The compiler of a killed run may still be writing, so each has a folder of its own.
                with scratch(path) as new:
                    _compile(folder.path, new, precision, base)
                    (new / _CHECKSUMS).write_bytes(_checksums(new))
                    new.rename(path)
    return path


def _compile(folder: Path, output: Path, precision: str, base: PathLike | None) -> None:
    command = [sys.executable, "-P", "-m", "framellm.parsing.builtin.compiler", str(folder), str(output)]
    done = subprocess.run(
        [*command, precision, *([os.fspath(base)] if base else [])],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"PYTHONUTF8": "1"},
    )
    if done.returncode:
        if cause := lack_of_room(done.stdout + done.stderr):
            raise OSError(cause)
        last = done.stderr.strip().rpartition("\n")[2]
        raise FramellmError(done.stdout or f"Cannot compile {folder}: {last} `parse --runtime torch` goes without.")


def _checksums(path: Path) -> bytes:
    """ONNX Runtime would run on damaged weights, and give wrong answers without a word."""
    return repr(
        [(file.name, checksum(file)) for file in sorted(path.glob("[!.]*")) if file.name != _CHECKSUMS]
    ).encode()


def _whole(path: Path) -> bool:
    try:
        return (path / _CHECKSUMS).read_bytes() == _checksums(path)
    except OSError:
        return False
