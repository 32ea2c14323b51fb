"""4-bit training through Unsloth.

Unsloth must be imported before transformers, and patches `Trainer` for the whole process, so it gets a process of its
own. For the same reason this module imports nothing heavy at the top.
"""

import logging
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from framellm.errors import FramellmError
from framellm.progress import log

if TYPE_CHECKING:
    from framellm.llm.training import Run


def environment(work: Path) -> dict[str, str]:
    return os.environ | {
        "UNSLOTH_DISABLE_STATISTICS": "1",
        "UNSLOTH_COMPILE_LOCATION": str(work.resolve() / "compiled"),
    }


def train_in_subprocess(run: Run, work: Path) -> None:
    (work / "run.json").write_bytes(msgspec.json.encode(run))
    command = [sys.executable, "-P", "-m", __name__, str(work), str(log.getEffectiveLevel())]
    # Unsloth prints its banners to stdout, which is for data.
    if subprocess.run(command, env=environment(work), stdout=sys.__stderr__, check=False).returncode:
        raise FramellmError(
            "Training through Unsloth failed, as shown above. The same command resumes it. "
            "To use plain PEFT, pass --set training.unsloth=false."
        )


def with_quantised_lora(run: Run) -> tuple[Any, Any]:
    """The base in 4 bits with fresh LoRA layers, and its tokenizer."""
    import torch
    from unsloth import FastLanguageModel

    settings = run.settings
    checkpointing = "unsloth" if settings.gradient_checkpointing else False
    # No revision: Unsloth swaps the id for that of its own 4-bit copy, whose commits are different ones.
    model, tokenizer = FastLanguageModel.from_pretrained(
        model_name=run.base.name,
        max_seq_length=settings.max_length,
        dtype=getattr(torch, settings.precision),
        load_in_4bit=True,
        trust_remote_code=False,
        use_gradient_checkpointing=checkpointing,
    )
    model = FastLanguageModel.get_peft_model(
        model,
        r=settings.rank,
        target_modules=list(settings.modules),
        lora_alpha=settings.alpha,
        lora_dropout=settings.dropout,
        use_gradient_checkpointing=checkpointing,
        random_state=run.seed,
    )
    return model, tokenizer


def _train(work: Path) -> None:
    import_module("unsloth")
    from framellm.llm.training import Run, fit

    run = msgspec.json.decode((work / "run.json").read_bytes(), type=Run)
    fit(*with_quantised_lora(run), run, work)


if __name__ == "__main__":
    log.addHandler(logging.StreamHandler())
    log.setLevel(int(sys.argv[2]))
    _train(Path(sys.argv[1]))
