"""From text to known and new frames."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from framellm.annotation import Level
from framellm.errors import FramellmError
from framellm.framenet.loading import Sentences, load_lexicon
from framellm.induction.graph import Labels
from framellm.induction.memory import Inventory
from framellm.induction.outcome import interpret, run_method
from framellm.induction.problem import Problem
from framellm.induction.search import ALPHAS, search
from framellm.induction.seeds import Seeds, Tags, given_seeds, lexicon_seeds
from framellm.induction.settings import ENCODER, METHOD, RUNS, Grouping, Method, Settings, Strategy, choose_settings
from framellm.induction.space import Space
from framellm.induction.targets import (
    Target,
    choose_pos,
    key_of,
    listed_frames,
    targets_of,
    with_tagged_targets,
)
from framellm.lexicon import Lexicon
from framellm.metrics.clusters import score_clusters
from framellm.parsing.lemmas import check_language
from framellm.parsing.options import BUILT_IN_PARSER
from framellm.progress import log
from framellm.storage import PathLike
from framellm.workers import Workers
from framellm.workflows.discovery import ALL_GOLD, Discovery
from framellm.workflows.discovery_folder import run_of
from framellm.workflows.embedding import Encoder, ParserEncoder, TargetFinder, load_encoder, own_vectors, vectors_of
from framellm.workflows.models import Model
from framellm.workflows.shipped import portable_name
from framellm.workflows.sources import Source, read_source


def induce(
    sentences: Source,
    *,
    labelled: Sentences | None = None,
    exemplars: Sentences | None = None,
    lexicon: Lexicon | PathLike | None = None,
    method: Method = METHOD,
    novelty: float | None = None,
    alpha: float | None = None,
    local_threshold: float | None = None,
    threshold: float | None = None,
    strategy: Strategy | None = None,
    regularisation: float | None = None,
    dev: Sentences | None = None,
    encoder: PathLike | Encoder | None = None,
    parser: PathLike | ParserEncoder | None = None,
    vectors: PathLike | ArrayLike | None = None,
    pos: str | Sequence[str] | None = None,
    group_by: Grouping | None = None,
    language: str = "en",
    keep: Level | None = None,
    seed: int = 0,
    runs: int = RUNS,
    ray: str | None = None,
    **reading: Any,
) -> Discovery:
    """Give every target that no person has labelled a known frame or a new one, and rank what that finds.

    Seeds are `labelled`, `exemplars` and people's labels in `sentences`, or else the lexicon's sentences; `labelled=[]`
    means none. `reading` is as for `read_documents`. docs/induction.md has the rest.
    """
    changes = {"local_threshold": local_threshold, "threshold": threshold, "regularisation": regularisation}
    settings = choose_settings(method, novelty=novelty, alpha=alpha, strategy=strategy, **changes)
    guided, workers, path = method == "guided", Workers(ray), None if isinstance(lexicon, Lexicon) else lexicon
    if vectors is not None and (labelled or exemplars or dev is not None or alpha is not None):
        raise FramellmError(
            "With --vectors, seeds come from the input alone. Leave out --labelled, --exemplars, --dev and --alpha."
        )
    if guided and dev is not None:
        raise FramellmError("The method guided calibrates itself on the seeds. Add --dev's sentences to --labelled.")
    if runs < 1:
        raise FramellmError(f"runs is {runs}. Give 1 or more.")
    check_language(language)
    tags = choose_pos(pos or ("v,n,a" if guided else "v"))
    inputs = list(read_source(sentences, path, keep=keep, language=language, **reading))
    if vectors is None:
        embedder = load_encoder(encoder or _default_encoder(guided, language, parser))
        if not parser and (isinstance(embedder, ParserEncoder) or language == "en"):
            parser = embedder if isinstance(embedder, ParserEncoder) else BUILT_IN_PARSER
        inputs = TargetFinder(tags, language, parser)(inputs, workers)
    else:
        inputs = [with_tagged_targets(sentence, tags, language) for sentence in inputs]
    targets = targets_of(inputs)
    if targets and all(target.label for target in targets):
        raise FramellmError(ALL_GOLD)

    given = labelled is not None or exemplars is not None or vectors is not None
    unaided = not given and settings.uses_seeds and not any(t.label for t in targets)
    english = guided and vectors is None and language == "en"
    loaded = load_lexicon(lexicon) if unaided or lexicon is not None or english else None
    if unaided and targets:
        # An input that is part of the lexicon's own text must not find its answers among the seeds.
        asked = {(target.sentence.text, target.spans) for target in targets}
        seeds = default_seeds({target.pos for target in targets}, lexicon, embedder, guided)
        seeds = seeds.where(lambda seed: (seed.sentence.text, seed.spans) not in asked)
    else:
        seeds = Seeds(given_seeds(labelled or (), path), given_seeds(exemplars or (), path)) if targets else Seeds()
    everyone = targets + seeds.all
    group_by = group_by or ("unit" if guided and all(target.annotation.unit for target in everyone) else "lemma")

    def group(target: Target) -> str:
        return target.group(group_by, language)

    if vectors is not None:
        space = own_vectors(vectors, len(targets))
    else:
        if dev is not None:
            gold = given_seeds(dev, path)
            settings = _tune(settings, [t for t in everyone if t.label], gold, embedder, group, alpha, seed)
        space = vectors_of(everyone, embedder, workers)(settings.alpha)
    groups, labels = list(map(group, everyone)), [target.label for target in everyone]
    lemmas, listed = list(map(cache(key_of), groups)), listed_frames(loaded or (), group_by)
    problem = Problem(lemmas, labels, listed, len(seeds.others)) if guided else Problem(groups, labels)
    outcome = run_method(space, problem, settings, [(seed + run) % 2**63 for run in range(runs)], workers)
    known = sorted({*filter(None, labels), *(frame.name for frame in loaded or ())})
    findings, memory = interpret(everyone, len(targets), lemmas, problem, outcome, Inventory([], known, listed))
    return Discovery(
        run=run_of(memory),
        settings=outcome.settings,
        encoder=portable_name(embedder.name) if vectors is None else None,
        parser=portable_name(parser.name if isinstance(parser, ParserEncoder) else parser)
        if parser and vectors is None
        else None,
        lexicon=None if path is None else os.fspath(Path(path).expanduser().resolve()),
        lexicon_fingerprint=loaded.fingerprint if loaded else None,
        group_by=group_by,
        language=language,
        pos=tags,
        seed=seed,
        seeds=sum(map(bool, labels)),
        findings=findings,
        inputs=inputs,
        memory=memory,
        space=Space(everyone, outcome.space, len(targets)),
    )


def default_seeds(tags: Tags, lexicon: Lexicon | PathLike | None, encoder: Encoder, guided: bool = True) -> Seeds:
    """The lexicon's own. One without sentences, such as a grown one, borrows those that the built-in parser knows."""

    def of(source: PathLike | None) -> Seeds:
        return lexicon_seeds(tags, source, exemplars=guided, dev=guided and isinstance(encoder, ParserEncoder))

    own = Seeds() if isinstance(lexicon, Lexicon) else of(lexicon)
    if own.all or lexicon is None or encoder.name != BUILT_IN_PARSER:
        return own
    both = load_lexicon(lexicon), Model(BUILT_IN_PARSER).lexicon
    units = set.intersection(*({(frame.name, unit.name) for frame in one for unit in frame.units} for one in both))
    return of(None).where(lambda seed: (seed.label, seed.annotation.unit) in units) if units else own


def _default_encoder(guided: bool, language: str, parser: PathLike | ParserEncoder | None) -> PathLike | Encoder:
    if language not in ("en", "none") and not (guided and parser):
        raise FramellmError(
            f"Our encoders are for English. For {language!r}, pass --encoder FacebookAI/xlm-roberta-base."
        )
    return (parser or BUILT_IN_PARSER) if guided else ENCODER


def _tune(
    settings: Settings,
    seeds: list[Target],
    dev: list[Target],
    encoder: Encoder,
    group: Callable[[Target], str],
    alpha: float | None,
    seed: int,
) -> Settings:
    held_out = {(target.sentence.text, target.spans) for target in dev}
    kept = [t for t in seeds if settings.uses_seeds and (t.sentence.text, t.spans) not in held_out]
    problem = Problem([group(target) for target in dev + kept], [None] * len(dev) + [t.label for t in kept])
    gold = [target.label or "" for target in dev]

    def score(labels: Labels) -> float:
        return score_clusters(gold, labels[: len(dev)].tolist()).bcubed_f

    best, value = search(
        vectors_of(dev + kept, encoder), problem, settings, score, ALPHAS if alpha is None else [alpha], seed
    )
    log.info("The best settings reach B³ F %.3f on dev: %s.", value, best)
    return best
