"""Against a Hub on loopback that is out of order, with a model in the cache."""

import json
import shutil
import time
from http.server import BaseHTTPRequestHandler

import pytest
from huggingface_hub import constants

import framellm
from framellm import FramellmError
from framellm.llm import hub
from framellm.storage import write_text

COMMIT = "a" * 40


class Broken(BaseHTTPRequestHandler):
    def __init__(self, *args, status, seen):
        self.status, self.seen = status, seen
        super().__init__(*args)

    def do_HEAD(self):
        self.seen.append(self.path)
        if self.status:
            self.send_response(self.status)
            self.end_headers()
        else:
            time.sleep(2)

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.fixture
def broken(serve, tmp_path, monkeypatch, llama, embedder):
    """Start it with a status to answer, or None to hang. Returns the requests that it gets."""
    for name, folder in (("llama", llama), ("encoder", embedder)):
        repository = tmp_path / "hub" / f"models--me--{name}"
        shutil.copytree(folder, repository / "snapshots" / COMMIT)
        write_text(repository / "refs" / "main", COMMIT)
        write_text(repository / ".no_exist" / COMMIT / "adapter_config.json", "")

    def start(status):
        address = serve(Broken, status=status, seen=(seen := []))
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        settings = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_OFFLINE": False}
        for name, value in (settings | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_ETAG_TIMEOUT": 0}).items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("HF_HUB_OFFLINE", "0")
        for name in ("_CACHED_SECONDS", "_MISSING_SECONDS"):
            monkeypatch.setattr(hub, name, 0.3)
        monkeypatch.setattr(hub, "_ASK_AGAIN_SECONDS", float("inf"))
        hub._lately_unanswered.cache_clear()
        return seen

    return start


@pytest.mark.parametrize("status", [None, 503, 200])
def test_a_cached_model_loads_after_one_request(broken, status):
    seen = broken(status)
    assert framellm.load("me/llama").llm.identity[0] == COMMIT
    assert len(seen) == 1


def test_training_and_scoring_ask_once_for_each_model(broken, tmp_path):
    seen = broken(503)
    dataset = framellm.questions("Lending", tasks="T11")
    dataset.save(tmp_path / "qa")
    framellm.train_llm(tmp_path / "qa", output=tmp_path / "a", settings={"model": "me/llama", "training.epochs": 1})
    framellm.train_tsdae([framellm.Sentence(text="Bo lent a pen.")], output=tmp_path / "b", encoder="me/encoder")
    (tmp_path / "replies.jsonl").write_text(json.dumps({"id": dataset.splits["test"][0].id, "reply": "Yes."}))
    framellm.evaluate_qa(tmp_path / "qa", replies=tmp_path / "replies.jsonl", embedder="me/encoder")
    assert seen == [f"/me/{name}/resolve/main/config.json" for name in ("llama", "encoder")]


def test_a_missing_model_is_given_up_after_one_request(broken):
    seen = broken(None)
    with pytest.raises(FramellmError, match="Check the spelling and the connection"):
        framellm.load("me/other")
    assert len(seen) == 1
