"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from framellm.annotation import Level
from framellm.errors import FramellmError
from framellm.parsing import options as parsing
from framellm.workflows.defaults import RECIPES

LexiconPath = Annotated[
    Path | None, Option("--lexicon", help="In place of FrameNet: Berkeley XML, JSON, or a spreadsheet.")
]
Templates = Annotated[Path | None, Option("--templates", help="A folder of your own wordings.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace finished output.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Folder = Annotated[Path, Option("--output", "-o", help="The folder to write.")]
SentenceFile = Annotated[
    Path | None, Option("--output", "-o", help="A file to write: .jsonl, .csv, .tsv, .xlsx, .parquet, .html or .conll.")
]
Runtime = Annotated[parsing.Runtime, Option("--runtime", help="Parser: auto is torch with a GPU, and else int8.")]
MODEL = "A Hugging Face id, a model or adapter folder, or a server's URL."
Model = Annotated[str, Option("--model", help=MODEL)]
Base = Annotated[str | None, Option("--base", help="Where the adapter's base model is now, if it has moved.")]
Keep = Annotated[Level | None, Option("--keep", help="First drop what the input has beyond this level.")]
Labelled = Annotated[str | None, Option("--labelled", help="The seeds: sentences with people's frames.")]
Exemplars = Annotated[str | None, Option("--exemplars", help="More seeds: sentences picked to show a unit.")]
Conllu = Annotated[Path | None, Option("--conllu", help="The sentences of a SemEval-2019 input.")]
TextColumn = Annotated[str | None, Option("--text-column", help="The column that holds the text.")]
Split = Annotated[bool, Option("--split/--no-split", help="Split into sentences, or take each row or line as one.")]
Encoding = Annotated[str | None, Option("--encoding", help="Needed if it is not Unicode or Windows-1252.")]
Vectors = Annotated[Path | None, Option("--vectors", help="Your own vectors: a .npy file with one row a target.")]
Ray = Annotated[str | None, Option("--ray", metavar="ADDRESS", help="Do the work on this Ray cluster.")]
Drafter = Annotated[str | None, Option("--llm", help="A language model that drafts definitions of new frames.")]

_RECIPES = ", ".join(path.stem for path in sorted(RECIPES.glob("*.toml")))
RecipeName = Annotated[str, Option("--recipe", help=f"{_RECIPES}, or a file.")]
BaseModel = Annotated[
    str | None, Option("--model", help="The model to tune: a Hugging Face id, a folder, or an adapter to go on from.")
]
Frames = Annotated[str | None, Option("--frames", help="The frames to teach: paper, all, or A,B.")]
Unseen = Annotated[str | None, Option("--unseen", help="Frames to test and never teach: paper, none, or A,B.")]
Seed = Annotated[int | None, Option("--seed", help="The seed of everything random.")]
Epochs = Annotated[float | None, Option("--epochs", help="Passes over the training rows.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any recipe setting, such as training.rank=8.")
]


def recipe_changes(assignments: list[str] | None, epochs: float | None, **flags: Any) -> dict[str, Any]:
    """A value is read as TOML where it can be, so that `["a", "b"]` is a list, and is otherwise text."""
    import tomllib

    changes = flags | {"training.epochs": epochs}
    for assignment in assignments or ():
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise FramellmError(f"--set {assignment} has no value. Write it like --set training.rank=8.")
        try:
            changes[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            changes[key] = value
    return changes
