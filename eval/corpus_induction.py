"""Induce from raw text, and check the shortcut on its largest lemmas: python eval/corpus_induction.py ARTICLES.csv

It starts from a cache that holds only the download of FrameNet and the compiled parser.
"""

import os
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import framellm
from framellm.induction.problem import Problem
from framellm.induction.sampling import EXACT_LOCAL, whisper_vectors
from framellm.metrics.clusters import score_clusters
from framellm.storage import cache_folder
from framellm.workflows.discovery import Discovery
from framellm.workflows.tables import Cell, Table
from reporting import begin, markdown


def shortcut(found: Discovery) -> Iterator[list[Cell]]:
    """With no seeds, which is the hardest case: seeds would fix most labels."""
    assert found.space and found.settings.local_threshold
    units = [target.annotation.unit or "" for target in found.space.targets[: found.space.size]]
    for unit, rows in sorted(Problem(units, ()).groups.items(), key=lambda group: -len(group[1])):
        if len(rows) <= EXACT_LOCAL:
            return
        for threshold in (found.settings.local_threshold, 0.85):
            exact, again, quick = (
                whisper_vectors(found.space.vectors[rows], threshold, np.full(len(rows), -1), seed, most).tolist()
                for seed, most in ((0, len(rows)), (1, len(rows)), (0, EXACT_LOCAL))
            )
            scores = (score_clusters(list(map(str, exact)), other).bcubed_f for other in (quick, again))
            yield [unit, f"{len(rows):,}", f"{threshold:.2f}", str(len(set(exact))), *(f"{s:.3f}" for s in scores)]


def main(articles: str) -> None:
    begin("Induction from raw text", f"eval/corpus_induction.py {Path(articles).name}")
    kept, rows = cache_folder(), list[list[Cell]]()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(kept, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.sqlite", "*-*.zip"))
        os.environ["FRAMELLM_CACHE"] = folder
        jobs = {"One sentence, which readies the seeds": ["The banks raised new loans."], "The corpus": articles}
        for name, source in (jobs | {"The corpus again": articles}).items():
            began = time.perf_counter()
            (found := framellm.induce(source)).save(Path(folder, "found"), overwrite=True)
            seconds, memory = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
            disk = sum(path.stat().st_size for path in Path(folder).glob("vectors-*")) / 2**20
            sizes = (f"{size:,.0f}" for size in (len(found.sentences), len(found.finding_ids), seconds, disk))
            rows.append([name, *sizes, f"{memory:.1f}"])
        print(markdown(Table("`induce`", ["", "Sentences", "Targets", "Seconds", "Cached MB", "Peak GB so far"], rows)))
        rows = [[str(f.id), f.kind, f.frame, ", ".join(f.units[:4]), f"{f.support:,}"] for f in found.findings[:30]]
        print(markdown(Table("The first findings", ["", "Kind", "Frame", "Units", "Sentences"], rows)))
        columns = ["", "Vectors", "Threshold", "Clusters", "The shortcut", "The exact graph, another seed"]
        print(markdown(Table("Large lemmas: B³ F against the exact graph", columns, list(shortcut(found)))))


if __name__ == "__main__":
    main(*sys.argv[1:])
