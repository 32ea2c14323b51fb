"""The frames and roles that a parser knows, with their vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from framellm.lexicon import Frame, Lexicon
from framellm.parsing.builtin.units import Habits, UnitIndex

type Matrix = NDArray[np.float32]


@dataclass(frozen=True)
class Vectors:
    """`frames` and `roles` are in the lexicon's order.

    The rest serves frames that are added later: the maps from an embedded description to a vector, and what training
    added for each role name, in the order of `role_names`.
    """

    frames: Matrix
    roles: Matrix
    frame_map: Matrix
    role_map: Matrix
    names: Matrix


@dataclass(frozen=True)
class Inventory:
    lexicon: Lexicon
    habits: Habits

    @cached_property
    def units(self) -> UnitIndex:
        return UnitIndex(self.lexicon, self.habits)

    @cached_property
    def number(self) -> dict[str, int]:
        return {frame.name: at for at, frame in enumerate(self.lexicon)}

    @cached_property
    def role_rows(self) -> list[range]:
        """By frame number."""
        ends = accumulate(len(frame.elements) for frame in self.lexicon)
        return [range(end - len(frame.elements), end) for frame, end in zip(self.lexicon, ends, strict=True)]

    @cached_property
    def role_names(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(sorted({e.name for frame in self.lexicon for e in frame.elements}))}


def describe(frames: Sequence[Frame], embedder: str) -> tuple[Matrix, Matrix]:
    """The embedded descriptions of the frames, and of their roles with their coreness as a last column."""
    from framellm.encoder.similarity import TextSimilarity

    def spaced(name: str) -> str:
        return name.replace("_", " ")

    texts = [f"{spaced(f.name)}: {', '.join(u.word for u in f.units[:12])}. {f.definition[:300]}" for f in frames]
    texts += [f"{spaced(e.name)}: {e.definition[:160]}" for frame in frames for e in frame.elements]
    rows = TextSimilarity(embedder).embed(texts, "Reading definitions")
    rows *= np.sqrt(rows.shape[1], dtype=np.float32)
    core = np.array([4.0 * e.core for frame in frames for e in frame.elements], np.float32)
    return rows[: len(frames)], np.column_stack([rows[len(frames) :], core])


def extend(known: Inventory, vectors: Vectors, lexicon: Lexicon, embedder: str) -> tuple[Inventory, Vectors]:
    """For another lexicon. Frames and roles keep their vectors by name, and new ones get them from definitions."""
    frames = dict(zip(known.number, vectors.frames, strict=True))
    roles = dict(zip(_role_keys(known.lexicon.frames), vectors.roles, strict=True))
    if new := [f for f in lexicon if f.name not in frames or not all(key in roles for key in _role_keys([f]))]:
        from framellm.llm.hub import find_model

        frame_texts, role_texts = describe(new, find_model(embedder, embedder).location)
        for frame, vector in zip(new, frame_texts @ vectors.frame_map.T, strict=True):
            frames.setdefault(frame.name, vector)
        for key, vector in zip(_role_keys(new), role_texts @ vectors.role_map.T, strict=True):
            name = known.role_names.get(key[1])
            roles.setdefault(key, vector if name is None else vector + vectors.names[name])
    size = vectors.frames.shape[1]
    return Inventory(lexicon, known.habits), Vectors(
        np.array([frames[frame.name] for frame in lexicon]),
        np.array([roles[key] for key in _role_keys(lexicon.frames)], np.float32).reshape(-1, size),
        vectors.frame_map,
        vectors.role_map,
        vectors.names,
    )


def _role_keys(frames: Sequence[Frame]) -> list[tuple[str, str]]:
    return [(frame.name, element.name) for frame in frames for element in frame.elements]
