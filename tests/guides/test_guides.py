"""Run each guide's commands as they are written, but on less data."""

import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

pytestmark = [pytest.mark.real, pytest.mark.guides]

GUIDES = Path(__file__).parents[2] / "docs" / "guides"


def follow(name, folder, smaller=()):
    """Returns what each block printed. `smaller` has patterns and what replaces them."""
    shutil.copytree(GUIDES, folder, dirs_exist_ok=True)
    text, printed = (GUIDES / f"{name}.md").read_text(encoding="utf-8"), []
    for pattern, replacement in smaller:
        text, count = re.subn(pattern, replacement, text)
        assert count, f"The guide no longer has {pattern}"
    with ExitStack() as stack:
        for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            if code.startswith("transformers serve"):
                stack.callback((server := subprocess.Popen(code.split(), cwd=folder)).wait)
                stack.callback(server.kill)
                wait_for(server, int(code.split()[-1]))
                continue
            program = ["bash", "-e"] if language == "sh" else [sys.executable]
            done = subprocess.run([*program, "-c", code], cwd=folder, capture_output=True, text=True, timeout=900)
            assert done.returncode == 0, code + done.stderr[-2000:]
            printed.append(done.stdout)
    return printed


def wait_for(server, port):
    for _ in range(240):
        assert server.poll() is None, "The server stopped."
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.5)
    pytest.fail("The server did not start.")


def test_counting(tmp_path):
    *_, table = follow("counting", tmp_path)
    counts = {outlet: (int(n), int(named)) for outlet, n, named in re.findall(r"(\w+ \w+) +(\d+) +(\d+) ", table)}
    assert counts["Harbour Times"] == (3, 3)
    assert counts["Valley Courier"][0] >= 3 and counts["Valley Courier"][1] == 0


def test_tuning(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    small = "--set coverage=4 --set tasks=T1,T3 --set srl_sentences=2 -o runs/trade"
    smaller = [("FRAMES=.*", "FRAMES=Commerce_buy"), ("-o runs/trade", small), ("8000", str(port))]
    _, scores, answers, _, served = follow("tuning", tmp_path, smaller)
    assert "Closed F1" in scores and "Role labelling" in scores
    assert served.strip() and served in answers


def test_comparing(tmp_path):
    smaller = [(r"(corpus (?:test|train --pos v)) -o (\S+)", r"\1 | head -n 25 > \2")]
    _, _, scores, clusters = follow("comparing", tmp_path, smaller)
    yours, ours = map(float, re.search(r"Roles, weighted F1 +(\S+) ±\S+ +(\S+) ±", scores).groups())
    assert 0.6 < ours < 1 and yours == pytest.approx(ours, abs=0.03)
    assert 0.5 < float(re.search(r"B³ F +(\S+)", clusters)[1]) < 1


def test_growing(tmp_path):
    *_, frame, _ = follow("growing", tmp_path)
    assert "Zubereiten" in frame and "kochen.v" in frame and "kaufen.v" not in frame
    assert (tmp_path / "grown-xml" / "frame" / "Zubereiten.xml").is_file()
