"""One LoRA run, from examples to an adapter folder."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, load_peft_weights, set_peft_model_state_dict
from transformers import set_seed

from framellm.errors import FramellmError
from framellm.llm import hardware, kernels, processes
from framellm.llm.adapter import MANIFEST, PEFT_FILES, Manifest, read_manifest, reading_weights, save_adapter
from framellm.llm.base import Base
from framellm.llm.batches import encode
from framellm.llm.exchange import Example
from framellm.llm.hub import fingerprint
from framellm.llm.prompt import Prompter
from framellm.llm.settings import TrainingSettings
from framellm.llm.trainer import build_trainer, last_checkpoint
from framellm.progress import log
from framellm.storage import digest, publish, resumable, work_folder, write_text
from framellm.templates import render_page


@dataclass(frozen=True)
class Run:
    """`settings` have been through `resolve`. `start` is the folder of an adapter to go on from."""

    base: Base
    train: Sequence[Example]
    validation: Sequence[Example]
    settings: TrainingSettings
    seed: int = 0
    lexicon: str | None = None
    start: str | None = None

    @property
    def identity(self) -> dict[str, Any]:
        """Everything that the weights depend on."""
        data = digest((self.train, self.validation))
        start = {"start": fingerprint(Path(self.start))} if self.start else {}
        return {"model": asdict(self.base), **start, "data": data, "seed": self.seed, **asdict(self.settings)}


def resolve(settings: TrainingSettings) -> TrainingSettings:
    """The settings as this machine will really use them."""
    gpu = hardware.device().type == "cuda"
    return replace(
        settings,
        precision=hardware.training_precision() if settings.precision == "auto" else settings.precision,  # type: ignore[arg-type]
        unsloth=settings.unsloth and gpu and processes.count() == 1 and find_spec("unsloth") is not None,
        optimizer=settings.optimizer if gpu and find_spec("bitsandbytes") else "adamw_torch_fused",
    )


def train_adapter(run: Run, folder: Path, overwrite: bool = False) -> Manifest:
    """Resumes an interrupted run of the same data and settings, and keeps the step with the best validation loss."""
    if run.start and Path(run.start).resolve() == folder.resolve():
        raise FramellmError(f"Training starts from {folder}, so it cannot also write there. Choose another folder.")
    # A checkpoint holds each process's place and random state.
    job, first = run.identity | {"processes": processes.count()}, processes.is_first()
    claim = resumable(folder, job, [*PEFT_FILES, "README.md", MANIFEST], overwrite)
    with claim if first else nullcontext(work_folder(folder)) as work:
        processes.meet()
        if not work.is_dir():
            raise FramellmError(f"This machine does not see {folder}. Give a folder that all the machines share.")
        if run.settings.unsloth:
            from framellm.llm.quantised import train_in_subprocess

            train_in_subprocess(run, work)
        else:
            fit(*with_lora(run), run, work)
        processes.meet()
        if first:
            best = work / "best"
            write_text(best / "README.md", render_page("adapter.md", manifest=read_manifest(best)))
            publish(best, folder, MANIFEST)
    processes.meet()
    manifest = read_manifest(folder)
    assert manifest is not None
    return manifest


def with_lora(run: Run) -> tuple[Any, Any]:
    """The base with fresh LoRA layers, and its tokenizer."""
    settings = run.settings
    model, tokenizer = run.base.load(settings.precision)
    layers = {name.rpartition(".")[2] for name, layer in model.named_modules() if isinstance(layer, torch.nn.Linear)}
    if unknown := set(settings.modules) - (layers := layers - {"lm_head"}):
        raise FramellmError(f"{run.base.name} has no {min(unknown)} to tune. Choose from: {', '.join(sorted(layers))}.")
    set_seed(run.seed)
    config = LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.rank,
        lora_alpha=settings.alpha,
        lora_dropout=settings.dropout,
        target_modules=list(settings.modules),
    )
    model = get_peft_model(model, config)
    for layer in model.modules():
        if hasattr(layer, "cast_input_dtype_enabled"):
            # Autocast would only cast it back.
            layer.cast_input_dtype_enabled = False
    if settings.precision == "float32":
        kernels.speed_up_lora(model)
    return model, tokenizer


def fit(model: Any, tokenizer: Any, run: Run, work: Path) -> None:
    """Train, and leave the best adapter with its manifest in `work/best`."""
    settings = run.settings
    earlier = read_manifest(Path(run.start)) if run.start else None
    if run.start:
        with reading_weights(Path(run.start)):
            set_peft_model_state_dict(model, load_peft_weights(run.start, "cpu"))
    prompter = Prompter(tokenizer, settings.prompt_format)
    limit = min(settings.max_length, model.config.max_position_embeddings)
    train = encode(run.train, prompter, limit, "training")
    validation = encode(run.validation, prompter, limit, "validation")
    trainer = build_trainer(model, train, validation, settings, run.seed, work)
    checkpoint = last_checkpoint(work)
    start = f"from {Path(checkpoint).name}" if checkpoint else f"in {settings.precision}"
    log.info("Training %s on %d rows for %g epochs, %s.", run.base.name, len(train), settings.epochs, start)
    try:
        trainer.train(resume_from_checkpoint=checkpoint)
    except torch.OutOfMemoryError:
        raise FramellmError(
            "The GPU ran out of memory. Lower training.batch_size, or set training.gradient_checkpointing=true."
        ) from None
    state = trainer.state
    if not math.isfinite(state.best_metric):
        raise FramellmError("Training diverged: the validation loss is not a number. Lower learning_rate.")
    if not processes.is_first():
        return

    model.peft_config["default"].target_modules = settings.modules
    save_adapter(model, run.base.name, work / "best", torch.float16 if settings.save_half else None)

    def curve(key: str) -> list[list[float]]:
        """A run may diverge after its best step."""
        return [[entry["step"], entry[key]] for entry in state.log_history if math.isfinite(entry.get(key, math.nan))]

    Manifest(
        base=run.base.name,
        revision=run.base.revision,
        prompt_format=settings.prompt_format,
        lexicon=run.lexicon,
        settings={"seed": run.seed, **asdict(settings)},
        training={
            "rows": len(train),
            "earlier_rows": earlier.training["rows"] + earlier.training.get("earlier_rows", 0) if earlier else 0,
            "too_long": len(run.train) + len(run.validation) - len(train) - len(validation),
            "tokens_per_epoch": sum(len(row.ids) for row in train),
            "steps": state.max_steps,
            "best_step": state.best_global_step,
            "hardware": hardware.describe(),
            "loss": curve("loss"),
            "validation_loss": curve("eval_loss"),
        },
    ).write(work / "best")
