"""Commands that need no model."""

from collections.abc import Iterable
from itertools import chain
from typing import Annotated

from typer import Argument, Option

import framellm
from framellm.annotation import Sentence
from framellm.cli import display, options
from framellm.errors import FramellmError, suggest
from framellm.progress import log


def questions(
    output: options.Folder,
    frames: Annotated[str, Option(help="The frames to ask about: paper, all, or A,B.")] = "paper",
    unseen: options.Unseen = None,
    tasks: Annotated[str | None, Option(help="paper, all, or such as T1,T4. [default: paper]")] = None,
    coverage: Annotated[int, Option(min=0, help="Train on this many rounds over every fact, not on a sample.")] = 0,
    sentences: Annotated[int, Option(min=0, help="Add up to this many annotated instances of the frames.")] = 0,
    other_sentences: Annotated[int, Option(min=0, help="The same, of the other frames but the unseen.")] = 0,
    repeats: Annotated[int, Option(min=1, help="How often each row of --sentences is written.")] = 1,
    exemplars: Annotated[int, Option(min=0, help="Add up to this many example sentences of the frames.")] = 0,
    invented: Annotated[int, Option(min=0, help="Add this many made-up sentences, which need no annotation.")] = 0,
    seed: Annotated[int, Option(help="The same seed gives the same bytes.")] = 0,
    lexicon: options.LexiconPath = None,
    templates: options.Templates = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write the question-answer dataset, with its card."""
    dataset = framellm.questions(
        frames,
        unseen=unseen,
        tasks=tasks,
        coverage=coverage,
        sentences=sentences,
        other_sentences=other_sentences,
        repeats=repeats,
        exemplars=exemplars,
        invented=invented,
        seed=seed,
        lexicon=lexicon,
        templates=templates,
    )
    dataset.save(output, overwrite=overwrite)
    counts = ", ".join(f"{len(rows):,} {split}" for split, rows in dataset.splits.items())
    log.info("Wrote %s rows to %s.", counts, output)


def templates(output: options.Folder, overwrite: options.Overwrite = False) -> None:
    """Copy the built-in wordings to a folder, to edit them."""
    from framellm.templates import copy_templates

    copy_templates(output, overwrite=overwrite)
    log.info("Edit the files in %s, and pass --templates %s.", output, output)


def frames(
    query: Annotated[str, Argument(help="A frame, a word, a unit such as sell.v, or a phrase of a definition.")],
    lexicon: options.LexiconPath = None,
    json: options.Json = False,
) -> None:
    """Look up a frame, a word or a phrase of a definition."""
    loaded = framellm.load_lexicon(lexicon)
    found = loaded.search(query)
    if not found:
        raise FramellmError(f"Nothing matches {query!r}.{suggest(query, loaded.names()) or ' Try a single word.'}")
    if json:
        from dataclasses import asdict

        display.print_json([[asdict(frame) | {"relations": loaded.relations_of(frame)} for frame in found]])
        return
    if loaded.get(query) or len(found) == 1:
        display.print_frame(found.pop(0), loaded)
    evoked = loaded.evoked_by(query)
    for title, group in (
        (f"Frames that {query!r} evokes", [frame for frame in found if frame in evoked]),
        (f"Frames that mention {query!r}", [frame for frame in found if frame not in evoked]),
    ):
        if group:
            display.console().print(f"\n{title}", style="italic")
            display.print_frame_list(group)


def corpus(
    part: Annotated[
        str, Argument(help="train, dev, test, exemplars, fulltext, or a JSONL, XML or CoNLL-U file, folder or zip.")
    ],
    output: options.SentenceFile = None,
    frames: Annotated[
        str | None, Option(help="Keep only these frames' instances that have a role: paper, or A,B.")
    ] = None,
    pos: Annotated[str | None, Option(help="Keep only the units of these parts of speech, such as v or v,n.")] = None,
    conllu: options.Conllu = None,
    lexicon: options.LexiconPath = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Export or convert annotated sentences. An output that ends in .txt is in SemEval-2019's format."""
    sentences: Iterable[Sentence] = framellm.corpus(part, lexicon=lexicon, conllu=conllu)
    if pos:
        from framellm.induction.targets import only_pos

        sentences = only_pos(sentences, (tag.strip().lower() for tag in pos.split(",")))
    if frames:
        from framellm.qa.frames import choose_frames
        from framellm.workflows.evaluation import frame_slice

        chosen, _ = choose_frames(framellm.load_lexicon(lexicon), frames, None)
        sentences = frame_slice(sentences, {frame.name for frame in chosen})
    if (first := next(sentences := iter(sentences), None)) is None:
        remedy = "Check --frames and --pos" if frames or pos else "A lexicon brings its own only in Berkeley's XML"
        raise FramellmError(f"{part} has no such sentences. {remedy}.")
    sentences = chain([first], sentences)
    if output:
        from framellm.progress import bar

        count = framellm.write_sentences(output, bar("Writing", "sentences", sentences), overwrite=overwrite)
        log.info("Wrote %s sentences to %s.", f"{count:,}", output)
    else:
        display.print_lines(sentences)
