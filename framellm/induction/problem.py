"""What is to be clustered, and the walk over its lemmas."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from framellm.induction.graph import Labels, Vectors
from framellm.progress import bar
from framellm.workers import Workers

_SHARD_ROWS = 2**13

type Split = Callable[[str, Vectors, Labels], Labels]
"""From a lemma, with its vectors and seeds, to its labels."""


@dataclass(frozen=True)
class Problem:
    """For each target: its lemma, and its frame if it is a seed. `listed` has the lexicon's frames of each lemma.

    The last `atypical` rows are seeds that are unlike the input, such as exemplars.
    """

    lemmas: Sequence[str]
    frames: Sequence[str | None]
    listed: Mapping[str, Sequence[str]] = field(default_factory=dict)
    atypical: int = 0

    @cached_property
    def known(self) -> list[str]:
        """Label `n` is the frame `known[n]`, and higher labels are new clusters."""
        return sorted({frame for frame in chain(self.frames, *self.listed.values()) if frame is not None})

    @cached_property
    def codes(self) -> dict[object, int]:
        """The label of each known frame."""
        return {frame: code for code, frame in enumerate(self.known)}

    @cached_property
    def seeds(self) -> Labels:
        return np.array([self.codes.get(frame, -1) for frame in self.frames], np.int64)

    @cached_property
    def groups(self) -> dict[str, Labels]:
        rows = defaultdict(list)
        for row, lemma in enumerate(self.lemmas):
            rows[lemma].append(row)
        return {lemma: np.array(rows[lemma]) for lemma in sorted(rows)}

    @cached_property
    def lemma_codes(self) -> Labels:
        codes = np.empty(len(self.lemmas), np.int64)
        for code, rows in enumerate(self.groups.values()):
            codes[rows] = code
        return codes

    def names(self, labels: Iterable[int]) -> list[str | int]:
        """The frame of each label, or its number for a new cluster."""
        return [self.known[label] if label < len(self.known) else int(label) for label in labels]

    def by_lemma(self, split: Split, vectors: Vectors, workers: Workers) -> Labels:
        """A lemma of seeds alone keeps their labels."""
        labels = self.seeds.copy()
        unfinished = [(lemma, rows) for lemma, rows in self.groups.items() if labels[rows].min() < 0]

        def shards() -> Iterator[list[tuple[str, Vectors, Labels]]]:
            shard, size = [], 0
            for lemma, rows in unfinished:
                shard.append((lemma, vectors[rows], self.seeds[rows]))
                if (size := size + len(rows)) >= _SHARD_ROWS:
                    yield shard
                    shard, size = [], 0
            yield shard

        results = chain.from_iterable(workers.map(_split_each, split, shards()))
        with bar("Clustering", "targets", total=sum(len(rows) for _, rows in unfinished)) as progress:
            for (_, rows), found in zip(unfinished, results, strict=True):
                labels[rows] = found
                progress.update(len(rows))
        return labels


def pair_codes(first: Labels, second: Labels) -> tuple[Labels, Labels]:
    """Number the distinct pairs of labels, in sorted order: the first row of each, and the number of each row."""
    _, rows, codes = np.unique(first * (second.max(initial=0) + 2) + second, return_index=True, return_inverse=True)
    return rows, codes


def _split_each(split: Split, shard: list[tuple[str, Vectors, Labels]]) -> list[Labels]:
    return [split(*lemma) for lemma in shard]
