"""Time every command and its Python call, at a small size and at ten times that: python eval/commands.py [NAME...]

The command and the first call each start a new process, on text that no cache has seen. Downloads, the compiled
FrameNet and parser, and the vectors of the default seeds are kept, since they are paid for once. The second call is in
the same process. The two quickest commands count by the median of 15 runs. `eval/serving.py` times the app.
"""

import compileall
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median_low
from typing import Any

import framellm

QUESTION = "Which words evoke the Self_motion frame?"
TUNING = {"tasks": "T1,T3", "coverage": 1, "srl_sentences": 2, "unseen": "none"}
SET = " ".join(f"--set {key}={value}" for key, value in TUNING.items())


@dataclass(frozen=True)
class Case:
    """The command and the call run in a folder that `prepare` has filled for the size `n`, and write to `out`."""

    size: int
    unit: str
    command: str
    call: Callable[[int, Path], object] | None
    scales: bool = True
    runs: int = 1


def frames(count: int) -> str:
    return ",".join(frame.name for frame in islice(framellm.load_lexicon(), count))


def found() -> Any:
    return framellm.load_discovery("found")


CASES = {
    "--help": Case(1, "", "--help", None, scales=False, runs=15),
    "frames": Case(
        1, "word", "frames sell", lambda n, out: framellm.load_lexicon().search("sell"), scales=False, runs=15
    ),
    "templates": Case(1, "", "templates -o {out}", None, scales=False),
    "corpus": Case(
        1000,
        "sentences",
        "corpus gold.jsonl -o {out}.csv",
        lambda n, out: framellm.write_sentences(f"{out}.csv", framellm.corpus("gold.jsonl")),
    ),
    "questions": Case(
        50, "frames", "questions --frames {frames} -o {out}", lambda n, out: framellm.questions(frames(n)).save(out)
    ),
    "eval srl": Case(
        300,
        "sentences",
        "eval srl gold.jsonl gold.jsonl",
        lambda n, out: framellm.evaluate_srl("gold.jsonl", "gold.jsonl"),
    ),
    "eval clusters": Case(
        300,
        "sentences",
        "eval clusters gold.jsonl gold.jsonl",
        lambda n, out: framellm.evaluate_clusters("gold.jsonl", "gold.jsonl"),
    ),
    "parse": Case(
        50,
        "sentences",
        "parse text.jsonl -o {out}.xlsx",
        lambda n, out: framellm.parse_documents(framellm.load(), "text.jsonl", f"{out}.xlsx"),
    ),
    "induce": Case(
        50, "sentences", "induce text.jsonl -o {out}", lambda n, out: framellm.induce("text.jsonl").save(out)
    ),
    "review": Case(
        50,
        "sentences",
        "review found --accept 2 -o {out}.xlsx",
        lambda n, out: found().accept(3).write_review(f"{out}.xlsx"),
    ),
    "grow": Case(
        50,
        "sentences",
        "grow found -o {out}.json",
        lambda n, out: framellm.write_lexicon(f"{out}.json", found().grow()),
    ),
    "assign": Case(
        50,
        "sentences",
        "assign found text.jsonl -o {out}.jsonl",
        lambda n, out: framellm.write_sentences(f"{out}.jsonl", found().assign("text.jsonl")),
    ),
    "ask": Case(
        6,
        "tokens at most",
        f"ask '{QUESTION}' --max-tokens {{n}}",
        lambda n, out: framellm.load("builtin:llm").ask(QUESTION, max_tokens=n),
    ),
    "merge": Case(
        1, "adapter", "merge builtin:llm -o {out}", lambda n, out: framellm.merge("builtin:llm", out), scales=False
    ),
    "eval qa": Case(
        1, "frames", "eval qa qa --model builtin:llm", lambda n, out: framellm.evaluate_qa("qa", "builtin:llm")
    ),
    "train llm": Case(
        1,
        "frames",
        f"train llm --frames {{frames}} {SET} -o {{out}}",
        lambda n, out: framellm.train_llm(output=out, settings=TUNING | {"frames": frames(n)}),
    ),
    "inject": Case(
        1,
        "frames",
        f"inject --frames {{frames}} {SET} --set tasks=T3 -o {{out}}",
        lambda n, out: framellm.inject(output=out, settings=TUNING | {"frames": frames(n), "tasks": "T3"}),
    ),
    "train tsdae": Case(
        4, "sentences", "train tsdae text.jsonl -o {out}", lambda n, out: framellm.train_tsdae("text.jsonl", output=out)
    ),
    "train parser": Case(
        10,
        "sentences",
        "train parser gold.jsonl --lexicon small.json --epochs 1 -o {out}",
        lambda n, out: framellm.train_parser("gold.jsonl", output=out, lexicon="small.json", epochs=1),
    ),
}


def write_new_text(count: int) -> None:
    """Test sentences, each with a number that makes it new to the cache."""
    texts = (f"{uuid.uuid4().int % 10**6} : {sentence.text}" for sentence in islice(framellm.corpus("test"), count))
    Path("text.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))


def prepare(name: str, size: int) -> None:
    gold = list(islice(cycle(framellm.corpus("train")), size))
    framellm.write_sentences("gold.jsonl", (replace(s, id=str(at)) for at, s in enumerate(gold)), overwrite=True)
    write_new_text(size)
    if name in ("review", "grow", "assign") and not Path("found").exists():
        framellm.induce("text.jsonl").accept(1).save("found")
    if name == "eval qa":
        framellm.questions(frames(size), tasks="T1,T3").save("qa")
    if name == "train parser":
        used = {annotation.frame for sentence in gold for annotation in sentence.annotations or ()}
        framellm.write_lexicon(
            "small.json", framellm.Lexicon(tuple(f for f in framellm.load_lexicon() if f.name in used))
        )


def run(*arguments: str) -> tuple[float, float, bytes]:
    """Seconds, peak megabytes and output of a Python process."""
    began = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen([sys.executable, *arguments], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, arguments
        output.seek(0)
        return time.perf_counter() - began, usage.ru_maxrss / 2**10, output.read()


def call_twice(name: str, size: int) -> None:
    call = CASES[name].call
    assert call
    for turn in range(2):
        began = time.perf_counter()
        call(size, Path(f"{name.replace(' ', '-')}-call-{turn}"))
        print(time.perf_counter() - began)


def measure(name: str, size: int) -> list[str]:
    case, script = CASES[name], str(Path(__file__).resolve())
    # Apart from this process, whose size a child would inherit as its peak.
    chosen = run(script, "--prepare", name, str(size))[2].decode().strip()
    command = case.command.format(n=size, out=f"{name.replace(' ', '-')}-command", frames=chosen)
    seconds, memory, _ = median_low(run("-m", "framellm", *shlex.split(command)) for _ in range(case.runs))
    calls = ["", ""]
    if case.call:
        run(script, "--renew", name, str(size))
        calls = [f"{float(line):.2f}" for line in run(script, "--call", name, str(size))[2].split()]
    return [f"`{name}`", f"{size:,} {case.unit}" if case.unit else "", f"{seconds:.2f}", f"{memory:,.0f}", *calls]


def main(*names: str) -> None:
    # As pip does for a wheel. A checkout has no bytecode where PYTHONDONTWRITEBYTECODE is set.
    compileall.compile_dir(Path(framellm.__file__).parent, quiet=1)
    rows = {}
    for factor in (1, 10):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for at, name in enumerate(names or CASES):
                if factor == 1 or CASES[name].scales:
                    rows[at, factor] = measure(name, CASES[name].size * factor)
    from framellm.workflows.tables import Table
    from reporting import begin, markdown

    begin("Every command", " ".join(["eval/commands.py", *names]))
    columns = ["", "Size", "Command", "Its peak MB", "Python, first call", "Python, again"]
    print(markdown(Table("Seconds", columns, [[*rows[key]] for key in sorted(rows)])))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--prepare", name, size]:
            prepare(name, int(size))
            print(frames(int(size)))
        case ["--renew", _, size]:
            write_new_text(int(size))
        case ["--call", name, size]:
            call_twice(name, int(size))
        case names:
            main(*names)
