"""The networks in torch: for training, for a GPU, and to be compiled for a CPU."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from safetensors.torch import save_file
from torch import nn

from framellm.encoder.network import load_encoder, window_of
from framellm.errors import FramellmError
from framellm.llm import hardware
from framellm.llm.adapter import find_base_of, merge_adapter
from framellm.llm.hub import Pretrained
from framellm.parsing.builtin.folder import HEADS, ParserFolder
from framellm.parsing.builtin.network import Pointer, Scanner
from framellm.parsing.builtin.settings import ParserSettings
from framellm.parsing.builtin.windows import Arrays
from framellm.storage import PathLike


@dataclass
class TorchEngine:
    scanner: Scanner
    pointer: Pointer
    tokenizer: Any
    limit: int

    def scan(self, inputs: Arrays) -> Sequence[NDArray[Any]]:
        return _run(self.scanner, inputs)

    def point(self, inputs: Arrays) -> Sequence[NDArray[Any]]:
        return _run(self.pointer, inputs)

    def save_heads(self, folder: Path) -> None:
        heads = self._both().state_dict().items()
        save_file({key: value.half().cpu() for key, value in heads if ".encoder." not in key}, folder / HEADS)

    def _both(self) -> nn.Module:
        return nn.ModuleDict({"scanner": self.scanner, "pointer": self.pointer})

    @staticmethod
    def load(folder: ParserFolder, base: PathLike | None) -> TorchEngine:
        source = find_base_of(str(folder.path), folder.manifest, base, ParserSettings.encoder)
        encoder, tokenizer, limit = bare_encoder(source)
        engine = TorchEngine(
            Scanner(merge_adapter(encoder, folder.path), len(folder.reading.tags)), Pointer(), tokenizer, limit
        )
        both, heads = engine._both(), {key: torch.from_numpy(array) for key, array in folder.arrays(HEADS).items()}
        try:
            both.load_state_dict({k: v for k, v in both.state_dict().items() if ".encoder." in k} | heads)
        except RuntimeError:
            raise FramellmError(f"{folder.path / HEADS} is of another parser. Copy the whole folder again.") from None
        both.to(hardware.device()).eval()
        return engine


def bare_encoder(source: Pretrained) -> tuple[Any, Any, int]:
    """The encoder without its pooler, its `tokenizers` tokenizer, and the most tokens that it takes."""
    # On a CPU the fused attention is the slower one for rows this short.
    encoder, tokenizer = load_encoder(source, attn_implementation="eager")
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    return encoder, tokenizer.backend_tokenizer, window_of(tokenizer, encoder.config)


def tensors(arrays: Arrays) -> dict[str, torch.Tensor]:
    return {key: torch.from_numpy(array).to(hardware.device()) for key, array in arrays.items()}


@torch.inference_mode()
def _run(network: nn.Module, inputs: Arrays) -> list[NDArray[Any]]:
    return [output.cpu().numpy() for output in network(**tensors(inputs))]
