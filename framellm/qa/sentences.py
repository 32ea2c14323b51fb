"""Rows from annotated sentences, in the very prompts that parsing uses."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from framellm.annotation import Annotation, Sentence, covered
from framellm.errors import FramellmError
from framellm.lexicon import Frame, Lexicon
from framellm.parsing.grammar import MAX_ROLES
from framellm.parsing.prompts import Prompts, too_long
from framellm.parsing.reply import Claim, write_choice, write_reply
from framellm.qa.tasks import FRAME_CHOICE, INVENTED, ROLE_LABELLING, Row, chat

_CHOICE_SHARE = 0.1
_Instance = tuple[str, Annotation, Frame]


class SentenceRows:
    """No `hidden` frame is in a row, not even as a candidate."""

    def __init__(self, lexicon: Lexicon, seen: Collection[str], hidden: Collection[str], prompts: Prompts) -> None:
        if prompts.example_frame in hidden:
            raise FramellmError(f"Every prompt shows {prompts.example_frame}, so it cannot be unseen. Choose another.")
        self._lexicon, self._seen, self._prompts = lexicon, set(seen), prompts
        self._hidden = set(hidden)
        self._evoked: dict[str, dict[str, Frame]] = defaultdict(dict)
        for frame in sorted(lexicon, key=lambda frame: frame.name):
            for unit in frame.units if frame.name not in hidden else ():
                self._evoked[unit.name][frame.name] = frame

    def sample(
        self, sentences: Iterable[Sentence], own: int, others: int, split: str, seed: int, repeats: int = 1
    ) -> list[Row]:
        """Roles for up to `own` instances of the seen frames and `others` of the rest, and a tenth as many choices.

        The rows of the seen frames come `repeats` times.
        """
        rng, rows = random.Random(f"{seed}/sentences/{split}"), list[Row]()
        instances = list(self._instances(sentences))
        for seen, count, times in ((True, own, repeats), (False, others, 1)):
            pool = [instance for instance in instances if (instance[2].name in self._seen) == seen]
            rng.shuffle(pool)
            for task, make, limit in (
                (ROLE_LABELLING, self._roles, count),
                (FRAME_CHOICE, self._choice, int(min(count, len(pool)) * _CHOICE_SHARE)),
            ):
                made = ((frame, *parts) for text, given, frame in pool for parts in make(text, given, frame))
                for frame, question, answer, gold in list(islice(made, limit)) * times:
                    rows.append(_row(task, frame, f"{split}{len(rows) + 1}", question, answer, gold))
        return rows

    def exemplars(self, sentences: Iterable[Sentence], count: int, seed: int) -> list[Row]:
        """Roles alone. The seen frames take turns, since a few of them have most of the exemplars."""
        pool, turns = [each for each in self._instances(sentences) if each[2].name in self._seen], Counter[str]()
        random.Random(f"{seed}/exemplars").shuffle(pool)

        def turn(instance: _Instance) -> int:
            turns[instance[2].name] += 1
            return turns[instance[2].name]

        made = ((each[2], parts) for each in sorted(pool, key=turn) for parts in self._roles(*each))
        numbered = enumerate(islice(made, count), 1)
        return [_row(ROLE_LABELLING, frame, f"exemplar{number}", *parts) for number, (frame, parts) in numbered]

    def invented(self, sentences: Iterable[Sentence], split: str) -> Iterator[Row]:
        """Roles alone, since nothing in a made-up sentence shows which sense its word has."""
        for number, sentence in enumerate(sentences, 1):
            for given in sentence.annotations or ():
                frame = self._lexicon.frame(given.frame or "")
                for parts in self._roles(sentence.text, given, frame):
                    yield _row(INVENTED, frame, f"{split}{number}", *parts)

    def _instances(self, sentences: Iterable[Sentence]) -> Iterator[_Instance]:
        return (
            (sentence.text, annotation, frame)
            for sentence in sentences
            for annotation in sentence.annotations or ()
            if annotation.target and annotation.roles is not None and not too_long(sentence.text)
            if (frame := self._lexicon.get(annotation.frame or "")) and frame.name not in self._hidden
        )

    def _roles(self, text: str, given: Annotation, frame: Frame) -> Iterator[tuple[str, str, tuple[str, ...]]]:
        """Only what the grammar can say: one run of words a role, in the order of the prompt's list."""
        spans = {role.name: role.spans for role in given.overt_roles}
        order = [element.name for element in frame.by_coreness if element.name in spans]
        if frame.elements and len(order) == len(given.overt_roles) <= MAX_ROLES and all(spans.values()):
            longest = {name: max(spans[name], key=lambda span: span[1] - span[0]) for name in order}
            fillers = {name: [" ".join(covered(text, [span]).split())] for name, span in longest.items()}
            target = given.target or ()
            claim = Claim(frame.name, " ".join(covered(text, target).split()), fillers)
            yield self._prompts.grounded(frame, text, target), write_reply(claim), tuple(order)

    def _choice(self, text: str, given: Annotation, frame: Frame) -> Iterator[tuple[str, str, tuple[str, ...]]]:
        candidates = self._evoked[given.unit or ""]
        if len(candidates) > 1 and frame.name in candidates:
            prompt = self._prompts.choice(list(candidates.values()), text, given.target or ())
            yield prompt, write_choice(frame.name), (frame.name,)


def _row(task: str, frame: Frame, number: str, question: str, answer: str, gold: tuple[str, ...]) -> Row:
    return Row(
        id=f"{task}:{frame.name}:{number}",
        task=task,
        kind="sentence",
        frame=frame.name,
        question=question,
        answer=answer,
        messages=chat(question, answer),
        gold=gold,
    )
