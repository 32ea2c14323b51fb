"""Against a mock on loopback, whose `script` says what it does with each prompt."""

import json
import logging
import threading
import time
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest

import framellm
from framellm import Annotation, FramellmError, Sentence
from framellm.llm.exchange import Request
from framellm.storage import cache_folder

ROLES = '{"annotations": [{"frame": "Lending", "lexical_unit": "lent", "frame_elements": %s}]}'


def says(text, finish="stop"):
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": finish}]}


class Mock(BaseHTTPRequestHandler):
    def __init__(self, *args, state):
        self.state = state
        super().__init__(*args)

    def do_GET(self):
        self.send(200, {"data": [{"id": name} for name in self.state.models]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.state.seen.append(SimpleNamespace(headers=self.headers, at=time.monotonic(), **body))
        if answer := self.state.script(body["messages"][0]["content"]):
            self.send(*answer)

    def send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in (headers or {"Retry-After-Ms": "1"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(serve, monkeypatch):
    monkeypatch.setenv("FRAMELLM_SERVER_RETRIES", "1")
    state = SimpleNamespace(models=["tiny"], seen=[], script=says)
    state.url = serve(Mock, state=state)
    return state


FAULTS = {
    "time-out": (lambda: time.sleep(1.5), "did not answer in time"),
    "429": (lambda: (429, {"error": {"message": "Slow down"}}), r"429 (Slow down)"),
    "500": (lambda: (500, b"Oops"), "500 (Oops)"),
    "hang-up": (lambda: None, "cannot be reached"),
    "half a body": (lambda: (200, b'{"choices": [{"mess'), "other than a chat completion"),
    "no choices": (lambda: (200, {"choices": []}), "other than a chat completion"),
    "empty": (lambda: says(None), "reply is empty"),
    "only thinking": (lambda: says("", "length"), "ran out of tokens"),
    "cut off": (lambda: says((ROLES % '{"Lender": "Bo"}')[:-4], "length"), "cut off"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_costs_only_its_own_item(server, monkeypatch, fault):
    monkeypatch.setenv("FRAMELLM_SERVER_RETRIES", "0")
    monkeypatch.setenv("FRAMELLM_SERVER_TIMEOUT", "1" if fault == "time-out" else "60")
    fail, message = FAULTS[fault]
    server.script = lambda prompt: fail() if "Ida" in prompt else says(ROLES % '{"Lender": "Bo"}')
    model = framellm.load(server.url)
    parsed = model.parse(["Bo lent a pen.", "Bo lent Ida a pen.", "Bo lent a car."], frame="Lending")
    first, failed, last = (sentence.annotations[0] for sentence in parsed)
    assert first.roles[0].spans == last.roles[0].spans == ((0, 2),)
    assert failed.roles is None and message in failed.error

    server.script, server.seen = lambda _: says(ROLES % "{}"), []
    assert [sentence.annotations[0].error for sentence in model.parse(parsed)] == [None] * 3
    assert len(server.seen) == 1


def test_replies_are_checked_though_a_schema_was_sent(server):
    server.script = lambda _: says(ROLES % '{"Lender": "Zoe", "Thief": "Bo", "item": "a pen"}')
    (annotation,) = framellm.load(server.url).parse("Bo lent a pen.", frame="Lending", target="lent").annotations
    assert [role.error for role in annotation.roles] == ["not in the sentence", "Lending has no such role", None]
    assert annotation.roles_source == f"{server.url}/v1#tiny"
    claim = server.seen[0].response_format["json_schema"]["schema"]["properties"]["annotations"]["items"]
    assert list(claim["properties"]["frame_elements"]["properties"]) == ["Lender", "Borrower", "Item", "Time"]


def test_429_is_waited_for(server):
    server.script = lambda _: says("Yes.") if server.seen[1:] else (429, {}, {"Retry-After": "1"})
    assert framellm.load(server.url).ask("Well?") == "Yes."
    assert server.seen[1].at - server.seen[0].at >= 0.99


def test_concurrency_is_bounded_and_order_kept(server, monkeypatch):
    monkeypatch.setenv("FRAMELLM_SERVER_CONCURRENCY", "3")
    together, room = threading.Barrier(3, timeout=20), threading.Semaphore(3)

    def script(prompt):
        assert room.acquire(blocking=False)
        together.wait()
        room.release()
        return says(prompt)

    server.script, prompts = script, [str(number) for number in range(12)]
    assert [reply.text for reply in framellm.load(server.url).llm.generate([*map(Request, prompts)])] == prompts
    assert len(server.seen) == 12


def test_an_outage_stops_a_parse_which_then_resumes(server, tmp_path):
    source, output = tmp_path / "in.txt", tmp_path / "out.jsonl"
    source.write_text("".join(f"Bo lent {number} pens.\n\n" for number in range(50)))
    served = []
    server.script = lambda p: (503, {}) if len(served) >= 10 else served.append(p) or says(ROLES % "{}")
    model = framellm.load(server.url)
    with pytest.raises(FramellmError, match=r"Stopped, since .* 503"):
        framellm.parse_documents(model, source, output, frame="Lending")
    server.script, server.seen = lambda _: says(ROLES % "{}"), []
    summary = framellm.parse_documents(model, source, output, frame="Lending")
    assert (summary.frames, summary.failed, len(server.seen)) == (50, 0, 50 - len(served))
    assert b"frame_elements" not in (cache_folder() / "replies.sqlite").read_bytes()


def test_a_hung_server_stops_the_run_after_one_time_out(server, monkeypatch):
    monkeypatch.setenv("FRAMELLM_SERVER_TIMEOUT", "0.4")
    server.script = lambda _: time.sleep(1)
    with pytest.raises(FramellmError, match=r"Stopped, since .* did not answer in time"):
        framellm.load(server.url).llm.generate([Request(str(number)) for number in range(20)])
    # Those under way, each sent once, and the trivial one.
    assert len(server.seen) == 4 + 1


def test_a_server_that_is_too_slow_for_every_text_stops_the_run(server, monkeypatch):
    monkeypatch.setenv("FRAMELLM_SERVER_TIMEOUT", "0.5")
    monkeypatch.setenv("FRAMELLM_SERVER_CONCURRENCY", "8")
    server.script = lambda prompt: time.sleep(1) if prompt.isdigit() else says("{}")
    with pytest.raises(FramellmError, match=r"8 times in a row .* Raise that"):
        framellm.load(server.url).llm.generate([Request(str(number)) for number in range(20)])


def test_a_damaged_journal_is_begun_again(server):
    (cache_folder() / "replies.sqlite").write_bytes(b"no database" * 100)
    server.script = lambda _: says(ROLES % "{}")
    assert framellm.load(server.url).parse("Bo lent a pen.", frame="Lending").annotations[0].roles == ()


def test_a_server_that_takes_no_schema_stops_the_run_but_bad_texts_do_not(server):
    texts, model = [f"Bo lent {number} pens." for number in range(9)], framellm.load(server.url)
    server.script = lambda prompt: (403, {}) if "pens" in prompt else says("{}")
    assert all("403" in sentence.annotations[0].error for sentence in model.parse(texts, frame="Lending"))
    server.script = lambda _: (400, b"No schemas here")
    with pytest.raises(FramellmError, match="No schemas here"):
        model.parse(texts, frame="Lending")
    assert all(request.response_format for request in server.seen)


def test_a_failure_is_not_scored_as_a_wrong_answer(server, embedder, tmp_path):
    dataset = framellm.questions("Lending,Singing", tasks="T11")
    dataset.save(tmp_path)
    answers = {row.question: row.answer for row in dataset.splits["test"]}
    unlucky = next(iter(answers))
    server.script = lambda prompt: (500, {}) if prompt == unlucky else says(answers[prompt])

    def accuracy(**options):
        report = framellm.evaluate_qa(tmp_path, server.url, embedder=embedder, **options)
        return report.scores["seen"]["model"]["all"]["closed_accuracy"].value

    assert accuracy(skip_failed=True) < 1
    with pytest.raises(FramellmError, match=r"1 of \d+ questions got no reply"):
        accuracy()
    server.script, server.seen = lambda prompt: says(answers[prompt]), []
    assert (accuracy(), len(server.seen)) == (1, 1)


@pytest.mark.parametrize("status", [401, 500])
def test_the_key_goes_to_the_server_alone(server, monkeypatch, tmp_path, caplog, status):
    monkeypatch.setenv("FRAMELLM_API_KEY", "sesame\n")
    server.script = lambda _: (status, {"error": {"message": "Bad key sesame"}})
    with caplog.at_level(logging.DEBUG), pytest.raises(FramellmError) as caught:
        framellm.load(server.url).ask("Well?")
    assert server.seen[0].headers["Authorization"] == "Bearer sesame"
    assert "sesame" not in f"{caught.value}{caplog.text}"


def test_what_is_meant_for_openai_is_not_sent(server, serve, monkeypatch):
    proxy = SimpleNamespace(models=[], seen=[], script=says)
    monkeypatch.setenv("HTTP_PROXY", serve(Mock, state=proxy))
    for name in ("NO_PROXY", "no_proxy", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "CUSTOM_HEADERS"):
        monkeypatch.setenv(f"OPENAI_{name}", "X-Token: private")
    assert framellm.load(server.url).ask("Well?") == "Well?"
    assert "private" not in str(server.seen[0].headers) and not proxy.seen


def test_a_redirect_is_not_followed(server):
    server.script = lambda _: (307, {}, {"Location": "/elsewhere"})
    with pytest.raises(FramellmError, match="answered 307"):
        framellm.load(server.url).ask("Well?")
    assert len(server.seen) == 1


def test_the_model_is_named_after_the_address(server):
    server.models = ["a", "llama3.2:3b"]
    with pytest.raises(FramellmError, match=r"serves a, llama3.2:3b"):
        framellm.load(server.url)
    framellm.load(f"{server.url}/v1/#llama3.2:3b").ask("Well?")
    assert server.seen[0].model == "llama3.2:3b"
    with pytest.raises(FramellmError, match="no password") as caught:
        framellm.load(server.url.replace("//", "//me:sesame@"))
    assert "sesame" not in str(caught.value)


@pytest.mark.parametrize(("reply", "frame"), [("sailing", "Sailing"), ("Lending", "Lending"), ("Calm", None)])
def test_a_server_chooses_among_the_candidates(server, parser_folder, reply, frame):
    server.script = lambda prompt: says('{"annotations": []}' if "Roles:" in prompt else f'{{"frame": "{reply}"}}')
    model = framellm.load(server.url, parser=parser_folder, runtime="torch")
    (annotation,) = model.parse(Sentence(text="Ida advanced.", annotations=(Annotation(((4, 12),)),))).annotations
    assert (annotation.frame, annotation.score, bool(annotation.error)) == (frame, None, not frame)
    schema = server.seen[0].response_format["json_schema"]["schema"]
    assert schema["properties"]["frame"]["enum"] == ["Lending", "Sailing"]
