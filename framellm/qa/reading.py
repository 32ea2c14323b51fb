"""Read the fact out of a free-form reply. Each reader gives None, or nothing, for an unreadable one."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from framellm.lexicon import Lexicon, fold
from framellm.qa.tasks import LETTERS
from framellm.qa.wordings import Words

_NAME = re.compile(r"\w+(?:['-]\w+)*")
# After "option", before punctuation, or first in the reply, where "A frame is…" is no letter.
_LETTER = re.compile(
    r"(?i:\b(?:option|choice) )\(?([A-E])\b|(?<![\w'-])([A-E])(?=[).:,\]]| is\b| because\b| - | *$)|\A ?([B-E])\b", re.M
)
_NEGATION = re.compile(r"(?:\bnot|n't|\bnor|\bneither)(?: option)?\W*$", re.IGNORECASE)
_ANNOUNCEMENT = re.compile(r"\banswer(?: is|:)", re.IGNORECASE)
_BULLET = re.compile(r"^ *(?:[-•]|\d+[.)]) +", re.MULTILINE)
_QUOTED = re.compile(r'["“]([^"“”\n]+)["”]')
_LONGEST_NAME = 8
_CONTEXT = 100
"""Characters around a mention that are looked at, so that time does not grow by the square of a reply's length."""


class Reader:
    def __init__(self, lexicon: Lexicon, words: Words) -> None:
        self._words = words
        self._frames = {fold(frame.name): frame.name for frame in lexicon}
        self._roles = {element.name for frame in lexicon for element in frame.elements}
        self._folded_roles = set(map(fold, self._roles))
        self._verdicts = {fold(word): verdict for verdict in ("yes", "no") for word in getattr(words, verdict)}

    def verdict(self, reply: str) -> str | None:
        """The opening word, or a yes or a no that ends a clause, or what the first sentence denies or affirms."""
        text = _plain(reply).casefold()
        opening = re.match(r"\W*(?:answer\W+)?(\w+)\b(?! or\b| answer\b|/)", text)
        if opening and opening[1] in self._verdicts:
            return self._verdicts[opening[1]]
        plain = {fold(self._words.yes[0]): "yes", fold(self._words.no[0]): "no"}
        said = {plain[word] for word in re.findall(r"\b(\w++)(?= *(?:[^\w\s]|$)| or\b)", text, re.M) if word in plain}
        if said:
            return said.pop() if len(said) == 1 else None
        first = re.split(r"[.!?\n]", re.sub(r'["“][^"”]*["”]?', "", text).replace("’", "'"))[0]
        for verdict, phrases in (("no", self._words.denying), ("yes", self._words.affirming)):
            if any(re.search(rf"\b{re.escape(phrase.casefold())}\b", first) for phrase in phrases):
                return verdict
        return None

    def option(self, reply: str, options: Sequence[str], frame: str = "") -> str | None:
        """By letter, or else by name. A reply that names several options, and rules none out, is unreadable."""
        text = self._without_frame(_plain(reply), frame)
        text = text.upper() if len(text.strip("(). ")) == 1 else text
        by_letter = dict(zip(LETTERS, options, strict=False))
        for part in (_ANNOUNCEMENT.split(text)[-1], text):
            letters = ((match.start(), match[1] or match[2] or match[3]) for match in _LETTER.finditer(part))
            named = [(start, by_letter[letter]) for start, letter in letters if letter in by_letter]
            named = named or [(start, name) for start, _, name in _mentions(part, {fold(o): o for o in options})]
            if len(chosen := {option for start, option in named if not _NEGATION.search(_before(part, start))}) == 1:
                return chosen.pop()
        return None

    def frame(self, reply: str, roles: Collection[str] = ()) -> str | None:
        """One frame, so that listing many earns nothing.

        Many frames are named by common words. A mention counts when it is spelt as in the lexicon, stands before the
        word "frame", or is all that follows "is" or a colon. The `roles` of the question may share a frame's name, and
        come last.
        """
        text = _plain(reply)
        ranked = []
        for start, end, name in _mentions(text, self._frames):
            before, after = _before(text, start), text[end : end + _CONTEXT]
            labelled = re.match(rf"[\"”']? {re.escape(self._words.frame)}\b", after, re.IGNORECASE) is not None
            alone = re.search(r"(?:^|\bis|:)\W*$", before) and re.match(r"[\"”']?(?:[.\n]|$)", after)
            if labelled or alone or text[start:end] == name:
                ranked.append((not labelled, name in roles, start, name))
        return min(ranked)[-1] if ranked else None

    def frames(self, reply: str, asked: str = "") -> set[str]:
        """Those in the lexicon's spelling, and list items in any. The frame that was `asked` about is not one."""
        text = self._without_frame(_plain(reply), asked)
        spelt = {name for start, end, name in _mentions(text, self._frames) if text[start:end] == name}
        listed = {self._frames[key] for key in map(fold, self._items(text, self._frames)) if key in self._frames}
        return (spelt | listed) - {asked}

    def roles(self, reply: str, frame: str) -> set[str]:
        """Folded: role names in the lexicon's spelling, and list items that are a role or a single invented word."""
        text = self._without_frame(_plain(reply), frame)
        mentions = _mentions(text, {name: name for name in self._folded_roles})
        spelt = {name for start, end, name in mentions if text[start:end] in self._roles}
        items = self._items(text, self._folded_roles)
        return spelt | {fold(item) for item in items if " " not in item or fold(item) in self._folded_roles}

    def units(self, reply: str, frame: str, known: Collection[str]) -> set[str]:
        """Folded: the list's items of up to three words, or else the quoted words. `known` ones may be longer."""
        text = self._without_frame(_plain(reply), frame)
        quoted = [item.strip(" ,.") for item in _QUOTED.findall(text) if fold(item) != fold(frame)]
        items = list(self._items(text, known)) if _BULLET.search(text) or not quoted else quoted
        words = [word if word in known else re.sub(r"\.[a-z]{1,4}$", "", word) for word in map(fold, items)]
        # In "the verbs are lend, loan and spot", the lead-in runs into the first item.
        if len(words) > 1 and words[0] not in known and (last := words[0].rpartition(" ")[2]) in known:
            words[0] = last
        return {word for word in words if word in known or 0 < len(word.split()) <= 3}

    def _items(self, text: str, known: Collection[str]) -> Iterator[str]:
        """The items of a list, inline or one a line. A known one may hold the conjunction: "back and forth"."""
        joint = f" {self._words.conjunction} "
        bullet = _BULLET.search(text)
        text = text[bullet.start() :] if bullet else text.partition(":")[2] or text
        for line in _BULLET.sub("", text).splitlines():
            line = re.sub(r"(?::| - ).*", "", _without_brackets(line))
            for piece in re.split(r"[,;]", line):
                parts = [part.strip(' "“”') for part in f" {piece.strip().removesuffix('.')}".split(joint)]
                at = 0
                while at < len(parts):
                    sizes = range(min(len(parts) - at, _LONGEST_NAME), 1, -1)
                    size = next((n for n in sizes if fold(joint.join(parts[at : at + n])) in known), 1)
                    item, at = joint.join(parts[at : at + size]), at + size
                    if re.search(r"\w", item):
                        yield f"{item}." if f"{fold(item)}." in known else item

    def _without_frame(self, text: str, frame: str) -> str:
        """In "the Event frame", Event is not a role."""
        return (
            re.sub(rf"[\"“]?\b{re.escape(frame)}[\"”]? (?={re.escape(self._words.frame)}\b)", "", text, flags=re.I)
            if frame
            else text
        )


def _plain(reply: str) -> str:
    """Without Markdown's emphasis, and with its starred bullets as dashes."""
    return re.sub(r"[*`#]", "", re.sub(r"(?m)^(\s*+)(\* )?", lambda m: "- " if m[2] else m[1], reply)).strip()


def _before(text: str, start: int) -> str:
    return text[max(0, start - _CONTEXT) : start]


def _without_brackets(line: str) -> str:
    """Brackets that never close are not searched to the end of the line, again and again."""
    head, bracket, tail = line.rpartition(")")
    return re.sub(r" ?\(.*?\)", "", head + bracket) + tail


def _mentions(text: str, names: Mapping[str, str]) -> Iterator[tuple[int, int, str]]:
    """Start, end and value of each longest run of words whose folded form is a key of `names`."""
    spans = [match.span() for match in _NAME.finditer(text)]
    done = 0
    for at, (start, _) in enumerate(spans):
        if start >= done:
            for _, end in reversed(spans[at : at + _LONGEST_NAME]):
                if name := names.get(fold(text[start:end])):
                    done = end
                    yield start, end, name
                    break
