"""The targets whose frames a person chose."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import lru_cache

from framellm.errors import FramellmError
from framellm.framenet.examples import unit_examples
from framellm.framenet.loading import Sentences, corpus, release_of, sentences_of, split_stamp
from framellm.induction.targets import Target, only_pos, targets_of
from framellm.storage import PathLike, digest

_PER_UNIT, _MOST_EXEMPLARS = 3, 14_000

type Tags = Collection[str | None]
"""Parts of speech. None stands for a target whose own is not known, and lets all of them in."""


@dataclass(frozen=True)
class Seeds:
    """Calibration takes the `typical` ones to be like the input. The `others` only show what a frame is like."""

    typical: list[Target] = field(default_factory=list)
    others: list[Target] = field(default_factory=list)

    @property
    def all(self) -> list[Target]:
        return self.typical + self.others

    def where(self, wanted: Callable[[Target], bool]) -> Seeds:
        return Seeds(list(filter(wanted, self.typical)), list(filter(wanted, self.others)))


def given_seeds(labelled: Sentences, lexicon: PathLike | None) -> list[Target]:
    sentences = sentences_of(labelled, lexicon)
    seeds = [target for target in targets_of(sentences) if target.label]
    if sentences and not seeds:
        raise FramellmError("The labelled sentences have no target with a person's frame: one that has no `source`.")
    return seeds


def lexicon_seeds(tags: Tags, lexicon: PathLike | None, *, exemplars: bool, dev: bool) -> Seeds:
    """The last few stay in memory until the lexicon's files change, since the app asks for them at every click."""
    if not (release := release_of(lexicon)):
        return Seeds()
    return _read(frozenset(tags), release.path, exemplars, dev, digest(split_stamp(release, "lu")))


@lru_cache(maxsize=3)
def _read(tags: Tags, lexicon: PathLike, exemplars: bool, dev: bool, _stamp: str) -> Seeds:
    training, others = training_seeds(tags, lexicon), exemplar_seeds(tags, lexicon) if exemplars else []
    # A parser is far surer of the sentences that it learned from than of any input.
    if dev and (unseen := training_seeds(tags, lexicon, "dev")):
        return Seeds(unseen, training + others)
    return Seeds(training, others)


def training_seeds(tags: Tags, lexicon: PathLike | None, part: str = "train") -> list[Target]:
    """Where all the targets are known to be verbs, say, other seeds would only cost time."""
    training = corpus(part, lexicon=lexicon)
    return targets_of(training if None in tags else only_pos(training, tags))


def exemplar_seeds(tags: Tags, lexicon: PathLike | None) -> list[Target]:
    """A few for each unit, and no more in all than are embedded in a couple of minutes."""
    examples, taken, seeds = unit_examples(lexicon), Counter[object](), list[Target]()
    for sentence in examples if None in tags else only_pos(examples, tags):
        (seed,) = targets_of([sentence])
        taken[unit := (seed.label, seed.annotation.unit)] += 1
        # They come in turns, so no later one is wanted either.
        if taken[unit] > _PER_UNIT or len(seeds) == _MOST_EXEMPLARS:
            break
        seeds.append(seed)
    return seeds
