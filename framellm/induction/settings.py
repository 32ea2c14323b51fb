"""The clustering methods and their settings. Importing this loads none of them."""

from dataclasses import dataclass, replace
from typing import Literal

from framellm.errors import FramellmError

Method = Literal[
    "guided", "paper", "one-per-lemma", "one-step", "yamada-average", "yamada-xmeans", "average", "logistic"
]
Strategy = Literal["label", "merger", "distinct"]
Grouping = Literal["lemma", "unit"]

STRATEGIES: tuple[Strategy, ...] = ("label", "merger", "distinct")
METHOD: Method = "guided"
RUNS = 3
ENCODER = "google-bert/bert-base-uncased"


@dataclass(frozen=True)
class Settings:
    """`alpha` weighs the plain vector against the masked one.

    A setting is None if the method does not have it, or if `guided` has yet to calibrate it.
    """

    method: Method
    alpha: float
    local_threshold: float | None = None
    threshold: float | None = None
    strategy: Strategy | None = None
    regularisation: float | None = None
    novelty: float | None = None

    def __str__(self) -> str:
        return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in vars(self).items() if value is not None)

    @property
    def uses_seeds(self) -> bool:
        return self.method not in ("yamada-average", "yamada-xmeans", "average")

    @property
    def is_random(self) -> bool:
        return self.method not in ("yamada-average", "average", "logistic")


# `paper` has the published settings for induction on FrameNet. The others were chosen on its dev verbs, for ENCODER.
DEFAULTS = {
    settings.method: settings
    for settings in (
        Settings("guided", 1.0, novelty=0.0),
        Settings("paper", 0.2, local_threshold=0.5, threshold=0.8, strategy="label"),
        Settings("one-per-lemma", 0.8, threshold=0.85, strategy="distinct"),
        Settings("one-step", 1.0, threshold=0.65),
        Settings("yamada-average", 0.9, local_threshold=0.3, threshold=0.85),
        Settings("yamada-xmeans", 0.8, threshold=0.8),
        Settings("average", 1.0),
        Settings("logistic", 1.0, regularisation=1.0),
    )
}
_RANGES = {
    "alpha": (0, 1),
    "local_threshold": (-1, 1),
    "threshold": (-1, 1),
    "regularisation": (1e-6, 1e6),
    "novelty": (-10, 10),
}


def choose_settings(method: Method, **changes: float | str | None) -> Settings:
    """The method's defaults, with the `changes` that are not None."""
    if method not in DEFAULTS:
        raise FramellmError(f"There is no method {method!r}. Choose from: {', '.join(DEFAULTS)}.")
    settings = DEFAULTS[method]
    for name, value in changes.items():
        if value is None:
            continue
        if getattr(settings, name) is None and not (method == "guided" and name.endswith("threshold")):
            raise FramellmError(f"The method {method} has no {name.replace('_', ' ')}. Leave it out.")
        if name == "strategy" and value not in STRATEGIES:
            raise FramellmError(f"There is no strategy {value!r}. Choose from: {', '.join(STRATEGIES)}.")
        if name in _RANGES and not _RANGES[name][0] <= float(value) <= _RANGES[name][1]:
            raise FramellmError("{} is {}. Give a number from {:g} to {:g}.".format(name, value, *_RANGES[name]))
        settings = replace(settings, **{name: value})  # type: ignore[arg-type]
    return settings
