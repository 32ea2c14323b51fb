"""The panels that show results, and the states that they all share."""

import shutil
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing
from functools import partial, wraps
from pathlib import Path
from typing import Any

import gradio as gr

import framellm
from framellm.annotation import Sentence
from framellm.app.jobs import Job, Stopped
from framellm.app.visitors import Visitor
from framellm.errors import FramellmError
from framellm.parsing.highlighting import stretches
from framellm.storage import BUNDLED
from framellm.templates import render_page

FILES = BUNDLED / "templates" / "pages" / "app"

EVENT: dict[str, Any] = {
    "api_visibility": "private",
    "show_progress": "hidden",
    "concurrency_limit": None,
    "trigger_mode": "multiple",
}
"""For every event. Jobs show their own progress and take their own turns."""


type Handler = Callable[..., Any]
_newest: dict[tuple[str, str], object] = {}


def drawing(name: str) -> Callable[[Handler], Handler]:
    """For handlers that take a `gr.Request`. On each open page, a new one ends the older ones that draw `name`."""

    def decorate(handler: Handler) -> Handler:
        @wraps(handler)
        async def run(*arguments: Any) -> AsyncIterator[Any]:
            key = next(a.session_hash for a in arguments if isinstance(a, gr.Request)), name
            _newest[key] = own = object()
            try:
                async with aclosing(handler(*arguments)) as steps:
                    async for shown in steps:
                        if _newest.get(key) is not own:
                            break
                        yield shown
                # Gradio sends a generator's last value again when it ends.
                if _newest.get(key) is not own:
                    yield gr.skip()
            finally:
                if _newest.get(key) is own:
                    del _newest[key]

        return run

    return decorate


def panel(name: str, html: str = "") -> Any:
    """Its `select` event comes from an element with `data-pick`, and its `click` from one with `data-frame`."""
    script = (FILES / "panel.js").read_text("utf-8")
    return gr.HTML(html, elem_id=name, elem_classes="view", js_on_load=script, apply_default_css=False)


def render(name: str, **values: object) -> str:
    return render_page(f"app/{name}.html", stretches=stretches, **values)


def hint(text: str) -> str:
    return render("message", kind="hint", text=text)


def failure(error: FramellmError) -> str:
    return render("message", kind="hint" if isinstance(error, Stopped) else "failure", text=str(error))


async def waiting(job: Job[Any]) -> AsyncIterator[str]:
    """The job's progress. Raises its error if it fails."""
    async for _ in job.ticks():
        yield render("progress", job=job)
    job.result()


async def showing(job: Job[Any], show: Callable[[Any], str]) -> AsyncIterator[str]:
    """Progress, and then the job's result or its error. The job stops if nobody is looking any more."""
    try:
        async for html in waiting(job):
            yield html
        yield show(job.result())
    except FramellmError as error:
        yield failure(error)
    finally:
        job.stop()


async def in_card(job: Job[Any], show: Callable[[Any], str], title: str = "") -> AsyncIterator[str]:
    """As `showing`. The card is emptied first, so that an earlier result cannot pass for this one."""
    try:
        yield render("card", title=title, html="")
        async for html in showing(job, show):
            yield render("card", title=title, html=html)
    finally:
        job.stop()


def sentence_links(visitor: Visitor, stem: str, sentences: Sequence[Sentence]) -> dict[str, str]:
    write = partial(framellm.write_sentences, sentences=sentences)
    return {kind: visitor.link(f"{stem}.{kind.lower()}", write) for kind in ("JSONL", "CSV")}


def zip_folder(folder: Path, path: Path) -> None:
    shutil.make_archive(str(path.with_suffix("")), "zip", folder)


def zip_saved(save: Callable[[str], object], path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        save(folder)
        zip_folder(Path(folder), path)
