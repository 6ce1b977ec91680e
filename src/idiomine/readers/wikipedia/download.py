"""Download of the latest dump of a Wikipedia, with resumption, checksum verification and caching."""

import errno
import hashlib
import os
import re
from collections.abc import Iterator
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path

lazy from filelock import FileLock

from idiomine.errors import IdiomineError
from idiomine.io.cache_directory import get_cache_directory
from idiomine.readers.wikipedia.http_client import download_file, fetch_listing
from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath

_DEFAULT_SERVER_URL = "https://dumps.wikimedia.org"
_WIKI_PREFIX = "wiki:"
_DUMP_SUFFIX = "pages-articles-multistream.xml.bz2"
# The Wikipedias whose dumps are not named after their language code.
_DUMP_CODES = {
    "be_tarask": "be_x_old",
    "bho": "bh",
    "gsw": "als",
    "lzh": "zh_classical",
    "nan": "zh_min_nan",
    "nb": "no",
    "rup": "roa_rup",
    "sgs": "bat_smg",
    "vro": "fiu_vro",
    "yue": "zh_yue",
}


def parse_wiki_code(location: StrPath) -> str | None:
    """Return the CODE of "wiki:CODE", or None for any other location."""
    text = os.fspath(location)
    if not text.lower().startswith(_WIKI_PREFIX) or os.path.exists(text):
        return None
    return text[len(_WIKI_PREFIX) :].lower()


def fetch_dump(code: str) -> Path:
    """Return the cached dump, after downloading it if there is none. It is never updated, so that a run can resume."""
    if not re.fullmatch(r"[a-z]{2,12}(?:[-_][a-z]{1,12}){0,3}", code):
        raise IdiomineError(f"wiki:{code} is not a valid Wikipedia code. Give a language code, as in wiki:eu.")
    dump_code = code.replace("-", "_")
    wiki_name = _DUMP_CODES.get(dump_code, dump_code) + "wiki"
    cache_directory = get_cache_directory() / "dumps"
    cache_directory.mkdir(parents=True, exist_ok=True)
    with FileLock(cache_directory / f"{wiki_name}.lock"):
        if cached_paths := sorted(cache_directory.glob(f"{wiki_name}-*-{_DUMP_SUFFIX}")):
            logger.info("Using %s. Delete it to get a newer dump.", cached_paths[-1])
            return cached_paths[-1]
        server_url = os.environ.get("IDIOMINE_WIKI_MIRROR", _DEFAULT_SERVER_URL).rstrip("/")
        try:
            dump_path = _download_dump(f"{server_url}/{wiki_name}", wiki_name, cache_directory)
        except (OSError, HTTPException, ValueError) as error:
            raise IdiomineError(_format_download_error(error, code, server_url, cache_directory)) from error
    if not dump_path:
        raise IdiomineError(
            f"{server_url} has no dump for wiki:{code}: no directory of {wiki_name}/ has a complete {_DUMP_SUFFIX}. "
            "Check the code: it is the subdomain of that Wikipedia."
        )
    return dump_path


def _download_dump(wiki_url: str, wiki_name: str, cache_directory: Path) -> Path | None:
    """Download the first dump of `_list_dates` that is in its directory's checksums and on the server."""
    partial_paths = sorted(cache_directory.glob(f"{wiki_name}-*-{_DUMP_SUFFIX}.part"), reverse=True)
    entry_pattern = rf"(?m)^([0-9a-f]{{40}}) +({wiki_name}-(\d{{8}})-{re.escape(_DUMP_SUFFIX)})\s*$"
    for date in _list_dates(wiki_url, [path.name.split("-")[1] for path in partial_paths if path.stat().st_size]):
        if not (entry := re.search(entry_pattern, fetch_listing(f"{wiki_url}/{date}/{wiki_name}-{date}-sha1sums.txt"))):
            continue
        # The checksums under latest/ name the dated dump. Unlike the latest/ link, that cannot change mid-download.
        expected_checksum, file_name, dump_date = entry.groups()
        partial_path = cache_directory / f"{file_name}.part"
        for stale_path in set(partial_paths) - {partial_path}:
            stale_path.unlink(missing_ok=True)
        if not download_file(f"{wiki_url}/{dump_date}/{file_name}", partial_path):  # a mirror may lack a listed file
            partial_path.unlink()
            continue
        with partial_path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha1").hexdigest()
        if checksum != expected_checksum:
            partial_path.unlink()
            raise IdiomineError(f"{file_name} does not match its checksum, so it was deleted. Run the command again.")
        return partial_path.replace(cache_directory / file_name)
    return None


def _list_dates(wiki_url: str, partial_dates: list[str]) -> Iterator[str]:
    """Yield directory names in order of preference. A mirror may lack latest/, and its dump run may be unfinished."""
    yield from partial_dates
    yield "latest"
    yield from sorted(set(re.findall(r"""\b(\d{8})/?["']""", fetch_listing(f"{wiki_url}/"))), reverse=True)


def _format_download_error(error: Exception, code: str, server_url: str, cache_directory: Path) -> str:
    status = getattr(error, "code", None)
    if status in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return f"{server_url} denied the download ({error}). Set IDIOMINE_CONTACT to your email address and try later."
    if getattr(error, "errno", None) == errno.ENOSPC:
        return (
            f"No disk space is left in {cache_directory}. Free some and run the command again, or set IDIOMINE_CACHE."
        )
    return f"Could not download wiki:{code} from {server_url} ({error}). Run the command again to resume."
