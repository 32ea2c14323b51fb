"""Adapt an encoder to a corpus."""

import os
from pathlib import Path

from framellm.encoder.settings import TsdaeSettings
from framellm.induction.settings import ENCODER
from framellm.llm.hub import find_model
from framellm.progress import log
from framellm.storage import PathLike
from framellm.workflows.sources import Source, read_source


def train_tsdae(
    sentences: Source,
    *,
    output: PathLike,
    encoder: PathLike = ENCODER,
    lexicon: PathLike | None = None,
    text_column: str | None = None,
    split: bool = True,
    language: str = "en",
    encoding: str | None = None,
    overwrite: bool = False,
    **settings: float,
) -> list[float]:
    """Train `encoder` on the sentences' text, and return each step's loss. It reads what `induce` does.

    `settings` are `epochs`, `deletion`, `learning_rate`, `batch_size` and `seed`. An interrupted run resumes.
    """
    chosen = TsdaeSettings(**settings)  # type: ignore[arg-type]
    read = list(
        read_source(sentences, lexicon, text_column=text_column, split=split, language=language, encoding=encoding)
    )
    if errors := [sentence.error for sentence in read if sentence.error and not sentence.text]:
        log.warning("%d rows or files cannot be read, and are left out. The first: %s", len(errors), errors[0])
    texts = [sentence.text for sentence in read]
    source = find_model(os.fspath(encoder), ENCODER)
    from framellm.encoder.tsdae import train

    return train([text for text in dict.fromkeys(texts) if text.strip()], source, chosen, Path(output), overwrite)
