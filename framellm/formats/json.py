"""JSON, as Python and pandas write it."""

import math
from pathlib import Path
from typing import Any

import msgspec
from pydantic_core import from_json

from framellm.errors import FramellmError
from framellm.formats.text import read_text


def parse_object(text: str) -> dict[str, Any]:
    """NaN and Infinity become null. The parser refuses what is nested over 200 deep, and half a surrogate pair."""
    try:
        value = from_json(text.encode(), allow_inf_nan=True)
    except ValueError as error:
        fault = str(error).replace("recursion limit exceeded", "it is nested over 200 deep")
        fault = fault if "\n" in text else fault.replace("line 1 column", "column")
        raise FramellmError(f"the JSON cannot be read: {fault}") from None
    if not isinstance(value, dict):
        raise FramellmError(f"the JSON is {'a list' if isinstance(value, list) else 'a bare value'}, and no object")
    return _finite(value) if "NaN" in text or "Infinity" in text else value


def read_versioned[T](path: Path, kind: type[T], version: int) -> T:
    """A file that framellm wrote into a folder, with its `format`."""
    try:
        stored = msgspec.json.decode(read_text(path), type=dict[str, Any])
        if stored.get("format") != version:
            raise FramellmError(f"{path} has format {stored.get('format')}, and we read {version}. Upgrade framellm.")
        return msgspec.convert(stored, kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FramellmError(f"{path} is damaged: {error}. Copy the whole folder again.") from None


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
