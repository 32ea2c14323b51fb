"""The main job: a dataset, an adapter, and scores before and after."""

import gc
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec

from framellm.annotation import Sentence
from framellm.errors import FramellmError
from framellm.formats.sentences import read_sentences
from framellm.framenet.loading import corpus, load_lexicon
from framellm.lexicon import Lexicon
from framellm.llm import processes
from framellm.llm.adapter import MANIFEST, read_manifest
from framellm.llm.hub import find_model
from framellm.metrics.roles import score_roles
from framellm.parsing.labeller import LlmLabeller
from framellm.parsing.options import Mode
from framellm.parsing.prompts import Prompts
from framellm.progress import log
from framellm.qa.replies import answering, read_replies, write_replies
from framellm.qa.tasks import EMBEDDER, Row
from framellm.qa.wordings import load_wordings
from framellm.storage import (
    BUNDLED,
    UNFINISHED,
    PathLike,
    checksum,
    clear_finished,
    clear_scratch,
    digest,
    forget,
    resumable,
    write_json,
)
from framellm.workflows.defaults import DEFAULT_RECIPE, default_output
from framellm.workflows.evaluation import frame_slice, score_baselines, score_qa
from framellm.workflows.outputs import write_sentences
from framellm.workflows.recipe import load_recipe
from framellm.workflows.report import Report, pick_samples, read_report
from framellm.workflows.teaching import check_model, dataset_of, plan_run

_OUTPUTS = ("dataset", "adapter", "predictions", "report.html", "report.json")
_BEGUN = "begun"


def inject(
    recipe: PathLike = DEFAULT_RECIPE,
    *,
    output: PathLike | None = None,
    settings: dict[str, Any] | None = None,
    overwrite: bool = False,
) -> Report:
    """Run a recipe into `output`, by default `runs/RECIPE`. `settings` beat the recipe's: `{"training.epochs": 3}`.

    An interrupted run resumes, and a finished one gives its report again. A stage whose inputs are unchanged is kept,
    even with `overwrite`, so other scoring settings never cost the training.
    """
    if processes.count() > 1:
        raise FramellmError("Only training runs in several processes. Launch `train llm`, and then run `eval qa`.")
    chosen = load_recipe(recipe, settings)
    folder = Path(output or default_output(recipe))
    prompts, words = Prompts(chosen.templates), load_wordings(chosen.templates).words
    base = check_model(chosen, scored=True)
    lexicon, dataset = load_lexicon(chosen.lexicon), dataset_of(chosen)
    sets = {"seen": dataset.splits["test"], "unseen": dataset.splits["unseen"]}
    gold = frame_slice(corpus("test", lexicon=chosen.lexicon), dataset.seen, chosen.srl_sentences, chosen.seed)
    modes = chosen.srl_modes if gold else ()
    fingerprints = {"revision": base.revision, "data": digest((dataset.splits, gold, prompts.fingerprint))}
    run = plan_run(chosen, base, dataset.splits["train"], dataset.splits["validation"], dataset.lexicon)
    fingerprints |= {"start": run.identity["start"]} if run.start else {}
    job = msgspec.json.decode(msgspec.json.encode(asdict(chosen) | fingerprints))
    clear_finished(folder)
    if not (overwrite or (folder / UNFINISHED).exists()) and (finished := read_report(folder)) and finished.job == job:
        log.info("%s already holds this run.", folder)
        return finished
    find_model(chosen.embedder, EMBEDDER)

    from framellm.llm.training import train_adapter

    if run.start and Path(run.start).resolve().is_relative_to(folder.resolve()):
        raise FramellmError(f"Training starts from {run.start}, which this run would replace. Choose another folder.")
    with resumable(folder, run.identity, _OUTPUTS, overwrite):
        stages, adapter = _Stages(folder), folder / "adapter"
        log.info("[1/5] The dataset: %d seen and %d unseen frames.", len(dataset.seen), len(dataset.unseen))
        dataset.save(folder / "dataset", overwrite=True)

        log.info("[2/5] The adapter.")
        stages.make(f"adapter/{MANIFEST}", run.identity, lambda _: train_adapter(run, adapter, overwrite=True))
        # A kill may have come between the adapter's last file and the removal of its checkpoints.
        forget(adapter, run.identity)
        manifest = read_manifest(adapter)
        assert manifest is not None

        tests = _Tests(stages, sets["seen"] + sets["unseen"], gold, modes, lexicon, prompts)
        log.info("[3/5] Replies before tuning.")
        before = tests.take("before", run.start or base.name, (base, run.identity.get("start")))
        log.info("[4/5] Replies of the tuned model.")
        files = {"before": before, "after": tests.take("after", adapter, run.identity)}

        log.info("[5/5] Scores.")
        replies = {when: read_replies(paths["qa"]) for when, paths in files.items()}
        srl = {
            f"{when}, {mode}": score_roles(gold, list(read_sentences(paths[mode])))
            for mode in modes
            for when, paths in files.items()
        }
        report = Report(
            job=job,
            seen=dataset.seen,
            unseen=dataset.unseen,
            training=manifest.training,
            qa=score_qa(sets, replies, lexicon, words, chosen.embedder),
            srl=srl and srl | score_baselines(gold, lexicon),
            text_loss={when: json.loads(paths["text"].read_bytes())["loss"] for when, paths in files.items()},
            samples=pick_samples(sets, replies, chosen.seed),
        )
        stages.drop_unused()
        report.write(folder)
    return report


def ordinary_text() -> list[str]:
    """Paragraphs that have nothing to do with frames, to show what tuning makes a model forget."""
    return (BUNDLED / "data" / "ordinary-text.txt").read_text("utf-8").strip().split("\n\n")


class _Stages:
    """Remembers what each file of a run was made from."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._record = folder, folder / ".stages.json"
        self._made: dict[str, Any] = json.loads(self._record.read_bytes()) if self._record.exists() else {}
        self._used: set[str] = set()
        clear_scratch(folder)
        clear_scratch(folder / "predictions")
        if begun := self._made.pop(_BEGUN, None):
            name, key, before = begun
            if self._state(name) != before:
                self._made[name] = key

    def make(self, name: str, inputs: object, write: Callable[[Path], object]) -> Path:
        path, key = self._folder / name, digest(inputs)
        self._used.add(name)
        if not path.exists() or self._made.get(name) != key:
            # After a stop between the two records, the file itself tells whether it is the old one or the new.
            write_json(self._record, self._made | {_BEGUN: [name, key, self._state(name)]})
            write(path)
            self._made[name] = key
            write_json(self._record, self._made)
        return path

    def _state(self, name: str) -> int | None:
        return checksum(self._folder / name) if (self._folder / name).exists() else None

    def drop_unused(self) -> None:
        """Predictions that an earlier run made, and this one did not, would pass for this one's."""
        for path in self._folder.glob("predictions/*.jsonl"):
            if (name := f"predictions/{path.name}") in self._made.keys() - self._used:
                path.unlink()
                log.info("Removed %s, which was of an earlier run.", name)


@dataclass(frozen=True)
class _Tests:
    stages: _Stages
    rows: Sequence[Row]
    gold: Sequence[Sentence]
    modes: Sequence[Mode]
    lexicon: Lexicon
    prompts: Prompts

    def take(self, when: str, name: PathLike, identity: object) -> dict[str, Path]:
        """One model's predictions, by `qa`, `text` or mode. The model loads only if one of them is missing."""
        from framellm.llm.local import LocalModel

        # A model holds reference cycles, and a GPU may not have room for the last one beside this one.
        gc.collect()
        model = cache(lambda: LocalModel(name))
        texts = ordinary_text()

        def ask(path: Path) -> None:
            with answering(model(), self.rows) as replies:
                write_replies(path, self.rows, replies)

        def read(path: Path) -> None:
            write_json(path, {"loss": model().text_loss(texts)})

        def label(mode: Mode, path: Path) -> None:
            labeller = LlmLabeller(model(), self.lexicon, self.prompts, mode)
            labelled = labeller.label([sentence.keep("frames") for sentence in self.gold], f"Labelling ({mode})")
            write_sentences(path, labelled, overwrite=True)

        make = self.stages.make
        make("predictions/gold.jsonl", self.gold, lambda path: write_sentences(path, self.gold, overwrite=True))
        inputs = (identity, self.gold, self.prompts.fingerprint, self.lexicon.fingerprint)
        paths = {"qa": make(f"predictions/{when}-qa.jsonl", (identity, self.rows), ask)}
        paths["text"] = make(f"predictions/{when}-text.json", (identity, texts), read)
        return paths | {m: make(f"predictions/{when}-{m}.jsonl", inputs, partial(label, m)) for m in self.modes}
