import json
import shlex
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

import framellm
from framellm.cli import display
from framellm.cli.main import app
from framellm.formats.sentences import to_json
from framellm.storage import BUNDLED

WITHOUT_TORCH = """
import sys
from framellm.cli.main import main
try:
    main()
finally:
    assert "torch" not in sys.modules
"""


def light(*arguments, stdin=None):
    command = [sys.executable, "-c", WITHOUT_TORCH, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", input=stdin)
    assert "Traceback" not in done.stderr
    return done


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_the_light_commands_work_without_torch(tmp_path):
    assert "inject" in light("--help").stdout
    assert "loan [act].n" in light("frames", "lending").stdout
    assert json.loads(light("frames", "knead", "--json").stdout)[0]["name"] == "Baking_bread"
    assert "63 train" in light("questions", "--frames", "Lending", "-o", tmp_path).stderr
    gold = light("corpus", "test").stdout
    scores = json.loads(light("eval", "srl", "test", "-", "--json", stdin=gold).stdout)["roles"]
    assert scores["predicted"]["f1"]["exact"]["value"] == 1
    assert json.loads(light("eval", "clusters", "test", "-", "--json", stdin=gold).stdout)["bcubed_f"] == 1
    # Baker is right. Old Bo is right, Loaf and Item are not reached, and sing.v has no roles: 2 of 6 against 5.
    assert scores["word position"]["f1"]["exact"]["value"] == pytest.approx(4 / 11, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["frames", "Lendin"], "Did you mean Lending"),
        (["corpus", "test", "-o", "out.doc"], "End it in .jsonl"),
        (["ask", "Why?", "--model", "http://me:secret@127.0.0.1/v1"], "Use FRAMELLM_API_KEY"),
        (["parse", "--model", "m", "--text", "Bo lent it", "--frame", "Lending", "--target", "lend"], "is not in"),
        (["inject", "--recipe", "fast"], "paper-small, quick"),
        (["inject", "--set", "training.rnak=3"], "Did you mean training.rank"),
    ],
)
def test_a_known_failure_is_one_quick_message(arguments, message):
    done = light(*arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_the_notebooks_commands_exist():
    cells = json.loads((BUNDLED / "docs" / "paper-3b.ipynb").read_bytes())["cells"]
    lines = [shlex.split(line) for cell in cells for line in cell["source"] if line.startswith("!env/bin/framellm")]
    assert [name for _, name, *_ in lines] == ["inject", "ask", "merge"]
    for _, name, *arguments in lines:
        typer.main.get_command(app).commands[name].make_context(name, arguments)


def test_the_cli_and_the_api_agree(llama):
    model = framellm.load(llama)
    parsed = model.parse("Bo lent Ida a pen.", frame="Lending", target="lent")
    shown = invoke("parse", "--model", llama, "--text", parsed.text, "--frame", "Lending", "--target", "lent")
    assert json.loads(shown) == json.loads(json.dumps(to_json(parsed)))
    asked = invoke("ask", "Why?", "--model", llama, "--max-tokens", 5, "--json")
    assert json.loads(asked)["reply"] == model.ask("Why?", max_tokens=5)


def test_own_replies_are_scored(tmp_path, embedder):
    dataset = framellm.questions("Lending")
    dataset.save(tmp_path)
    lines = (json.dumps({"id": row.id, "reply": row.answer}) for row in dataset.splits["test"])
    (tmp_path / "replies.jsonl").write_text("\n".join(lines))
    shown = invoke("eval", "qa", tmp_path, "--replies", tmp_path / "replies.jsonl", "--embedder", embedder)
    (line,) = (line for line in shown.splitlines() if line.strip().startswith("Open cosine"))
    assert line.split()[2] == "1.00"


def test_text_is_not_markup_in_the_terminal(capsys):
    role = framellm.Role("Item", ((0, 5),), "[red]")
    annotation = framellm.Annotation(frame="Lending", roles=(role,))
    display.print_sentences([framellm.Sentence(text="[red] \x1b[2J :cat:", annotations=(annotation,))])
    assert capsys.readouterr().out == "[red]  [2J :cat:\n  Lending    Item: [red]\n"


def test_every_public_name_loads():
    assert all(getattr(framellm, name) is not None for name in framellm.__all__)
