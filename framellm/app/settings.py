"""What the app's owner offers, and the limits on visitors. Importing this does not load Gradio."""

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path

from framellm.errors import FramellmError
from framellm.parsing.options import BUILT_IN_PARSER, RUNTIME, Runtime
from framellm.workflows.defaults import DEFAULT_RECIPE
from framellm.workflows.shipped import BUILT_IN_LLM

MAX_TEXT = 10_000
MAX_UPLOAD_MB = 5
MAX_SENTENCES = 2_000
MAX_CORPUS = 500_000
MAX_FRAMES = 70
MAX_EPOCHS = 10


@dataclass(frozen=True, kw_only=True)
class AppSettings:
    host: str = "127.0.0.1"
    port: int = 7860
    auth: str | None = field(default=None, repr=False)
    public: bool = False
    parser: str = BUILT_IN_PARSER
    llms: tuple[str, ...] = (BUILT_IN_LLM,)
    encoder: str | None = None
    recipe: str = DEFAULT_RECIPE
    training: bool = True
    output: Path = Path("runs", "app")
    runtime: Runtime = RUNTIME
    lexicon: Path | None = None

    def __post_init__(self) -> None:
        if self.auth is not None and not all(self.auth.partition(":")):
            raise FramellmError("--auth needs a user and a password. Write it like --auth ana:secret.")
        if self.private and not is_loopback(self.host):
            raise FramellmError(
                f"On {self.host!r}, other machines could use the app. Pass --auth USER:PASSWORD, or else --public."
            )

    @property
    def private(self) -> bool:
        """Nothing but the address keeps strangers out."""
        return not (self.auth or self.public)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def refuse_over(limit: int, size: int, unit: str, command: str) -> None:
    if size > limit:
        raise FramellmError(f"The app takes at most {limit:,} {unit} here. Give less, or run `framellm {command}`.")
