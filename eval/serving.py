"""Time the app, and check it under load: python eval/serving.py

It needs Chromium, and the models and the seeds' vectors in the cache, so use Analyse and Discover once first.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle

import httpx
from playwright.sync_api import Page, sync_playwright

import framellm
from framellm.annotation import Sentence
from framellm.formats.sentences import from_json
from framellm.workflows.tables import Table
from reporting import begin, markdown

CLIENTS, TEXTS_EACH, SECONDS, CLICKS, CORPUS = 8, 15, 60, 20, 1500


@contextmanager
def server() -> Iterator[str]:
    command = [sys.executable, "-m", "framellm", "app", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stderr or () if (found := re.search(r"http://\S+", line)))
        finally:
            process.terminate()


def analyse(page: Page, text: str) -> float:
    """The seconds from the click until the text's rows are in the page."""
    page.locator("#text textarea").fill(text)
    return page.evaluate(
        """() => new Promise((done) => {
            const rows = document.querySelector("#rows"), link = () => rows.querySelector("a")?.href;
            const old = link(), began = performance.now();
            const check = () => link() && link() !== old && done((performance.now() - began) / 1000);
            new MutationObserver(check).observe(rows, { subtree: true, childList: true, attributes: true });
            document.querySelector(".actions button.primary").click();
        })"""
    )


def paste(page: Page, text: str) -> float:
    """Playwright's `fill` types line by line, which takes far longer than a person's paste."""
    page.context.grant_permissions(["clipboard-write", "clipboard-read"])
    page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
    box, began = page.locator("#corpus textarea"), time.monotonic()
    box.press("ControlOrMeta+V")
    assert box.input_value() == text
    return time.monotonic() - began


def load(address: str, expected: dict[str, list[Sentence]]) -> str:
    texts, end = list(expected), time.monotonic() + SECONDS

    def client(at: int) -> Iterator[tuple[bool, float]]:
        with httpx.Client(base_url=address, timeout=SECONDS) as http:
            for text in cycle(texts[at::CLIENTS]):
                if (began := time.monotonic()) > end:
                    return
                sentences = http.post("api/analyse", json={"text": text}).json()["sentences"]
                yield list(map(from_json, sentences)) == expected[text], time.monotonic() - began

    with ThreadPoolExecutor(CLIENTS) as pool:
        replies = [reply for own in pool.map(lambda at: list(client(at)), range(CLIENTS)) for reply in own]
    right, seconds = zip(*replies, strict=True)
    return (
        f"{sum(right):,} of {len(right):,} right; median {statistics.median(seconds):.2f} s, worst {max(seconds):.1f} s"
    )


def main() -> None:
    begin("The app", "eval/serving.py")
    parser, texts = framellm.load(), list(dict.fromkeys(sentence.text for sentence in framellm.corpus("test")))
    expected: dict[str, list[Sentence]] = {text: [] for text in texts[::5][: CLIENTS * TEXTS_EACH]}
    for text, sentences in expected.items():
        framellm.parse_documents(parser, Sentence(text=text), sentences.extend)
    corpus = "\n\n".join([sentence.text for sentence in framellm.corpus("train")][:CORPUS])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
        page, began = browser.new_page(), time.monotonic()
        with server() as address:
            page.goto(address)
            page.locator("#text textarea").wait_for()
            rows = [["From the command to the page", f"{time.monotonic() - began:.1f} s"]]
            analyse(page, "Mara sold Jon her bike.")
            for view in ("#reply pre", "#placement .verdict"):
                page.locator(view).wait_for(timeout=600_000)
            waits = []
            for text in texts[1::50][:CLICKS]:
                waits.append(analyse(page, text))
                time.sleep(1)
            label = f"From the click to the rows, {CLICKS} sentences a second apart"
            rows.append([label, f"median {statistics.median(waits):.2f} s, worst {max(waits):.2f} s"])
            rows.append([f"{CLIENTS} clients for {SECONDS} s", load(address, expected)])
            page.get_by_role("tab", name="Discover").click()
            rows.append([f"Pasting {CORPUS:,} sentences into Discover", f"{paste(page, corpus):.1f} s"])
            page.get_by_role("button", name="Discover", exact=True).click()
            page.locator("#found progress").wait_for()
            rows.append(["The same, while Discover runs", load(address, expected)])
            assert page.locator("#found progress").count(), "Discover ended too soon to count."
    print(markdown(Table("Timings", ["", ""], [list(row) for row in rows])))


if __name__ == "__main__":
    main()
