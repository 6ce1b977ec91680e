"""The routes of the web UI's private API, and the conversion between HTTP and its handlers."""

import hashlib
import json
import mimetypes
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

import polars as pl
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse
from starlette.responses import Response as HttpResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from idiomine.errors import IdiomineError, ParameterError
from idiomine.explore.access import STATIC_PATH, AccessMiddleware
from idiomine.explore.document_store import MAX_UPLOAD_BYTES
from idiomine.explore.query import Query, Response
from idiomine.explore.workspace import Handlers, Workspace
from idiomine.io.paths import check_outputs
from idiomine.io.run_directory import DOCUMENTS_DIRECTORY
from idiomine.io.temporary import open_temporary_directory
from idiomine.runtime.progress import logger

_STATIC_DIRECTORY = Path(__file__).with_name("static")
_MAX_JSON_BYTES = 1 << 20

type _Selector[Handler] = Callable[[Handlers], Handler]

_JSON_ROUTES: dict[str, _Selector[Callable[[Query], Response]]] = {
    "GET /api/rows": lambda handlers: handlers.lexicon.get_rows,
    "GET /api/plot": lambda handlers: handlers.lexicon.get_plot,
    "GET /api/entry": lambda handlers: handlers.lexicon.get_entry,
    "GET /api/concordance": lambda handlers: handlers.lexicon.get_concordance,
    "GET /api/headword": lambda handlers: handlers.lexicon.get_headword,
    "GET /api/decisions": lambda handlers: handlers.decisions.get_decisions,
    "GET /api/history": lambda handlers: handlers.decisions.get_history,
    "POST /api/decision": lambda handlers: handlers.decisions.update_decision,
    "POST /api/undo": lambda handlers: handlers.decisions.undo_decision,
    "GET /api/documents": lambda handlers: handlers.documents.list_documents,
    "GET /api/document": lambda handlers: handlers.documents.get_document,
    "POST /api/remove-document": lambda handlers: handlers.documents.remove_document,
}
_DOWNLOAD_ROUTES: dict[str, _Selector[Callable[[Query, Path], None]]] = {
    "lexicon": lambda handlers: handlers.lexicon.export_lexicon,
    "concordance": lambda handlers: handlers.lexicon.export_concordance,
    "headword": lambda handlers: handlers.lexicon.export_headword,
    "document": lambda handlers: handlers.documents.export_document,
}


def create_application(workspace: Workspace, token: str) -> Starlette:
    def get_metadata(request: Request) -> HttpResponse:
        metadata = {
            **workspace.get_handlers().lexicon.get_metadata(),
            "workspace_id": hashlib.sha256(token.encode()).hexdigest()[:16],
            "document_directory": str(workspace.directory.absolute() / DOCUMENTS_DIRECTORY),
            "max_upload_bytes": MAX_UPLOAD_BYTES,
            "is_warmed_up": workspace.warmup_finished.is_set(),
        }
        return _serialize_response(metadata)

    async def upload_document(request: Request) -> HttpResponse:
        content, query = await _read_body(request, MAX_UPLOAD_BYTES), dict(request.query_params)
        return _serialize_response(
            await run_in_threadpool(lambda: workspace.get_handlers().documents.add_document(query, content))
        )

    def create_json_route(route: str, select_handler: _Selector[Callable[[Query], Response]]) -> Route:
        async def handle_request(request: Request) -> HttpResponse:
            query = await _read_json_body(request) if method == "POST" else dict(request.query_params)
            response = await run_in_threadpool(lambda: select_handler(workspace.get_handlers())(query))
            if path in ("/api/rows", "/api/documents"):
                workspace.first_page_sent.set()
            return _serialize_response(response)

        method, path = route.split()
        return _create_route(path, handle_request, method)

    def create_download_route(name: str, select_handler: _Selector[Callable[[Query, Path], None]]) -> Route:
        def create_file(request: Request) -> HttpResponse:
            if not (suffix := request.path_params["suffix"]).isalnum():
                raise ParameterError("format", "letters and digits", suffix)
            with open_temporary_directory() as directory:
                check_outputs([output_path := directory / f"{name}.{suffix}"])
                select_handler(workspace.get_handlers())(dict(request.query_params), output_path)
                return HttpResponse(output_path.read_bytes(), media_type="application/octet-stream")

        return _create_route(f"/download/{name}.{{suffix}}", lambda request: run_in_threadpool(create_file, request))

    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say text/plain, which modules reject
    routes = [
        Route("/", lambda request: FileResponse(_STATIC_DIRECTORY / "index.html")),
        Mount(STATIC_PATH, StaticFiles(directory=_STATIC_DIRECTORY)),
        _create_route("/api/metadata", lambda request: run_in_threadpool(get_metadata, request)),
        _create_route("/api/upload", upload_document, "POST"),
        *(create_json_route(*item) for item in _JSON_ROUTES.items()),
        *(create_download_route(*item) for item in _DOWNLOAD_ROUTES.items()),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(AccessMiddleware, token=token)],
        exception_handlers={HTTPException: _format_http_error},
    )


def _create_route(path: str, endpoint: Callable[[Request], Awaitable[HttpResponse]], method: str = "GET") -> Route:
    """The status of a ParameterError differs, because the client retries a decision after any other failure."""

    async def handle_request(request: Request) -> HttpResponse:
        try:
            return await endpoint(request)
        except HTTPException:
            raise
        except ParameterError as error:
            raise HTTPException(HTTPStatus.UNPROCESSABLE_CONTENT, str(error)) from error
        except (IdiomineError, OSError, ClientDisconnect) as error:
            raise HTTPException(HTTPStatus.BAD_REQUEST, str(error)) from error
        except Exception as error:
            logger.exception("%s failed", path)
            message = "internal error. See the server's terminal output."
            raise HTTPException(HTTPStatus.INTERNAL_SERVER_ERROR, message) from error

    return Route(path, handle_request, methods=[method])


async def _format_http_error(request: Request, error: Any) -> HttpResponse:
    return HttpResponse(json.dumps({"error": error.detail}), error.status_code, media_type="application/json")


async def _read_body(request: Request, max_bytes: int) -> bytes:
    """A body whose declared length exceeds `max_bytes` is refused before it is read."""
    body = bytearray()
    if int(request.headers.get("Content-Length", 0)) <= max_bytes:
        async for chunk in request.stream():
            body += chunk
            if len(body) > max_bytes:
                break
        else:
            return bytes(body)
    message = f"the upload exceeds the limit of {max_bytes >> 20} MB. Use `idiomine tag` for larger files."
    raise HTTPException(HTTPStatus.CONTENT_TOO_LARGE, message)


async def _read_json_body(request: Request) -> Query:
    body = await _read_body(request, _MAX_JSON_BYTES)
    with suppress(ValueError, RecursionError, AttributeError):
        if request.headers.get("Content-Type", "").startswith("application/json"):  # a form cannot send this type
            # Encoding replaces lone surrogates, which JSON allows and UTF-8 does not.
            return {name: value.encode(errors="replace").decode() for name, value in json.loads(body).items()}
    raise IdiomineError("the request body must be application/json: an object whose values are strings.")


def _serialize_response(response: Response) -> HttpResponse:
    """Polars serializes the tables: it is faster than `json`, and writes NaN, which JSON lacks, as null."""
    members = (
        f'"{name}":{value.write_json() if isinstance(value, pl.DataFrame) else json.dumps(value)}'
        for name, value in response.items()
    )
    return HttpResponse("{" + ",".join(members) + "}", media_type="application/json")
