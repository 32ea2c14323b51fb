"""Fill in what sentences lack: tokens, targets, frames and roles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from framellm.annotation import Annotation, Role, Sentence, Span, Token, covered
from framellm.errors import FramellmError
from framellm.lexicon import Frame
from framellm.parsing.builtin.batching import Offer, Question, Scan, offer_spans, scan_windows
from framellm.parsing.builtin.engine import SIZE, Engine
from framellm.parsing.builtin.folder import Reading
from framellm.parsing.builtin.inventory import Inventory, Matrix, Vectors
from framellm.parsing.builtin.spelling import spell
from framellm.parsing.builtin.units import SUFFIXES, Entry
from framellm.parsing.builtin.windows import Places, Reader, Window

MAX_CHARACTERS = 100_000
TOO_LONG = f"the sentence is over {MAX_CHARACTERS:,} characters: split it"
_GUESSES = 5
_CONTENT = ("VERB", "NOUN", "ADJ")
# The tags do not tell these from full verbs.
_AUXILIARIES = ("be", "have", "do")


@dataclass
class _Draft:
    """An annotation on its way, with where the networks saw its target."""

    annotation: Annotation
    scan: Scan | None = None
    places: Places = ()


@dataclass(frozen=True)
class Parser:
    """With `unlisted`, each noun, verb and adjective that the lexicon lacks is a target.

    With `every_word`, so is each that it lists. `only` keeps some frames.
    """

    name: str
    engine: Engine
    inventory: Inventory
    vectors: Vectors
    reading: Reading
    unlisted: bool = False
    every_word: bool = False
    only: frozenset[str] | None = None

    def label(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        scans = self._scan(sentences)
        drafts = [self._frames(sentence, own) for sentence, own in zip(sentences, scans, strict=True)]
        self._add_roles([(s.text, draft) for s, own in zip(sentences, drafts, strict=True) for draft in own])
        return list(map(self._finish, sentences, scans, drafts, strict=True))

    def propose(self, sentences: Sequence[Sentence]) -> list[tuple[Sentence, list[list[Annotation]]]]:
        """Targets, each with its candidate frames by name, for another model to choose from."""
        proposals = []
        for sentence, scans in zip(sentences, self._scan(sentences), strict=True):
            drafts = self._targets(sentence, scans)
            proposals.append((self._finish(sentence, scans, drafts), list(map(self._alternatives, drafts))))
        return proposals

    def senses(self, sentences: Sequence[Sentence]) -> list[tuple[Sentence, Matrix]]:
        """Targets with their units, and a vector for each. Where none are given, every content word is one."""
        results, eager = [], replace(self, every_word=True)
        for sentence, scans in zip(sentences, self._scan(sentences), strict=True):
            drafts = eager._frames(sentence, scans)
            vectors = [draft.scan.senses[draft.places] if draft.scan else np.zeros(SIZE) for draft in drafts]
            targets = tuple(Annotation(draft.annotation.target, draft.annotation.unit) for draft in drafts)
            results.append((replace(sentence, annotations=targets), np.array(vectors, np.float32)))
        return results

    def candidates(self, text: str, target: tuple[Span, ...]) -> dict[str, float]:
        sentence = Sentence(text=text, annotations=(Annotation(target),))
        (scans,) = self._scan([sentence])
        draft = self._place(Annotation(target), scans)
        if not draft.scan:
            raise FramellmError(f"The target {target} covers no word of {text[:80]!r}. Give one that does.")
        frames, chances = self._weigh(draft.scan.window.candidates[draft.places], draft.scan.senses[draft.places])
        return {frames[at].name: float(chances[at]) for at in np.argsort(-chances, kind="stable")}

    def _scan(self, sentences: Sequence[Sentence]) -> list[list[Scan]]:
        reader = Reader(self.engine.tokenizer, self.engine.limit, self.inventory.units)
        windows = [_windows(reader, sentence) for sentence in sentences]
        scanned = iter(scan_windows(self.engine, [window for own in windows for window in own]))
        return [[next(scanned) for _ in own] for own in windows]

    def _finish(self, sentence: Sentence, scans: list[Scan], drafts: list[_Draft]) -> Sentence:
        if len(sentence.text) > MAX_CHARACTERS:
            return replace(sentence, error=TOO_LONG)
        tokens = sentence.tokens or tuple(token for scan in scans for token in self._tokens(scan)) or None
        return replace(sentence, tokens=tokens, annotations=tuple(draft.annotation for draft in drafts), error=None)

    def _targets(self, sentence: Sentence, scans: list[Scan]) -> list[_Draft]:
        if sentence.annotations is None:
            return [draft for scan in scans for draft in self._find_targets(scan)]
        return [self._place(annotation, scans) for annotation in sentence.annotations]

    def _frames(self, sentence: Sentence, scans: list[Scan]) -> list[_Draft]:
        drafts = self._targets(sentence, scans)
        for draft in drafts:
            if draft.scan and not draft.annotation.frame:
                frames, chances = self._weigh(self._entries(draft), draft.scan.senses[draft.places])
                draft.annotation = self._with_frame(draft, frames[int(chances.argmax())], float(chances.max()))
        return [draft for draft in drafts if self.only is None or draft.annotation.frame in (*self.only, None)]

    def _find_targets(self, scan: Scan) -> Iterator[_Draft]:
        """The likeliest first, with no word in two targets."""
        window, taken, chosen = scan.window, set[int](), []

        def wanted(places: Places) -> bool:
            free = self.unlisted and not window.candidates[places]
            if self.every_word and len(places) == 1:
                free = self.inventory.units.lemma(window.words[places[0]].form, "VERB") not in _AUXILIARIES
            if free and self._tag(scan, places[0]) in _CONTENT:
                return window.words[places[0]].form.isalpha()
            return scan.chances[places] >= self.reading.target_threshold

        for places in sorted(filter(wanted, scan.chances), key=lambda places: -scan.chances[places]):
            if taken.isdisjoint(places):
                taken.update(places)
                chosen.append(places)
        for places in sorted(chosen):
            if places[0] in window.own:
                # The chance is no guide to a word that is a target only because it is unlisted.
                chance = scan.chances[places] if window.candidates[places] or not self.unlisted else None
                yield _Draft(Annotation(_spans(window, places), score=chance), scan, places)

    def _place(self, annotation: Annotation, scans: list[Scan]) -> _Draft:
        """Where a given annotation's target lies. A frame without one gets the words that fit it best."""
        if annotation.frame and annotation.roles is not None:
            return _Draft(annotation)
        frame = self.inventory.lexicon.get(annotation.frame or "")
        if annotation.frame and not frame:
            return _Draft(replace(annotation, error=f"the lexicon has no frame {annotation.frame!r}"))
        annotation = replace(annotation, frame=frame.name if frame else None, error=None)
        if annotation.target:
            for scan in scans:
                if places := scan.window.claim(annotation.target):
                    return _Draft(annotation, scan, places)
            return _Draft(replace(annotation, error="the target covers no word"))
        if not frame or not scans:
            return _Draft(replace(annotation, error="there is no target, and no frame or no text to find one by"))
        vector = self.vectors.frames[self.inventory.number[frame.name]]

        def fit(option: tuple[Scan, Places]) -> tuple[bool, float]:
            scan, places = option
            listed = any(name == frame.name for _, name in scan.window.candidates[places])
            return listed, scan.chances[places] if listed else float(scan.senses[places] @ vector)

        scan, places = max(((s, p) for s in scans for p in s.chances if p[0] in s.window.own), key=fit)
        return _Draft(replace(annotation, target=_spans(scan.window, places)), scan, places)

    def _entries(self, draft: _Draft) -> Sequence[Entry]:
        """Those of the given unit, or else of the units that the words may be."""
        assert draft.scan
        given = self.inventory.units.by_name.get(draft.annotation.unit or "")
        return given or draft.scan.window.candidates[draft.places]

    def _alternatives(self, draft: _Draft) -> list[Annotation]:
        """A word that the lexicon lacks gets the few frames that suit it best."""
        if not draft.scan or draft.annotation.frame:
            return []
        frames, chances = self._weigh(entries := self._entries(draft), draft.scan.senses[draft.places])
        frames = frames if entries else [frames[at] for at in np.argsort(-chances, kind="stable")[:_GUESSES]]
        return [self._with_frame(draft, frame, 1.0) for frame in sorted(frames, key=lambda frame: frame.name)]

    def _with_frame(self, draft: _Draft, frame: Frame, chance: float) -> Annotation:
        assert draft.scan
        annotation, scan, places, entries = draft.annotation, draft.scan, draft.places, self._entries(draft)
        chance *= annotation.score or 1.0
        tag = self._tag(scan, places[0])
        suffix = SUFFIXES.get(tag or "")
        units = sorted((unit for unit, name in entries if name == frame.name), key=lambda unit: unit.pos != suffix)
        if units and len(places) == 1 and {units[0].pos, suffix} == {"n", "v"}:
            # The noun "volunteers" may borrow the frame of volunteer.v, and is still no verb.
            units = []
        lemmas = (self.inventory.units.lemma(scan.window.words[at].form, tag) for at in places)
        unit = annotation.unit or (units[0].name if units else suffix and f"{' '.join(lemmas)}.{suffix}")
        return replace(annotation, unit=unit, frame=frame.name, score=round(chance, 3), source=self.name)

    def _weigh(self, entries: Sequence[Entry], sense: Matrix) -> tuple[Sequence[Frame], Matrix]:
        """The entries' frames, or without entries all frames, and the probability of each."""
        numbers, frames = sorted({self.inventory.number[name] for _, name in entries}), self.inventory.lexicon.frames
        logits = np.einsum("fs,s->f", self.vectors.frames[numbers] if numbers else self.vectors.frames, sense)
        weights = np.exp(logits - logits.max())
        return [frames[number] for number in numbers] or frames, weights / weights.sum()

    def _add_roles(self, drafts: list[tuple[str, _Draft]]) -> None:
        asked: list[tuple[str, _Draft, Frame]] = []
        questions = []
        for text, draft in drafts:
            if draft.scan and draft.annotation.roles is None:
                draft.annotation = replace(draft.annotation, roles=(), roles_source=self.name)
                number = self.inventory.number[draft.annotation.frame or ""]
                if rows := self.inventory.role_rows[number]:
                    roles = self.vectors.roles[rows.start : rows.stop]
                    asked.append((text, draft, self.inventory.lexicon.frames[number]))
                    questions.append(Question(draft.scan, draft.places, self.vectors.frames[number], roles))
        offers = offer_spans(self.engine, questions, self.reading.role_threshold)
        for (text, draft, frame), question, own in zip(asked, questions, offers, strict=True):
            draft.annotation = replace(draft.annotation, roles=_settle(own, frame, question.scan.window, text))

    def _tokens(self, scan: Scan) -> Iterator[Token]:
        for at in scan.window.own:
            word, tag = scan.window.words[at], self._tag(scan, at)
            yield Token(word.span, self.inventory.units.lemma(word.form, tag), tag)

    def _tag(self, scan: Scan, place: int) -> str | None:
        """None if the training sentences had no tags."""
        return self.reading.tags[tag] if (tag := scan.tags[place]) < len(self.reading.tags) else None


def _windows(reader: Reader, sentence: Sentence) -> list[Window]:
    windows = reader.windows(spell(sentence.text)) if len(sentence.text) <= MAX_CHARACTERS else []
    for window in windows:
        for annotation in sentence.annotations or ():
            window.claim(annotation.target or ())
    return windows


def _settle(offers: list[Offer], frame: Frame, window: Window, text: str) -> tuple[Role, ...]:
    """Take the best offers that do not overlap. A second piece needs a first."""
    taken: set[int] = set()
    pieces: dict[int, dict[int, tuple[float, Span]]] = {}
    for chance, role, piece, first, last in sorted(offers, key=lambda offer: offer[2]):
        if len(pieces.get(role, ())) == piece and taken.isdisjoint(range(first, last + 1)):
            taken.update(range(first, last + 1))
            pieces.setdefault(role, {})[piece] = chance, (window.words[first].span[0], window.words[last].span[1])
    roles = []
    for role, own in pieces.items():
        spans = tuple(sorted(span for _, span in own.values()))
        roles.append(Role(frame.elements[role].name, spans, covered(text, spans), round(own[0][0], 3)))
    return tuple(sorted(roles, key=lambda role: role.spans))


def _spans(window: Window, places: Places) -> tuple[Span, ...]:
    """One for each run of neighbouring words."""
    firsts = (at for at in places if at - 1 not in places)
    lasts = (at for at in places if at + 1 not in places)
    return tuple((window.words[a].span[0], window.words[b].span[1]) for a, b in zip(firsts, lasts, strict=True))
