"""The Analyse tab: a text's frames and roles, and three views of one target."""

import json
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gradio as gr

import framellm
from framellm.annotation import Annotation, Sentence
from framellm.app.jobs import Job
from framellm.app.resources import Resources
from framellm.app.settings import MAX_TEXT, refuse_over
from framellm.app.views import EVENT, drawing, failure, hint, in_card, panel, render, sentence_links, waiting
from framellm.app.visitors import Visitors
from framellm.errors import FramellmError
from framellm.induction.targets import Target
from framellm.workflows.discovery import Discovery

_EXAMPLES = {
    "A sale": "Mara sold Jon her bike for fifty euros.",
    "The news": "Police arrested two men on Friday after thieves stole a painting from the city museum.",
    "One word, two frames": "The cook fired the waiter. The soldiers fired at the bridge.",
    "A verb of two words": "After the storm, he took off his coat and walked home.",
}
_YOURS = "The adapter that you trained"
_MORE = 0.1
_NEIGHBOURS = 4


def parse_text(resources: Resources, text: str, threshold: float | None) -> Job[list[Sentence]]:
    if not text.strip():
        raise FramellmError("There is no text. Type a sentence, or pick an example.")
    refuse_over(MAX_TEXT, len(text), "characters", "parse")
    parser = resources.parser()

    def parse() -> list[Sentence]:
        sentences: list[Sentence] = []
        framellm.parse_documents(parser.result(), Sentence(text=text), sentences.extend, threshold=threshold)
        return sentences

    return Job("Parsing", parse, after=[parser])


@dataclass
class _Desk:
    """What one open page is looking at."""

    targets: list[Target]
    chosen: Target | None = None


class AnalyseTab:
    def __init__(self, resources: Resources, visitors: Visitors) -> None:
        self._resources, self._visitors = resources, visitors
        self.desk = desk = gr.State(_Desk([]))
        text = gr.Textbox(
            label="Text",
            show_label=False,
            container=False,
            placeholder=f"Type or paste English text, of up to {MAX_TEXT:,} characters.",
            lines=3,
            max_lines=10,
            elem_id="text",
        )
        with gr.Row(elem_classes="actions"):
            button = gr.Button("Analyse", variant="primary", scale=0)
            more = gr.Checkbox(label="Find more targets", container=False, elem_id="more")
            examples = panel("examples", render("examples", examples=_EXAMPLES))
        rows = panel("rows", hint("Each frame that the text evokes will get a row here. Try an example."))
        with gr.Column(visible=False) as views:
            title = panel("chosen")
            with gr.Row(equal_height=True):
                candidates, placement = panel("candidates"), panel("placement")
            with gr.Row(equal_height=True):
                roles = panel("roles")
                with gr.Column(elem_id="llm"):
                    self.model = gr.Dropdown(self._models(None), label="Roles, by a language model", filterable=False)
                    reply = panel("reply")
        self.linking = (rows, candidates, placement)

        async def example(event: gr.EventData) -> str:
            return _EXAMPLES[event.value]

        analysing = (self._analyse, [text, more, desk], [rows, views])
        for change in (
            gr.on([button.click, text.submit, more.input], *analysing, **EVENT),
            examples.select(example, None, text, **EVENT).then(*analysing, **EVENT),
            rows.select(self._choose, desk, **EVENT),
        ):
            change.then(self._describe, desk, [title, roles], **EVENT)
            change.then(self._rank, desk, candidates, **EVENT)
            change.then(self._place, desk, placement, **EVENT)
            change.then(self._label, [desk, self.model], reply, **EVENT)
        self.model.input(self._label, [desk, self.model], reply, **EVENT)

    async def offer_models(self, request: gr.Request) -> Any:
        return gr.update(choices=self._models(self._visitors.of(request).adapter))

    def _models(self, adapter: Path | None) -> list[str]:
        return [*self._resources.settings.llms, *([_YOURS] if adapter else [])]

    @drawing("rows")
    async def _analyse(self, text: str | None, more: bool, desk: _Desk, request: gr.Request) -> AsyncIterator[Any]:
        targets: list[Target] = []
        desk.targets, desk.chosen = targets, None
        try:
            job = parse_text(self._resources, text or "", _MORE if more else None)
            async for html in waiting(job):
                yield html, gr.update(visible=False)
        except FramellmError as error:
            yield failure(error), gr.update(visible=False)
            return
        if desk.targets is targets:
            sentences, lexicon = job.result(), self._resources.lexicon()
            targets += (Target(s, annotation) for s in sentences for annotation in s.annotations or ())
            desk.chosen = max(targets, key=lambda t: (t.pos == "v", len(t.annotation.roles or ())), default=None)
            html = render(
                "rows",
                sentences=sentences,
                chosen=desk.chosen and desk.chosen.annotation,
                lexicon=lexicon.result() if lexicon.succeeded else None,
                links=sentence_links(self._visitors.of(request), "frames", sentences),
            )
            yield html, gr.update(visible=bool(targets))

    async def _choose(self, desk: _Desk, event: gr.EventData) -> None:
        desk.chosen = dict(enumerate(desk.targets)).get(int(event.value), desk.chosen)

    async def _describe(self, desk: _Desk) -> Any:
        return (render("chosen", target=desk.chosen), render("roles", target=desk.chosen)) if desk.chosen else ("", "")

    @drawing("candidates")
    async def _rank(self, desk: _Desk, _: gr.Request) -> AsyncIterator[str]:
        if target := desk.chosen:
            parser, lexicon = self._resources.parser(), self._resources.lexicon()
            job = Job("Weighing frames", lambda: parser.result().candidates(target.sentence, target.annotation))

            def show(chances: dict[str, float]) -> str:
                return render("candidates", chances=chances, lexicon=lexicon.result() if lexicon.succeeded else None)

            async for html in in_card(job, show, "Frame candidates"):
                yield html

    @drawing("placement")
    async def _place(self, desk: _Desk, _: gr.Request) -> AsyncIterator[str]:
        if target := desk.chosen:
            resources = self._resources
            encoder, seeds = resources.encoder(), resources.seeds()

            def place() -> Discovery:
                sentence = _alone(target.sentence, target.annotation)
                return framellm.induce(
                    [sentence], keep="targets", encoder=encoder.result(), lexicon=resources.settings.lexicon, runs=1
                )

            def show(found: Discovery) -> str:
                assert found.space
                return render("placement", cluster=found.frames[0], near=found.space.nearest_seeds(0, _NEIGHBOURS))

            job = Job("Clustering", place, resources.placing, after=[seeds])
            async for html in in_card(job, show, "Where clustering places it"):
                yield html

    @drawing("reply")
    async def _label(self, desk: _Desk, name: str, request: gr.Request) -> AsyncIterator[str]:
        source = self._visitors.of(request).adapter if name == _YOURS else name
        if (target := desk.chosen) and source and (name == _YOURS or name in self._resources.settings.llms):
            model, sentence = self._resources.llm(source), _alone(target.sentence, target.annotation)
            turn = self._resources.generating
            job = Job("Labelling roles", lambda: model.result().parse(sentence, keep="frames"), turn, after=[model])

            def show(labelled: Sentence) -> str:
                (annotation, *_) = labelled.annotations or ()
                return render("reply", text=labelled.text, annotation=annotation, reply=_indented(annotation))

            async for html in in_card(job, show):
                yield html


def _alone(sentence: Sentence, annotation: Annotation) -> Sentence:
    return replace(sentence, annotations=(annotation,))


def _indented(annotation: Annotation) -> str:
    try:
        return json.dumps(json.loads(annotation.reply or ""), indent=1, ensure_ascii=False)
    except ValueError, RecursionError:
        return annotation.reply or ""
