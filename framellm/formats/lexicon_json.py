"""A lexicon as one JSON file."""

from collections import Counter
from pathlib import Path
from typing import Any

import msgspec

from framellm.errors import FramellmError, suggest
from framellm.formats.text import read_text
from framellm.lexicon import Lexicon
from framellm.storage import write_json

FORMAT = 1
_MAX_BYTES = 256 * 2**20
_KEYS = ("name", "definition", "elements", "units")


def read_lexicon_json(path: Path) -> Lexicon:
    try:
        fields = msgspec.json.decode(read_text(path, _MAX_BYTES), type=dict[str, Any])
        if fields.get("format", FORMAT) != FORMAT:
            raise FramellmError(f"{path} has format {fields['format']}, and we read {FORMAT}. Upgrade framellm.")
        lexicon = msgspec.convert(fields, Lexicon)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FramellmError(f"{path} is no lexicon: {error}. Compare it with docs/framenet.md.") from None
    # A misspelt "units" would silently leave a frame without any.
    for key in (key for frame in fields["frames"] for key in frame if key not in _KEYS):
        raise FramellmError(f"{path}: frames have no key {key!r}.{suggest(key, _KEYS) or ' Remove it.'}")
    names = Counter(frame.name for frame in lexicon)
    if not names or max(names.values()) > 1:
        fault = f"defines {names.most_common(1)[0][0]} twice. Keep one" if names else "has no frames. Add some"
        raise FramellmError(f"{path} {fault}.")
    return lexicon


def write_lexicon_json(path: Path, lexicon: Lexicon) -> None:
    write_json(path, {"format": FORMAT, **msgspec.to_builtins(lexicon)})
