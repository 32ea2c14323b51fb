"""What `inject` found, as JSON and as a page."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from framellm.qa.tasks import TASKS, Row
from framellm.storage import write_json, write_text
from framellm.templates import render_page
from framellm.workflows.evaluation import QaReport, SrlReport
from framellm.workflows.tables import Table, forgetting_table, qa_tables, srl_table

type Curve = Sequence[tuple[int, float]]

_PLOT = {"left": 50, "right": 690, "top": 15, "bottom": 225}


@dataclass(frozen=True)
class Sample:
    task: str
    frames: str
    question: str
    reference: str
    before: str
    after: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Report:
    """`job` is the recipe with fingerprints of the model and the data. `srl` is empty if no test sentence fits."""

    format: int = 1
    job: dict[str, Any]
    seen: tuple[str, ...]
    unseen: tuple[str, ...]
    training: dict[str, Any]
    qa: QaReport
    srl: SrlReport
    text_loss: dict[str, float]
    samples: list[Sample]

    def __repr__(self) -> str:
        return f"<Report: {self.job['model']} on {len(self.seen)} frames>"

    def tables(self) -> list[Table]:
        return [*qa_tables(self.qa), *([srl_table(self.srl)] if self.srl else []), forgetting_table(self.text_loss)]

    def plot(self) -> dict[str, Any]:
        training = self.training
        return loss_plot(training["loss"], training["validation_loss"], training["steps"], training["best_step"])

    def write(self, folder: Path) -> None:
        page = render_page("report.html", report=self, by_task=qa_tables(self.qa, True), plot=self.plot())
        write_text(folder / "report.html", page)
        write_json(folder / "report.json", msgspec.to_builtins(self))


def read_report(folder: Path) -> Report | None:
    try:
        return msgspec.json.decode((folder / "report.json").read_bytes(), type=Report)
    except OSError, msgspec.DecodeError:
        return None


def pick_samples(
    sets: Mapping[str, Sequence[Row]], replies: Mapping[str, Mapping[str, str]], seed: int
) -> list[Sample]:
    """One row of each task at random, not the best ones."""
    rng = random.Random(seed)
    groups = [(name, [row for row in rows if row.task == task]) for name, rows in sets.items() for task in TASKS]
    chosen = [(name, rng.choice(rows)) for name, rows in groups if rows]
    return [
        Sample(row.task, name, row.question, row.answer, replies["before"][row.id], replies["after"][row.id])
        for name, row in chosen
    ]


def loss_plot(training: Curve, validation: Curve, steps: int, best: int | None = None) -> dict[str, Any]:
    """Coordinates for the loss curves."""
    curves = {"loss": training, "validation_loss": validation}
    top = math.ceil(max([1, *(loss for curve in curves.values() for _, loss in curve)]))

    def x(step: float) -> float:
        return round(_PLOT["left"] + (_PLOT["right"] - _PLOT["left"]) * step / steps, 1)

    def y(loss: float) -> float:
        return round(_PLOT["bottom"] - (_PLOT["bottom"] - _PLOT["top"]) * loss / top, 1)

    return {
        **_PLOT,
        **{name: [(x(step), y(loss)) for step, loss in curve] for name, curve in curves.items()},
        "best": best and x(best),
        "x_ticks": [(x(step), step) for step in sorted({steps * n // 4 for n in range(5)})],
        "y_ticks": [(y(top * n / 4), f"{top * n / 4:g}") for n in range(5)],
    }
