"""Train the built-in kind of parser on FrameNet, or on a user's own annotations."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from framellm.annotation import Annotation, Sentence
from framellm.errors import FramellmError
from framellm.framenet.loading import Sentences, corpus, load_lexicon, sentences_of
from framellm.lexicon import Lexicon, fold
from framellm.llm.adapter import Manifest
from framellm.llm.hub import find_model
from framellm.parsing.builtin.settings import ParserSettings
from framellm.parsing.grounding import with_spans
from framellm.parsing.lemmas import lemma_of
from framellm.progress import log
from framellm.storage import PathLike


def train_parser(
    sentences: Sentences | None = None,
    *,
    output: PathLike,
    dev: Sentences | None = None,
    partial: Sentences | None = None,
    lexicon: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Manifest:
    """In `sentences` every target is annotated, and in `partial` only some. `settings` are the command's options.

    Without `sentences`, all three sets are the lexicon's. Without dev sentences, every tenth sentence is held out.
    """
    chosen, loaded = ParserSettings(**settings), load_lexicon(lexicon)
    lemma_of("check", chosen.language)
    base = find_model(chosen.encoder, ParserSettings.encoder)
    find_model(chosen.embedder, ParserSettings.embedder)

    def gather(given: Sentences | None, part: str) -> list[Sentence]:
        if given is None:
            return [] if sentences is not None else _usable(corpus(part, lexicon=lexicon), loaded, part)
        name = os.fspath(given) if isinstance(given, str | os.PathLike) else part
        if usable := _usable(sentences_of(given, lexicon), loaded, name):
            return usable
        raise FramellmError(f"{name} has no annotation with a target and a frame of the lexicon. Check --lexicon.")

    train, held_out = gather(sentences, "train"), gather(dev, "dev")
    exemplars = gather(partial, "exemplars") if chosen.exemplars else []
    if not any(sentence.annotations for sentence in train):
        raise FramellmError("The lexicon has no full-text sentences. Give a file of sentences with all their targets.")
    if not held_out:
        held_out, train = train[9::10], [sentence for at, sentence in enumerate(train) if at % 10 != 9]
    # A few exemplars, repeated up to the number that suits FrameNet's, would only be learned by heart.
    chosen = replace(chosen, exemplars=min(chosen.exemplars, 2 * len(exemplars)))
    from framellm.parsing.builtin.training import Course, fit_parser

    return fit_parser(Course(base, loaded, train, exemplars, held_out, chosen), Path(output), overwrite)


def _usable(sentences: Iterable[Sentence], lexicon: Lexicon, name: str) -> list[Sentence]:
    """The annotated sentences, with frames spelt as the lexicon spells them. What cannot be learned is reported."""
    faults: Counter[str] = Counter()
    roles = {frame.name: {fold(element.name) for element in frame.elements} for frame in lexicon}

    def checked(annotation: Annotation) -> Annotation | None:
        frame = lexicon.get(annotation.frame or "")
        if not frame or not annotation.target:
            faults["annotations without a target" if frame else f"annotations of the frame {annotation.frame!r}"] += 1
            return None
        unknown = (role.name for role in annotation.overt_roles if fold(role.name) not in roles[frame.name])
        faults.update(f"roles {frame.name}.{role}" for role in unknown)
        return annotation if annotation.frame == frame.name else replace(annotation, frame=frame.name)

    usable = []
    for sentence in sentences:
        if sentence.annotations is not None and sentence.text.strip():
            kept = tuple(filter(None, map(checked, with_spans(sentence).annotations or ())))
            if kept or not sentence.annotations:
                usable.append(replace(sentence, annotations=kept))
    if faults:
        examples = ", ".join(f"{times:,} {fault}" for fault, times in faults.most_common(3))
        log.warning("Left out of %s, as unfit for the lexicon: %s in all, such as %s.", name, faults.total(), examples)
    return usable
