"""Score replies to the dataset's questions: the paper's measures, and the facts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from framellm.errors import FramellmError
from framellm.lexicon import Lexicon, fold
from framellm.metrics.overlap import f1, token_f1
from framellm.metrics.score import Score, ratio
from framellm.qa.reading import Reader
from framellm.qa.tasks import TASKS, Row
from framellm.qa.wordings import Words

MEASURES = {
    "closed_f1": "Closed F1",
    "open_cosine": "Open cosine",
    "choice_accuracy": "Choice accuracy",
    "closed_accuracy": "Closed accuracy",
    "frame_accuracy": "Right frame",
    "frames_f1": "Frames F1",
    "roles_f1": "Roles F1",
    "units_f1": "Units F1",
    "definition_f1": "Definition F1",
    "unreadable": "Unreadable",
}

type Scores = dict[str, dict[str, Score]]
"""By task, with `all` for every task together, and then by measure."""

type Cosines = Callable[[Sequence[tuple[str, str]]], list[float]]


def check_scorable(rows: Sequence[Row], lexicon: Lexicon) -> None:
    for row in rows:
        if row.task not in TASKS or row.kind != TASKS[row.task].kind or not row.gold or not row.id:
            raise FramellmError(
                f"The row {row.id or row.question[:60]!r} lacks an id, a task, a kind or gold, so it cannot be scored. "
                "Make the rows with `framellm questions`."
            )
        if not lexicon.get(row.frame):
            raise FramellmError(f"The lexicon has no frame {row.frame!r}. Pass the dataset's own with --lexicon.")


class Scorer:
    def __init__(self, lexicon: Lexicon, words: Words, cosines: Cosines) -> None:
        self._reader, self._cosines = Reader(lexicon, words), cosines
        self._words_of = cache(lambda frame: {unit.name: unit for unit in lexicon.frame(frame).units})

    def score(self, rows: Sequence[Row], replies: Sequence[str | None]) -> Scores:
        """Rows whose reply is None are left out. Rows that ask the same question are resampled together."""
        answered = [(row, reply) for row, reply in zip(rows, replies, strict=True) if reply is not None]
        cosines = iter(self._cosines([(reply, row.answer) for row, reply in answered if row.kind == "open"]))
        counts: dict[tuple[str, str], list[tuple[str, float, float]]] = defaultdict(list)
        for row, reply in answered:
            measured = list(self._measure(row, reply))
            if row.kind == "open":
                measured.append(("open_cosine", next(cosines), 1))
            for measure, numerator, denominator in measured:
                for group in ("all", row.task):
                    counts[group, measure].append((row.question, numerator, denominator))
        scores = {
            group: {measure: ratio(counts[group, measure]) for measure in MEASURES if (group, measure) in counts}
            for group in ("all", *TASKS)
        }
        return {group: measures for group, measures in scores.items() if measures}

    def _measure(self, row: Row, reply: str) -> Iterator[tuple[str, float, float]]:
        """(measure, numerator, denominator) for one reply."""
        read: object
        match TASKS[row.task].fact:
            case "verdict":
                read = self._reader.verdict(reply)
                # An unreadable reply is a missed yes or a false one, whichever makes it wrong.
                hit = read == row.gold[0] == "yes"
                yield "closed_f1", 2 * hit, 2 * hit + (read != row.gold[0])
                yield "closed_accuracy", read == row.gold[0], 1
            case "option":
                read = self._reader.option(reply, row.options, row.frame)
                yield "choice_accuracy", read == row.gold[0], 1
            case "frame":
                read = self._reader.frame(reply, row.roles)
                yield "frame_accuracy", read in row.gold, 1
            case "frames":
                read = frames = self._reader.frames(reply, "" if row.frame in row.gold else row.frame)
                yield "frames_f1", f1(len(frames & set(row.gold)), len(frames), len(row.gold)), 1
            case "roles":
                read = roles = self._reader.roles(reply, row.frame)
                yield "roles_f1", f1(len(roles & set(map(fold, row.gold))), len(roles), len(row.gold)), 1
            case "units":
                read, value = self._units(row, reply)
                yield "units_f1", value, 1
            case "definition":
                read = reply.strip()
                yield "definition_f1", token_f1(reply, row.gold[0]), 1
        yield "unreadable", not read, 1

    def _units(self, row: Row, reply: str) -> tuple[set[str], float]:
        """Asked for five of a frame's verbs, any five are right."""
        units = self._words_of(row.frame)
        gold = [units[name] for name in row.gold if name in units]
        alike = [unit for unit in units.values() if gold and unit.pos == gold[0].pos]
        word_of = {spelling: fold(unit.word) for unit in alike for spelling in unit.spellings}
        word_of |= {fold(unit.word): fold(unit.word) for unit in alike}
        given = {word_of.get(word, word) for word in self._reader.units(reply, row.frame, word_of)}
        wanted = len({fold(unit.word) for unit in gold})
        return given, f1(min(wanted, len(given & word_of.keys())), len(given), wanted)
