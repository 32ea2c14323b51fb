"""Choose each target's frame with a language model."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress

from framellm.annotation import Annotation, Sentence
from framellm.lexicon import Lexicon, fold
from framellm.llm.exchange import Reply, Request
from framellm.llm.model import LanguageModel
from framellm.parsing.prompts import TOO_LONG, Prompts, too_long
from framellm.parsing.reply import BadReply, choice_schema, read_choice, write_choice

type Proposal = tuple[Sentence, list[list[Annotation]]]
"""A sentence, and for each of its annotations the ones with a frame that may replace it. None may, if it is settled."""

_TOKENS = 64


def identify_frames(
    proposals: Sequence[Proposal],
    model: LanguageModel,
    lexicon: Lexicon,
    prompts: Prompts,
    only: Collection[str] | None,
) -> list[Sentence]:
    """A target is dropped unasked if none of its candidates is in `only`."""

    def request(text: str, candidates: list[Annotation]) -> Request | None:
        if len(candidates) < 2 or too_long(text):
            return None
        frames = [lexicon.frame(candidate.frame or "") for candidate in candidates]
        names = [frame.name for frame in frames]
        prompt, schema = prompts.choice(frames, text, candidates[0].target or ()), json.dumps(choice_schema(names))
        return Request(prompt, _TOKENS, options=tuple(map(write_choice, names)), schema=schema)

    def settle(annotation: Annotation, candidates: list[Annotation], asked: Request | None) -> Annotation:
        if asked:
            return _chosen(annotation, candidates, replies[asked], model.name)
        return replace(annotation, error=TOO_LONG) if candidates[1:] else next(iter(candidates), annotation)

    def narrow(sentence: Sentence, own: list[list[Annotation]]) -> Proposal:
        kept = [not (only and candidates) or any(c.frame in only for c in candidates) for candidates in own]
        annotations = sentence.annotations and tuple(compress(sentence.annotations, kept))
        return replace(sentence, annotations=annotations), list(compress(own, kept))

    proposals = [narrow(*proposal) for proposal in proposals]
    plans = [[request(sentence.text, candidates) for candidates in own] for sentence, own in proposals]
    requests = [asked for plan in plans for asked in plan if asked]
    replies = dict(zip(requests, model.generate(requests, "Choosing frames"), strict=True))
    return [
        replace(s, annotations=s.annotations and tuple(map(settle, s.annotations, own, plan, strict=True)))
        for (s, own), plan in zip(proposals, plans, strict=True)
    ]


def _chosen(annotation: Annotation, candidates: list[Annotation], reply: Reply, source: str) -> Annotation:
    try:
        name = read_choice(reply)
    except BadReply as fault:
        return replace(annotation, reply=reply.text, error=str(fault))
    if not (chosen := next((c for c in candidates if fold(c.frame or "") == fold(name)), None)):
        return replace(annotation, reply=reply.text, error="the reply names none of the candidate frames")
    score = reply.chance and round((chosen.score or 1.0) * reply.chance, 3)
    return replace(chosen, score=score, source=source)
