"""What the commands print. Users' and models' text is never read as markup or as terminal codes."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from framellm.progress import log

if TYPE_CHECKING:
    from rich.console import Console

    from framellm.annotation import Sentence
    from framellm.induction.findings import Finding
    from framellm.lexicon import Frame, Lexicon
    from framellm.metrics.clusters import ClusterScores
    from framellm.workflows.summary import Summary
    from framellm.workflows.tables import Table

_COLOURS = ("cyan", "green", "magenta", "yellow", "blue", "red")


def console() -> Console:
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 120)


def printable(text: str) -> str:
    """Keeps every offset."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", text)


def print_json(values: Iterable[object]) -> None:
    """One a line, in UTF-8 whatever the locale."""
    import msgspec

    for value in values:
        sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")
    sys.stdout.buffer.flush()


def print_tables(tables: Iterable[Table]) -> None:
    from rich import box
    from rich.table import Table
    from rich.text import Text

    out = console()
    for table in tables:
        grid = Table(*table.columns, title=table.title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD)
        grid.collapse_padding, grid.pad_edge = True, False
        grid.columns[0].overflow = "fold"
        for row in table.rows:
            grid.add_row(
                *(
                    cell
                    if isinstance(cell, str)
                    else Text.assemble(f"{cell.value:.2f}", (f" ±{(cell.high - cell.low) / 2:.2f}", "dim"))
                    for cell in row
                )
            )
        out.print(grid)
    out.print("± is half the width of a 95% bootstrap interval.", style="dim")


def printer(json: bool) -> Callable[[Iterable[Sentence]], None]:
    """Colours for a terminal, and JSON lines for a pipe."""
    return print_sentences if sys.stdout.isatty() and not json else print_lines


def print_lines(sentences: Iterable[Sentence]) -> None:
    from framellm.formats.sentences import to_json

    print_json(map(to_json, sentences))


def print_sentences(sentences: Iterable[Sentence]) -> None:
    """Each sentence once, with its targets underlined, and below it a line for each frame."""
    from rich.padding import Padding
    from rich.text import Text

    from framellm.annotation import covered
    from framellm.parsing.highlighting import role_colours

    out = console()
    for sentence in sentences:
        text, lines = Text(printable(sentence.text).replace("\n", " ")), []
        for annotation in sentence.annotations or ():
            for span in annotation.target or ():
                text.stylize("bold underline", *span)
            score = "" if annotation.score is None else f" {annotation.score:.2f}"
            parts = [(annotation.frame or "?", "bold"), (score, "dim"), ("  ", "")]
            parts.append((covered(text.plain, annotation.target or ()), "underline"))
            colours = role_colours(annotation)
            for role in annotation.roles or ():
                colour, filler = _COLOURS[colours[role.name]], " ".join((role.text or role.null or "").split())
                parts += [(f"  {role.name}: ", f"bold {colour}"), (filler, colour)]
                parts += [(f" ({role.error})", "red")] if role.error else []
            parts += [(f"  {annotation.error}", "red")] if annotation.error else []
            lines.append(Text.assemble(*((printable(part), style) for part, style in parts)))
        if sentence.error or not lines:
            lines.append(Text(printable(sentence.error or "no frames"), "red" if sentence.error else "dim"))
        out.print(text, *(Padding(line, (0, 0, 0, 2), expand=False) for line in lines))


def warn_of_errors(summary: Summary) -> None:
    if summary.first_error:
        first = printable(summary.first_error).removesuffix(".")
        log.warning(
            '%d failed, and %s an "error". The first: %s.',
            summary.failed,
            "has" if summary.failed == 1 else "have",
            first,
        )


def print_frame(frame: Frame, lexicon: Lexicon) -> None:
    related = (
        f"{link.child} ({link.kind}, child)" if link.parent == frame.name else f"{link.parent} ({link.kind}, parent)"
        for link in lexicon.relations_of(frame)
    )
    rows = [(frame.name, frame.definition), ("", ""), *((f"  {e.name}", e.definition) for e in frame.core), ("", "")]
    rows += [
        ("Non-core", ", ".join(element.name for element in frame.elements if not element.core) or "none"),
        ("Units", ", ".join(sorted(unit.name for unit in frame.units)) or "none"),
        ("Related", ", ".join(related) or "none"),
    ]
    _print_grid(rows)


def print_frame_list(frames: Iterable[Frame]) -> None:
    from rich.text import Text

    lines = (Text.assemble((printable(f"{frame.name:<28} "), "bold"), printable(frame.definition)) for frame in frames)
    console().print(Text("\n").join(lines), no_wrap=True, overflow="ellipsis")


def print_findings(findings: Sequence[Finding]) -> None:
    """The first ones of each kind."""
    rows = []
    for kind, title in (("new frame", "new frames"), ("new unit", "new units"), ("evidence", "known units")):
        if group := [finding for finding in findings if finding.kind == kind]:
            rows.append((f"{len(group):,} {title}", "sentences", ""))
        for f in group[: 3 if kind == "evidence" else 10]:
            status = "" if f.status == "open" else f"  ({f.status})"
            rows.append((f"{f.id:>6} {f.frame}", f"{f.support:,}", ", ".join(f.units[:6]) + status))
    _print_grid(rows)


def print_cluster_scores(scores: ClusterScores) -> None:
    measures = {
        "B³ precision": scores.bcubed_precision,
        "B³ recall": scores.bcubed_recall,
        "B³ F": scores.bcubed_f,
        "Purity": scores.purity,
        "Inverse purity": scores.inverse_purity,
        "Purity F": scores.purity_f,
        "Accuracy": scores.accuracy,
        "New-frame F1": scores.new_frame_f1,
    }
    _print_grid([(name, f"{value:.4f}") for name, value in measures.items() if value is not None])
    counts = f"{scores.instances:,} targets in {scores.clusters:,} clusters; {scores.missing:,} had no prediction."
    console().print(counts, scores.signature, sep="\n", soft_wrap=True)


def _print_grid(rows: Iterable[Sequence[str]]) -> None:
    from rich.table import Table

    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    for row in rows:
        grid.add_row(*map(printable, row))
    console().print(grid)
