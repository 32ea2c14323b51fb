"""Which frames are taught, and which are only tested."""

from collections.abc import Sequence

from framellm.errors import FramellmError
from framellm.formats.toml import read_toml
from framellm.lexicon import Frame, Lexicon
from framellm.storage import BUNDLED

type FrameNames = str | Sequence[str]
"""`paper`, `all`, names joined by commas, or a list of names."""


def choose_frames(lexicon: Lexicon, frames: FrameNames, unseen: FrameNames | None) -> tuple[list[Frame], list[Frame]]:
    """The seen and the unseen frames, each sorted by name."""
    paper = read_toml(BUNDLED / "data" / "paper-frames.toml")

    def find(names: FrameNames, side: str) -> dict[str, Frame]:
        if isinstance(names, str):
            if names == "paper" and not all(map(lexicon.get, paper[side])):
                raise FramellmError("This lexicon lacks the paper's frames. Pass --frames all, or name some.")
            names = paper[side] if names == "paper" else names.split(",")
        found = (lexicon.frame(name.strip()) for name in names if name.strip())
        return {frame.name: frame for frame in sorted(found, key=lambda frame: frame.name)}

    if unseen is None:
        unseen = "paper" if frames == "paper" else ()
    hidden = find(() if unseen == "none" else unseen, "unseen")
    seen = {f.name: f for f in lexicon if f.name not in hidden} if frames == "all" else find(frames, "seen")
    if both := seen.keys() & hidden.keys():
        raise FramellmError(f"{', '.join(sorted(both))} cannot be both seen and unseen. Take it out of one list.")
    if not seen:
        raise FramellmError("No frame was chosen. Give paper, all, or names such as Supply,Theft.")
    return list(seen.values()), list(hidden.values())
