"""Score language models' roles: python eval/labelling.py slice|sample MODEL...

`slice` is the paper slice, in both modes. `sample` is a fixed random 1,000 of the test split's instances.
"""

import random
import sys
from dataclasses import replace

import framellm
from framellm import Sentence
from framellm.metrics.roles import score_roles
from framellm.parsing.options import MODES
from framellm.qa.frames import choose_frames
from framellm.workflows.evaluation import frame_slice, score_baselines
from framellm.workflows.tables import srl_table
from reporting import begin, markdown

SAMPLE = 1000


def sample() -> list[Sentence]:
    """Of all the instances, also those that have no role."""
    instances = [replace(s, annotations=(a,)) for s in framellm.corpus("test") for a in s.annotations or ()]
    return [instances[at] for at in sorted(random.Random(0).sample(range(len(instances)), SAMPLE))]


def main(part: str, *names: str) -> None:
    begin("Role labelling by language models", f"eval/labelling.py {part} {' '.join(names)}")
    lexicon = framellm.load_lexicon()
    seen = {frame.name for frame in choose_frames(lexicon, "paper", None)[0]}
    gold, modes = {"slice": (frame_slice(framellm.corpus("test"), seen), MODES), "sample": (sample(), MODES[:1])}[part]
    report = {}
    for name in names:
        model = framellm.load(name)
        for mode in modes:
            report[f"{name}, `{mode}`"] = scores = score_roles(gold, model.parse(gold, keep="frames", mode=mode))
    print(markdown(srl_table(report | score_baselines(gold, lexicon))), f"    {scores.signature}", sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
