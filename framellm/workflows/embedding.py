"""From sentences to targets, and from targets to vectors."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from framellm.annotation import Annotation, Sentence, Span
from framellm.encoder.cache import VectorCache, cache_key
from framellm.encoder.targets import TargetEncoder
from framellm.errors import FramellmError
from framellm.formats.vectors import read_vectors
from framellm.induction.disk import on_disk
from framellm.induction.graph import Vectors, normalise
from framellm.induction.methods import mix
from framellm.induction.settings import ENCODER
from framellm.induction.targets import Target, only_pos, with_tagged_targets, with_word_targets
from framellm.llm.adapter import read_manifest
from framellm.llm.hub import find_model
from framellm.parsing.builtin.engine import SIZE
from framellm.parsing.builtin.parser import MAX_CHARACTERS, TOO_LONG
from framellm.progress import bar
from framellm.storage import PathLike
from framellm.workers import HERE, Workers
from framellm.workflows.models import Model
from framellm.workflows.shipped import folder_of

type Place = tuple[str, tuple[Span, ...]]

_SHARD = 128


class ParserEncoder:
    """A parser's own vectors of senses. The pass that finds a text's targets also leaves their vectors in the cache."""

    def __init__(self, model: Model) -> None:
        model.check_parser()
        self.name, self._model, self._cache = model.name, model, VectorCache(model.identity)

    def find(self, texts: Iterable[str], workers: Workers = HERE) -> dict[str, tuple[Annotation, ...]]:
        """Every noun, verb and adjective, and whatever else the parser takes for a target."""
        keys = {text: cache_key(text, "content words") for text in texts}
        stored = self._cache.read(keys.values())
        missing = [Sentence(text=text) for text, key in keys.items() if key not in stored]
        for found, _ in self._run(missing, "Finding targets", workers):
            blobs = {keys[s.text]: _veil(s.text, msgspec.json.encode(s.annotations)) for s in found}
            self._cache.write(blobs)
            stored |= blobs
        decode = msgspec.json.Decoder(tuple[Annotation, ...]).decode
        return {text: decode(_veil(text, stored[key])) for text, key in keys.items()}

    def embed(self, places: Sequence[Place], workers: Workers = HERE) -> Vectors:
        keys = [cache_key(*place) for place in places]
        vectors, missing = self._cache.get(set(keys)), dict[str, dict[Annotation, None]]()
        for key, (text, spans) in zip(keys, places, strict=True):
            if key not in vectors:
                missing.setdefault(text, {})[Annotation(spans)] = None
        asked = [Sentence(text=text, annotations=(*own,)) for text, own in missing.items()]
        for _, new in self._run(asked, "Embedding", workers):
            vectors |= new
        return np.array([vectors[key] for key in keys], np.float32).reshape(-1, SIZE)

    def _run(
        self, sentences: list[Sentence], label: str, workers: Workers
    ) -> Iterator[tuple[list[Sentence], dict[bytes, Vectors]]]:
        # The parser batches only sentences of one length.
        sentences = sorted(sentences, key=lambda sentence: len(sentence.text))
        shards = (sentences[start : start + _SHARD] for start in range(0, len(sentences), _SHARD))
        with bar(label, "sentences", total=len(sentences)) as progress:
            for results in workers.map(_senses, self._model, shards) if sentences else ():
                self._cache.put(
                    new := {
                        cache_key(sentence.text, annotation.target): vector
                        for sentence, vectors in results
                        for annotation, vector in zip(sentence.annotations or (), vectors, strict=True)
                    }
                )
                yield [sentence for sentence, _ in results], new
                progress.update(len(results))


type Encoder = TargetEncoder | ParserEncoder


def load_encoder(name: PathLike | Encoder) -> Encoder:
    """A parser, or any Hugging Face encoder. Its weights are loaded only for a vector that the cache lacks."""
    if isinstance(name, TargetEncoder | ParserEncoder):
        return name
    if read_manifest(folder_of(name)):
        return ParserEncoder(Model(name))
    return TargetEncoder(find_model(os.fspath(name), ENCODER))


@dataclass(frozen=True)
class TargetFinder:
    """Gives targets of the parts of speech `pos` to the sentences that have none: by their tags, or else by `parser`.

    With neither, every word is one.
    """

    pos: tuple[str, ...]
    language: str
    parser: PathLike | ParserEncoder | None

    @cached_property
    def _parser(self) -> ParserEncoder:
        return self.parser if isinstance(self.parser, ParserEncoder) else ParserEncoder(Model(self.parser or ""))

    def __call__(self, sentences: Iterable[Sentence], workers: Workers = HERE) -> list[Sentence]:
        tagged = [with_tagged_targets(_bounded(sentence), self.pos, self.language) for sentence in sentences]
        raw = {s.text: None for s in tagged if s.annotations is None and not s.error}
        found = self._parser.find(raw, workers) if raw and self.parser else {}

        def filled(sentence: Sentence) -> Sentence:
            if sentence.annotations is not None or sentence.error:
                return sentence
            if not self.parser:
                return with_word_targets(sentence)
            kept = only_pos([replace(sentence, annotations=found[sentence.text])], self.pos)
            return next(kept, replace(sentence, annotations=()))

        return list(map(filled, tagged))


def vectors_of(targets: Sequence[Target], encoder: Encoder, workers: Workers = HERE) -> Callable[[float], Vectors]:
    """The targets' vectors for any alpha. A kind of vector whose weight is 0 is not embedded."""

    @cache
    def embed(masked: bool) -> Vectors:
        def block(rows: slice) -> Vectors:
            if isinstance(encoder, TargetEncoder):
                return encoder.embed([(t.sentence.text, t.head) for t in targets[rows]], masked, workers)
            if masked:
                raise FramellmError(f"{encoder.name} gives no masked vectors. Pass --alpha 1, or another --encoder.")
            return encoder.embed([(t.sentence.text, t.spans) for t in targets[rows]], workers)

        return on_disk(len(targets), block)

    def mixed(alpha: float) -> Vectors:
        def block(rows: slice) -> Vectors:
            return mix(embed(False)[rows] if alpha > 0 else None, embed(True)[rows] if alpha < 1 else None, alpha)

        return on_disk(len(targets), block)

    return mixed


def own_vectors(vectors: PathLike | ArrayLike, targets: int) -> Vectors:
    given: Any = read_vectors(vectors) if isinstance(vectors, str | os.PathLike) else np.asarray(vectors)
    if given.ndim == 2 and len(given) != targets:
        raise FramellmError(f"There are {len(given):,} vectors for {targets:,} targets. Give one a target, in order.")
    if given.ndim != 2:
        return normalise(given)
    return on_disk(targets, lambda rows: normalise(given[rows], rows.start))


def _bounded(sentence: Sentence) -> Sentence:
    raw = sentence.annotations is None and len(sentence.text) > MAX_CHARACTERS
    return replace(sentence, error=TOO_LONG) if raw else sentence


def _senses(model: Model, sentences: list[Sentence]) -> list[tuple[Sentence, Vectors]]:
    return model.parser.senses(sentences)


def _veil(text: str, blob: bytes) -> bytes:
    """Both ways. The units of a sentence would give much of it away, so only who has the text can read them."""
    stream = hashlib.shake_256(ascii(text).encode()).digest(len(blob))
    return (int.from_bytes(blob) ^ int.from_bytes(stream)).to_bytes(len(blob))
