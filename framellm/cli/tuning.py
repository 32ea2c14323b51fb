"""Commands that tune a model, and that try it."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, echo

import framellm
from framellm.cli import display, options
from framellm.llm import processes
from framellm.llm.exchange import ASK_TOKENS
from framellm.process import prepare_for_models
from framellm.progress import log
from framellm.workflows.defaults import DEFAULT_RECIPE, default_output
from framellm.workflows.shipped import BUILT_IN_LLM


def inject(
    recipe: options.RecipeName = DEFAULT_RECIPE,
    model: options.BaseModel = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The folder to write. [default: runs/RECIPE]")] = None,
    frames: options.Frames = None,
    unseen: options.Unseen = None,
    epochs: options.Epochs = None,
    seed: options.Seed = None,
    assignments: options.Settings = None,
    lexicon: options.LexiconPath = None,
    templates: options.Templates = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """The main job: a dataset, a LoRA adapter, and scores before and after."""
    settings = options.recipe_changes(
        assignments, epochs, model=model, frames=frames, unseen=unseen, seed=seed, lexicon=lexicon, templates=templates
    )
    output = output or default_output(recipe)
    prepare_for_models()
    report = framellm.inject(recipe, output=output, settings=settings, overwrite=overwrite)
    if json:
        display.print_json([report])
    else:
        display.print_tables(report.tables())
    if not report.srl:
        log.info("Role labelling was not scored: it is off, or no test sentence has these frames.")
    log.info("\nThe report, with the loss curve and sample answers: %s", output / "report.html")
    _suggest_asking(output / "adapter", report.samples[0].question)


def train_llm(
    output: options.Folder,
    dataset: Annotated[Path | None, Argument(help="A folder that `questions` wrote. [default: the recipe's]")] = None,
    recipe: Annotated[str | None, Option(help="As for inject. [default: quick, or paper-small with a dataset]")] = None,
    model: options.BaseModel = None,
    frames: options.Frames = None,
    epochs: options.Epochs = None,
    seed: options.Seed = None,
    assignments: options.Settings = None,
    lexicon: options.LexiconPath = None,
    templates: options.Templates = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train a LoRA adapter on a question-answer dataset."""
    settings = options.recipe_changes(
        assignments, epochs, model=model, frames=frames, seed=seed, lexicon=lexicon, templates=templates
    )
    prepare_for_models()
    done = framellm.train_llm(dataset, output=output, recipe=recipe, settings=settings, overwrite=overwrite).training
    log.info("Wrote %s, from step %d of %d: the best on validation.", output, done["best_step"], done["steps"])
    _suggest_asking(output, "YOUR QUESTION")
    processes.part()


def ask(
    question: Annotated[str, Argument(help='Such as "Define the Supply frame."')],
    model: options.Model = BUILT_IN_LLM,
    max_tokens: Annotated[int, Option(min=1, help="The longest reply.")] = ASK_TOKENS,
    base: options.Base = None,
    json: options.Json = False,
) -> None:
    """Put a question to a base or a tuned model."""
    prepare_for_models()
    reply = framellm.load(model, base=base).ask(question, max_tokens=max_tokens)
    if json:
        display.print_json([{"question": question, "reply": reply, "model": model}])
    else:
        echo(display.printable(reply))


def merge(
    adapter: Annotated[str, Argument(help="An adapter folder.")],
    output: options.Folder,
    precision: Annotated[
        Literal["float32", "bfloat16", "float16"] | None, Option(help="[default: float32, or 16 bits with a GPU]")
    ] = None,
    base: options.Base = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write an adapter and its base as one plain Hugging Face folder."""
    framellm.merge(adapter, output, base=base, precision=precision, overwrite=overwrite)
    log.info("Wrote %s. Its chat template holds the prompt format.", output)


def _suggest_asking(adapter: Path, question: str) -> None:
    import shutil

    # After `make run`, the environment is not active.
    program = "framellm" if shutil.which("framellm") else sys.argv[0]
    command = [sys.executable, "-m", "framellm"] if program.endswith(".py") else [program]
    log.info("Try next:\n  %s", shlex.join([*command, "ask", question, "--model", str(adapter)]))
