"""What a finished run needs in order to be reviewed, and to label new text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from framellm.errors import FramellmError
from framellm.induction.graph import Labels, Vectors, sum_by
from framellm.induction.guide import Guide
from framellm.induction.problem import Problem, pair_codes
from framellm.induction.projection import Projection
from framellm.induction.senses import Sense
from framellm.storage import atomic

FILE = "memory.safetensors"


@dataclass(frozen=True)
class Inventory:
    """`known` has the frames of the seeds and the lexicon, and `listed` the lexicon's frames of each lemma."""

    senses: list[Sense]
    known: list[str]
    listed: dict[str, list[str]]

    def evoked(self, seeds: Iterable[tuple[str, str | None]]) -> dict[str, set[str]]:
        """The frames that the lexicon or a seed gives each lemma."""
        frames = {lemma: set(own) for lemma, own in self.listed.items()}
        for lemma, frame in seeds:
            if frame:
                frames.setdefault(lemma, set()).add(frame)
        return frames


@dataclass(frozen=True, eq=False)
class Memory:
    """`sums` has a row a sense, and `members` the sense of each of the input's targets. The rest is `guided`'s."""

    inventory: Inventory
    sums: Vectors
    members: Labels
    mean: Vectors | None = None
    matrix: Vectors | None = None
    weights: np.ndarray | None = None

    @cached_property
    def evoked(self) -> dict[str, set[str]]:
        return self.inventory.evoked((sense.lemma, sense.frame) for sense in self.inventory.senses)

    def write(self, folder: Path) -> None:
        arrays = {f.name: value for f in fields(self)[1:] if (value := getattr(self, f.name)) is not None}
        arrays["inventory"] = np.frombuffer(msgspec.json.encode(self.inventory), np.uint8)
        with atomic(folder / FILE) as temporary:
            temporary.write_bytes(save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))

    @staticmethod
    def read(folder: Path) -> Memory:
        try:
            arrays = load_file(folder / FILE)
            return Memory(msgspec.json.decode(arrays.pop("inventory").tobytes(), type=Inventory), **arrays)
        except (OSError, SafetensorError, msgspec.DecodeError, KeyError, TypeError) as error:
            raise FramellmError(f"Cannot read {folder / FILE}: {error}. Copy the whole folder again.") from None


class Assigner:
    """Labels targets one by one. `frames` has the reviewed frame of each sense, or None if it was rejected."""

    def __init__(self, memory: Memory, frames: Sequence[str | None]) -> None:
        if memory.mean is None or memory.matrix is None or memory.weights is None:
            raise FramellmError("Only a run of --method guided that had targets can label new text. Make one.")
        self._projection, self._weights = Projection(memory.mean, memory.matrix), memory.weights
        senses, rows = memory.inventory.senses, [row for row, frame in enumerate(frames) if frame]
        kept = Problem([senses[row].lemma for row in rows], [frames[row] for row in rows], memory.inventory.listed)
        # Seeds, and findings that were merged, may be of one lemma and one frame.
        first, merged = pair_codes(kept.lemma_codes, kept.seeds)
        counts = np.bincount(merged, [senses[row].count for row in rows]).astype(np.int64)
        codes, self._names = kept.codes, [*kept.known, None]
        listed = {lemma: [codes[frame] for frame in own] for lemma, own in kept.listed.items()}
        lemmas, sums = [kept.lemmas[row] for row in first], sum_by(memory.sums[rows], merged)
        self._guide = Guide(lemmas, kept.seeds[first], counts, sums, listed, len(codes))

    def assign(self, lemmas: Sequence[str], vectors: Vectors) -> list[tuple[str | None, float]]:
        """The frame of each target, or None if none fits, with its probability."""
        if lemmas and vectors.shape[1] != len(self._projection.mean):
            raise FramellmError(f"The vectors must be {len(self._projection.mean)} wide, as those of the run were.")
        best, chances = np.empty(len(lemmas), np.int64), np.empty(len(lemmas))
        for lemma, rows in Problem(lemmas, ()).groups.items():
            best[rows], chances[rows] = self._guide.choose(
                lemma, self._projection(vectors[rows]), self._weights, alone=True
            )
        return [(self._names[code], round(chance, 3)) for code, chance in zip(best, chances.tolist(), strict=True)]
