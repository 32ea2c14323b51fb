"""The prompts for choosing frames and labelling roles."""

import re
from collections.abc import Sequence

import msgspec

from framellm.annotation import Span
from framellm.lexicon import Frame
from framellm.parsing.reply import Claim, write_reply
from framellm.storage import PathLike, digest
from framellm.templates import TemplateFolder, Wording, refuse_faults

_EXAMPLE = ("example_frame", "example_roles", "example_sentence", "example_reply")
_NEEDS = {
    "paper": ("frame", "sentence"),
    "grounded": ("frame", "roles", "sentence"),
    "choice": ("candidates", "sentence"),
    "draft": ("words", "sentences"),
    "target": ("word",),
}
_GIST_WORDS, _REACH = 20, 200
_MAX_CHARACTERS = 10_000
TOO_LONG = f"the text is over {_MAX_CHARACTERS:,} characters: split it into sentences"


def too_long(text: str) -> bool:
    return len(text) > _MAX_CHARACTERS


class _Example(msgspec.Struct, forbid_unknown_fields=True):
    frame: str
    roles: list[str]
    sentence: str
    target: str
    fillers: dict[str, str]


class _File(msgspec.Struct, forbid_unknown_fields=True):
    paper: str
    grounded: str
    choice: str
    draft: str
    target: str
    example: _Example


class Prompts:
    def __init__(self, folder: PathLike | None = None) -> None:
        files = TemplateFolder(folder)
        file = files.read("prompts", _File)
        self._wordings = {name: Wording(getattr(file, name)) for name in _NEEDS}
        self.fingerprint = digest(file)
        self._example = example = file.example
        self.example_frame = example.frame
        faults = [
            f"{name} {fault}"
            for name, wording in self._wordings.items()
            for fault in wording.faults(_NEEDS[name], _EXAMPLE if name in ("paper", "grounded") else ())
        ]
        for words in (example.target, *example.fillers.values()):
            if words not in example.sentence:
                faults.append(f"the example's sentence lacks {words!r}")
        refuse_faults([f"{files.path('prompts')}: {fault}" for fault in faults])
        self._claim = Claim(example.frame, example.target, {role: [text] for role, text in example.fillers.items()})

    def paper(self, frame: Frame, text: str) -> str:
        shown = self._example.sentence
        return self._fill("paper", shown, write_reply(self._claim, shown), frame=frame.name, sentence=text)

    def grounded(self, frame: Frame, text: str, target: Sequence[Span]) -> str:
        """The reply does not repeat the sentence: the grammar would force every token of it."""
        start = self._example.sentence.index(self._example.target)
        shown = self._mark(self._example.sentence, [(start, start + len(self._example.target))])
        roles = ", ".join(element.name for element in frame.by_coreness)
        marked = self._mark(text, target)
        return self._fill("grounded", shown, write_reply(self._claim), frame=frame.name, roles=roles, sentence=marked)

    def choice(self, frames: Sequence[Frame], text: str, target: Sequence[Span]) -> str:
        """Each candidate comes with the beginning of its definition."""
        gists = (re.split(r"(?<=\.) ", frame.definition)[0].split()[:_GIST_WORDS] for frame in frames)
        listed = "\n".join(" ".join([f"{frame.name}:", *gist]) for frame, gist in zip(frames, gists, strict=True))
        return self._fill("choice", "", "", candidates=listed, sentence=self._mark(text, target))

    def draft(self, words: Sequence[str], sentences: Sequence[tuple[str, Sequence[Span]]]) -> str:
        """For the definition and the roles of a new frame. A long sentence is cut around its target."""
        marked = (self._mark(text, target)[max(0, target[0][0] - _REACH) :][: 2 * _REACH] for text, target in sentences)
        lines = "\n".join(" ".join(line.split()) for line in marked)
        return self._wordings["draft"].fill({"words": ", ".join(words), "sentences": lines})

    def _fill(self, name: str, shown: str, reply: str, sentence: str, **values: str) -> str:
        example = (self._example.frame, ", ".join(self._example.roles), shown, reply)
        # On one line, a sentence cannot pose as another part of the prompt.
        values["sentence"] = " ".join(sentence.split())
        return self._wordings[name].fill(values | dict(zip(_EXAMPLE, example, strict=True)))

    def _mark(self, text: str, target: Sequence[Span]) -> str:
        for start, end in sorted(target, reverse=True):
            text = text[:start] + self._wordings["target"].fill({"word": text[start:end]}) + text[end:]
        return text
