"""The settings that determine a run's results."""

from dataclasses import asdict, dataclass
from typing import Literal

from idiomine.version import __version__

MethodName = Literal["fast", "paper"]


@dataclass(frozen=True)
class MiningSettings:
    """Validated arguments of `mine`. The field names are keys of `run.json`, and of the signature, in this order."""

    method: MethodName
    lang: str | None
    measure: str
    min_count: int
    max_length: int
    top: int | str
    seed: int
    keep_duplicates: bool

    def format_signature(self, word_count: int, input_fingerprint: str) -> str:
        """Return one line with the version, settings and corpus, for citation."""
        fields = {"idiomine": __version__, **asdict(self), "words": word_count, "corpus": input_fingerprint}
        return "|".join(f"{name}:{_format_value(value)}" for name, value in fields.items())


def _format_value(value: object) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
