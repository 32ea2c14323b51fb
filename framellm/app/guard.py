"""Decides which requests reach the app."""

import base64
import json
import re
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from framellm.app.settings import MAX_UPLOAD_MB, AppSettings, is_loopback
from framellm.app.visitors import COOKIE, new_token

# Gradio has many more routes, and some of them read files or call other servers.
_ROUTES = re.compile(
    r"/(|config|theme\.css|favicon\.ico|manifest\.json|(assets|static|svelte)/.+|api/analyse|download/[\w-]+"
    r"|gradio_api/(info|app_id|upload|upload_progress|cancel|queue/join|queue/data|heartbeat/[\w-]+))"
)
_MAX_BYTES = MAX_UPLOAD_MB * 2**20 + 2**16
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, settings: AppSettings) -> None:
        self._settings = settings

    async def __call__(self, request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        if refusal := await self._refusal(request):
            return refusal
        response = await proceed(request)
        response.headers.update(_HEADERS)
        if request.scope["path"] == "/" and COOKIE not in request.cookies:
            response.set_cookie(COOKIE, new_token(), max_age=365 * 86400, httponly=True)
        return response

    async def _refusal(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        # Another site can point a name of its own at loopback, and then read the answers.
        if self._settings.private and not is_loopback(request.url.hostname or ""):
            return refuse(403, "Open the app at localhost. Under another name it needs --auth or --public.")
        if (auth := self._settings.auth) and not secrets.compare_digest(
            headers.get("authorization", "").encode(), b"Basic " + base64.b64encode(auth.encode())
        ):
            return refuse(401, "Give the user and the password.", {"WWW-Authenticate": 'Basic charset="UTF-8"'})
        if not _ROUTES.fullmatch(path):
            return refuse(404, "There is no such page.")
        if request.method in ("GET", "HEAD"):
            return None
        if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return refuse(403, "Other sites may not use the app.")
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _MAX_BYTES:
            return refuse(413, f"A request must state its length, which is at most {MAX_UPLOAD_MB} MB.")
        if path == "/gradio_api/queue/join":
            try:
                json.loads(await request.body(), object_hook=_without_address)
            except ValueError, RecursionError:
                return refuse(400, "The request is not JSON, or it gives an address in place of an uploaded file.")
        return None


def refuse(status: int, why: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": why}, status, headers)


def _without_address(value: dict[str, Any]) -> dict[str, Any]:
    """Gradio would fetch a file whose path is an address. Other paths it holds to its folder of uploads."""
    if "://" in str(value.get("path")):
        raise ValueError
    return value
