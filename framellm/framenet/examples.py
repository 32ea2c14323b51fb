"""Short annotated sentences that show a unit or a frame."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from framellm.annotation import Sentence
from framellm.framenet.cache import compiled
from framellm.framenet.loading import corpus, release_of, split_stamp
from framellm.storage import PathLike

_KEPT = 6


def unit_examples(lexicon: PathLike | None = None) -> Iterator[Sentence]:
    """A few exemplars of each unit, with one annotation each: every unit's best, then its second, and so on."""
    if not (release := release_of(lexicon)):
        return iter(())

    def build() -> Iterator[Sentence]:
        return _in_turns(corpus("exemplars", lexicon=lexicon))

    return compiled("units", release.path, split_stamp(release, "lu"), Sentence, build)


def frame_examples(lexicon: PathLike | None = None) -> dict[str, list[Sentence]]:
    """A few for each frame, of as many different units as may be."""
    found = defaultdict(list)
    for sentence in _in_turns([*unit_examples(lexicon), *corpus("train", lexicon=lexicon)]):
        for annotation in sentence.annotations or ():
            found[annotation.frame or ""].append(sentence)
    return {frame: sentences[:_KEPT] for frame, sentences in found.items()}


def _in_turns(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    best: dict[object, list[tuple[tuple[int, int], Sentence]]] = defaultdict(list)
    for sentence in sentences:
        for annotation in sentence.annotations or ():
            # A sentence that is too short to show two roles is a poor example.
            rank = -min(2, len(annotation.overt_roles)), len(sentence.text)
            own = best[annotation.frame, annotation.unit]
            own.append((rank, replace(sentence, tokens=None, annotations=(annotation,))))
            own[:] = sorted(own, key=lambda pair: pair[0])[:_KEPT]
    turns = ((turn, *pair) for own in best.values() for turn, pair in enumerate(own))
    return (sentence for *_, sentence in sorted(turns, key=lambda entry: entry[:2]))
