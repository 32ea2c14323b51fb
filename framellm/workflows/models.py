"""A loaded model, as users hold it."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, overload

from framellm.annotation import Annotation, Sentence
from framellm.errors import FramellmError
from framellm.framenet.loading import load_lexicon
from framellm.lexicon import Lexicon
from framellm.llm.adapter import read_manifest
from framellm.llm.exchange import ASK_TOKENS, Request, is_address
from framellm.llm.journal import remembering
from framellm.llm.model import LanguageModel
from framellm.parsing.builtin.folder import KIND, ParserFolder
from framellm.parsing.builtin.loading import load_parser
from framellm.parsing.builtin.parser import Parser
from framellm.parsing.inputs import prepare, unreadable
from framellm.parsing.options import BUILT_IN_PARSER, RUNTIME, ParseOptions, Runtime
from framellm.progress import bar, log
from framellm.storage import PathLike
from framellm.workers import HERE, Workers
from framellm.workflows.shipped import BUILT_IN_LLM, folder_of, portable_name, resolve_name

if TYPE_CHECKING:
    from framellm.parsing.prompts import Prompts

type Labeller = Callable[[Sequence[Sentence]], list[Sentence]]

_BLOCK_SENTENCES, _BLOCK_CHARACTERS = 512, 2**16
_LLM_BLOCK_SENTENCES = 64


class Model:
    """A parser or a language model. Made by `framellm.load`."""

    def __init__(
        self,
        name: PathLike,
        base: PathLike | None = None,
        lexicon: Lexicon | PathLike | None = None,
        templates: PathLike | None = None,
        runtime: Runtime = RUNTIME,
        parser: PathLike = BUILT_IN_PARSER,
    ) -> None:
        """No weights are loaded yet, so that a slip in the input can be reported first."""
        self.name = os.fspath(name)
        self._source, path = resolve_name(name), folder_of(name)
        self._base, self._lexicon, self._templates, self._runtime = base, lexicon, templates, runtime
        self._parser = parser
        self.manifest = manifest = None if is_address(self.name) else read_manifest(path)
        self._folder = ParserFolder(path, manifest) if manifest and manifest.kind == KIND else None
        if self._folder and parser != BUILT_IN_PARSER:
            raise FramellmError(f"{self.name} is a parser, and finds its own targets. Leave out --parser.")

    def __repr__(self) -> str:
        return f"<Model {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels to a worker by name, and is loaded once in each process there."""
        name, base, templates, parser = (
            n and portable_name(n) for n in (self.name, self._base, self._templates, self._parser)
        )
        lexicon = None if self.is_parser and self._lexicon is None else self.lexicon
        return _arrived, (name, base, lexicon, templates, self._runtime, parser, self.name)

    @property
    def is_parser(self) -> bool:
        return self._folder is not None

    def check_parser(
        self, remedy: str = f"Give {BUILT_IN_PARSER}, or one from `framellm train parser`."
    ) -> ParserFolder:
        if not self._folder:
            raise FramellmError(f"{self.name} is no parser. {remedy}")
        return self._folder

    @cached_property
    def llm(self) -> LanguageModel:
        if self.is_parser:
            raise FramellmError(f"{self.name} is a parser, and this needs a language model, such as {BUILT_IN_LLM}.")
        if is_address(self.name):
            from framellm.llm.server import ServerModel

            if self._base:
                raise FramellmError("A server takes no base. Leave out --base.")
            return ServerModel(self.name)
        from framellm.llm.local import LocalModel

        return LocalModel(self._source, self._base, self.name)

    @cached_property
    def parser(self) -> Parser:
        lexicon = None if self._lexicon is None else self.lexicon
        return load_parser(self.name, self.check_parser(), self._base, lexicon, self._runtime)

    @cached_property
    def lexicon(self) -> Lexicon:
        """A parser brings its own, which has names and no definitions."""
        if self._folder and self._lexicon is None:
            return self._folder.inventory.lexicon
        lexicon = load_lexicon(self._lexicon)
        if not self._folder and self.manifest and self.manifest.lexicon not in (None, lexicon.fingerprint):
            log.warning("%s was taught another lexicon than this one. If that is not meant, pass --lexicon.", self.name)
        return lexicon

    @property
    def identity(self) -> object:
        """What its results depend on."""
        if self._folder:
            return self.name, self._folder.fingerprint, self._runtime, self.lexicon.fingerprint
        return self.name, self.llm.identity, self.prompts.fingerprint, self._finder.identity

    def ask(self, question: str, *, max_tokens: int = ASK_TOKENS) -> str:
        """A language model's likeliest reply."""
        if not question.strip():
            raise FramellmError('The question is empty. Try "Define the Supply frame."')
        (reply,) = self.llm.generate([Request(question, max_tokens)])
        if reply.error:
            raise FramellmError(f"Cannot answer: {reply.error}.")
        if reply.cut_off:
            log.warning("The reply was cut off. For a longer one, raise --max-tokens.")
        return reply.text.strip()

    @overload
    def parse(self, sentences: str | Sentence, **options: Any) -> Sentence: ...

    @overload
    def parse(self, sentences: Iterable[str | Sentence], **options: Any) -> list[Sentence]: ...

    def parse(self, sentences: str | Sentence | Iterable[str | Sentence], **options: Any) -> Sentence | list[Sentence]:
        """Fill in what one sentence lacks, or many, in order.

        `options` are `frame`, `target`, `keep`, `only_frames`, `mode`, `threshold` and `unlisted`, as for the command.
        """
        if isinstance(sentences, str | Sentence):
            return self.parse([sentences], **options)[0]
        chosen = ParseOptions(**options)
        prepared = list(self.prepare(sentences, chosen))
        parsed: list[Sentence] = []
        with self.remembering(prepared), bar("Parsing", "sentences", total=len(prepared)) as progress:
            for block in self.label(prepared, chosen):
                parsed += block
                progress.update(len(block))
        return parsed

    def candidates(self, sentence: Sentence, annotation: Annotation) -> dict[str, float]:
        """The frames that a parser weighs for a target, likeliest first, with their probabilities."""
        return self.parser.candidates(sentence.text, annotation.target or ())

    def prepare(self, sentences: Iterable[str | Sentence], options: ParseOptions) -> Iterator[Sentence]:
        if self.is_parser and options.mode != ParseOptions.mode:
            raise FramellmError(f"{self.name} is a parser, which has no use for --mode. Leave that out.")
        self._wanted(options)
        return prepare(sentences, self.lexicon, options)

    def label(
        self, prepared: Iterable[Sentence], options: ParseOptions, workers: Workers = HERE
    ) -> Iterator[list[Sentence]]:
        """Block by block, so that memory does not grow with the input."""
        if workers.address and is_address(self.name):
            raise FramellmError("A server does the work itself, so Ray would add nothing. Leave out --ray.")
        blocks = _blocks(prepared, _BLOCK_SENTENCES if self.is_parser else _LLM_BLOCK_SENTENCES)
        return workers.map(_label_block, (self, options), blocks)

    def remembering(self, job: object) -> AbstractContextManager[None]:
        """A server may fail at any time, so its replies are kept until the job ends."""
        return remembering((self.llm.identity, job)) if is_address(self.name) else nullcontext()

    def _labeller(self, options: ParseOptions) -> Labeller:
        only = self._wanted(options)
        if self.is_parser:
            return replace(self._reader(options), only=only).label
        from framellm.parsing.pipeline import LlmParser

        return LlmParser(
            self.llm, self.lexicon, self.prompts, options.mode, lambda: self._finder._reader(options), only
        ).label

    def _reader(self, options: ParseOptions) -> Parser:
        reading = self.parser.reading
        reading = replace(reading, target_threshold=options.threshold or reading.target_threshold)
        return replace(self.parser, reading=reading, unlisted=options.unlisted)

    @cached_property
    def _finder(self) -> Model:
        """The parser that finds a language model's targets."""
        finder = Model(self._parser, lexicon=self.lexicon, runtime=self._runtime)
        finder.check_parser()
        return finder

    @cached_property
    def prompts(self) -> Prompts:
        from framellm.parsing.prompts import Prompts

        return Prompts(self._templates)

    def _wanted(self, options: ParseOptions) -> frozenset[str] | None:
        return frozenset(self.lexicon.frame(name).name for name in options.wanted_frames) or None


@lru_cache(1)
def _arrived(*arguments: Any) -> Model:
    """The last argument is the name that its results carry."""
    model = Model(*arguments[:-1])
    model.name = arguments[-1]
    return model


def _label_block(job: tuple[Model, ParseOptions], block: list[Sentence]) -> list[Sentence]:
    model, options = job
    labelled = iter(model._labeller(options)([sentence for sentence in block if not unreadable(sentence)]))
    return [sentence if unreadable(sentence) else next(labelled) for sentence in block]


def _blocks(sentences: Iterable[Sentence], size: int) -> Iterator[list[Sentence]]:
    block: list[Sentence] = []
    characters = 0
    for sentence in sentences:
        block.append(sentence)
        characters += len(sentence.text)
        if len(block) >= size or characters >= _BLOCK_CHARACTERS:
            yield block
            block, characters = [], 0
    if block:
        yield block


def load(
    model: PathLike = BUILT_IN_PARSER,
    *,
    base: PathLike | None = None,
    lexicon: Lexicon | PathLike | None = None,
    templates: PathLike | None = None,
    runtime: Runtime = RUNTIME,
    parser: PathLike = BUILT_IN_PARSER,
) -> Model:
    """A built-in model, a Hub id, a server's address, or the folder of a model, an adapter or a parser.

    `base` is for a base that has moved, and `parser` finds a language model's targets.
    """
    loaded = Model(model, base, lexicon, templates, runtime, parser)
    _ = loaded.parser if loaded.is_parser else loaded.llm
    return loaded
