"""Load, check and fill wordings.

`{name}` is a placeholder, `{A|B}` is a choice of two forms, and `{{` and `}}` are literal braces.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from framellm.annotation import Span
from framellm.errors import FramellmError
from framellm.formats.toml import read_toml
from framellm.storage import BUNDLED, PathLike, refuse_existing, write_text

if TYPE_CHECKING:
    import jinja2


BUILT_IN = BUNDLED / "templates"
_FIELD = re.compile(r"(\{\{|\}\}|\{[^{}]*\}|[{}])")


@dataclass(frozen=True)
class Wording:
    text: str
    id: str = ""

    @cached_property
    def _parts(self) -> list[str]:
        """Literal text at even positions, fields at odd ones."""
        return _FIELD.split(self.text)

    def fill(self, values: Mapping[str, str], second: bool = False) -> str:
        return self.locate(values, second)[0]

    def locate(self, values: Mapping[str, str], second: bool = False) -> tuple[str, dict[str, Span]]:
        """The filled text, and where each placeholder landed. Values are never read as wordings themselves."""
        text, spans = self._parts[0], {}
        for field, literal in zip(self._parts[1::2], self._parts[2::2], strict=True):
            inner = field[1:-1]
            if field in ("{{", "}}"):
                text += field[0]
            elif "|" in inner:
                text += inner.split("|")[second]
            else:
                spans[inner] = (len(text), len(text) + len(values[inner]))
                text += values[inner]
            text += literal
        return text, spans

    def faults(self, required: Collection[str], optional: Collection[str] = (), forms: bool = False) -> list[str]:
        """What is wrong with the wording. `forms` says whether `{A|B}` has a meaning here."""
        fields = [field for field in self._parts[1::2] if field not in ("{{", "}}")]
        allowed = [f"{{{name}}}" for name in (*required, *optional)]
        faults = [f"lacks {{{name}}}" for name in required if f"{{{name}}}" not in fields]
        for field in fields:
            if len(field) == 1:
                faults.append(f"has an unmatched {field} (write it twice for a literal brace)")
            elif "|" in field and not (forms and field.count("|") == 1):
                faults.append(f"has {field}, but takes {'two forms' if forms else 'one form'}")
            elif "|" not in field and field not in allowed:
                faults.append(f"has {field}, but may use only {', '.join(allowed) or 'plain text'}")
        return faults if self.text.strip() else ["is empty"]


class TemplateFolder:
    """The built-in wordings, with any file of the user's folder in place of the one of the same name."""

    def __init__(self, folder: PathLike | None = None) -> None:
        self.paths = {path.stem.casefold(): path for path in BUILT_IN.glob("*.toml")}
        if folder is None:
            return
        known = ", ".join(sorted(path.name for path in self.paths.values()))
        own = [path for path in Path(folder).glob("[!.]*") if ".toml" in path.name.lower() and path.name[-1] != "~"]
        if not own:
            raise FramellmError(f"{folder} holds no wordings. Start from a copy: framellm templates -o {folder}")
        for path in own:
            if path.stem.casefold() not in self.paths:
                raise FramellmError(f"{path} is not a file that framellm reads. Name it one of: {known}.")
            self.paths[path.stem.casefold()] = path

    def path(self, name: str) -> Path:
        return self.paths[name.casefold()]

    def read[T](self, name: str, kind: type[T]) -> T:
        try:
            return msgspec.convert(read_toml(self.path(name)), kind)
        except msgspec.ValidationError as error:
            raise FramellmError(f"{self.path(name)}: {error}. Compare it with the built-in file.") from None


def refuse_faults(faults: list[str]) -> None:
    if faults:
        raise FramellmError("\n  ".join(["The wordings need fixing:", *faults]))


def copy_templates(folder: PathLike, *, overwrite: bool = False) -> None:
    """Write the built-in wordings to a folder, to be edited."""
    copies = {Path(folder, path.name): path for path in BUILT_IN.glob("*.toml")}
    for copy in copies:
        refuse_existing(copy, overwrite)
    for copy, path in copies.items():
        write_text(copy, path.read_text("utf-8"))


def render_page(name: str, **values: object) -> str:
    return page(name).render(values)


def page(name: str) -> jinja2.Template:
    """A card or a report from `templates/pages`. HTML is escaped."""
    return _environment().get_template(name)


@cache
def _environment() -> jinja2.Environment:
    import jinja2

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(BUILT_IN / "pages"),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
