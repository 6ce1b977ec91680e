"""HTTP requests to a dump server, with retries and resumption."""

import os
import string
import time
from collections.abc import Callable
from datetime import UTC
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from platform import python_version
from socket import gaierror
from ssl import SSLError
from urllib.error import HTTPError, URLError
from urllib.parse import quote
from urllib.request import Request, urlopen

from idiomine.io.compression import CHUNK_BYTES
from idiomine.runtime.progress import logger, track_progress
from idiomine.version import __version__

_TIMEOUT_SECONDS = 60
_RETRY_DELAYS_SECONDS = (1, 5, 30, 60)  # the sequence restarts whenever data arrives
_MAX_RETRY_AFTER_SECONDS = 3600
_MAX_LISTING_BYTES = 16 << 20


def fetch_listing(url: str) -> str:
    """Return a directory index or a checksum file, or "" if the server has none at `url`."""

    def read_listing() -> str:
        with _send_request(url) as response:
            content = response.read(_MAX_LISTING_BYTES)
            if len(content) < _MAX_LISTING_BYTES:
                _check_complete(response)
            return content.decode(errors="replace")

    try:
        return _call_with_retries(read_listing, lambda: 0)
    except HTTPError as error:
        if error.code == HTTPStatus.NOT_FOUND:
            return ""
        raise


def download_file(url: str, partial_path: Path) -> bool:
    """Append what `partial_path` lacks of the file at `url`. Return False if the server has no such file."""
    partial_path.touch()
    try:
        _call_with_retries(lambda: _download_remainder(url, partial_path), lambda: partial_path.stat().st_size)
    except HTTPError as error:
        if error.code == HTTPStatus.NOT_FOUND:
            return False
        if error.code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # which means that no bytes remain
            raise
    return True


def _call_with_retries[Result](function: Callable[[], Result], get_received_bytes: Callable[[], int]) -> Result:
    failure_count = 0
    while True:
        received_bytes = get_received_bytes()
        try:
            return function()
        except (URLError, HTTPException, ConnectionError, TimeoutError, SSLError) as error:
            failure_count = 0 if get_received_bytes() > received_bytes else failure_count + 1
            status = getattr(error, "code", HTTPStatus.SERVICE_UNAVAILABLE)
            is_offline = isinstance(getattr(error, "reason", None), gaierror | ConnectionRefusedError | SSLError)
            is_permanent = (status < 500 and status != HTTPStatus.TOO_MANY_REQUESTS) or (
                is_offline and not received_bytes
            )
            if is_permanent or failure_count >= len(_RETRY_DELAYS_SECONDS):
                raise
            retry_after = error.headers.get("Retry-After", "") if isinstance(error, HTTPError) else ""
            delay_seconds = _parse_retry_after(retry_after, _RETRY_DELAYS_SECONDS[failure_count])
            if delay_seconds > _MAX_RETRY_AFTER_SECONDS:
                raise
            logger.warning("The download stopped (%s). Resuming in %.0f s.", error, delay_seconds)
            time.sleep(delay_seconds)


def _parse_retry_after(value: str, default_seconds: float) -> float:
    """Return the seconds to wait. The header `value` is a number of seconds or an HTTP date."""
    if value.strip().isdecimal():
        return float(value)
    try:
        date = parsedate_to_datetime(value)
    except ValueError:
        return default_seconds
    return max(0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())


def _download_remainder(url: str, partial_path: Path) -> None:
    with (
        _send_request(url, partial_path.stat().st_size) as response,
        partial_path.open("ab" if response.status == HTTPStatus.PARTIAL_CONTENT else "wb") as file,
        track_progress(partial_path.stem, response.length) as report_progress,
    ):
        while chunk := response.read1(CHUNK_BYTES):
            file.write(chunk)
            report_progress(len(chunk))
        _check_complete(response)


def _check_complete(response: HTTPResponse) -> None:
    if response.length:
        raise ConnectionError(f"the server closed the connection with {response.length:,} bytes remaining")


def _send_request(url: str, offset: int = 0) -> HTTPResponse:
    # Wikimedia's User-Agent policy requires "client/version (contact) library/version". A header must be ASCII.
    contact = os.environ.get("IDIOMINE_CONTACT", "").strip() or "corpus research tool, run by hand"
    contact = quote(os.fsencode(contact), safe=string.punctuation + " ")
    headers = {"User-Agent": f"idiomine/{__version__} ({contact}) Python-urllib/{python_version()}"}
    if offset:
        headers["Range"] = f"bytes={offset}-"
    response: HTTPResponse = urlopen(Request(url, headers=headers), timeout=_TIMEOUT_SECONDS)
    return response
