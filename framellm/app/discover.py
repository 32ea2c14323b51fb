"""The Discover tab: from a corpus to findings, and from those to a larger lexicon."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

import framellm
from framellm.annotation import Sentence
from framellm.app.jobs import Job
from framellm.app.resources import Resources
from framellm.app.settings import MAX_CORPUS, MAX_SENTENCES, MAX_UPLOAD_MB, refuse_over
from framellm.app.views import EVENT, drawing, failure, hint, panel, render, sentence_links, showing, zip_saved
from framellm.app.visitors import Visitors
from framellm.errors import FramellmError
from framellm.formats.documents import SUFFIXES, DocumentReader
from framellm.induction.targets import Target, targets_of
from framellm.progress import bar
from framellm.storage import BUNDLED
from framellm.workflows.discovery import Discovery
from framellm.workflows.embedding import ParserEncoder

_WORD_CLASSES = {"verbs": "v", "nouns": "n", "adjectives": "a"}
_MAX_DOTS, _MAX_NAME = 2000, 100


@dataclass
class _Desk:
    """One open page's work. The map is kept, so that moving the slider costs only the clustering."""

    job: Job[Any] | None = None
    mapped: tuple[object, list[list[float]]] = (None, [])
    found: Discovery | None = None
    chosen: int | None = None
    reviewed: bool = False
    warned: bool = False

    def stop(self) -> None:
        if self.job:
            self.job.stop()

    def members(self) -> list[tuple[Target, int | None]]:
        """Each target, with the id of its finding."""
        assert self.found
        return list(zip(targets_of(self.found.sentences), self.found.finding_ids, strict=True))


class DiscoverTab:
    def __init__(self, resources: Resources, visitors: Visitors) -> None:
        self._resources, self._visitors = resources, visitors
        self.desk = desk = gr.State(_Desk(), delete_callback=_Desk.stop)
        with gr.Row(equal_height=True):
            text = gr.Textbox(
                label="Corpus",
                placeholder=f"Paste up to {MAX_SENTENCES:,} sentences, or upload a file.",
                lines=6,
                max_lines=6,
                scale=2,
                elem_id="corpus",
            )
            with gr.Column(scale=1):
                label = f"Or a file: text, CSV, XLSX or JSONL, up to {MAX_UPLOAD_MB} MB"
                file = gr.File(label=label, file_types=list(SUFFIXES), height=130, elem_id="upload")
                column = gr.Textbox(label="Text column", placeholder="Its text column, if unclear", container=False)
        with gr.Row():
            kinds = gr.CheckboxGroup(list(_WORD_CLASSES.items()), value=list(_WORD_CLASSES.values()), label="Targets")
            novelty = gr.Slider(
                -5, 5, 0, step=0.5, label="Novelty", info="Higher makes more new frames.", min_width=260
            )
        with gr.Row(elem_classes="actions"):
            button = gr.Button("Discover", variant="primary", scale=0)
            cancel, sample = gr.Button("Cancel", scale=0), gr.Button("Use the sample", scale=0)
        found = panel(
            "found", hint("Discover finds the frames and words that the lexicon lacks. Try it on the sample.")
        )
        self.cluster = panel("cluster")
        with gr.Row(elem_classes="actions", visible=False) as actions:
            accept, reject = gr.Button("Accept", variant="primary", scale=0), gr.Button("Reject", scale=0)
            advice = "A new name, or that of another frame to merge into"
            name = gr.Textbox(label="Frame", container=False, placeholder=advice, max_lines=1, elem_id="name")
            rename = gr.Button("Rename", scale=0)

        def fill() -> tuple[str, None]:
            return (BUNDLED / "data" / "sample-corpus.txt").read_text("utf-8"), None

        inputs, views = [desk, text, file, column, kinds, novelty], [found, self.cluster]
        button.click(self._discover, inputs, [*views, actions], **EVENT)
        novelty.release(self._adjust, inputs, [*views, actions], **EVENT)
        sample.click(fill, None, [text, file], **EVENT)
        file.upload(lambda: "", None, text, **EVENT)
        cancel.click(_Desk.stop, desk, **EVENT)
        found.select(self._open, desk, [self.cluster, actions], **EVENT)
        accept.click(self._accept, desk, views, **EVENT)
        reject.click(self._reject, desk, views, **EVENT)
        gr.on([rename.click, name.submit], self._rename, [desk, name], views, **EVENT)

    async def _adjust(self, request: gr.Request, desk: _Desk, *inputs: Any) -> AsyncIterator[Any]:
        if desk.job and not desk.reviewed:
            async for shown in self._discover(request, desk, *inputs):
                yield shown
        else:
            yield gr.skip()

    @drawing("found")
    async def _discover(self, request: gr.Request, desk: _Desk, *inputs: Any) -> AsyncIterator[Any]:
        if desk.reviewed and not desk.warned:
            desk.warned = True
            advice = "A new run drops your decisions. Download what you need, and then press Discover again."
            yield gr.skip(), failure(FramellmError(advice)), gr.update(visible=False)
            return
        text, file, column, kinds, novelty = inputs
        resources = self._resources
        parser, encoder = resources.parser(), resources.encoder()

        def discover() -> Discovery:
            found = framellm.induce(
                sentences := reading.result(),
                keep="text",
                pos=kinds,
                novelty=novelty,
                parser=ParserEncoder(parser.result()),
                encoder=encoder.result(),
                lexicon=resources.settings.lexicon,
            )
            if not (found.space and found.findings):
                advice = "The parser found no target of those kinds. Give more text, or tick more kinds."
                raise FramellmError(next((sentence.error for sentence in found.sentences if sentence.error), advice))
            if (sentences, kinds) != desk.mapped[0]:
                with bar("Drawing the map", "maps"):
                    desk.mapped = (sentences, kinds), found.space.points(_step(found.space.size)).tolist()
            return found

        def read() -> list[Sentence]:
            if not kinds:
                raise FramellmError("No kind of target is chosen. Tick verbs, nouns or adjectives.")
            return _read(text or "", file and Path(file), (column or "").strip() or None)

        def show(found: Discovery) -> str:
            desk.found, desk.chosen, desk.reviewed = found, None, False
            return self._findings(desk, request)

        desk.stop()
        reading = Job("Reading", read)
        desk.job = Job("Discovering", discover, resources.discovering, after=[reading, resources.seeds()])
        async for html in showing(desk.job, show):
            yield html, "", gr.update(visible=False)

    def _findings(self, desk: _Desk, request: gr.Request) -> str:
        found, visitor, members = desk.found, self._visitors.of(request), desk.members()
        assert found
        links = sentence_links(visitor, "discovered", found.sentences)
        links["The run"] = visitor.link("found.zip", partial(zip_saved, found.save))
        if any(finding.status == "accepted" for finding in found.findings):
            for title, name in (("Lexicon", "lexicon.json"), ("Lexicon as XML", "lexicon.zip")):
                links[title] = visitor.link(name, partial(_write_grown, found))
        return render(
            "found",
            found=found,
            chosen=desk.chosen,
            dots=zip(members[:: _step(len(members))], desk.mapped[1], strict=False),
            failed=[sentence.error for sentence in found.sentences if sentence.error],
            links=links,
        )

    async def _open(self, desk: _Desk, event: gr.EventData) -> Any:
        if not desk.found or not str(event.value).isdecimal() or not 0 < int(event.value) <= len(desk.found.findings):
            return gr.skip()
        desk.chosen = int(event.value)
        return _finding(desk), gr.update(visible=True)

    async def _accept(self, desk: _Desk, request: gr.Request) -> Any:
        return self._review(desk, request, Discovery.accept)

    async def _reject(self, desk: _Desk, request: gr.Request) -> Any:
        return self._review(desk, request, Discovery.reject)

    async def _rename(self, desk: _Desk, name: str | None, request: gr.Request) -> Any:
        return self._review(desk, request, lambda found, id: found.rename(id, (name or "")[:_MAX_NAME]))

    def _review(self, desk: _Desk, request: gr.Request, step: Callable[[Discovery, int], Discovery]) -> Any:
        if not desk.found or not desk.chosen:
            return gr.skip()
        try:
            desk.found, desk.reviewed, desk.warned = step(desk.found, desk.chosen), True, False
        except FramellmError as error:
            return gr.skip(), _finding(desk) + failure(error)
        return self._findings(desk, request), _finding(desk)


def _finding(desk: _Desk) -> str:
    assert desk.found and desk.chosen
    finding = desk.found.finding(desk.chosen)
    nearest = next((frame.nearest for frame in desk.found.frames if frame.name == finding.frame), {})
    members = [target for target, id in desk.members() if id == finding.id]
    return render("cluster", finding=finding, members=members, nearest=nearest)


def _step(targets: int) -> int:
    return -(-targets // _MAX_DOTS)


def _write_grown(found: Discovery, path: Path) -> None:
    framellm.write_lexicon(path, found.grow())


def _read(text: str, file: Path | None, column: str | None) -> list[Sentence]:
    """Stops at the limits, since a small file may hold much more."""
    if bool(text.strip()) == bool(file):
        cause = "There is both a text and a file. Clear one" if file else "There is no corpus. Paste one"
        raise FramellmError(f"{cause}, or use the sample.")
    reader, sentences, size = DocumentReader(text_column=column), [], 0
    try:
        for sentence in reader.read(file) if file else reader.sentences(Sentence(text=text)):
            sentences.append(sentence)
            refuse_over(MAX_SENTENCES, len(sentences), "sentences", "induce")
            refuse_over(MAX_CORPUS, size := size + len(sentence.text), "characters", "induce")
    except FramellmError as error:
        message = str(error).replace(str(file), file.name) if file else str(error)
        raise FramellmError(message.replace("--text-column", "the box under the file")) from None
    return sentences
