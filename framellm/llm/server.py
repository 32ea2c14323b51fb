"""A language model behind an OpenAI-compatible server."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from threading import Event
from typing import Any
from urllib.parse import urlsplit

import openai
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, ValidationError
from pydantic.dataclasses import dataclass

from framellm.errors import FramellmError
from framellm.llm.exchange import Reply, Request
from framellm.llm.model import LanguageModel
from framellm.progress import log

KEY = "FRAMELLM_API_KEY"
_HEADERS = ("host", "accept", "content-", "user-agent", "x-stainless-raw-response")
_FAILURES_IN_A_ROW = 4
_TIME_OUTS_IN_A_ROW = 8
_PROBE_SECONDS = 60
_PROBE_SCHEMA = '{"type": "object", "properties": {}, "additionalProperties": false}'


@dataclass(frozen=True)
class _Limits:
    """Each is read from FRAMELLM_SERVER_ and its name. A laptop's server may take minutes over a long reply."""

    concurrency: PositiveInt = 4
    timeout: PositiveFloat = 600
    retries: NonNegativeInt = 4


class _HttpClient(openai.DefaultHttpxClient):
    def send(self, request: Any, **options: Any) -> Any:
        """A request that has had its whole time is not sent again: the client retries no error of its own kind."""
        try:
            return super().send(request, **options)
        except Exception as error:
            # By name, since the HTTP library changes between the client's releases.
            if type(error).__name__ == "ReadTimeout":
                raise openai.APITimeoutError(request) from error
            raise


class ServerModel(LanguageModel):
    def __init__(self, address: str) -> None:
        """`address` may end in `#MODEL`, and must if the server has several."""
        self._url, wanted = _split(address)
        self._key, self._limits = os.environ.get(KEY, "").strip(), _limits()
        if not (self._key.isascii() and self._key.isprintable()):
            raise FramellmError(f"{KEY} holds a character that no key has. Copy the key again.")
        self._too_late = f"{self._url} did not answer in time (FRAMELLM_SERVER_TIMEOUT is {self._limits.timeout:g} s)"
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key="set for each request",
            timeout=openai.Timeout(self._limits.timeout, connect=min(10, self._limits.timeout)),
            max_retries=self._limits.retries,
            # Neither a redirect nor a proxy may carry the text of a local server's user elsewhere.
            http_client=_HttpClient(
                follow_redirects=False, trust_env=self._url.startswith("https:"), event_hooks={"request": [self._sign]}
            ),
        )
        self._model = wanted or self._only_model()
        self.identity = self.name = f"{self._url}#{self._model}"

    def _serve(self, requests: Sequence[Request]) -> Iterator[tuple[Request, Reply]]:
        """Raises once the server is down or refuses us, but only after the replies that are under way."""
        faults: list[FramellmError] = []
        late = Event()
        failures = time_outs = 0

        def attempt(request: Request) -> tuple[Request, Reply | None]:
            if faults or late.is_set():
                return request, None
            try:
                reply = self._ask(request, self._client)
            except FramellmError as fault:
                faults.append(fault)
                return request, None
            if reply.error == self._too_late:
                late.set()
            return request, reply

        # Its threads are daemons, unlike an executor's, so Ctrl+C does not wait for the server.
        with ThreadPool(max(1, min(self._limits.concurrency, len(requests)))) as pool:
            while requests and not faults:
                held = []
                for request, reply in pool.imap_unordered(attempt, requests):
                    if not reply:
                        held.append(request)
                        continue
                    yield request, reply
                    failures = failures + 1 if reply.unserved else 0
                    time_outs = time_outs + 1 if reply.error == self._too_late else 0
                    if failures >= _FAILURES_IN_A_ROW and not (faults or late.is_set()):
                        faults += self._probe(request)
                        failures = 0
                # After a time-out nothing new was sent, so a server that is only slow is now free to answer.
                if late.is_set() and not faults:
                    log.warning("%s. Checking that it still works.", self._too_late)
                    faults += self._probe(request)
                    late.clear()
                if time_outs >= _TIME_OUTS_IN_A_ROW and held:
                    remedy = "Raise that, or lower FRAMELLM_SERVER_CONCURRENCY, and the same command goes on from here."
                    faults.append(
                        FramellmError(f"Stopped, since {time_outs} times in a row {self._too_late}. {remedy}")
                    )
                requests = held
        if faults:
            raise faults[0]

    def _probe(self, like: Request) -> list[FramellmError]:
        """The server's fault, if even a trivial request fails. Otherwise the fault lay with the earlier requests."""
        client = self._client.with_options(max_retries=0, timeout=min(_PROBE_SECONDS, self._limits.timeout))
        try:
            reply = self._ask(Request("Say {}", 8, schema=like.schema and _PROBE_SCHEMA), client)
        except FramellmError as fault:
            return [fault]
        message = f"Stopped, since {reply.error}. Once it works, the same command goes on from here."
        return [FramellmError(message)] if reply.unserved else []

    def _ask(self, request: Request, client: openai.OpenAI) -> Reply:
        options: dict[str, Any] = {"max_tokens": request.max_tokens} if request.max_tokens else {}
        if request.schema:
            schema = {"name": "reply", "schema": json.loads(request.schema)}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        try:
            response = client.chat.completions.with_raw_response.create(
                model=self._model, messages=[{"role": "user", "content": request.prompt}], temperature=0, **options
            )
        except (openai.APIConnectionError, openai.APIStatusError) as error:
            return Reply("", error=self._explain(error), unserved=True)
        try:
            choice = json.loads(response.content)["choices"][0]
            # Half a surrogate pair could not be written out.
            text = (choice["message"].get("content") or "").encode(errors="replace").decode()
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            return Reply("", error=f"{self._url} sent something other than a chat completion", unserved=True)
        reply = Reply(text, cut_off=choice.get("finish_reason") == "length")
        if text.strip():
            return reply
        cause = "the model ran out of tokens before it answered" if reply.cut_off else "the server's reply is empty"
        return replace(reply, error=cause)

    def _sign(self, request: Any) -> None:
        """The client adds the user's OpenAI account and headers from the environment, which are not for this server."""
        for name in [name for name in request.headers if not name.startswith(_HEADERS)]:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _only_model(self) -> str:
        try:
            response = self._client.with_options(max_retries=1, timeout=30).models.with_raw_response.list()
            names = [str(model["id"]) for model in json.loads(response.content)["data"] or ()]
        except (openai.APIConnectionError, openai.APIStatusError) as error:
            raise FramellmError(f"Cannot start: {self._explain(error)}. Check that it runs, and its port.") from None
        except ValueError, LookupError, TypeError, RecursionError:
            raise FramellmError(f"{self._url} lists no models. Give the address of an API, ending in /v1.") from None
        if len(names) != 1:
            listed = f"serves {', '.join(names[:20])}" if names else "serves no model"
            raise FramellmError(f"{self._url} {listed}. Name one, as in {self._url}#{names[0] if names else 'MODEL'}")
        return names[0]

    def _explain(self, error: Exception) -> str:
        """Raises where no other request would fare better."""
        if isinstance(error, openai.APITimeoutError):
            return self._too_late
        if not isinstance(error, openai.APIStatusError):
            return f"{self._url} cannot be reached"
        # What it says of these two may quote a part of the key. Some hosts give 403 for a text that they dislike.
        if error.status_code == 403:
            return f"{self._url} answered 403: it forbids this text, or the key in {KEY}"
        if error.status_code == 401:
            cause = "refuses the key" if self._key else "needs a key"
            raise FramellmError(f"{self._url} {cause}. Put the right one in {KEY}.") from None
        said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body or "")
        said = " ".join((said.replace(self._key, "[key]") if self._key else said).split())[:200].rstrip(".")
        message = f"{self._url} answered {error.status_code}{said and f' ({said})'}"
        if error.status_code == 404 or error.status_code < 400:
            raise FramellmError(f"{message}. Check the address, which ends in /v1, and the model's name.") from None
        return message


def _split(address: str) -> tuple[str, str]:
    try:
        parts = urlsplit(address)
        sound = parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise FramellmError("The server's address is malformed. Write it like http://127.0.0.1:8080/v1")
    if "@" in parts.netloc or parts.query:
        raise FramellmError(f"Results record the server's address, so it takes no password or query. Use {KEY}.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return f"{parts.scheme}://{parts.netloc}{path}", parts.fragment


def _limits() -> _Limits:
    given = {name: os.environ.get(f"FRAMELLM_SERVER_{name.upper()}") for name in _Limits.__dataclass_fields__}
    try:
        return _Limits(**{name: value for name, value in given.items() if value})  # type: ignore[arg-type]
    except ValidationError as error:
        fault = error.errors()[0]
        raise FramellmError(f"FRAMELLM_SERVER_{str(fault['loc'][0]).upper()}: {fault['msg']}.") from None
