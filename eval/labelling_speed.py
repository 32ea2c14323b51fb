"""Time grounded labelling against transformers' batched `generate`, in one run: python eval/labelling_speed.py [MODEL]

`generate` gets the same prompts and is held to the same grammars, so that it writes the same replies.
"""

import sys
import time
from collections.abc import Sequence
from operator import eq
from typing import Any

import torch

import framellm
from framellm.llm import hardware
from framellm.llm.exchange import SMALL_MODEL, Reply, Request
from framellm.llm.loading import load_weights
from framellm.llm.local import LocalModel
from framellm.parsing.labeller import LlmLabeller
from framellm.parsing.prompts import Prompts
from framellm.qa.frames import choose_frames
from framellm.workflows.evaluation import frame_slice
from framellm.workflows.tables import Cell, Table
from reporting import begin, markdown

SENTENCES, BATCHES = 24, (16, 32)


class Stock(LocalModel):
    batch = 1

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._stock = load_weights(name, None, hardware.inference_precision()).model
        self._stock.set_attn_implementation("sdpa")

    def generate(self, requests: Sequence[Request], label: str = "") -> list[Reply]:
        ordered, replies = sorted(requests, key=lambda request: len(request.prompt)), dict[Request, Reply]()
        for at in range(0, len(ordered), self.batch):
            replies |= zip(ordered[at : at + self.batch], self._batch(ordered[at : at + self.batch]), strict=True)
        return [replies[request] for request in requests]

    def _batch(self, requests: list[Request]) -> list[Reply]:
        tokenizer, stop = self._prompter.tokenizer, self._prompter.stop
        prompts = {"input_ids": [self._prompter.prompt(request.prompt) for request in requests]}
        inputs = tokenizer.pad(prompts, padding_side="left", return_tensors="pt").to(hardware.device())
        matchers = [self._start_matcher(request.grammar or "") for request in requests]
        forced: list[list[int]] = [[] for _ in requests]

        def constrain(_: Any, scores: torch.Tensor) -> torch.Tensor:
            chosen = torch.full_like(scores, -torch.inf)
            for row, matcher in enumerate(matchers):
                token = stop
                if not matcher.is_stopped():
                    forced[row] = forced[row] or matcher.compute_ff_tokens()
                    if forced[row]:
                        token = forced[row].pop(0)
                    else:
                        allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
                        token = int(scores[row].cpu().masked_fill(allowed == 0, -torch.inf).argmax())
                    matcher.consume_token(token)
                chosen[row, token] = 0
            return chosen

        ids = self._stock.generate(**inputs, logits_processor=[constrain], max_new_tokens=2000, do_sample=False)
        written = ids[:, inputs["input_ids"].shape[1] :]
        return [Reply(tokenizer.decode(row, skip_special_tokens=True)) for row in written]


def main(name: str = SMALL_MODEL) -> None:
    begin("The speed of grounded labelling", "eval/labelling_speed.py")
    lexicon = framellm.load_lexicon()
    frames = {frame.name for frame in choose_frames(lexicon, "paper", None)[0]}
    given = [sentence.keep("frames") for sentence in frame_slice(framellm.corpus("test"), frames, SENTENCES)]

    def run(model: LocalModel) -> tuple[float, list[str | None]]:
        _ = model._vocabulary
        start = time.perf_counter()
        labelled = LlmLabeller(model, lexicon, Prompts(), "grounded").label(given)
        return time.perf_counter() - start, [a.reply for sentence in labelled for a in sentence.annotations or ()]

    results, stock = {"framellm": run(LocalModel(name))}, Stock(name)
    for stock.batch in BATCHES:
        results[f"`generate`, batches of {stock.batch}"] = run(stock)
    own, wanted = results["framellm"]
    rows: list[list[Cell]] = [
        [
            system,
            f"{seconds:.1f}",
            f"{seconds / own:.2f}",
            str(sum(map(eq, wanted, replies, strict=True))),
        ]
        for system, (seconds, replies) in results.items()
    ]
    print(markdown(Table(f"{name}, on {len(wanted)} instances", ["", "Seconds", "Ratio", "Same replies"], rows)))


if __name__ == "__main__":
    main(*sys.argv[1:])
