"""transformers' `Trainer`, set up for short answers."""

import json
import math
import shutil
import time
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from framellm.llm import hardware, processes
from framellm.llm.batches import Batch, divide, padded, shuffled_steps
from framellm.llm.settings import SAVE_SECONDS, TrainingSettings
from framellm.llm.tree import Encoded, grow, token_losses
from framellm.progress import bar

# oneDNN compiles a bfloat16 kernel for each new shape. One at every step scatters the heap, which grows by GBs.
_BFLOAT16_MULTIPLE = 64


class AnswerTrainer(Trainer):
    """Reads each batch as a prefix tree, computes logits for answer tokens alone, and weighs them."""

    def compute_loss(
        self, model: Any, inputs: dict[str, Tensor], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        total = token_losses(model, inputs).sum()
        if not model.training:
            self._validation_sums += torch.stack([total, inputs["weights"].sum()])
            return total, {}
        # The count is over all of a step's batches, so how its rows are divided does not matter. Processes average.
        return total * self.args.world_size / num_items_in_batch

    def evaluation_loop(self, *args: Any, **options: Any) -> Any:
        """Report the mean over tokens. `Trainer`'s mean of batch means changes with the batch size."""
        self._validation_sums = torch.zeros(2, device=self.args.device)
        output = super().evaluation_loop(*args, **options)
        loss, weight = self.accelerator.reduce(self._validation_sums, "sum").tolist()
        output.metrics["eval_loss"] = loss / weight
        return output


class _Watcher(TrainerCallback):
    """Shows progress, saves every few minutes, and validates the last step."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar = bar("Training", "steps", total=state.max_steps, initial=state.global_step)
        self.shown: dict[str, str] = {}
        self.saved_at = time.monotonic()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.update()
        if state.global_step >= state.max_steps:
            control.should_evaluate = True
        if processes.agree(control.should_evaluate or time.monotonic() - self.saved_at > SAVE_SECONDS):
            control.should_save = True
            self.saved_at = time.monotonic()

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        names = {"loss": "loss", "eval_loss": "validation"}
        self.shown |= {name: f"{logs[key]:.3f}" for key, name in names.items() if key in logs}
        self.bar.set_postfix(self.shown, refresh=False)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        self.bar.close()


def build_trainer(
    model: Any,
    train: Sequence[Encoded],
    validation: Sequence[Encoded],
    settings: TrainingSettings,
    seed: int,
    folder: Path,
) -> Any:
    """Unsloth has its own attention and its own fused loss, so it gets padded rows and the stock `Trainer`."""
    size, world = settings.batch_size * settings.accumulation, processes.count()
    per_epoch = math.ceil(len(train) / size)
    steps = math.ceil(per_epoch * settings.epochs)
    # The processes share out each step, so their number does not change the weights.
    accumulation = math.ceil(settings.accumulation / world)
    batches = [
        b for step in islice(shuffled_steps(train, size, seed), steps) for b in divide(step, accumulation * world)
    ]
    interval = settings.validate_every or per_epoch
    # Unsloth sets up its own. Newer transformers warn at the very name of this argument, so it is not passed idly.
    checkpointing = {"gradient_checkpointing": True} if settings.gradient_checkpointing and not settings.unsloth else {}
    arguments = TrainingArguments(
        output_dir=str(folder),
        max_steps=steps,
        per_device_train_batch_size=1,
        per_device_eval_batch_size=1,
        train_sampling_strategy="sequential",
        gradient_accumulation_steps=accumulation,
        ddp_find_unused_parameters=False,
        learning_rate=settings.learning_rate,
        lr_scheduler_type=settings.schedule,
        warmup_steps=math.ceil(settings.warmup * steps),
        optim=settings.optimizer,
        bf16=settings.precision == "bfloat16",
        fp16=settings.precision == "float16",
        eval_strategy="steps",
        eval_steps=interval,
        save_steps=interval,
        save_total_limit=3,
        load_best_model_at_end=True,
        metric_for_best_model="loss",
        logging_steps=max(1, steps // 60),
        prediction_loss_only=True,
        label_names=["labels" if settings.unsloth else "shift_labels"],
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        use_cpu=hardware.device().type == "cpu",
        disable_tqdm=True,
        report_to="none",
        seed=seed,
        **checkpointing,
    )
    # With several GPUs in sight, Trainer would multiply the batch size and copy the model at every step.
    arguments._n_gpu = min(arguments.n_gpu, 1)

    def collate(one: list[Batch]) -> dict[str, Tensor]:
        if settings.unsloth:
            return padded(one[0])
        tree = grow(one[0], _BFLOAT16_MULTIPLE if arguments.bf16 else 1)
        # Trainer counts a step's tokens only in batches that have this key.
        return tree | {"labels": tree["shift_labels"]}

    # Left to itself, PEFT asks the Hub for the base's vocabulary at each checkpoint, and waits for the answer.
    model.save_pretrained = partial(model.save_pretrained, save_embedding_layers=False)
    trainer = (Trainer if settings.unsloth else AnswerTrainer)(
        model=model,
        args=arguments,
        train_dataset=batches,
        eval_dataset=divide(validation, world * math.ceil(len(validation) / (settings.batch_size * world))),
        data_collator=collate,
        callbacks=[_Watcher()],
    )
    trainer.remove_callback(PrinterCallback)
    return trainer


def last_checkpoint(folder: Path) -> str | None:
    """The newest whole checkpoint. `Trainer` writes its state file last, so a killed save lacks it or cuts it short."""
    steps = {}
    for checkpoint in folder.glob("checkpoint-*"):
        try:
            steps[json.loads((checkpoint / "trainer_state.json").read_bytes())["global_step"]] = str(checkpoint)
        except OSError, ValueError:
            shutil.rmtree(checkpoint, ignore_errors=True)
    return steps[max(steps)] if steps else None
