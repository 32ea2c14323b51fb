"""A whole parse by a language model: a parser's targets, then frames, then roles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from framellm.annotation import Sentence
from framellm.lexicon import Lexicon
from framellm.llm.model import LanguageModel
from framellm.parsing.builtin.parser import Parser
from framellm.parsing.choice import identify_frames
from framellm.parsing.inputs import lacks_frames
from framellm.parsing.labeller import LlmLabeller
from framellm.parsing.options import Mode
from framellm.parsing.prompts import Prompts


@dataclass(frozen=True)
class LlmParser:
    """`finder` is called only for input that lacks frames. With `only`, other frames are dropped."""

    llm: LanguageModel
    lexicon: Lexicon
    prompts: Prompts
    mode: Mode
    finder: Callable[[], Parser]
    only: frozenset[str] | None

    def label(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        labeller = LlmLabeller(self.llm, self.lexicon, self.prompts, self.mode)
        return list(map(self._narrowed, labeller.label(list(map(self._narrowed, self._framed(sentences))))))

    def _framed(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        lacking = list(filter(lacks_frames, sentences))
        proposals = self.finder().propose(lacking) if lacking else []
        chosen = iter(identify_frames(proposals, self.llm, self.lexicon, self.prompts, self.only))
        return [next(chosen) if lacks_frames(sentence) else sentence for sentence in sentences]

    def _narrowed(self, sentence: Sentence) -> Sentence:
        """What failed before it had a frame stays, since it may be one of those wanted."""
        if not (self.only and sentence.annotations):
            return sentence
        pairs = ((annotation, self.lexicon.get(annotation.frame or "")) for annotation in sentence.annotations)
        return replace(sentence, annotations=tuple(a for a, f in pairs if not a.frame or (f and f.name in self.only)))
