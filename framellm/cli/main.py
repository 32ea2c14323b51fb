"""The `framellm` command. Each command imports what it needs when it runs, so that `--help` stays quick."""

import logging
import os
import sys
from typing import Annotated

import typer

from framellm.cli import data, inducing, labelling, reviewing, scoring, serving, tuning
from framellm.errors import FramellmError
from framellm.llm import processes
from framellm.progress import log
from framellm.storage import writing
from framellm.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
train = typer.Typer(no_args_is_help=True, help="Run one training, resumably.")
evaluate = typer.Typer(no_args_is_help=True, help="Score answers, parses or clusters.")

for command in (
    tuning.inject,
    data.questions,
    tuning.ask,
    tuning.merge,
    labelling.parse,
    inducing.induce,
    reviewing.review,
    reviewing.grow,
    reviewing.assign,
    serving.app,
    data.frames,
    data.corpus,
    data.templates,
):
    app.command()(command)
train.command("llm")(tuning.train_llm)
train.command("parser")(labelling.train_parser)
train.command("tsdae")(inducing.train_tsdae)
evaluate.command()(scoring.qa)
evaluate.command()(scoring.srl)
evaluate.command()(scoring.clusters)
app.add_typer(train, name="train")
app.add_typer(evaluate, name="eval")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Teach FrameNet to a language model, label semantic roles, and find new frames. Start with: framellm inject"""


def main() -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO if processes.is_first() else logging.ERROR)
    log.propagate = False
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    # Other libraries' bars, like ours, should appear only for work that takes a while.
    os.environ.setdefault("TQDM_DELAY", "2")
    try:
        with writing("the output"):
            try:
                app(prog_name="framellm")
            finally:
                _flush()
    except FramellmError as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: The job does not fit into memory. Split the input, or take a smaller model.")
    except OSError as error:
        named = error.filename and f"Cannot use {error.filename2 or error.filename}: {error.strerror}."
        sys.exit(f"Error: {named} Check the path and its permissions." if named else f"Error: {error}")


def _flush() -> None:
    """Python would try again on its way out, and report the failure in words of its own."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise
