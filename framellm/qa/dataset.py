"""Put sampled facts into words, and keep the rows in a folder."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from pathlib import Path

from framellm.errors import FramellmError
from framellm.formats.jsonl import write_jsonl
from framellm.framenet.loading import corpus, load_lexicon
from framellm.lexicon import Frame, Lexicon
from framellm.progress import bar, log
from framellm.qa.coverage import CoverageSampler
from framellm.qa.frames import FrameNames, choose_frames
from framellm.qa.sampling import Sampler
from framellm.qa.tasks import SENTENCE_TASKS, SPLITS, TASKS, Row, Task, chat, choose_tasks
from framellm.qa.wordings import Wordings, load_wordings
from framellm.storage import PathLike, resumable, write_text
from framellm.templates import render_page
from framellm.version import __version__

FILES = (*SPLITS, "unseen")
_VALIDATION_SENTENCES = 100


@dataclass(frozen=True, repr=False)
class Dataset:
    """`splits` has the rows of train, validation, test and unseen."""

    splits: dict[str, list[Row]]
    seen: tuple[str, ...]
    unseen: tuple[str, ...]
    seed: int
    lexicon: str
    coverage: int = 0

    def __repr__(self) -> str:
        return f"<Dataset: {', '.join(f'{len(rows):,} {split}' for split, rows in self.splits.items())}>"

    def save(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Write the four JSONL files and the dataset card."""
        folder = Path(folder)
        with resumable(folder, {"job": "questions"}, [*(f"{split}.jsonl" for split in FILES), "README.md"], overwrite):
            for split, rows in self.splits.items():
                write_jsonl(folder / f"{split}.jsonl", rows)
            write_text(folder / "README.md", self._card())

    def _card(self) -> str:
        counts = {split: Counter(row.task for row in rows) for split, rows in self.splits.items() if rows}
        columns = {field.name: "dtype" if field.type is str else "list" for field in fields(Row)}
        tasks = [(task.name, task.asks, str(task.kind)) for task in TASKS.values()]
        tasks += [(name, asks, "sentence") for name, asks in SENTENCE_TASKS.items()]
        tasks = [task for task in tasks if counts["train"][task[0]]]
        return render_page("dataset.md", dataset=self, counts=counts, columns=columns, tasks=tasks, version=__version__)


def questions(
    frames: FrameNames = "paper",
    *,
    unseen: FrameNames | None = None,
    tasks: str | Sequence[str] | None = None,
    coverage: int = 0,
    sentences: int = 0,
    other_sentences: int = 0,
    repeats: int = 1,
    exemplars: int = 0,
    invented: int = 0,
    seed: int = 0,
    lexicon: Lexicon | PathLike | None = None,
    templates: PathLike | None = None,
) -> Dataset:
    """The QA dataset of `frames`. The `unseen` frames are only tested; for `paper` they default to its ten.

    With `coverage`, the training rows are that many rounds over every fact, in place of the paper's sample.
    `sentences` adds up to that many annotated instances of `frames`, and `other_sentences` of the other frames.
    The former come `repeats` times. `exemplars` adds up to that many of the example sentences of `frames`.
    `invented` adds that many made-up sentences, which need no annotation.
    """
    wordings, asked = load_wordings(templates), choose_tasks(tasks)
    if min(coverage, sentences, other_sentences, repeats - 1, exemplars, invented) < 0:
        raise FramellmError("A number of rounds or sentences is negative, or `repeats` is below 1. Give more.")
    source, lexicon = lexicon, load_lexicon(lexicon)
    seen, hidden = choose_frames(lexicon, frames, unseen)
    splits: dict[str, list[Row]] = {split: [] for split in FILES}
    for members, held_out in ((seen, False), (hidden, True)):
        sampler = Sampler(lexicon, members, () if held_out else hidden, wordings.words, seed)
        for frame in bar("Writing questions", "frames", members):
            for split, row in _rows(frame, asked, sampler, wordings, seed, held_out):
                splits[split].append(row)
    if coverage:
        sampler = CoverageSampler(lexicon, seen, hidden, wordings.words, seed)
        splits["train"] = [
            row
            for frame in bar("Covering the facts", "frames", seen)
            for _, row in _rows(frame, asked, sampler, wordings, seed, False, coverage)
        ]
    for frame in hidden:
        named = re.compile(rf"\b{re.escape(frame.name)} {re.escape(wordings.words.frame)}\b")
        if teller := next((row.frame for row in splits["train"] if named.search(row.answer)), None):
            log.warning("The definitions of %s speak of %s, so that frame is not wholly unseen.", teller, frame.name)
    if sentences or other_sentences or exemplars or invented:
        from framellm.parsing.prompts import Prompts
        from framellm.qa.sentences import SentenceRows

        maker = SentenceRows(lexicon, [f.name for f in seen], [f.name for f in hidden], Prompts(templates))
    if invented:
        from framellm.qa.invention import Inventor

        inventor = Inventor(lexicon, [frame.name for frame in hidden], templates)
        for split, size in (("train", invented), ("validation", min(invented // 10, _VALIDATION_SENTENCES))):
            splits[split] += maker.invented(islice(inventor.invent(seen, f"{seed}/invented/{split}"), size), split)
    if sentences or other_sentences or exemplars:
        taught = maker.sample(corpus("train", lexicon=source), sentences, other_sentences, "train", seed, repeats)
        if exemplars:
            taught += maker.exemplars(corpus("exemplars", lexicon=source), exemplars, seed)
        if not taught:
            raise FramellmError("No training sentence has these frames. Add frames, or use --other-sentences.")
        own, others = (min(count, _VALIDATION_SENTENCES) for count in (sentences + exemplars, other_sentences))
        splits["train"] += taught
        splits["validation"] += maker.sample(corpus("dev", lexicon=source), own, others, "validation", seed)
    if not splits["train"]:
        raise FramellmError("These frames have nothing that the tasks ask about. Choose other frames or tasks.")
    return Dataset(
        splits, tuple(f.name for f in seen), tuple(f.name for f in hidden), seed, lexicon.fingerprint, coverage
    )


def _rows(
    frame: Frame,
    tasks: Sequence[Task],
    sampler: Sampler,
    wordings: Wordings,
    seed: int,
    held_out: bool,
    rounds: int = 0,
) -> Iterator[tuple[str, Row]]:
    for task in tasks:
        rng = random.Random(f"{seed}/{task.name}/{frame.name}{'/coverage' if rounds else ''}")
        # Wordings are taken in turn from a random start, so the rows about one fact differ.
        turn = rng.randrange(2**16)
        items = (item for _ in range(rounds or 1) for item in sampler.tasks[task.name](frame, rng))
        for number, item in enumerate(items):
            split = "test" if held_out else item.split
            asking, answering = (wordings.table[task.name, side, split] for side in ("questions", "answers"))
            if rounds:
                # Taken in turn, a fact could meet one wording in every round. Guessing an answer's teaches nothing.
                question, answer = rng.choice(asking), answering[0]
            else:
                question, answer = asking[(turn + number) % len(asking)], rng.choice(answering)
            values = {"frame": frame.name, **item.values}
            asked = question.fill(values, item.second)
            answered, spans = answer.locate(values, item.second)
            yield (
                "unseen" if held_out else split,
                Row(
                    id=f"{task.name}:{frame.name}:{'c' if rounds else ''}{number + 1}",
                    task=task.name,
                    kind=task.kind,
                    frame=frame.name,
                    question=asked,
                    answer=answered,
                    messages=chat(asked, answered),
                    question_template=question.id,
                    answer_template=answer.id,
                    roles=item.roles,
                    units=item.units,
                    definition=item.definition,
                    options=item.options,
                    gold=item.gold,
                    fact_spans=(spans.get(task.fact) or next(re.finditer(r"\w+", answered)).span(),),
                ),
            )
