"""One training run, from annotated sentences to a parser folder."""

import random
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, get_peft_model

from framellm.annotation import Sentence
from framellm.errors import FramellmError
from framellm.lexicon import Lexicon
from framellm.llm import hardware, kernels
from framellm.llm.adapter import MANIFEST, Manifest, save_adapter
from framellm.llm.hub import Pretrained, find_model
from framellm.llm.settings import SAVE_SECONDS
from framellm.parsing.builtin.folder import FILES, KIND, Reading, write_knowledge
from framellm.parsing.builtin.inventory import Inventory, Matrix, describe
from framellm.parsing.builtin.learner import Learner
from framellm.parsing.builtin.lessons import Collator, Lesson, coarse_tags, plan
from framellm.parsing.builtin.parser import Parser
from framellm.parsing.builtin.settings import ParserSettings
from framellm.parsing.builtin.torch_engine import TorchEngine, bare_encoder, tensors
from framellm.parsing.builtin.units import learn_habits
from framellm.parsing.builtin.validation import calibrate, validate
from framellm.parsing.builtin.windows import Reader
from framellm.progress import bar, log
from framellm.storage import atomic, digest, emptied, publish, resumable, write_text
from framellm.templates import render_page

_WARMUP = 0.03
_MEMORY = 500  # Steps that the averaged weights reach back.


@dataclass(frozen=True)
class Course:
    """Every annotation has a target, and a frame of the lexicon."""

    base: Pretrained
    lexicon: Lexicon
    sentences: Sequence[Sentence]
    exemplars: Sequence[Sentence]
    dev: Sequence[Sentence]
    settings: ParserSettings

    @cached_property
    def identity(self) -> dict[str, Any]:
        data = digest([digest(sentence) for sentence in chain(self.sentences, self.dev, self.exemplars)])
        return {"base": asdict(self.base), "lexicon": self.lexicon.fingerprint, "data": data, **asdict(self.settings)}


def fit_parser(course: Course, folder: Path, overwrite: bool) -> Manifest:
    """Resumes an interrupted run, and keeps the epoch with the best dev scores."""
    with resumable(folder, course.identity, [*FILES, "README.md", MANIFEST], overwrite) as work:
        run = _Run(course, work)
        run.train()
        manifest = run.write(new := emptied(work / "parser"))
        write_text(new / "README.md", render_page("parser.md", manifest=manifest))
        publish(new, folder, MANIFEST)
    return manifest


@dataclass
class _State:
    """With the weights and the optimiser, all that a resumed run needs."""

    average: list[torch.Tensor]
    best: list[torch.Tensor] = field(default_factory=list)
    step: int = 0
    epochs: list[dict[str, float]] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        """The latest of equals, so without dev sentences the last."""
        return max((sum(scores.values()), epoch) for epoch, scores in enumerate(self.epochs, 1))[1]


class _Run:
    def __init__(self, course: Course, work: Path) -> None:
        self.course, self.settings, self.checkpoint = course, course.settings, work / "checkpoint.pt"
        sentences = [*course.sentences, *course.exemplars]
        self.inventory = Inventory(course.lexicon, learn_habits(sentences, self.settings.language))
        self.reading = Reading(tuple(sorted({tag for s in course.sentences for tag in coarse_tags(s) if tag})))
        documents = {doc: at for at, doc in enumerate(dict.fromkeys(sentence.doc for sentence in course.sentences))}
        encoder, tokenizer, limit = bare_encoder(course.base)
        described = self._descriptions(work / "descriptions.npz")
        torch.manual_seed(self.settings.seed)
        config = LoraConfig(r=self.settings.rank, lora_alpha=2 * self.settings.rank, target_modules="all-linear")
        self.encoder = get_peft_model(encoder, config)
        self.learner = Learner(self.encoder, len(self.reading.tags), len(documents), self.inventory, described)
        kernels.speed_up_dropout(self.learner.to(hardware.device()))
        self.engine = TorchEngine(self.learner.scanner, self.learner.pointer, tokenizer, limit)
        self.collate = Collator(
            Reader(tokenizer, limit, self.inventory.units), self.inventory, self.reading.tags, documents
        )
        self.weights: list[torch.Tensor] = [weight for weight in self.learner.parameters() if weight.requires_grad]
        self.optimizer = torch.optim.AdamW(self.weights, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
        self.state = _State(_copies(self.weights))

    def _descriptions(self, path: Path) -> tuple[Matrix, Matrix]:
        if not path.exists():
            embedder = find_model(self.settings.embedder, ParserSettings.embedder).location
            with atomic(path) as temporary, temporary.open("wb") as file:
                np.savez(file, *describe(self.course.lexicon.frames, embedder))
        with np.load(path) as stored:
            return stored["arr_0"], stored["arr_1"]

    def train(self) -> None:
        epochs = plan(self.course.sentences, self.course.exemplars, self.settings, cache(self.collate.reader.length))
        batches, ends = list(chain(*epochs)), set(accumulate(map(len, epochs)))
        if self.checkpoint.exists():
            self._restore()
        state, saved_at, recent = self.state, time.monotonic(), deque[float](maxlen=200)
        log.info("Training a parser on %s, from step %d of %d.", self.course.base.name, state.step, len(batches))
        with bar("Training", "steps", total=len(batches), initial=state.step) as progress:
            for batch in batches[state.step :]:
                recent.append(self._step(batch, len(batches)))
                progress.set_postfix({"loss": f"{np.mean(recent):.2f}"}, refresh=False)
                progress.update()
                if state.step in ends:
                    progress.clear()
                    self._validate()
                if state.step in ends or time.monotonic() - saved_at > SAVE_SECONDS:
                    self._save()
                    saved_at = time.monotonic()

    def _step(self, batch: list[Lesson], steps: int) -> float:
        state = self.state
        # Seeded by the step, so that a resumed run draws what an unbroken one would.
        chance = random.Random(f"{self.settings.seed} {state.step}")
        torch.manual_seed(chance.getrandbits(32))
        done = (state.step + 0.5) / steps
        self.optimizer.param_groups[0]["lr"] = self.settings.learning_rate * min(
            done / _WARMUP, (1 - done) / (1 - _WARMUP)
        )
        inputs, right = map(tensors, self.collate(batch, chance))
        with torch.autocast(hardware.device().type, torch.bfloat16, hardware.training_precision() == "bfloat16"):
            loss = self.learner.train()(inputs, right) * (10 / self.settings.batch_tokens)
        if not loss.isfinite():
            raise FramellmError("Training diverged: the loss is not a number. Lower --learning-rate.")
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0, foreach=True)
        self.optimizer.step()
        self.optimizer.zero_grad()
        state.step += 1
        with torch.no_grad():
            torch._foreach_lerp_(state.average, self.weights, max(1 / _MEMORY, 10 / (state.step + 9)))
        return loss.item()

    def _validate(self) -> None:
        state = self.state
        with self._holding(state.average) as parser:
            state.epochs.append(validate(parser, self.course.dev))
        if state.best_epoch == len(state.epochs):
            state.best = _copies(state.average)
        if scores := ", ".join(f"{name} {value:.3f}" for name, value in state.epochs[-1].items()):
            log.info("Epoch %d on dev: %s.", len(state.epochs), scores)

    def write(self, folder: Path) -> Manifest:
        with self._holding(self.state.best) as parser:
            parser = replace(parser, reading=calibrate(parser, self.course.dev))
            scores = validate(parser, self.course.dev)
            write_knowledge(folder, self.inventory, parser.vectors, parser.reading)
            self.engine.save_heads(folder)
            save_adapter(self.encoder, self.course.base.name, folder, torch.float16)
        manifest = Manifest(
            kind=KIND,
            base=self.course.base.name,
            revision=self.course.base.revision,
            lexicon=self.course.lexicon.fingerprint,
            settings=asdict(self.settings),
            training={
                "sentences": len(self.course.sentences),
                "exemplars": self.settings.exemplars if self.course.exemplars else 0,
                "steps": self.state.step,
                "best_epoch": self.state.best_epoch,
                "hardware": hardware.describe(),
                "dev": scores,
                "dev_by_epoch": self.state.epochs,
            },
        )
        manifest.write(folder)
        return manifest

    @contextmanager
    def _holding(self, weights: list[torch.Tensor]) -> Iterator[Parser]:
        """The parser as it would be with those weights."""
        own = _copies(self.weights)
        _assign(self.weights, weights)
        yield Parser("training", self.engine, self.inventory, self.learner.eval().vectors(), self.reading)
        _assign(self.weights, own)

    def _save(self) -> None:
        with atomic(self.checkpoint) as temporary:
            torch.save([vars(self.state), _copies(self.weights), self.optimizer.state_dict()], temporary)

    def _restore(self) -> None:
        state, weights, optimizer = torch.load(self.checkpoint, hardware.device(), weights_only=True)
        self.state = _State(**state)
        _assign(self.weights, weights)
        self.optimizer.load_state_dict(optimizer)


def _copies(weights: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    return [weight.detach().clone() for weight in weights]


@torch.no_grad()
def _assign(weights: Sequence[torch.Tensor], values: Sequence[torch.Tensor]) -> None:
    for weight, value in zip(weights, values, strict=True):
        weight.copy_(value)
