"""The web UI's HTTP server, which listens on loopback only."""

import html
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from threading import Thread
lazy import webbrowser

import uvicorn

from idiomine.errors import IdiomineError
from idiomine.explore.access import derive_token
from idiomine.explore.application import create_application
from idiomine.explore.workspace import Workspace
from idiomine.io.temporary import open_temporary_directory
from idiomine.runtime.validation import StrPath, check_optional_integer, check_path

DEFAULT_PORT = 8765

_HOST = "127.0.0.1"
_MAX_PORT = 65_535
_SHUTDOWN_TIMEOUT_SECONDS = 5


def serve_web_ui(
    run: StrPath | None,
    *,
    lang: str | None = None,
    port: int | None,
    open_browser: bool,
    on_listening: Callable[[str, Path], None],
) -> None:
    """Serve `run`, or else the built-in list of `lang`, until interrupted.

    `on_listening` is called with the URL and the directory of the decisions once the port is bound.
    """
    port = check_optional_integer("port", port, 0, _MAX_PORT)
    workspace = Workspace(None if run is None else check_path("run", run), lang)
    server = WebUIServer(workspace, port)
    with open_temporary_directory() as directory:
        on_listening(server.url, workspace.directory)
        if open_browser and _has_graphical_browser():
            Thread(target=webbrowser.open, args=(_write_redirect(server.url, directory),), daemon=True).start()
        server.serve_forever()


class WebUIServer:
    """Binds `port`. If that is None, it binds DEFAULT_PORT, or a free port if that is in use."""

    def __init__(self, workspace: Workspace, port: int | None = None) -> None:
        self._workspace = workspace
        self._socket = _bind_socket(port)
        self.port: int = self._socket.getsockname()[1]
        self.token = derive_token(workspace.directory)
        self.url = f"http://{_HOST}:{self.port}/?token={self.token}"
        config = uvicorn.Config(
            create_application(workspace, self.token),
            log_config=None,
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
        )
        self._server = uvicorn.Server(config)

    def serve_forever(self) -> None:
        Thread(target=self._workspace.run_warmup_tasks, daemon=True).start()
        with self._socket:
            self._server.run([self._socket])

    def request_shutdown(self) -> None:
        self._server.should_exit = True


def _bind_socket(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _bind_socket(0)
        reason = os.strerror(error.errno or 0)
        raise IdiomineError(f"cannot listen on port {port} ({reason}). Set another `port`.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # accepted connections inherit it
    return listener


def _has_graphical_browser() -> bool:
    """Without a display, `webbrowser` would start a text browser in the user's terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def _write_redirect(url: str, private_directory: Path) -> str:
    """Return the URI of a page that redirects to `url`. Other users can read a browser's command line."""
    path, link = private_directory / "idiomine.html", html.escape(url)
    page = f'<!doctype html><meta http-equiv="refresh" content="0; url={link}"><a href="{link}">Open idiomine</a>\n'
    path.write_text(page, encoding="utf-8")
    return path.as_uri()
