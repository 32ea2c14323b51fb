"""Greedy decoding of many prompts. A finished reply hands its slot to the next prompt."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from framellm.llm import hardware, kernels
from framellm.llm.attention import SlotCache

MAX_SLOTS = 64
_CHUNK = 32  # Tokens that one slot reads in one step.


@dataclass(eq=False)
class Job:
    """One prompt and its growing reply."""

    prompt: list[int]
    limit: int
    grammar: str | None = None
    reply: list[int] = field(default_factory=list)
    cut_off: bool = False
    error: str | None = None


@dataclass
class _Running:
    job: Job
    pending: list[int]
    matcher: Any
    held: int = 0


class Decoder:
    def __init__(self, model: Any, stops: Collection[int], start_matcher: Callable[[str], Any]) -> None:
        """`model` must use the attention of `framellm.llm.attention`. `start_matcher` compiles a grammar."""
        self._model, self._stops, self._start_matcher = model, stops, start_matcher
        self._device = hardware.device()
        self._words = model.get_output_embeddings().weight.detach()
        kernels.speed_up_inference(model)

    def run(self, jobs: Sequence[Job], slots: int = MAX_SLOTS) -> Iterator[Job]:
        """Yield each job as it finishes."""
        if not jobs:
            return
        # Each prompt keeps its last token, whose logits start the reply.
        shared = list(os.path.commonprefix([job.prompt[:-1] for job in jobs]))
        prefix = self._read_prefix(shared)
        # The longest go first, so that no slot idles at the end while one long reply finishes.
        waiting = deque(sorted(jobs, key=lambda job: -len(job.prompt) - (0 if job.grammar else job.limit)))
        while waiting:
            # Attention costs every slot as much as the longest, so much longer prompts wait for a cache of their own.
            ceiling = 2 * (min(len(job.prompt) for job in waiting) - len(shared)) + 256
            wave = deque(job for job in waiting if len(job.prompt) - len(shared) <= ceiling)
            waiting = deque(job for job in waiting if len(job.prompt) - len(shared) > ceiling)
            yield from self._run_wave(wave, min(slots, len(wave), self._affordable(ceiling)), prefix, len(shared))

    def _run_wave(self, waiting: deque[Job], slots: int, prefix: SlotCache | None, skip: int) -> Iterator[Job]:
        cache = SlotCache(slots, self._device, prefix)
        running: dict[int, _Running] = {}
        while waiting or running:
            free = [slot for slot in range(slots) if slot not in running]
            # Prompts enter in groups, because a step that reads a prompt is wide for every slot.
            while waiting and free and (len(free) >= slots / 4 or any(not r.held for r in running.values())):
                job = waiting.popleft()
                state = _Running(job, job.prompt[skip:], job.grammar and self._start_matcher(job.grammar))
                if self._advance(state, []):
                    running[free.pop(0)] = state
                else:
                    yield job
            for slot, token in self._step(cache, running).items():
                if not self._advance(running[slot], [token]):
                    yield running.pop(slot).job

    @torch.inference_mode()
    def _step(self, cache: SlotCache, running: dict[int, _Running]) -> dict[int, int]:
        """Read a chunk of each slot's pending tokens. Returns the next token of the slots that have none left."""
        tokens: list[int] = []
        runs, ends = [], {}
        for slot, state in running.items():
            chunk, state.pending = state.pending[:_CHUNK], state.pending[_CHUNK:]
            runs.append((slot, state.held, len(chunk)))
            state.held += len(chunk)
            tokens += chunk
            if not state.pending:
                ends[slot] = len(tokens) - 1
        if not runs:
            return {}
        hidden = self._model.base_model(
            input_ids=torch.tensor([tokens], device=self._device),
            position_ids=cache.step(runs)[None],
            use_cache=False,
            layout=cache,
        ).last_hidden_state[0]
        chosen = {
            slot: self._best_allowed(m, hidden[end]) for slot, end in ends.items() if (m := running[slot].matcher)
        }
        if free := [slot for slot in ends if slot not in chosen]:
            logits = self._model.get_output_embeddings()(hidden[[ends[slot] for slot in free]])
            chosen |= zip(free, logits.float().cpu().numpy().argmax(1).tolist(), strict=True)
        return chosen

    def _best_allowed(self, matcher: Any, hidden: torch.Tensor) -> int:
        """A grammar allows a few dozen tokens, so only those get logits. One that has failed may allow none."""
        allowed = np.flatnonzero(np.frombuffer(matcher.compute_logit_bias(), np.uint8)[: len(self._words)])
        return int(allowed[int((self._words[torch.from_numpy(allowed)] @ hidden).argmax())]) if len(allowed) else 0

    def _advance(self, state: _Running, tokens: list[int]) -> bool:
        """Add `tokens`, and those that the grammar then forces. Returns whether the reply goes on."""
        job, matcher = state.job, state.matcher
        if tokens and tokens[0] in self._stops and not (matcher and matcher.is_error()):
            return False
        if matcher:
            matcher.consume_tokens(tokens)
            forced = matcher.compute_ff_tokens()
            matcher.consume_tokens(forced)
            if matcher.is_error():
                job.error = f"the grammar failed: {matcher.get_error().splitlines()[0]}"
                return False
            tokens = tokens + forced
        job.reply += tokens
        state.pending += tokens
        if matcher and matcher.is_stopped():
            return False
        job.cut_off = len(job.reply) >= job.limit
        return not job.cut_off

    def _read_prefix(self, tokens: list[int]) -> SlotCache | None:
        if not tokens:
            return None
        cache, state = SlotCache(1, self._device), _Running(Job(tokens, 0), tokens, None)
        while state.pending:
            self._step(cache, {0: state})
        return cache

    def _affordable(self, length: int) -> int:
        """How many slots of this length fit in an eighth of the memory."""
        config = self._model.config
        size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        per_token = 2 * config.num_hidden_layers * config.num_key_value_heads * size * self._model.dtype.itemsize
        return max(1, hardware.memory() // 8 // (per_token * length))
