"""TOML, the format of recipes and wordings."""

import re
import tomllib
from typing import Any

from framellm.errors import FramellmError
from framellm.formats.text import read_lines
from framellm.storage import PathLike

_MAX_BYTES, _MAX_PARTS = 2**20, 32
# tomllib needs time and memory by the square of the number of a key's parts.
_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_PART}){{{_MAX_PARTS}}}", re.MULTILINE)


def read_toml(path: PathLike) -> dict[str, Any]:
    text = "\n".join(line for _, line in read_lines(path, _MAX_BYTES))
    too_deep = FramellmError(f"{path} is nested too deep. A key may have {_MAX_PARTS} parts. Flatten it.")
    if _DEEP_KEY.search(text):
        raise too_deep
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise FramellmError(f'{path} is not valid TOML: {error}. Lines look like: name = "value"') from None
