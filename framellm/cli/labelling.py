"""The `parse` and `train parser` commands."""

from typing import Annotated

from typer import Argument, Option

import framellm
from framellm.annotation import Sentence
from framellm.cli import display, options
from framellm.errors import FramellmError
from framellm.parsing.builtin.settings import ParserSettings
from framellm.parsing.options import BUILT_IN_PARSER, RUNTIME, Mode, ParseOptions
from framellm.process import prepare_for_models
from framellm.progress import log


def parse(
    source: Annotated[
        str | None, Argument(metavar="[INPUT]", help="Text, CSV, XLSX, Parquet, JSONL or CoNLL-U; a folder; or -.")
    ] = None,
    text: Annotated[str | None, Option(help="A text, in place of INPUT.")] = None,
    output: options.SentenceFile = None,
    model: Annotated[str, Option(help="A parser, a language model, an adapter or a server's URL.")] = BUILT_IN_PARSER,
    parser: Annotated[str, Option(help="Language model: the parser that finds its targets.")] = BUILT_IN_PARSER,
    text_column: options.TextColumn = None,
    only_frames: Annotated[str | None, Option(help="Keep only these frames: A,B.")] = None,
    split: options.Split = True,
    language: Annotated[str, Option(help="The language whose rules split sentences.")] = "en",
    encoding: options.Encoding = None,
    threshold: Annotated[float | None, Option(help="Lower finds more targets, such as 0.2.")] = None,
    unlisted: Annotated[bool, Option("--unlisted", help="Also frame words that the lexicon lacks.")] = False,
    runtime: options.Runtime = RUNTIME,
    frame: Annotated[str | None, Option(help="The frame of each sentence that has none.")] = None,
    target: Annotated[str | None, Option(help="The word in --text that evokes the frame.")] = None,
    mode: Annotated[Mode, Option(help="Language model: under a grammar, or freely.")] = ParseOptions.mode,
    keep: options.Keep = None,
    base: options.Base = None,
    lexicon: options.LexiconPath = None,
    templates: options.Templates = None,
    ray: options.Ray = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Find targets, frames and roles."""
    from framellm.workflows.models import Model

    if (source is None) == (text is None):
        raise FramellmError('Give either a file or a folder, or --text "…".')
    prepare_for_models()
    summary = framellm.parse_documents(
        Model(model, base, lexicon, templates, runtime, parser),
        Sentence(text=text or "") if source is None else source,
        output or display.printer(json),
        overwrite=overwrite,
        ray=ray,
        text_column=text_column,
        split=split and not (text and frame),
        language=language,
        encoding=encoding,
        frame=frame,
        target=target,
        keep=keep,
        only_frames=only_frames,
        mode=mode,
        threshold=threshold,
        unlisted=unlisted,
    )
    if output:
        log.info("Wrote %s frames in %s sentences to %s.", f"{summary.frames:,}", f"{summary.sentences:,}", output)
    display.warn_of_errors(summary)


def train_parser(
    output: options.Folder,
    source: Annotated[
        str | None, Argument(metavar="[INPUT]", help="Sentences with all their targets. [default: the lexicon's]")
    ] = None,
    dev: Annotated[str | None, Option(help="Sentences that choose the epoch and the thresholds.")] = None,
    partial: Annotated[str | None, Option(help="Exemplars: sentences with only some of their targets.")] = None,
    encoder: Annotated[str, Option(help="A Hugging Face id or a folder.")] = ParserSettings.encoder,
    embedder: Annotated[str, Option(help="The sentence encoder that reads definitions.")] = ParserSettings.embedder,
    language: Annotated[str, Option(help="For lemmas: a code such as de, or none.")] = ParserSettings.language,
    epochs: Annotated[int, Option(help="Passes over INPUT.")] = ParserSettings.epochs,
    exemplars: Annotated[int, Option(help="How many exemplars are seen in all.")] = ParserSettings.exemplars,
    learning_rate: Annotated[float, Option(help="AdamW's highest rate.")] = ParserSettings.learning_rate,
    batch_tokens: Annotated[int, Option(help="Tokens a step.")] = ParserSettings.batch_tokens,
    rank: Annotated[int, Option(help="LoRA's rank.")] = ParserSettings.rank,
    seed: Annotated[int, Option(help="The seed of everything random.")] = ParserSettings.seed,
    lexicon: options.LexiconPath = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train a parser that finds targets, frames and roles in one pass."""
    prepare_for_models()
    done = framellm.train_parser(
        source,
        output=output,
        dev=dev,
        partial=partial,
        lexicon=lexicon,
        overwrite=overwrite,
        encoder=encoder,
        embedder=embedder,
        language=language,
        epochs=epochs,
        exemplars=exemplars,
        learning_rate=learning_rate,
        batch_tokens=batch_tokens,
        rank=rank,
        seed=seed,
    ).training
    log.info("Wrote %s, from epoch %d of %d.", output, done["best_epoch"], epochs)
    log.info('Try next:\n  framellm parse --model %s --text "Mara sold Jon her bike."', output)
