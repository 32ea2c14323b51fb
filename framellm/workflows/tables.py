"""Scores as tables, for the terminal, the report and the docs alike."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from framellm.metrics import parses
from framellm.metrics.score import Score
from framellm.qa.scoring import MEASURES
from framellm.qa.tasks import TASKS
from framellm.workflows.evaluation import QaReport, SrlReport

type Cell = Score | str

CRITERIA = {"exact": "Exact span", "overlap_75": "75% overlap", "overlap_25": "25% overlap", "roles_only": "Roles only"}
_GIVEN = {
    "text": "Parsing from the text: a missed target also costs its frame and roles",
    "targets": "Parsing, with the gold's own targets",
    "frames": "Parsing, with the gold's own targets and frames",
    "by measure": "Parsing: frames given the targets, and roles given the frames",
}


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[Cell]]


def qa_tables(report: QaReport, by_task: bool = False) -> Iterator[Table]:
    for frames, systems in report.scores.items():
        tasks = next(iter(systems.values()))
        rows: list[list[Cell]] = [
            [
                f"{task} {TASKS[task].asks} ({MEASURES[measure]})" if by_task else MEASURES[measure],
                *(scores.get(task, {}).get(measure, "") for scores in systems.values()),
            ]
            for task, measures in tasks.items()
            if (task != "all") == by_task
            for measure in measures
            if not by_task or measure not in ("unreadable", "closed_accuracy")
        ]
        yield Table(f"Questions about {frames} frames{', by task' if by_task else ''}", ["", *systems], rows)


def srl_table(report: SrlReport) -> Table:
    rows: list[list[Cell]] = [
        [system, *(scores.f1[criterion] for criterion in CRITERIA), str(scores.failed + scores.missing)]
        for system, scores in report.items()
    ]
    instances = next(iter(report.values())).instances
    return Table(f"Role labelling: F1 on {instances:,} instances", ["", *CRITERIA.values(), "Failed"], rows)


def forgetting_table(losses: Mapping[str, float]) -> Table:
    rows: list[list[Cell]] = [
        ["Loss a token", *(f"{loss:.2f}" for loss in losses.values())],
        ["Perplexity", *(f"{math.exp(loss):.1f}" for loss in losses.values())],
    ]
    return Table("Ordinary English text: a rise is forgetting", ["", *losses], rows)


def parse_tables(report: parses.ParseScores) -> Iterator[Table]:
    for title, confusions in (("frames", report.frame_confusions), ("roles", report.role_confusions)):
        if confusions:
            rows: list[list[Cell]] = [[gold, predicted, str(times)] for gold, predicted, times in confusions]
            yield Table(f"The {title} most often confused", ["Gold", "Predicted", "Times"], rows)
    if report.scores:
        rows = [
            [parses.MEASURES[name], f"{s.value:.3f}", f"{s.low:.3f} to {s.high:.3f}"]
            for name, s in report.scores.items()
        ]
        yield Table(_GIVEN[report.given], ["", "Score", "95% interval"], rows)


def parse_comparison(reports: Mapping[str, parses.ParseScores]) -> Table:
    """Scores compare only where the systems were given the same, so the first row says what that was."""

    def cell(score: Score | None) -> str:
        return f"{score.value:.3f} ±{(score.high - score.low) / 2:.3f}" if score else ""

    rows: list[list[Cell]] = [["Given", *(report.given for report in reports.values())]]
    for name, title in parses.MEASURES.items():
        if any(cells := [cell(report.scores.get(name)) for report in reports.values()]):
            rows.append([title, *cells])
    return Table("Parsing", ["", *reports], rows)
