"""Write commands.md and api.md from the code: python docs/reference.py"""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer

import framellm
from framellm.cli.main import app
from framellm.workflows.discovery import Discovery
from framellm.workflows.models import Model

MODEL_MEMBERS = ("lexicon", "ask", "parse", "candidates")


def commands(command: Any, name: str) -> Iterator[str]:
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}".strip())
    if not hasattr(command, "commands"):
        rows = "".join(map(row, command.params))
        yield f"## {name}\n\n{command.help}\n\n| | | Default |\n|---|---|---|\n{rows}"


def row(parameter: Any) -> str:
    flags = [flag for flag in (*parameter.opts, *parameter.secondary_opts) if flag.startswith("-")]
    spelling = ", ".join(flags) or (parameter.metavar or parameter.name).strip("[]").upper()
    text, _, default = (parameter.help or "").removesuffix("]").partition("[default: ")
    kind = parameter.type_descriptor.annotation
    if choices := [choice for own in (kind, *get_args(kind)) if get_origin(own) is Literal for choice in get_args(own)]:
        text = f"{text.strip()} One of `{'`, `'.join(choices)}`."
    if flags and parameter.metavar:
        spelling += f" {parameter.metavar}"
    if parameter.secondary_opts:
        default = f"`{flags[0 if parameter.default else -1]}`"
    elif parameter.default is not None and not isinstance(parameter.default, bool):
        default = f"`{parameter.default}`"
    return f"| `{spelling}` | {text.strip()} | {'required' if parameter.required else default} |\n"


def call(name: str, value: Any) -> str:
    """Without the types, which an editor shows."""
    signature = inspect.signature(value)
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    return f"`{name}{signature.replace(parameters=parameters, return_annotation=signature.empty)}`"


def entry(name: str, value: Any) -> str:
    text = inspect.cleandoc(value.__doc__ or "")
    if not inspect.isclass(value):
        return f"## {name}\n\n{call(f'framellm.{name}', value)}\n\n{text}\n"
    lines = [f"- Fields: `{'`, `'.join(fields)}`\n"] if (fields := getattr(value, "__dataclass_fields__", ())) else []
    if value is framellm.ChineseWhispers:
        lines.append(f"- {call(name, value)}\n")
    for key, member in vars(value).items():
        public = key in MODEL_MEMBERS if value is Model else not key.startswith("_")
        if public and (inspect.isfunction(member) or "property" in type(member).__name__):
            shown = call(key, member) if inspect.isfunction(member) else f"`{key}`"
            lines.append(" ".join(["-", shown, *(member.__doc__ or "").split()]) + "\n")
    return "\n".join(filter(None, [f"## {name}\n", text and f"{text}\n", "".join(lines)]))


def pages() -> dict[str, str]:
    names = {name: getattr(framellm, name) for name in framellm.__all__ if name != "__version__"}
    names |= {"Model": Model, "Discovery": Discovery}
    entries = (entry(name, names[name]) for name in sorted(names, key=lambda name: (name[0].isupper(), name)))
    return {
        "commands.md": "\n".join(
            ["# Commands\n\nWritten by `python docs/reference.py`.\n", *commands(typer.main.get_command(app), "")]
        ),
        "api.md": "\n".join(
            [
                "# The Python API\n\nWritten by `python docs/reference.py`. Only these names are kept stable. "
                "`load` gives a `Model`, and `induce` a `Discovery`.\n",
                *entries,
            ]
        ),
    }


if __name__ == "__main__":
    for file, page in pages().items():
        Path(__file__).with_name(file).write_text(page, encoding="utf-8")
