"""The Teach tab: a dataset, a training run, its report, and a question to both models."""

import math
import shutil
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

import framellm
from framellm.app.jobs import Job, Stopped, in_process
from framellm.app.resources import Resources
from framellm.app.settings import MAX_EPOCHS, MAX_FRAMES, MAX_TEXT, refuse_over
from framellm.app.views import EVENT, drawing, failure, hint, in_card, panel, render, showing, zip_folder, zip_saved
from framellm.app.visitors import Training, Visitor, Visitors
from framellm.errors import FramellmError
from framellm.qa.dataset import Dataset
from framellm.qa.frames import choose_frames
from framellm.qa.tasks import TASKS, choose_tasks
from framellm.storage import digest
from framellm.workflows.recipe import load_recipe
from framellm.workflows.report import loss_plot
from framellm.workflows.shipped import BUILT_IN_LLM
from framellm.workflows.teaching import dataset_of


class TeachTab:
    def __init__(self, resources: Resources, visitors: Visitors) -> None:
        self._resources, self._visitors = resources, visitors
        recipe = resources.recipe
        with gr.Row():
            self.frames, self.unseen = (
                gr.Dropdown(
                    [], multiselect=True, max_choices=MAX_FRAMES, label=label, info=info, elem_id=name, min_width=280
                )
                for name, label, info in (
                    ("seen", "Frames to teach", "Type to find one."),
                    ("unseen", "Frames to hold out", "Tested, and never taught."),
                )
            )
            start = min(MAX_EPOCHS, math.ceil(recipe.training.epochs))
            epochs = gr.Slider(1, MAX_EPOCHS, start, step=1, label="Epochs", info="Passes over the dataset.")
        with gr.Accordion("Tasks", open=False):
            names = [(task.asks[0].upper() + task.asks[1:], name) for name, task in TASKS.items()]
            tasks = gr.CheckboxGroup(names, value=[task.name for task in choose_tasks(recipe.tasks)], container=False)
        with gr.Row(elem_classes="actions"):
            preview = gr.Button("Preview the dataset", scale=0)
            train = gr.Button("Train", variant="primary", scale=0, visible=resources.settings.training)
            stop = gr.Button("Stop", scale=0, visible=resources.settings.training)
        self.followed = panel("run")
        dataset = panel("dataset", hint(f"Choose frames, and see the questions that would teach {recipe.model}."))
        with gr.Row(elem_classes="actions", visible=resources.settings.training):
            question = gr.Textbox(
                label="Question", container=False, placeholder="Ask both models: Define the Theft frame.", max_lines=1
            )
            ask = gr.Button("Ask", scale=0)
        with gr.Row(equal_height=True):
            before, after = panel("before"), panel("after")

        choices = [self.frames, self.unseen, tasks, epochs]
        preview.click(self._preview, choices, dataset, **EVENT)
        train.click(self._train, choices, self.followed, **EVENT)
        stop.click(self._stop, **EVENT)
        gr.on([ask.click, question.submit], self._ask_base, question, before, **EVENT)
        gr.on([ask.click, question.submit], self._ask_tuned, question, after, **EVENT)

    async def offer_frames(self, seen: list[str] | None, unseen: list[str] | None) -> Any:
        """The recipe's frames are the first choice, where the lexicon has them."""
        job, recipe = self._resources.lexicon(), self._resources.recipe
        async for _ in job.ticks():
            pass
        if not job.succeeded or seen or unseen:
            return gr.skip()
        try:
            sides = choose_frames(job.result(), recipe.frames, recipe.unseen)
        except FramellmError:
            sides = [], []
        names = sorted(frame.name for frame in job.result())
        return tuple(gr.update(choices=names, value=[frame.name for frame in side[:MAX_FRAMES]]) for side in sides)

    @drawing("run")
    async def follow(self, request: gr.Request) -> AsyncIterator[str]:
        visitor = self._visitors.of(request)
        if not (training := visitor.training):
            yield ""
            return
        job, steps = training.job, 1
        async for _ in job.ticks():
            steps = (job.progress.figures and job.progress.total) or max([steps, *(at for at, _ in job.curves["loss"])])
            yield render("training", job=job, plot=loss_plot(job.curves["loss"], job.curves["validation"], steps))
        try:
            yield render("report", report=job.result(), folder=training.folder, links=_links(visitor, training.folder))
        except Stopped:
            yield hint("Stopped. Train again with the same choices, and it goes on from its last checkpoint.")
        except FramellmError as error:
            yield failure(error)

    def _settings(self, seen: list[str] | None, unseen: list[str] | None, tasks: list[str], epochs: int) -> Any:
        if not seen:
            raise FramellmError("No frame is chosen. Pick some under “Frames to teach”.")
        refuse_over(MAX_FRAMES, len(seen) + len(unseen or ()), "frames", "inject")
        refuse_over(MAX_EPOCHS, epochs, "epochs", "inject")
        chosen = {"frames": sorted(seen), "unseen": sorted(unseen or ()), "tasks": sorted(tasks)}
        return chosen | {"training.epochs": epochs, "lexicon": self._resources.settings.lexicon}

    @drawing("dataset")
    async def _preview(self, request: gr.Request, *choices: Any) -> AsyncIterator[str]:
        def show(dataset: Dataset) -> str:
            link = self._visitors.of(request).link("dataset.zip", partial(zip_saved, dataset.save))
            return render("dataset", dataset=dataset, tasks=TASKS, links={"Dataset": link})

        def write() -> Dataset:
            return dataset_of(load_recipe(self._resources.settings.recipe, self._settings(*choices)))

        async for html in showing(Job("Writing questions", write), show):
            yield html

    async def _train(self, request: gr.Request, *choices: Any) -> AsyncIterator[str]:
        visitor, owner = self._visitors.of(request), self._resources.settings
        try:
            if not owner.training:
                raise FramellmError("The app's owner has turned training off. Download the dataset instead.")
            settings = self._settings(*choices)
        except FramellmError as error:
            yield failure(error)
            return
        if not (visitor.training and visitor.training.job.running):
            folder = owner.output / digest((visitor.token, self._resources.recipe, settings))
            work = partial(in_process, partial(framellm.inject, owner.recipe, output=folder, settings=settings))
            visitor.earlier_adapter = visitor.adapter
            visitor.training = Training(Job("Teaching", work, self._resources.training), folder)
        async for html in self.follow(request):
            yield html

    async def _stop(self, request: gr.Request) -> None:
        if training := self._visitors.of(request).training:
            training.job.stop()

    @drawing("before")
    async def _ask_base(self, question: str | None, _: gr.Request) -> AsyncIterator[str]:
        name = self._resources.recipe.model if self._resources.settings.training else None
        async for html in self._answer(question, name, "The base model"):
            yield html

    @drawing("after")
    async def _ask_tuned(self, question: str | None, request: gr.Request) -> AsyncIterator[str]:
        own, offered = self._visitors.of(request).adapter, self._resources.settings.llms
        name = own or (BUILT_IN_LLM if BUILT_IN_LLM in offered else None)
        async for html in self._answer(
            question, name, f"{name}, until you train" if name != own else "The tuned model"
        ):
            yield html

    async def _answer(self, question: str | None, name: str | Path | None, title: str) -> AsyncIterator[str]:
        if not name:
            yield render("card", title=title, html=hint("Train first, and its answer will stand here."))
            return
        model, text = self._resources.llm(name), question or ""

        def ask() -> str:
            refuse_over(MAX_TEXT, len(text), "characters", "ask")
            return model.result().ask(text)

        job = Job("Answering", ask, self._resources.generating, after=[model])
        async for html in in_card(job, lambda answer: render("message", kind="answer", text=answer), title):
            yield html


def _links(visitor: Visitor, folder: Path) -> dict[str, str]:
    return {
        "Adapter": visitor.link("adapter.zip", partial(zip_folder, folder / "adapter")),
        "Report": visitor.link("report.html", partial(shutil.copy, folder / "report.html")),
    }
