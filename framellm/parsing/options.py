"""What a user can choose when parsing. Importing this loads no model."""

from dataclasses import dataclass
from typing import Literal, get_args

from framellm.annotation import Level
from framellm.errors import FramellmError

BUILT_IN_PARSER = "builtin:parser"

Mode = Literal["grounded", "paper"]
"""`grounded` shows the target and the frame's roles, and decodes under a grammar. `paper` does none of these."""
MODES: tuple[Mode, ...] = get_args(Mode)

Runtime = Literal["auto", "int8", "float32", "torch"]
"""`auto` is `torch` where there is a GPU, and `int8` elsewhere."""
RUNTIME: Runtime = "auto"
RUNTIMES: tuple[Runtime, ...] = get_args(Runtime)


@dataclass(frozen=True, kw_only=True)
class ParseOptions:
    """`mode` is for language models. docs/parser.md has the rest."""

    frame: str | None = None
    target: str | None = None
    keep: Level | None = None
    only_frames: str | tuple[str, ...] | list[str] | None = None
    mode: Mode = "grounded"
    threshold: float | None = None
    unlisted: bool = False

    def __post_init__(self) -> None:
        if self.keep not in (None, *get_args(Level)):
            raise FramellmError(f"keep is {self.keep!r}. Choose text, targets or frames.")
        if self.threshold is not None and not 0 < self.threshold <= 1:
            raise FramellmError(f"threshold is {self.threshold}. Give a probability above 0, such as 0.2.")
        if self.only_frames is not None and not self.wanted_frames:
            raise FramellmError("--only-frames names no frame. Write it like --only-frames Attack,Killing.")

    @property
    def wanted_frames(self) -> list[str]:
        names = self.only_frames.split(",") if isinstance(self.only_frames, str) else self.only_frames or ()
        return [name.strip() for name in names if name.strip()]
