"""The `eval` commands."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import framellm
from framellm.cli import display, options
from framellm.parsing.options import RUNTIME
from framellm.process import prepare_for_models
from framellm.qa.tasks import EMBEDDER


def qa(
    dataset: Annotated[Path, Argument(help="A folder that `questions` or `inject` wrote.")],
    model: Annotated[str | None, Option(help=options.MODEL)] = None,
    replies: Annotated[Path | None, Option(help='Score this JSONL file of "id" and "reply" instead.')] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="A .jsonl file for the model's raw replies.")] = None,
    split: Annotated[Literal["test", "validation"], Option(help="test includes the unseen frames.")] = "test",
    embedder: Annotated[str, Option(help="The sentence encoder that scores open answers.")] = EMBEDDER,
    skip_failed: Annotated[bool, Option("--skip-failed", help="Score even if a server fails on some rows.")] = False,
    base: options.Base = None,
    lexicon: options.LexiconPath = None,
    templates: options.Templates = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Score a model's answers, by kind and by task."""
    from framellm.workflows.tables import qa_tables

    prepare_for_models()
    report = framellm.evaluate_qa(
        dataset,
        model,
        base=base,
        replies=replies,
        output=output,
        split=split,
        embedder=embedder,
        lexicon=lexicon,
        templates=templates,
        skip_failed=skip_failed,
        overwrite=overwrite,
    )
    if json:
        display.print_json([report])
    else:
        display.print_tables([*qa_tables(report, by_task=True), *qa_tables(report)])
        display.console().print(report.signature, soft_wrap=True)


def srl(
    gold: Annotated[str, Argument(help="A JSONL or CoNLL file, or a split such as test.")],
    predicted: Annotated[list[str] | None, Argument(help="JSONL or Open-SESAME files of the same sentences.")] = None,
    model: Annotated[str | None, Option(help="A parser to run, in place of PREDICTED or beside it.")] = None,
    runtime: options.Runtime = RUNTIME,
    lexicon: options.LexiconPath = None,
    json: options.Json = False,
) -> None:
    """Score targets, frames and roles, of one system or of several side by side."""
    from framellm.workflows.tables import parse_comparison, parse_tables, srl_table

    reports = {name: framellm.evaluate_srl(gold, name, lexicon=lexicon) for name in predicted or ()}
    if model or not predicted:
        reports[model or ""] = framellm.evaluate_srl(gold, model=model, runtime=runtime, lexicon=lexicon)
    first, *others = reports.values()
    if json:
        display.print_json({"system": name, **vars(report)} for name, report in reports.items())
        return
    if others:
        baselines = {name: scores for name, scores in first.roles.items() if name != "predicted"}
        roles = {name: report.roles["predicted"] for name, report in reports.items()} | baselines
        display.print_tables([parse_comparison({name: r.parsing for name, r in reports.items()}), srl_table(roles)])
    else:
        display.print_tables([*parse_tables(first.parsing), srl_table(first.roles)])
    signatures = [*(r.parsing.signature for r in reports.values()), first.roles["predicted"].signature]
    display.console().print(*dict.fromkeys(signatures), sep="\n", soft_wrap=True)


def clusters(
    gold: Annotated[str, Argument(help="Whatever `corpus` reads, or a SemEval .txt file.")],
    predicted: Annotated[str, Argument(help="The sentences.jsonl of `induce`, or a SemEval .txt file.")],
    labelled: options.Labelled = None,
    exemplars: options.Exemplars = None,
    lexicon: options.LexiconPath = None,
    json: options.Json = False,
) -> None:
    """Score induced frames: B³, purity, accuracy and new-frame F1."""
    scores = framellm.evaluate_clusters(gold, predicted, labelled=labelled, exemplars=exemplars, lexicon=lexicon)
    if json:
        display.print_json([scores])
    else:
        display.print_cluster_scores(scores)
