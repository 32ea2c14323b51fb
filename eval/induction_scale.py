"""Cluster a million vectors: python eval/induction_scale.py [SIZE...]

The vectors are BERT's, of FrameNet's training verbs, repeated with noise. Lemmas follow Zipf's law, with a fifth of
all targets in the largest, and each takes the vectors of one real unit.
"""

import resource
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import framellm
from framellm import Annotation, Sentence
from framellm.induction.disk import blocks
from framellm.induction.graph import Labels, Vectors
from framellm.workflows.tables import Cell, Table
from reporting import begin, markdown
from verbs import embed, verbs

NOISE, LARGEST, LEMMAS = 0.3, 0.2, 20_000
EXPONENT = 1.18
"""With this many lemmas, it leaves about `LARGEST` of the mass at the first rank."""


def units() -> list[Labels]:
    """The rows of each real unit, the most frequent first."""
    rows = defaultdict(list)
    for row, target in enumerate(verbs("train")):
        rows[target.annotation.unit].append(row)
    return sorted(map(np.array, rows.values()), key=len, reverse=True)


def noisy(vectors: Vectors, rng: np.random.Generator) -> Vectors:
    return vectors + rng.standard_normal(vectors.shape, np.float32) * np.float32(NOISE / vectors.shape[1] ** 0.5)


def write_vectors(path: Path, size: int, real: Vectors) -> Labels:
    """The real ones come first, as seeds. Returns the lemma of each of the others."""
    rng, own, shares = np.random.default_rng(0), units(), np.arange(2, LEMMAS + 1) ** -EXPONENT
    others = 1 + rng.choice(LEMMAS - 1, size - int(size * LARGEST), p=shares / shares.sum())
    lemmas = rng.permutation(np.concatenate([np.zeros(int(size * LARGEST), np.int64), others]))
    sizes, unit = np.array(list(map(len, own))), lemmas % len(own)
    rows = np.concatenate(own)[(np.cumsum(sizes) - sizes)[unit] + rng.integers(sizes[unit])]
    stored = np.lib.format.open_memmap(path, "w+", np.float32, (len(real) + size, real.shape[1]))
    stored[: len(real)] = real
    for block in blocks(size):
        stored[len(real) :][block] = noisy(real[rows[block]], rng)
    return lemmas


def run(path: Path, lemmas: Labels) -> tuple[float, float, int]:
    """In a process of its own: seconds, peak GB with the mapped files, and findings."""
    seeds, names = verbs("train"), [verbs("train")[rows[0]].annotation.unit for rows in units()]
    names += [f"word{number}.v" for number in range(len(names), LEMMAS)]
    sentences = [Sentence(text=seed.sentence.text, annotations=(seed.annotation,)) for seed in seeds]
    sentences += (
        Sentence(text=f"w {at}", annotations=(Annotation(((0, 1),), names[lemma]),)) for at, lemma in enumerate(lemmas)
    )
    began = time.perf_counter()
    found = framellm.induce(sentences, vectors=path)
    seconds = time.perf_counter() - began
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, len(found.findings)


def main(*sizes: str) -> None:
    begin("Induction at scale", " ".join(["eval/induction_scale.py", *sizes]))
    real, rows = embed(verbs("train"))(1.0), list[list[Cell]]()
    for size in map(int, sizes or (100_000, 1_000_000)):
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as pool:
            lemmas = write_vectors(path := Path(folder, "vectors.npy"), size, real)
            seconds, memory, findings = pool.submit(run, path, lemmas).result()
        rows.append([f"{size:,}", f"{seconds:.0f}", f"{memory:.1f}", f"{findings:,}"])
    print(markdown(Table("`induce` with its defaults", ["Targets", "Seconds", "Peak GB", "Findings"], rows)))


if __name__ == "__main__":
    main(*sys.argv[1:])
