"""What this machine can do."""

import platform

import psutil
import torch


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def memory() -> int:
    """All the bytes of the device that models run on."""
    if torch.cuda.is_available():
        return torch.cuda.get_device_properties(0).total_memory
    return psutil.virtual_memory().total


def training_precision() -> str:
    """bfloat16 only where the hardware has it: emulated, it is many times slower than float32."""
    if torch.cuda.is_available():
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    return "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32"


def inference_precision() -> str:
    """float32 on a CPU, so that rounding does not make a reply depend on its batch."""
    return training_precision() if torch.cuda.is_available() else "float32"


def describe() -> str:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    return f"{torch.cpu.get_capabilities().get('cpu_name', platform.machine())}, {torch.get_num_threads()} threads"
