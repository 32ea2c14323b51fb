"""The tasks, and the rows that they produce."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from framellm.annotation import Span
from framellm.errors import FramellmError

Kind = Literal["open", "closed", "choice"]
Fact = Literal["verdict", "option", "frame", "frames", "roles", "units", "definition"]

SPLITS = ("train", "validation", "test")
LETTERS = "ABCDE"
EMBEDDER = "sentence-transformers/all-mpnet-base-v2"
"""The paper scores open answers by the cosine of this model's vectors."""


@dataclass(frozen=True, slots=True)
class Task:
    """`mentions` are the placeholders that a question needs, and `fact` is what an answer must give."""

    name: str
    asks: str
    mentions: tuple[str, ...]
    fact: Fact

    @property
    def kind(self) -> Kind:
        return "closed" if self.fact == "verdict" else "choice" if self.fact == "option" else "open"


TASKS = {
    task.name: task
    for task in (
        Task("T1", "a frame's definition", ("frame",), "definition"),
        Task("T2", "the frame, from its definition", ("definition",), "frame"),
        Task("T3", "is this the frame's definition?", ("frame", "definition"), "verdict"),
        Task("T4", "a frame's core elements", ("frame",), "roles"),
        Task("T5", "the frame, from two core elements", ("roles",), "frame"),
        Task("T6", "which option is an element?", ("frame", "options"), "option"),
        Task("T7", "are these two roles in the frame?", ("frame", "roles"), "verdict"),
        Task("T8", "a core element's definition", ("frame", "role"), "definition"),
        Task("T9", "is this the element's definition?", ("frame", "role", "definition"), "verdict"),
        Task("T10", "a frame's units", ("frame", "pos"), "units"),
        Task("T11", "is this word a unit?", ("frame", "unit"), "verdict"),
        Task("T12", "a frame's related frames", ("frame", "relation"), "frames"),
        Task("T13", "the frames that a word can evoke", ("unit", "pos"), "frames"),
        Task("T14", "is this element core?", ("frame", "role"), "verdict"),
    )
}
PAPER_TASKS = tuple(TASKS)[:11]

FRAME_CHOICE, ROLE_LABELLING, INVENTED = "S1", "S2", "S3"
SENTENCE_TASKS = {
    FRAME_CHOICE: "the frame of a word in a sentence",
    ROLE_LABELLING: "the roles in a sentence",
    INVENTED: "the roles in a made-up sentence",
}
"""They are in no test split, since parses have their own scores."""


def choose_tasks(names: str | Sequence[str] | None) -> list[Task]:
    """None is the paper's eleven. A string is `paper`, `all`, or names joined by commas."""
    if names is None or names == "paper":
        names = PAPER_TASKS
    elif isinstance(names, str):
        names = list(TASKS) if names == "all" else names.split(",")
    wanted = {name.strip().upper() for name in names} - {""}
    if (unknown := wanted - TASKS.keys()) or not wanted:
        cause = f"There is no task {min(unknown)}" if unknown else "No task was chosen"
        raise FramellmError(f"{cause}. Choose paper, all, or from: {', '.join(TASKS)}.")
    return [task for name, task in TASKS.items() if name in wanted]


def chat(question: str, answer: str) -> tuple[dict[str, str], ...]:
    return {"role": "user", "content": question}, {"role": "assistant", "content": answer}


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """One line of a dataset. `fact_spans` says where the answer states its fact, apart from the wording around it."""

    id: str = ""
    task: str = ""
    kind: str = ""
    frame: str = ""
    question: str
    answer: str
    messages: tuple[dict[str, str], ...] = ()
    question_template: str = ""
    answer_template: str = ""
    roles: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    definition: str = ""
    options: tuple[str, ...] = ()
    gold: tuple[str, ...] = ()
    fact_spans: tuple[Span, ...] = ()
