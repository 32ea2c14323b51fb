"""Commands for what `induce` found."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import framellm
from framellm.cli import display, options
from framellm.errors import FramellmError
from framellm.process import prepare_for_models
from framellm.progress import bar, log
from framellm.storage import refuse_existing
from framellm.workflows.summary import Summary

Found = Annotated[Path, Argument(metavar="FOLDER", help="What `induce` wrote.")]


def review(
    folder: Found,
    output: Annotated[Path | None, Option("--output", "-o", help="Write a sheet to edit: .xlsx or .csv.")] = None,
    sheet: Annotated[Path | None, Option(help="Take the decisions of an edited sheet.")] = None,
    accept: Annotated[list[str] | None, Option(metavar="IDS", help="Such as 1,4,7.")] = None,
    reject: Annotated[list[str] | None, Option(metavar="IDS", help="Such as 2,3.")] = None,
    rename: Annotated[list[str] | None, Option(metavar="ID=FRAME", help="To a new name, or a known frame's.")] = None,
    merge: Annotated[list[str] | None, Option(metavar="IDS", help="The others take the first one's frame.")] = None,
    llm: options.Drafter = None,
    templates: options.Templates = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Accept, reject, rename and merge findings, here or in a spreadsheet."""
    if output:
        refuse_existing(output, overwrite)
    found = before = framellm.load_discovery(folder)
    found = found.read_review(sheet) if sheet else found
    for ids in merge or ():
        if len(_ids(ids)) < 2:
            raise FramellmError(f"--merge {ids} names one finding. Write it like --merge 4,7.")
        found = found.merge(*_ids(ids))
    for assignment in rename or ():
        if not (match := re.fullmatch(r"\s*(\d+)\s*=(.*\S.*)", assignment)):
            raise FramellmError(f"Cannot read --rename {assignment}. Write it like --rename 4=Dividend_payment.")
        found = found.rename(int(match[1]), match[2])
    found = found.accept(*_ids(*accept or ())).reject(*_ids(*reject or ()))
    if llm:
        prepare_for_models()
        found = found.draft(llm, templates=templates)
    if found != before:
        found.save(folder, overwrite=True)
    if output:
        found.write_review(output, overwrite=overwrite)
        log.info("Fill in its decisions, and then run: framellm review %s --sheet %s", folder, output)
    if json:
        display.print_json([found.findings])
    elif not output:
        changed = [new for new, old in zip(found.findings, before.findings, strict=True) if new != old]
        display.print_findings(changed or found.findings)
    counts = Counter(finding.status for finding in found.findings)
    log.info("%s.", ", ".join(f"{counts[status]:,} {status}" for status in ("accepted", "rejected", "open")))


def grow(
    folder: Found,
    output: Annotated[Path, Option("--output", "-o", help="A .json file, or a .zip or folder of Berkeley XML.")],
    lexicon: Annotated[Path | None, Option(help="The lexicon to add to. [default: that of the run]")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write the lexicon with the accepted findings."""
    grown = framellm.load_discovery(folder).grow(lexicon)
    framellm.write_lexicon(output, grown, overwrite=overwrite)
    units = sum(len(frame.units) for frame in grown)
    log.info("Wrote %s frames and %s units. Use them with --lexicon %s.", f"{len(grown):,}", f"{units:,}", output)


def assign(
    folder: Found,
    source: Annotated[str, Argument(metavar="INPUT", help="Text or sentences: whatever `parse` reads.")],
    output: options.SentenceFile = None,
    text_column: options.TextColumn = None,
    split: options.Split = True,
    encoding: options.Encoding = None,
    keep: options.Keep = None,
    vectors: options.Vectors = None,
    ray: options.Ray = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Give new text the known and the induced frames, with no clustering."""
    prepare_for_models()
    reading = {"text_column": text_column, "split": split, "encoding": encoding, "skip": output}
    assigned = framellm.load_discovery(folder).assign(source, keep=keep, vectors=vectors, ray=ray, **reading)
    counted = (summary := Summary()).count(bar("Assigning", "sentences", assigned))
    if output:
        framellm.write_sentences(output, counted, overwrite=overwrite)
        log.info("Wrote %s frames in %s sentences to %s.", f"{summary.frames:,}", f"{summary.sentences:,}", output)
    else:
        display.printer(json)(counted)
    display.warn_of_errors(summary)


def _ids(*lists: str) -> list[int]:
    words = re.findall(r"[^\s,]+", ",".join(lists))
    if wrong := [word for word in words if not word.isdecimal()]:
        raise FramellmError(f"{wrong[0]!r} is no finding's id. Write them like 1,4,7.")
    return list(map(int, words))
