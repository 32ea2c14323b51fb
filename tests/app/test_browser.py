"""Every tab's main job, in Chromium, against `python app.py` with tiny models."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect, sync_playwright

from framellm.formats.sentences import from_json
from stories import stories
from tiny import MINI

pytestmark = pytest.mark.browser
expect.set_options(timeout=120_000)

LATE_CLOSE = """
const plain = window.fetch;
window.fetch = async (...request) => {
  const response = await plain(...request);
  if (!response.url.includes("queue/data")) return response;
  const transform = async (line, out) => {
    if (line.includes("close_stream")) await new Promise((done) => setTimeout(done, 2000));
    out.enqueue(line);
  };
  const lines = (text, out) => text.split(/(?<=\\n\\n)/).forEach((line) => out.enqueue(line));
  const steps = [new TransformStream({ transform: lines }), new TransformStream({ transform })];
  const all = [new TextDecoderStream(), ...steps, new TextEncoderStream()];
  return new Response(all.reduce((body, step) => body.pipeThrough(step), response.body), response);
};
"""
MARKUP = "<script>window.ran=1</script><img src=x onerror=window.ran=1> ${window.ran=1} {{value}}"


@pytest.fixture(scope="module")
def address(tmp_path_factory, parser_folder, llama, embedder):
    folder = tmp_path_factory.mktemp("app")
    recipe = {"model": llama, "embedder": embedder, "frames": ["Lending"], "unseen": ["Sailing"], "srl_modes": []}
    lines = [f"{key} = {json.dumps(value)}" for key, value in recipe.items()]
    (folder / "recipe.toml").write_text("\n".join([*lines, "[training]", "epochs = 8", "batch_size = 1"]))
    offers = ["--parser", parser_folder, "--llm", llama, "--encoder", embedder, "--recipe", folder / "recipe.toml"]
    command = [sys.executable, MINI.parents[1] / "app.py", "--port", "0", "--runtime", "torch", "--lexicon", MINI]
    environment = os.environ | {"FRAMELLM_CACHE": str(folder / "cache"), "HF_HUB_OFFLINE": "1"}
    with (folder / "log").open("w") as log:
        server = subprocess.Popen([*command, *offers], cwd=folder, env=environment, stderr=log)
    while not (found := re.search(r"http://\S+", (folder / "log").read_text())):
        with pytest.raises(subprocess.TimeoutExpired):
            server.wait(0.2)
    yield found[0]
    server.terminate()
    server.wait(20)
    assert "Traceback" not in (folder / "log").read_text()


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert path, "Install chromium, or put its path in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def visit(browser, address):
    """Opens the page as a new visitor. No page may run a visitor's markup, or even try another host."""
    pages, requested, blocked = [], [], []

    def open_page(tab="Analyse", script=""):
        pages.append(page := browser.new_context().new_page())
        page.add_init_script(script)
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: "Content Security Policy" in message.text and blocked.append(message.text))
        page.goto(address)
        page.get_by_role("tab", name=tab).click()
        return page

    yield open_page
    for page in pages:
        assert page.evaluate("window.ran") is None
        page.context.close()
    assert [url for url in requested if not url.startswith((address, "data:", "blob:"))] == blocked == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def download(page, panel, name):
    with page.expect_download() as started:
        page.locator(panel).get_by_role("link", name=name).click()
    return started.value.path()


def test_analyse(visit, parser):
    page = visit()
    press(page, "Analyse")
    expect(page.locator("#rows")).to_contain_text("There is no text")
    press(page, "A sale")
    expect(page.locator("#rows")).to_contain_text("Mara")
    page.locator("#text textarea").fill("Bo lent Ida a pen. Ida advanced slowly.")
    press(page, "Analyse")
    expect(page.locator("#rows .line").first.locator(".name")).to_have_text(["Lender", "Borrower", "Item"])
    rows = map(json.loads, download(page, "#rows", "JSONL").read_text().splitlines())
    assert from_json(next(rows)).annotations == parser.parse("Bo lent Ida a pen.").annotations
    assert "Sailor" in download(page, "#rows", "CSV").read_text()

    page.locator("#rows .text").last.click()
    expect(page.locator("#chosen")).to_contain_text("advanced")
    expect(page.locator("#candidates .link")).to_have_text(["Sailing", "Lending"])
    expect(page.locator("#roles td").first).to_have_text("Sailor")
    expect(page.locator("#placement")).to_contain_text("The nearest annotated sentences")
    expect(page.locator("#reply pre")).to_contain_text('"Sailing"')

    link = page.locator("#rows a").first.evaluate("a => a.href")
    assert (page.request.get(link).status, visit().request.get(link).status) == (200, 404)
    page.locator("#candidates .link").last.click()
    expect(page.locator("#frame h2")).to_have_text("Lending")


def test_markup_stays_text(visit):
    page = visit()
    page.locator("#text textarea").fill(f"Bo lent Ida a pen {MARKUP}")
    press(page, "Analyse")
    expect(page.locator("#rows")).to_contain_text(re.compile(r"<.*script.*>.*\$.*\{.*value"))
    page.get_by_role("tab", name="Lexicon").click()
    page.locator("#query input").fill(MARKUP)
    press(page, "Search")
    expect(page.locator("#matches")).to_contain_text(MARKUP)
    page.get_by_role("tab", name="Discover").click()
    name = "<script>window.ran=1<script><img src=x onerror=window.ran=1>.csv"
    file = {"name": name, "mimeType": "text/csv", "buffer": f"{MARKUP},b\n1,2\n".encode()}
    page.locator("#upload input[type=file]").set_input_files(file)
    expect(page.locator("#upload .filename")).to_contain_text("script")
    press(page, "Discover")
    expect(page.locator("#found .failure")).to_contain_text(MARKUP[:35])
    assert page.locator(".view script, .view img, #upload script, #upload img").count() == 0


def test_a_click_is_not_lost_while_the_last_answer_ends(visit):
    # While the parser loads, its status keeps a page's stream open.
    press(first := visit(), "A sale")
    expect(first.locator("#rows")).to_contain_text("Mara")
    page = visit("Lexicon", LATE_CLOSE)
    for query, frame in [("lend", "Lending"), ("sail", "Sailing")] * 2:
        page.locator("#query input").fill(query)
        press(page, "Search")
        expect(page.locator("#frame h2")).to_have_text(frame, timeout=30_000)


def test_discover(visit):
    page = visit("Discover")
    page.get_by_label("number input for Novelty").fill("5")
    press(page, "Use the sample")
    expect(page.locator("#corpus textarea")).to_have_value(re.compile("Harwick"))
    table = "id;Body\n" + "".join(f"{at};{story.text}\n" for at, story in enumerate(stories(30)))
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": table.encode("utf-16")}
    page.locator("#upload input[type=file]").set_input_files(file)
    expect(page.locator("#corpus textarea")).to_have_value("")
    press(page, "Discover")
    expect(page.locator("#found .map")).to_be_visible()

    def sizes():
        return list(map(int, page.locator("#found td.number").all_inner_texts()))

    first = sizes()
    assert sum(first) >= 20 and page.locator("#found circle").count() >= sum(first)
    page.locator("#found th button").nth(2).dblclick()
    assert sizes() == sorted(first)
    lines = download(page, "#found", "JSONL").read_text()
    assert lines.count('"induce:guided"') == page.locator("#found circle").count()

    page.locator("#found tbody tr", has_text="New frame").first.click()
    expect(page.locator("#cluster mark").first).to_be_visible()
    assert page.locator("#found circle.picked").count()
    page.locator("#name input").fill("a/b")
    press(page, "Rename")
    expect(page.locator("#cluster .failure")).to_contain_text("cannot be a frame's name")
    page.locator("#name input").fill("My frame")
    press(page, "Rename")
    expect(page.locator("#found tr.picked")).to_contain_text("My_frame")
    press(page, "Accept")
    expect(page.locator("#found tr.picked")).to_contain_text("✓")
    assert "lexicon/frame/My_frame.xml" in zipfile.ZipFile(download(page, "#found", "Lexicon as XML")).namelist()
    press(page, "Reject")
    expect(page.locator("#found tr.rejected")).to_have_count(1)
    press(page, "Discover")
    expect(page.locator("#cluster")).to_contain_text("drops your decisions")
    assert b'"rejected"' in zipfile.ZipFile(download(page, "#found", "The run")).read("frames.json")


def test_discover_can_be_cancelled_and_has_a_limit(visit):
    page = visit("Discover")
    page.locator("#corpus textarea").fill("Bo lent Ida a pen. " * 2001)
    press(page, "Discover")
    expect(page.locator("#found")).to_contain_text("at most 2,000 sentences")
    page.locator("#corpus textarea").fill("".join(f"Bo lent Ida {at} pens{', and lent' * 9}. " for at in range(2000)))
    press(page, "Discover")
    expect(page.locator("#found progress")).to_be_visible()
    press(page, "Cancel")
    expect(page.locator("#found")).to_have_text("Stopped.")


def test_lexicon(visit, lexicon):
    page = visit("Lexicon")
    page.locator("#query input").fill("lendin")
    press(page, "Search")
    expect(page.locator("#matches")).to_contain_text("Did you mean Lending")
    page.locator("#query input").fill("advance")
    page.keyboard.press("Enter")
    expect(page.locator("#matches .chip")).to_have_text(["Lending", "Sailing"])
    for part in (lexicon.frame("Lending").definition, "Borrower", "loan [act].n"):
        expect(page.locator("#frame")).to_contain_text(part)
    expect(page.locator("#frame .target").first).to_be_visible()
    related = page.locator("#frame .link").first
    name = related.inner_text()
    related.click()
    expect(page.locator("#frame h2")).to_have_text(name)


def test_teach(visit):
    page = visit("Teach")
    expect(page.locator("#seen")).to_contain_text("Lending")
    page.get_by_role("button", name="Tasks").click()
    page.get_by_label("A frame's units").uncheck()
    press(page, "Preview the dataset")
    expect(page.locator("#dataset td")).to_have_count(20)
    rows = zipfile.ZipFile(download(page, "#dataset", "Dataset")).read("train.jsonl")
    assert b'"T11"' in rows and b'"T10"' not in rows

    press(page, "Train")
    expect(page.locator("#run .loss")).to_be_visible()
    press(page, "Stop")
    expect(page.locator("#run")).to_contain_text("Stopped")
    press(page, "Train")
    expect(page.locator("#run progress")).to_be_visible()
    page.reload()
    page.get_by_role("tab", name="Teach").click()
    expect(page.locator("#run")).to_contain_text("Before and after")
    assert "framellm.json" in zipfile.ZipFile(download(page, "#run", "Adapter")).namelist()

    stranger = visit("Teach")
    for asking in (page, stranger):
        asking.get_by_placeholder("Ask both models").fill("Define the Lending frame.")
        press(asking, "Ask")
        expect(asking.locator("#before .answer")).to_be_attached()
    expect(page.locator("#after .answer")).to_be_attached()
    expect(stranger.locator("#after")).to_contain_text("Train first")
    expect(stranger.locator("#run")).to_have_text("")
    page.get_by_role("tab", name="Analyse").click()
    page.locator("#text textarea").fill("Bo lent Ida a pen.")
    press(page, "Analyse")
    page.locator("#llm input").click()
    page.get_by_role("option", name="The adapter that you trained").click()
    expect(page.locator("#reply pre")).to_contain_text('"Lending"')
