"""A lexicon as one Parquet file, whose metadata holds its matching rules and its own models."""

import base64
import io
import json
from typing import Any

import polars as pl

from idiomine.io.arrays import read_parquet
from idiomine.lexicon.lexicon import Lexicon
from idiomine.lexicon.selection import drop_flagged
from idiomine.lexicon.structure import NAME

_METADATA_KEY = "idiomine"
_FILE_FIELDS = ("tagger_file", "classifier_file")


def serialize_lexicon(lexicon: Lexicon) -> bytes:
    """Return the rows that can match."""
    state: dict[str, Any] = lexicon._get_settings() | {"source_path": None}
    for field in _FILE_FIELDS:
        state["models"][field] = (content := state["models"][field]) and base64.b64encode(content).decode()
    rows = drop_flagged(lexicon._rows, [NAME]).collect()
    rows.write_parquet(buffer := io.BytesIO(), metadata={_METADATA_KEY: json.dumps(state)})
    return buffer.getvalue()


def deserialize_lexicon(content: bytes) -> Lexicon | pl.DataFrame:
    """Invert `serialize_lexicon`. A file of release 0.1.0 has no metadata, and gives only its rows."""
    if (metadata := pl.read_parquet_metadata(io.BytesIO(content)).get(_METADATA_KEY)) is None:
        return read_parquet(content)
    state: dict[str, Any] = json.loads(metadata)
    for field in _FILE_FIELDS:
        state["models"][field] = (text := state["models"][field]) and base64.b64decode(text)
    lexicon = Lexicon.__new__(Lexicon)
    lexicon.__setstate__(state | {"rows": content})
    return lexicon
