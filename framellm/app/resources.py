"""The models and the lexicon that the owner offers. Each loads once, in the background, when it is first needed."""

import gc
import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import framellm
from framellm.annotation import Sentence
from framellm.app.jobs import Job
from framellm.app.settings import AppSettings
from framellm.encoder.targets import TargetEncoder
from framellm.framenet.examples import frame_examples
from framellm.lexicon import Lexicon
from framellm.workflows.embedding import Encoder, ParserEncoder, load_encoder, vectors_of
from framellm.workflows.inducing import default_seeds
from framellm.workflows.models import Model
from framellm.workflows.recipe import load_recipe


class Resources:
    """Used from the event loop alone. Jobs with the same turn run one at a time."""

    def __init__(self, settings: AppSettings) -> None:
        self.recipe = load_recipe(settings.recipe, {"lexicon": settings.lexicon})
        self.settings = replace(settings, lexicon=Path(self.recipe.lexicon) if self.recipe.lexicon else None)
        Model(settings.parser).check_parser("Offer a language model with --llm.")
        self.jobs: dict[Hashable, Job[Any]] = {}
        # transformers changes torch's global state while it loads a model.
        self._loading = threading.Lock()
        self.generating, self.placing, self.discovering, self.training = (threading.Lock() for _ in range(4))

    def parser(self) -> Job[Model]:
        chosen = self.settings

        def load() -> Model:
            model = framellm.load(chosen.parser, lexicon=chosen.lexicon, runtime=chosen.runtime)
            model.parse("Its first sentence loads the lemmas.")
            return model

        return self._once("parser", "Loading the parser", load, self._loading)

    def lexicon(self) -> Job[Lexicon]:
        return self._once("lexicon", "Loading the lexicon", lambda: framellm.load_lexicon(self.settings.lexicon))

    def examples(self) -> Job[dict[str, list[Sentence]]]:
        return self._once("examples", "Choosing example sentences", lambda: frame_examples(self.settings.lexicon))

    def encoder(self) -> Job[Encoder]:
        name, parser = self.settings.encoder, self.parser()

        def load() -> Encoder:
            encoder = load_encoder(name) if name else ParserEncoder(parser.result())
            _ = isinstance(encoder, TargetEncoder) and encoder.network
            return encoder

        return self._once("encoder", "Loading the encoder", load, self._loading, [parser])

    def seeds(self) -> Job[None]:
        """The slow part of `induce`'s first run."""
        encoder = self.encoder()

        def embed() -> None:
            vectors_of(default_seeds({None}, self.settings.lexicon, encoder.result()).all, encoder.result())(1.0)

        return self._once("seeds", "Embedding the annotated sentences, once", embed, after=[encoder])

    def llm(self, name: str | Path) -> Job[Model]:
        """A path is a visitor's adapter. Of those, only the last one stays in memory."""

        def load() -> Model:
            model = Model(name, lexicon=self.settings.lexicon, templates=self.recipe.templates)
            _ = model.llm
            return model

        if isinstance(name, Path):
            self.jobs = {key: job for key, job in self.jobs.items() if key == name or not isinstance(key, Path)}
        key = name if isinstance(name, Path) else ("llm", name)
        return self._once(key, "Loading a language model", load, self._loading)

    def _once[T](
        self,
        key: Hashable,
        label: str,
        load: Callable[[], T],
        turn: threading.Lock | None = None,
        after: Sequence[Job[Any]] = (),
    ) -> Job[T]:
        """What failed is tried again."""

        def load_for_good() -> T:
            loaded = load()
            # Each search for cycles would walk these millions of objects again, while every click waits.
            if not isinstance(key, Path):
                gc.freeze()
            return loaded

        if (job := self.jobs.get(key)) is None or not (job.running or job.succeeded):
            job = self.jobs[key] = Job(label, load_for_good, turn, after)
        return job
