"""Commands for frame induction."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import framellm
from framellm.cli import display, options
from framellm.encoder.settings import TsdaeSettings
from framellm.errors import FramellmError
from framellm.induction.settings import ENCODER, METHOD, RUNS, Grouping, Method, Strategy
from framellm.lexicon import Lexicon
from framellm.process import prepare_for_models
from framellm.progress import log
from framellm.storage import UNFINISHED, refuse_existing
from framellm.workflows.defaults import DISCOVERY_FILES
from framellm.workflows.summary import Summary

Encoder = Annotated[str, Option(help="A Hugging Face encoder, by id or folder.")]
_TSDAE = TsdaeSettings()


def induce(
    source: Annotated[str, Argument(metavar="INPUT", help="Text or sentences: whatever `parse` or `corpus` reads.")],
    output: options.Folder,
    labelled: options.Labelled = None,
    exemplars: options.Exemplars = None,
    no_seeds: Annotated[bool, Option("--no-seeds", help="Do not take seeds from the lexicon's sentences.")] = False,
    no_lexicon: Annotated[bool, Option("--no-lexicon", help="Know only the frames of the seeds.")] = False,
    method: Annotated[Method, Option(help="guided calibrates itself, and paper is the published one.")] = METHOD,
    novelty: Annotated[float | None, Option(help="Above 0 finds more new frames, and below 0 fewer.")] = None,
    alpha: Annotated[float | None, Option(help="The plain vector's weight against the masked one.")] = None,
    local_threshold: Annotated[float | None, Option(help="The cosine that joins targets of one lemma.")] = None,
    threshold: Annotated[float | None, Option(help="The cosine that joins clusters across lemmas.")] = None,
    strategy: Annotated[Strategy | None, Option(help="How labels enter the global step.")] = None,
    regularisation: Annotated[float | None, Option(help="For logistic: C, the inverse of the penalty.")] = None,
    dev: Annotated[str | None, Option(help="Gold sentences on which to search for the settings first.")] = None,
    encoder: Annotated[str | None, Option(help="A parser or a Hugging Face encoder. [default: the parser]")] = None,
    parser: Annotated[str | None, Option(help="The parser that finds targets in raw text.")] = None,
    vectors: options.Vectors = None,
    pos: Annotated[str | None, Option(help="The targets to find. [default: v,n,a, and v for other methods]")] = None,
    group_by: Annotated[Grouping | None, Option(help="What the local step groups targets by.")] = None,
    language: Annotated[str, Option(help="For splitting and lemmas: en, de, … or none.")] = "en",
    text_column: options.TextColumn = None,
    split: options.Split = True,
    encoding: options.Encoding = None,
    llm: options.Drafter = None,
    templates: options.Templates = None,
    runs: Annotated[int, Option(min=1, help="How many random seeds the stability is measured on.")] = RUNS,
    ray: options.Ray = None,
    keep: options.Keep = None,
    seed: Annotated[int, Option(help="The same seed gives the same clusters.")] = 0,
    conllu: options.Conllu = None,
    lexicon: options.LexiconPath = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Find the frames and the words that the lexicon lacks."""
    if no_seeds and (labelled or exemplars):
        raise FramellmError("--labelled and --exemplars give seeds, and --no-seeds asks for none. Leave one out.")
    if no_lexicon and lexicon:
        raise FramellmError("--lexicon gives a lexicon, and --no-lexicon asks for none. Leave one out.")
    if output.resolve() == Path(source).resolve():
        raise FramellmError(f"{output} is the input. Choose another folder to write.")
    if not (output / UNFINISHED).exists():
        for name in DISCOVERY_FILES:
            refuse_existing(output / name, overwrite)
    prepare_for_models()
    found = framellm.induce(
        source,
        labelled=() if no_seeds else labelled,
        exemplars=exemplars,
        method=method,
        novelty=novelty,
        alpha=alpha,
        local_threshold=local_threshold,
        threshold=threshold,
        strategy=strategy,
        regularisation=regularisation,
        dev=dev,
        encoder=encoder,
        parser=parser,
        vectors=vectors,
        pos=pos,
        group_by=group_by,
        language=language,
        keep=keep,
        seed=seed,
        runs=runs,
        ray=ray,
        lexicon=Lexicon(()) if no_lexicon else lexicon,
        conllu=conllu,
        skip=output,
        text_column=text_column,
        split=split,
        encoding=encoding,
    )
    found.save(output, overwrite=overwrite)
    if llm:
        # Saved first, so that a model that fails costs only the drafts. `review --llm` tries again.
        (found := found.draft(llm, templates=templates)).save(output, overwrite=True)
    if json:
        display.print_json([found.findings])
    else:
        display.print_findings(found.findings)
    display.warn_of_errors(Summary.of(found.sentences))
    for notice in found.notices:
        log.warning("%s", notice)
    log.info("The findings, with their sentences: %s", output / "report.html")
    log.info("Next: framellm review %s -o review.xlsx", output)


def train_tsdae(
    source: Annotated[str, Argument(metavar="INPUT", help="Text or sentences, as for `induce`.")],
    output: options.Folder,
    encoder: Encoder = ENCODER,
    epochs: Annotated[float, Option(help="Passes over the sentences.")] = _TSDAE.epochs,
    deletion: Annotated[float, Option(help="The share of words that is deleted.")] = _TSDAE.deletion,
    learning_rate: Annotated[float, Option(help="AdamW's constant rate.")] = _TSDAE.learning_rate,
    batch_size: Annotated[int, Option(help="Sentences a step.")] = _TSDAE.batch_size,
    seed: Annotated[int, Option(help="The seed of everything random.")] = _TSDAE.seed,
    text_column: options.TextColumn = None,
    split: options.Split = True,
    language: Annotated[str, Option(help="The language whose rules split sentences.")] = "en",
    encoding: options.Encoding = None,
    lexicon: options.LexiconPath = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Adapt an encoder to your sentences, with no labels."""
    prepare_for_models()
    losses = framellm.train_tsdae(
        source,
        output=output,
        encoder=encoder,
        lexicon=lexicon,
        text_column=text_column,
        split=split,
        language=language,
        encoding=encoding,
        overwrite=overwrite,
        epochs=epochs,
        deletion=deletion,
        learning_rate=learning_rate,
        batch_size=batch_size,
        seed=seed,
    )
    log.info("The loss went from %.2f to %.2f. Use it with: induce --encoder %s", losses[0], losses[-1], output)
