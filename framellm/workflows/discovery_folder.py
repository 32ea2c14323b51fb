"""The record of a run of induction, and reading it back from its folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from framellm.annotation import Sentence
from framellm.errors import FramellmError
from framellm.formats.json import read_versioned
from framellm.formats.sentences import read_sentences
from framellm.induction.findings import Finding
from framellm.induction.memory import Memory
from framellm.induction.settings import Grouping, Settings
from framellm.induction.targets import targets_of
from framellm.storage import digest

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Record:
    """What `frames.json` is read for. `run` tells its findings from those of another run."""

    format: int = FORMAT
    run: str
    settings: Settings
    encoder: str | None
    parser: str | None
    lexicon: str | None
    lexicon_fingerprint: str | None
    group_by: Grouping
    language: str
    pos: tuple[str, ...]
    seed: int
    seeds: int
    findings: list[Finding]


class _StoredSentences(Sequence[Sentence]):
    """Read when they are first needed, since growing a lexicon and labelling new text do without them."""

    def __init__(self, path: Path, memory: Memory) -> None:
        self._path, self._memory = path, memory

    @cached_property
    def _all(self) -> list[Sentence]:
        sentences, inventory = list(read_sentences(self._path)), self._memory.inventory
        seeds = [bool(inventory.senses[sense].frame) for sense in self._memory.members.tolist()]
        if [bool(target.label) for target in targets_of(sentences)] != seeds:
            raise FramellmError(f"The targets in {self._path} were changed. Restore it, or run `induce` on it.")
        return sentences

    def __getitem__(self, at: Any) -> Any:
        return self._all[at]

    def __len__(self) -> int:
        return len(self._all)


def read_run(folder: Path) -> tuple[Record, Sequence[Sentence], Memory]:
    path = folder / "frames.json"
    if not path.is_file():
        raise FramellmError(f"There is no {path}. Give a folder that `framellm induce` wrote.")
    record = read_versioned(path, Record, FORMAT)
    memory = Memory.read(path.parent)
    ids = [finding.id for finding in record.findings]
    if record.run != run_of(memory) or ids != sorted({sense.finding or 0 for sense in memory.inventory.senses} - {0}):
        raise FramellmError(f"The files in {folder} are not of one run. Run `induce` again.")
    return record, _StoredSentences(folder / "sentences.jsonl", memory), memory


def run_of(memory: Memory) -> str:
    """It starts with letters, so that no spreadsheet takes it for a number."""
    return f"run-{digest(memory.inventory.senses)[:8]}"
