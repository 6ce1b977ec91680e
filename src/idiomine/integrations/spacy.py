"""The spaCy component: `nlp.add_pipe("idiomine")` puts the expressions of each text in `doc.spans["mwe"]`.

The label of a span is its expression. `span._.compositionality`, `span._.category` and `span._.probability` are the
fields of its `Match`, and `span._.mwe_words` lists its tokens without those in gaps. They are stored in `span.kb_id_`,
the only free field of a span that `Doc.from_docs`, `Doc.to_json` and `DocBin` all keep.
"""

# spaCy imports this module for every pipeline, through an entry point. It must not import Polars or Numba, and what it
# registers must be picklable, because spaCy sends all extensions to its worker processes.

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc, Span, SpanGroup, Token
from spacy.training import Example

from idiomine.errors import IdiomineError
from idiomine.runtime.validation import StrPath, check_optional_number, check_path, check_string
lazy from idiomine.io.paths import check_outputs, open_output
lazy from idiomine.lexicon.lexicon import DOCUMENT_SEPARATOR, Lexicon
lazy from idiomine.lexicon.loading import load
lazy from idiomine.lexicon.match_options import MatchOptions, check_match_options
lazy from idiomine.lexicon.serialization import deserialize_lexicon, serialize_lexicon
lazy from idiomine.matching.matcher import Matcher
lazy from idiomine.matching.results import Match
lazy from idiomine.runtime.batching import batch_by_size
lazy from idiomine.runtime.jit import interpret_kernels
lazy from idiomine.runtime.validation import check_boolean

__all__ = ["IdiomFinder", "make_component"]

_SAVED_LEXICON_FILE = "lexicon.parquet"
_SPAN_GROUP_ATTRIBUTE = "idiomine"  # where release 0.1.0 stored the annotations
# Colon-separated fields follow: the score, the comma-separated offsets of the tokens in gaps, probability and category.
_KB_ID_PREFIX = "idiomine:"
_MULTILINGUAL_CODE = "xx"
_TOKEN_BATCH_SIZE = 1 << 16


class IdiomFinder:
    """The pipeline component. Create it with `nlp.add_pipe("idiomine")`; `make_component` lists the settings.

    A saved pipeline contains the lexicon, so it does not need the lexicon's source.
    """

    def __init__(
        self,
        source: str | None,
        lang: str | None,
        threshold: float | None,
        overlaps: bool,
        lemmas: bool,
        key: str,
        category: str | list[str] | None = None,
        min_probability: float | None = None,
        model: str | None = None,
    ) -> None:
        self._lang = None if model is not None and lang == _MULTILINGUAL_CODE else lang
        self._options: MatchOptions = check_match_options(threshold, category, min_probability)
        self._overlaps = check_boolean("overlaps", overlaps)
        self._lemmas = check_boolean("lemmas", lemmas)
        self._spans_key = check_string("spans_key", key)
        _register_extensions()
        self._lexicon: Lexicon | bytes | None = None  # Parquet bytes after unpickling
        self._matcher: Matcher | None = None
        self._load_error = ""
        try:
            self._set_lexicon(load(source, lemmas=lemmas, lang=self._lang, model=model))
        except (IdiomineError, OSError) as error:
            # Reported on first use: `spacy.load` creates the component before `from_disk` supplies the saved lexicon.
            self._load_error = str(error)

    @property
    def lexicon(self) -> Lexicon:
        """The component's lexicon."""
        if self._lexicon is None:
            raise IdiomineError(self._load_error)
        if isinstance(self._lexicon, bytes):
            self._lexicon = self._deserialize_lexicon(self._lexicon)
        return self._lexicon

    @property
    def threshold(self) -> float | None:
        """The highest score that matches, or None for the lexicon's default. It can be assigned."""
        return self._options.threshold

    @threshold.setter
    def threshold(self, threshold: float | None) -> None:
        self._options = self._options._replace(threshold=check_optional_number("threshold", threshold))
        self._set_lexicon(self.lexicon)

    def __call__(self, doc: Doc) -> Doc:
        """Add the span group to `doc`, and return `doc`."""
        self._annotate_docs([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        """Add the span group to each document. spaCy calls this for `nlp.pipe`.

        Args:
            docs: The documents.
            batch_size: The maximum number of documents that are searched at once.
        """
        for batch in batched(docs, batch_size, strict=False):
            for sub_batch in batch_by_size(batch, len, _TOKEN_BATCH_SIZE):
                self._annotate_docs(sub_batch)
            yield from batch

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, float | None]:
        """Compare the spans with those of each reference that has the span group. spaCy calls this for `nlp.evaluate`.

        Args:
            examples: The predicted and the reference documents.
            **options: Unused; spaCy passes them.

        Returns:
            The precision, recall and F1 of the spans' offsets, as `spans_mwe_p`, `spans_mwe_r` and `spans_mwe_f`.
        """
        key, counts = self._spans_key, PRFScore()
        for example in examples:
            if key in example.reference.spans:
                predicted_spans = example.predicted.spans.get(key, [])
                counts.score_set(_get_offsets(predicted_spans), _get_offsets(example.reference.spans[key]))
        scores = {"p": counts.precision, "r": counts.recall, "f": counts.fscore}
        return {f"spans_{key}_{name}": score if len(counts) else None for name, score in scores.items()}

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return the lexicon, with its own models, as Parquet. spaCy calls this for `nlp.to_bytes`.

        Args:
            exclude: Unused; spaCy passes it.
        """
        return self._lexicon if isinstance(self._lexicon, bytes) else serialize_lexicon(self.lexicon)

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Replace the lexicon with the result of `to_bytes`. spaCy calls this for `nlp.from_bytes`.

        Args:
            data: The serialized lexicon.
            exclude: Unused; spaCy passes it.
        """
        self._set_lexicon(self._deserialize_lexicon(data))
        return self

    def to_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> None:
        """Write the lexicon into the directory `path`. spaCy calls this for `nlp.to_disk`.

        Args:
            path: The component's directory.
            exclude: Unused; spaCy passes it.
        """
        output = check_path("path", path) / _SAVED_LEXICON_FILE
        check_outputs([output], [self.lexicon._source_path])
        with open_output(output) as file:
            file.write(self.to_bytes())

    def from_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> Self:
        """Read the lexicon from the directory `path`. spaCy calls this for `spacy.load`.

        Args:
            path: The component's directory.
            exclude: Unused; spaCy passes it.
        """
        return self.from_bytes(Path(check_path("path", path), _SAVED_LEXICON_FILE).read_bytes())

    def __getstate__(self) -> dict[str, Any]:
        """Unpickling must not call Polars either: a fork server that imports the main module may have used it."""
        return vars(self) | {"_lexicon": None if self._lexicon is None else self.to_bytes()}

    def _set_lexicon(self, lexicon: Lexicon) -> None:
        """Do all work that needs Polars now, because its thread pool deadlocks in a forked worker process."""
        with interpret_kernels():
            matcher = lexicon._get_matcher(self._options)
        _ = matcher.labeler.entry_labels
        self._lexicon, self._matcher = lexicon, matcher

    def _deserialize_lexicon(self, data: bytes) -> Lexicon:
        source = deserialize_lexicon(data)
        return source if isinstance(source, Lexicon) else load(source, lemmas=self._lemmas, lang=self._lang)

    def _annotate_docs(self, docs: Sequence[Doc]) -> None:
        """Search the documents as one text, because each search has a fixed cost."""
        if self._matcher is None:
            raise IdiomineError(self._load_error)
        texts, extension_names = [doc.text for doc in docs], ["compositionality", *_register_extensions()]
        matches, doc_start = deque(self._matcher.find(DOCUMENT_SEPARATOR.join(texts), self._overlaps)), 0
        for doc, text in zip(docs, texts, strict=True):
            spans: list[Span] = []
            covered_tokens: set[int] = set()
            while matches and matches[0].start < doc_start + len(text):
                span, tokens = _create_span(doc, matches.popleft(), doc_start, extension_names)
                if span is not None and (self._overlaps or covered_tokens.isdisjoint(tokens)):
                    spans.append(span)
                    covered_tokens.update(tokens)
            doc.spans[self._spans_key] = SpanGroup(doc, name=self._spans_key, spans=spans)
            doc_start += len(text) + len(DOCUMENT_SEPARATOR)


@Language.factory(
    "idiomine",
    assigns=["doc.spans"],
    default_config={
        "lexicon": None,
        "threshold": None,
        "overlaps": False,
        "lemmas": False,
        "spans_key": "mwe",
        "category": None,
        "min_probability": None,
        "model": None,
    },
)
def make_component(
    nlp: Language,
    name: str,
    lexicon: str | None,
    threshold: float | None,
    overlaps: bool,
    lemmas: bool,
    spans_key: str,
    category: str | list[str] | None = None,
    min_probability: float | None = None,
    model: str | None = None,
) -> IdiomFinder:
    """Create the component. spaCy calls this factory for `nlp.add_pipe("idiomine", config=...)`.

    Args:
        nlp: The pipeline. Its language selects the built-in list and the lemmatizer.
        name: The component's name in the pipeline.
        lexicon: A run directory, a lexicon file or the code of a built-in list. None selects the built-in list.
        threshold: The highest score that matches. None selects the lexicon's default.
        overlaps: Also add spans that overlap.
        lemmas: Match a user's list by lemma.
        spans_key: The key of the span group in `doc.spans`.
        category: The categories to add, which may include `verbal` and `all`. The default is all but `name`.
        min_probability: The lowest probability that is added. None selects 0.5 for a built-in list or a model, and
            otherwise runs no classifier.
        model: A directory made by `idiomine.train`.

    Returns:
        The component.

    Example:
        >>> import spacy
        >>> nlp = spacy.blank("en")
        >>> _ = nlp.add_pipe("idiomine", config={"lexicon": "idioms.csv"})
        >>> doc = nlp("They cut the red tape.")
        >>> [span.label_ for span in doc.spans["mwe"]]
        ['red tape']
    """
    return IdiomFinder(lexicon, nlp.lang, threshold, overlaps, lemmas, spans_key, category, min_probability, model)


def _create_span(
    doc: Doc, match: Match, doc_start: int, extension_names: list[str]
) -> tuple[Span | None, Sequence[int]]:
    """Return the span of `match`, whose offsets count from `doc_start`, and the indices of its tokens outside gaps."""
    span = doc.char_span(match.start - doc_start, match.end - doc_start, alignment_mode="expand")
    if span is None:
        return None, ()
    tokens: Sequence[int] = range(span.start, span.end)
    gap_offsets = ""
    if match.text.count(" ") != len(match.words) - 1 or not match.text.replace(" ", "").isalpha():  # it may have a gap
        words = [
            doc.char_span(start - doc_start, end - doc_start, alignment_mode="expand") for start, end in match.words
        ]
        fixed_tokens = [index for word in words if word is not None for index in range(word.start, word.end)]
        gap_offsets = ",".join(str(index - span.start) for index in tokens if index not in fixed_tokens)
        tokens = fixed_tokens
    fields = match.compositionality, gap_offsets, match.probability, match.category
    kb_id = _KB_ID_PREFIX + ":".join(["" if field is None else str(field) for field in fields])
    # `doc.to_json(underscore=["compositionality"])` reads these entries, and does not call the getters.
    user_data: dict[Any, Any] = doc.user_data
    start, end = span.start_char, span.end_char
    for name in extension_names:
        user_data["._.", name, start, end] = getattr(match, name)
    return Span(doc, span.start, span.end, match.expression, kb_id=kb_id), tokens


def _get_offsets(spans: Iterable[Span]) -> set[tuple[int, int]]:
    return {(span.start_char, span.end_char) for span in spans}


def _register_extensions() -> list[str]:
    """Return the names of those that are idiomine's.

    Other programs use these names too, so they are registered only with a component, and replace no extension.
    """
    getters = {"category": _get_category, "probability": _get_probability}
    for name, getter in getters.items():
        if not Span.has_extension(name):
            Span.set_extension(name, getter=getter)
    return [name for name, getter in getters.items() if getter in Span.get_extension(name)]


def _get_span_key(span: Span) -> str:
    return f"{span.start_char}-{span.end_char} {span.label_}"


def _get_annotation(span: Span) -> dict[str, Any]:
    """Look `span` up by its offsets and label in the span groups, so that an equal span needs no `kb_id`."""
    for group in span.doc.spans.values():
        if not span.kb_id and span.label:
            span = next((other for other in group if _get_span_key(other) == _get_span_key(span)), span)
        if span.kb_id_.startswith(_KB_ID_PREFIX):
            fields = span.kb_id_.removeprefix(_KB_ID_PREFIX).split(":", 3)
            score, gap_offsets, probability, category = [*fields, "", "", ""][:4]
            indices = [token.i for offset, token in enumerate(span) if str(offset) not in gap_offsets.split(",")]
            return {
                "compositionality": float(score) if score else None,
                "words": indices,
                "category": category or None,
                "probability": float(probability) if probability else None,
            }
        annotations: dict[str, dict[str, Any]] = group.attrs.get(_SPAN_GROUP_ATTRIBUTE, {})
        if annotation := annotations.get(_get_span_key(span)):
            return annotation
    return {}


def _get_compositionality(span: Span) -> float | None:
    return _get_annotation(span).get("compositionality")


def _get_category(span: Span) -> str | None:
    return _get_annotation(span).get("category")


def _get_probability(span: Span) -> float | None:
    return _get_annotation(span).get("probability")


def _get_mwe_words(span: Span) -> list[Token]:
    return [span.doc[index] for index in _get_annotation(span).get("words", ())]


Span.set_extension("compositionality", getter=_get_compositionality, force=True)
Span.set_extension("mwe_words", getter=_get_mwe_words, force=True)
