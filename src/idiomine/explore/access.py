"""Access control: requests must be same-origin, and those for data must carry the token of the printed URL."""

import hashlib
import hmac
import os
import re
import secrets
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from idiomine.explore.user_directory import create_user_directory
from idiomine.io.atomic import write_atomically
from idiomine.io.permissions import PRIVATE_FILE_MODE

STATIC_PATH = "/static"  # the client's code, which is public

_SECRET_FILE = "secret"
_SECRET_BYTES = 32
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?")  # any port: an SSH tunnel may change it
_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def derive_token(directory: Path) -> str:
    """Return the user's token for `directory`. It is stable, so that an open page can save after a restart."""
    return hmac.new(_load_secret(), os.fsencode(directory.resolve()), hashlib.sha256).hexdigest()[:32]


def _load_secret() -> bytes:
    """If the secret cannot be stored, it is valid for this process only."""
    secret = secrets.token_bytes(_SECRET_BYTES)
    with suppress(OSError):
        path = create_user_directory() / _SECRET_FILE
        if not path.exists() or path.stat().st_size != _SECRET_BYTES:
            with write_atomically(path) as partial_path:
                partial_path.touch(PRIVATE_FILE_MODE)
                partial_path.write_bytes(secret)
        return path.read_bytes()
    return secret


class AccessMiddleware:
    """The token is sent in a header. A cookie would also be sent to every other port of this machine."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._authorization = f"Bearer {token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        headers, path, app = Headers(scope=scope), scope["path"], self._app
        is_public = path == "/" or path.startswith(f"{STATIC_PATH}/")
        if reason := _find_origin_violation(headers, path):
            app = JSONResponse({"error": reason}, HTTPStatus.FORBIDDEN)
        elif not is_public and not hmac.compare_digest(headers.get("Authorization", "").encode(), self._authorization):
            reason = "the access token is missing or wrong. Open the full address that `idiomine explore` printed."
            app = JSONResponse({"error": reason}, HTTPStatus.UNAUTHORIZED, {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send_with_headers)


def _find_origin_violation(headers: Headers, path: str) -> str | None:
    """Return the reason to reject the request, if any. The Host check prevents DNS rebinding."""
    host = headers.get("Host", "").lower()
    if not _LOOPBACK_HOST.fullmatch(host):
        return "the Host header must be a loopback address. Open the address that `idiomine explore` printed."
    if headers.get("Origin", f"http://{host}") != f"http://{host}":
        return "cross-origin requests are not allowed."
    if path != "/" and headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
        return "other sites may link only to the path /."
    return None
