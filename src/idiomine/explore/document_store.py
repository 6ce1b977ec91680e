"""Uploaded documents. Only their extracted text is stored, under a hash of that text."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from idiomine.errors import IdiomineError, ParameterError
from idiomine.io.atomic import read_json_object, write_atomically
from idiomine.io.permissions import PRIVATE_DIRECTORY_MODE, PRIVATE_FILE_MODE
from idiomine.io.temporary import open_temporary_directory
from idiomine.readers.blocks import BLOCK_BYTES, Block, Locations
lazy from idiomine.readers.input_files import open_inputs
lazy from idiomine.readers.source import ReadOptions
lazy from idiomine.readers.wrap_detection import LIST_MARKER
lazy from idiomine.readers.wrapping import unwrap_document

MAX_UPLOAD_BYTES = 50 << 20
MAX_TEXT_BYTES = BLOCK_BYTES

_DOCUMENT_ID = re.compile("[0-9a-f]{16}")
_MAX_NAME_BYTES = 200
_PASTED_NAME_CHARACTERS = 50
_MIN_WRAPPED_LINE_CHARACTERS = 40  # a shorter line before a capital letter is a heading
_SENTENCE_END = re.compile(r"[.!?:…。][\"'”’»)\]]*$")


class Document(NamedTuple):
    id: str
    name: str
    text: str  # one paragraph per line
    location_offsets: list[int]  # in bytes
    location_labels: list[str]

    def create_block(self) -> Block:
        locations = Locations(self.location_offsets, self.location_labels) if self.location_labels else None
        return Block(self.text.encode(), self.name, locations=locations)


class DocumentStore:
    """Each document is a JSON file in `directory`, which only the user can read, or in memory if that fails."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._unstored_documents: dict[str, Document] = {}
        self._names: dict[str, str] = {}

    def add_document(self, document: Document) -> None:
        self._names[document.id] = document.name
        try:
            self._directory.mkdir(PRIVATE_DIRECTORY_MODE, exist_ok=True)
            with write_atomically(self._get_path(document.id)) as partial_path:
                partial_path.touch(PRIVATE_FILE_MODE)
                partial_path.write_text(json.dumps(document._asdict(), ensure_ascii=False), encoding="utf-8")
        except OSError:
            self._unstored_documents[document.id] = document

    def load_document(self, document_id: str) -> Document:
        with suppress(TypeError):
            return self._unstored_documents.get(document_id) or Document(
                **read_json_object(self._get_path(document_id))
            )
        raise IdiomineError("the document has been removed. Open it again: its decisions are kept.")

    def remove_document(self, document_id: str) -> None:
        if not self._unstored_documents.pop(document_id, None):
            self._get_path(document_id).unlink(missing_ok=True)

    def list_documents(self) -> dict[str, str]:
        """Return the name of each id, newest first."""
        paths = sorted(self._directory.glob("[0-9a-f]*.json"), key=lambda path: -path.stat().st_mtime_ns)
        document_ids = [*reversed(self._unstored_documents), *(path.stem for path in paths)]
        for document_id in set(document_ids) - self._names.keys():
            with suppress(IdiomineError):
                self._names[document_id] = self.load_document(document_id).name
        return {document_id: self._names[document_id] for document_id in document_ids if document_id in self._names}

    def _get_path(self, document_id: str) -> Path:
        if not _DOCUMENT_ID.fullmatch(document_id):
            raise ParameterError("document", "16 hexadecimal digits", document_id)
        return self._directory / f"{document_id}.json"


def read_uploaded_file(name: str, content: bytes) -> Document:
    """Extract the text of a file in any input format. The members of an archive are concatenated."""
    name = (
        re.sub(r"[\x00-\x1f/\\]", "_", name).lstrip(".").encode()[-_MAX_NAME_BYTES:].decode(errors="ignore") or "file"
    )
    text, offsets, labels = bytearray(), [], []
    with open_temporary_directory() as directory:
        (path := directory / name).write_bytes(content)
        try:
            with open_inputs(path, ReadOptions()) as files:
                for file in files:
                    prefix = "" if len(files) == 1 else f"{Path(file.name).name}: "
                    for block in filter(lambda block: block.text, file.read_blocks()):
                        text += b"\n" * bool(text)
                        for offset, label in zip(*block.get_locations(), strict=True):
                            offsets.append(len(text) + min(int(offset), len(block.text)))
                            labels.append(prefix + (label if isinstance(label, str) else f"line {label}"))
                        text += block.text
                        _check_text_size(name, len(text))
        except IdiomineError as error:
            raise IdiomineError(str(error).replace(str(path), name)) from error
    return _create_document(name, text.decode(), offsets, labels)


def read_pasted_text(text: str) -> Document:
    """Join the lines of each sentence, however irregularly the text is wrapped."""
    _check_text_size("the text", len(text.encode()))
    lines = [line.strip() for line in unwrap_document(text.replace("\0", " "), "auto").splitlines()]
    fragments: list[str] = []
    for line, next_line in zip(lines, [*lines[1:], ""], strict=False):
        is_wrapped = len(line) >= _MIN_WRAPPED_LINE_CHARACTERS and not _SENTENCE_END.search(line[-8:])
        is_joined = next_line and not LIST_MARKER.match(next_line) and (is_wrapped or next_line[0].islower())
        if line:
            fragments += line, " " if is_joined else "\n"
    text = "".join(fragments).strip()
    name = " ".join(text[:_PASTED_NAME_CHARACTERS].split()) + "…" * (len(text) > _PASTED_NAME_CHARACTERS)
    return _create_document(name, text, [], [])


def _check_text_size(name: str, byte_count: int) -> None:
    if byte_count > MAX_TEXT_BYTES:
        raise IdiomineError(
            f"{name} exceeds the limit of {MAX_TEXT_BYTES >> 20} MB of text. Use `idiomine tag` for it."
        )


def _create_document(name: str, text: str, offsets: list[int], labels: list[str]) -> Document:
    if not text.strip():
        raise IdiomineError(f"{name or 'the input'} contains no text.")
    return Document(hashlib.sha256(text.encode()).hexdigest()[:16], name, text, offsets, labels)
