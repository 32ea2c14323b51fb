"""What a run found, and what failed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from framellm.annotation import Sentence


@dataclass
class Summary:
    """`failed` counts sentences and annotations that have an `error`."""

    sentences: int = 0
    frames: int = 0
    failed: int = 0
    first_error: str | None = None

    def count(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        for sentence in sentences:
            annotations = sentence.annotations or ()
            errors = [error for error in (sentence.error, *(a.error for a in annotations)) if error]
            self.sentences += 1
            self.frames += sum(bool(annotation.frame) for annotation in annotations)
            self.failed += len(errors)
            self.first_error = self.first_error or next(iter(errors), None)
            yield sentence

    @staticmethod
    def of(sentences: Iterable[Sentence]) -> Summary:
        summary = Summary()
        for _ in summary.count(sentences):
            pass
        return summary
