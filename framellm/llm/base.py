"""Find a base model, and refuse a wrong one before any weights are fetched."""

from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from framellm.errors import FramellmError
from framellm.llm import attention, hardware
from framellm.llm.adapter import Manifest, find_base_of
from framellm.llm.exchange import SMALL_MODEL
from framellm.llm.hub import CUT_DOWNLOAD, Pretrained, find_model
from framellm.storage import PathLike

FAMILY = ("llama", "mistral", "qwen2", "qwen3", "smollm3", "gemma3_text")
"""The architectures on which our packing and our decoder are tested."""

_BYTES = {"float32": 4, "bfloat16": 2, "float16": 2, "4-bit": 0.6}


@dataclass(frozen=True)
class Base(Pretrained):
    def check_fits(self, precision: str) -> None:
        try:
            config = AutoConfig.from_pretrained(self.location, **self.options)
        except (OSError, ValueError) as error:
            raise FramellmError(f"Cannot read the config of {self.name}: {error}") from None
        if config.model_type not in FAMILY:
            raise FramellmError(
                f"{self.name} is a {config.model_type} model. Use one of the Llama family: {', '.join(FAMILY)}."
            )
        if getattr(config, "quantization_config", None):
            raise FramellmError(f"{self.name} is quantised. Give the original model: a recipe does its own quantising.")
        with torch.device("meta"):
            size = AutoModelForCausalLM.from_config(config).num_parameters()
        # A fifth more is the least that activations and the attention cache take.
        if (need := 1.2 * size * _BYTES[precision]) > hardware.memory():
            raise FramellmError(
                f"{self.name} has {size / 1e9:.1f} billion weights and needs {need / 2**30:.0f} GB in {precision}, "
                f"but the {hardware.device().type.upper()} has {hardware.memory() / 2**30:.0f} GB. "
                f"Use a larger GPU, or a smaller model such as {SMALL_MODEL}."
            )

    def load(self, precision: str) -> tuple[Any, Any]:
        """The model, on the device, and its tokenizer."""
        from safetensors import SafetensorError

        self.check_fits(precision)
        try:
            tokenizer = AutoTokenizer.from_pretrained(self.location, **self.options)
            model, loading = AutoModelForCausalLM.from_pretrained(
                self.location,
                dtype=getattr(torch, precision),
                attn_implementation=attention.NAME,
                use_safetensors=True,
                output_loading_info=True,
                **self.options,
            )
        except (OSError, ValueError, SafetensorError) as error:
            raise FramellmError(
                f"Cannot load {self.name}: {error} It needs a tokenizer and safetensors weights. {CUT_DOWNLOAD}"
            ) from None
        if missing := loading["missing_keys"]:
            raise FramellmError(f"{self.name} lacks weights, such as {min(missing)}. Use a whole language model.")
        return model.to(hardware.device()), tokenizer


def find_base(name: str) -> Base:
    return Base(**vars(find_model(name, SMALL_MODEL)))


def find_base_under(adapter: str, manifest: Manifest, given: PathLike | None = None) -> Base:
    return Base(**vars(find_base_of(adapter, manifest, given, SMALL_MODEL)))
