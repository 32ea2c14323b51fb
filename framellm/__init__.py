"""Teach FrameNet to language models, label semantic roles, and find new frames. Names load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

from framellm.version import __version__

if TYPE_CHECKING:
    from framellm.annotation import Annotation, Role, Sentence
    from framellm.errors import FramellmError
    from framellm.formats.long_table import to_table
    from framellm.formats.sentences import read_sentences
    from framellm.framenet.loading import corpus, load_lexicon, write_lexicon
    from framellm.induction.estimator import ChineseWhispers
    from framellm.lexicon import Lexicon
    from framellm.qa.dataset import questions
    from framellm.workflows.adaptation import train_tsdae
    from framellm.workflows.cluster_evaluation import evaluate_clusters
    from framellm.workflows.discovery import load_discovery
    from framellm.workflows.documents import parse_documents
    from framellm.workflows.evaluation import evaluate_qa
    from framellm.workflows.inducing import induce
    from framellm.workflows.injection import inject
    from framellm.workflows.models import load
    from framellm.workflows.outputs import write_sentences
    from framellm.workflows.parse_evaluation import evaluate_srl
    from framellm.workflows.parser_training import train_parser
    from framellm.workflows.sources import read_documents
    from framellm.workflows.teaching import merge, train_llm
else:
    _HOMES = {
        "annotation": ("Annotation", "Role", "Sentence"),
        "errors": ("FramellmError",),
        "formats.long_table": ("to_table",),
        "formats.sentences": ("read_sentences",),
        "framenet.loading": ("corpus", "load_lexicon", "write_lexicon"),
        "induction.estimator": ("ChineseWhispers",),
        "lexicon": ("Lexicon",),
        "qa.dataset": ("questions",),
        "workflows.adaptation": ("train_tsdae",),
        "workflows.cluster_evaluation": ("evaluate_clusters",),
        "workflows.discovery": ("load_discovery",),
        "workflows.documents": ("parse_documents",),
        "workflows.evaluation": ("evaluate_qa",),
        "workflows.inducing": ("induce",),
        "workflows.injection": ("inject",),
        "workflows.models": ("load",),
        "workflows.outputs": ("write_sentences",),
        "workflows.parse_evaluation": ("evaluate_srl",),
        "workflows.parser_training": ("train_parser",),
        "workflows.sources": ("read_documents",),
        "workflows.teaching": ("merge", "train_llm"),
    }

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"framellm.{home}"), name)
        raise AttributeError(f"module 'framellm' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Annotation",
    "ChineseWhispers",
    "FramellmError",
    "Lexicon",
    "Role",
    "Sentence",
    "__version__",
    "corpus",
    "evaluate_clusters",
    "evaluate_qa",
    "evaluate_srl",
    "induce",
    "inject",
    "load",
    "load_discovery",
    "load_lexicon",
    "merge",
    "parse_documents",
    "questions",
    "read_documents",
    "read_sentences",
    "to_table",
    "train_llm",
    "train_parser",
    "train_tsdae",
    "write_lexicon",
    "write_sentences",
]
