"""Quicker stand-ins for torch's layers on a CPU."""

import platform
from types import MethodType
from typing import Any

import torch
from torch import nn

from framellm.llm.hardware import device


class _PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 64)
        self.bias = linear.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")


def speed_up_inference(module: nn.Module) -> None:
    """Run the linear layers through oneDNN, as torch's compiler does. On AMD processors it doubles their speed."""
    if device().type != "cpu" or platform.machine() not in ("x86_64", "AMD64"):
        return
    for name, child in module.named_children():
        if type(child) is nn.Linear and child.weight.dtype == torch.float32:
            setattr(module, name, _PackedLinear(child))
        else:
            speed_up_inference(child)


def _lora_forward(layer: Any, inputs: torch.Tensor) -> torch.Tensor:
    flat = inputs.flatten(0, -2)
    low = layer.lora_A["default"](layer.lora_dropout["default"](flat)) * layer.scaling["default"]
    return layer.base_layer(flat).addmm_(low, layer.lora_B["default"].weight.T).unflatten(0, inputs.shape[:-1])


def speed_up_lora(model: nn.Module) -> None:
    """For float32. PEFT scales the wide update and adds it, which is two more passes over each layer's output."""
    for layer in model.modules():
        if hasattr(layer, "lora_A"):
            layer.forward = MethodType(_lora_forward, layer)


class _QuickDropout(nn.Dropout):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not self.training or not self.p:
            return input
        count = input.numel()
        draws = torch.empty(-(-count // 4), dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        kept = draws[:count].view(input.shape) >= round(self.p * 2**16) - 2**15
        return input * (kept.to(input.dtype) / (1 - self.p))


def speed_up_dropout(module: nn.Module) -> None:
    """A CPU draws random numbers one at a time, so each draw is made to serve four values."""
    for layer in module.modules():
        if type(layer) is nn.Dropout and device().type == "cpu":
            layer.__class__ = _QuickDropout
