"""Build the shipped headwords. Run it again after a change to a tagger or to the notation.

    python scripts/build_dictionaries.py DATA [--lang CODE...]

DATA holds dictionaries/, with a table CODE-NAME.tsv.xz for each list, gold/omw_eus, gold/omw_wikt and
identification/CODE-parseme-train.cupt.xz.
"""

import argparse
import lzma
import re
from collections import Counter
from collections.abc import Iterator
from itertools import repeat, starmap
from pathlib import Path
from typing import NamedTuple

import polars as pl

from idiomine.dictionaries.headwords import HEADWORD_DIRECTORY, HEADWORD_SCHEMA, SOURCE_SEPARATOR, compute_keys
from idiomine.identification.gold import read_cupt
from idiomine.patterns.citation import format_citation
from idiomine.patterns.classification import classify_pattern, get_light_verbs
from idiomine.patterns.model import FIRST_SLOT, PREFIX, REFLEXIVE_SLOT, Pattern, format_pattern
from idiomine.patterns.notation import ALTERNATIVE_SEPARATOR, convert_entries, parse_alternatives
from idiomine.patterns.notation_heads import PartOfSpeech
from idiomine.patterns.notation_words import get_word_roles
from idiomine.pos import tags
from idiomine.pos.tagger import load_tagger
from idiomine.text.characters import normalize_unicode
from idiomine.text.function_words import LANGUAGES, WordClass, get_function_words
from idiomine.text.lemmatizer import load_lemma_dictionary

# The source that each file counts as. An expression is spelled as in the first that has it.
SOURCES_BY_FILE = {
    "wiktionary": "wiktionary",
    "wiktionary-idioms": "wiktionary-idioms",
    "wordnet": "wordnet",
    "magpie-idioms": "magpie",
    "wiktionary-proverbs": "proverbs",
    "wiktionary-translations": "translations",
}
SOURCES = (*SOURCES_BY_FILE.values(), "parseme")
HINTS_BY_LABEL: dict[str, PartOfSpeech] = {
    **dict.fromkeys(["v", "vi", "vt", "vr", "vp"], "verb"),
    **dict.fromkeys(["n", "m", "f", "mf", "mp", "fp", "p"], "noun"),
    **dict.fromkeys(["prop", "propm"], "name"),
    **dict.fromkeys(["a", "s", "r", "adj", "adv", "prep", "determiner"], "modifier"),
    **dict.fromkeys(["proverb", "interj"], "saying"),
    "conj": "connective",
}
CATEGORIES_BY_HINT = {"noun": "nominal", "name": "name", "connective": "connective", "saying": "saying"}
EXCLUDED_LABELS = ("initialism", "abbr", "acronym", "contraction", "suffix", "prefix", "letter", "num")
# PARSEME's multi-verb constructions are left out: any verb may follow *poder* or *ir a*.
CATEGORIES_BY_PARSEME_LABEL = {
    "IRV": "verb-reflexive",
    "IAV": "verb-preposition",
    "VPC": "verb-particle",
    "LVC": "light-verb",
    "VID": "verb-idiom",
}
ONE_WORD_FILES = {"de": "deu", "nl": "nld", "es": "spa", "pt": "por"}  # for separable and reflexive verbs
TAXON_RANKS = ("genus", "family", "order", "class", "phylum", "division", "kingdom", "tribe")
MAX_TRANSLATION_WORDS = 5  # a longer translation that is no saying is a paraphrase
MAX_WORDS = 16
SIMILE_PATTERN = re.compile(r"(?:as )?\w+ as (?!\w+ (?:is|does)\b)[^,]*|like [^,]*")


class Headword(NamedTuple):
    expression: str
    source: str
    hint: PartOfSpeech | None
    label: str = ""  # the source's part of speech
    category: str | None = None  # if the source gives it


def read_rows(path: Path) -> list[list[str]]:
    if not path.exists():
        return []
    with lzma.open(path, "rt", encoding="utf-8") as file:
        return [normalize_unicode(line.rstrip("\n")).split("\t") for line in file][1:]


def read_wordnet_lemmas(path: Path) -> list[list[str]]:
    """Return the lemma and the part of speech of each row of an Open Multilingual Wordnet file."""
    rows = [line.split("\t") for line in normalize_unicode(path.read_text(encoding="utf-8")).splitlines()]
    return [[row[2], row[0][-1]] for row in rows if len(row) == 3 and row[1].endswith(":lemma")]


def read_headwords(data_directory: Path, lang: str) -> list[Headword]:
    directory = data_directory / "dictionaries"
    rows = {source: read_rows(directory / f"{lang}-{name}.tsv.xz") for name, source in SOURCES_BY_FILE.items()}
    if lang == "eu":
        rows["wordnet"] = read_wordnet_lemmas(data_directory / "gold/omw_eus/wn-data-eus.tab")
    common_words = {word for table in rows.values() for row in table for word in row[0].split()[:1] if word.islower()}
    common_words |= {row[0].split()[-1] for table in rows.values() for row in table if row[0].islower()}
    headwords = [
        headword
        for source, table in rows.items()
        for text, label, *_ in ([*row, ""] for row in table)
        if (headword := clean_headword(text, label, source, lang, common_words))
    ]
    hints = {headword.expression: headword.hint for headword in sorted(headwords, key=is_verb) if headword.hint}
    headwords = [item._replace(hint=item.hint or hints.get(item.expression)) for item in headwords]
    if lang in ONE_WORD_FILES:
        headwords += read_one_word_verbs(data_directory / f"gold/omw_wikt/wn-wikt-{ONE_WORD_FILES[lang]}.tab", lang)
    if lang == "bg":
        headwords += filter(None, starmap(convert_bulgarian_row, read_rows(directory / "bg-parseme.tsv.xz")))
    elif lang in ("de", "es"):  # PARSEME's lemmas of these languages have a non-commercial license, unlike its forms
        headwords += read_annotated_verbs(data_directory / f"identification/{lang}-parseme-train.cupt.xz", lang)
    return headwords


def is_verb(headword: Headword) -> bool:
    return headword.hint == "verb"


def clean_headword(text: str, label: str, source: str, lang: str, common_words: set[str]) -> Headword | None:
    """Return None for a row that is no multiword expression: a page title, a date, a list of synonyms, or grammar."""
    text = re.sub(r"\[\[|\]\]", "", text)
    text = " ".join((re.sub(r"\([^()]*\)", "", text) if source == "wordnet" else text).split()).strip("¡!¿? ")
    words, hint = text.split(), HINTS_BY_LABEL.get(label)
    if not 2 <= len(words) <= MAX_WORDS or label in EXCLUDED_LABELS or re.search(r"[:;/|()\[\]…]|\.\.\.", text):
        return None
    if source in ("wordnet", "translations") and hint != "saying" and re.search(r"[\d,]", text):
        return None
    if all(word in get_function_words(lang) for word in words):
        ends_with_article = lang == "en" and words[-1] in ("a", "the")
        if ends_with_article or (source == "translations" and hint not in ("connective", "saying")):
            return None
    if lang == "en" and source != "magpie" and is_mostly_literal(words, source):
        return None
    if lang == "pt" and hint == "verb":
        text = re.sub(r"^se (\w+r)\b", r"\1-se", text)
    if source == "translations" and is_paraphrase(words, hint, lang):
        return None
    if source == "proverbs":
        hint = "modifier" if SIMILE_PATTERN.fullmatch(text) else None if "like" in words[1:3] else "saying"
    if hint == "noun" and lang != "de" and is_name(words, source, lang, common_words):
        hint = "name"
    elif lang != "de" and hint != "name" and text[1:].islower() and (hint == "verb" or source == "wordnet"):
        text = text.lower() if hint == "verb" or (lang == "pt" and words[0].lower() in common_words) else text
    return Headword(text, source, hint, label)


def is_mostly_literal(words: list[str], source: str) -> bool:
    """Whether an English headword is one word with its article (*the man*), or a pronoun with a function word."""
    if len(words) != 2:
        return False
    classes = [get_function_words("en").get(word.lower()) for word in words]
    has_pronoun = WordClass.DETERMINER in classes or classes[0] == WordClass.PRONOUN
    return words[0].lower() == "the" or (all(classes) and has_pronoun and source != "wiktionary")


def is_paraphrase(words: list[str], hint: PartOfSpeech | None, lang: str) -> bool:
    """Whether a translation is a description, or a sentence from a phrasebook."""
    if hint in ("saying", "name"):
        return False
    roles = [get_word_roles(lang).get(word.lower(), frozenset()) for word in words]
    if hint is None:
        return len(words) > 3 or any("subjects" in word_roles for word_roles in roles)
    has_placeholder = any("objects" in word_roles for word_roles in roles)
    is_description = hint == "noun" and (has_placeholder or "indefinite_articles" in roles[0])
    return is_description or len(words) > MAX_TRANSLATION_WORDS + (hint == "verb")


def is_name(words: list[str], source: str, lang: str, common_words: set[str]) -> bool:
    """A name has capitals at both ends, or is a taxon: *genus Acer*, *Acer rubrum*."""
    is_last_capitalized = words[-1][0].isupper() and not words[-1].isupper()
    if words[0].endswith(TAXON_RANKS):
        return is_last_capitalized
    if not words[0][0].isupper():
        return False
    is_unknown = common_words.isdisjoint([words[-1], words[0].lower()]) and words[-1] not in load_lemma_dictionary(lang)
    return is_last_capitalized or (source == "wordnet" and is_unknown)


def read_one_word_verbs(path: Path, lang: str) -> Iterator[Headword]:
    read_form = load_tagger(lang).create_reading_function()
    for text, label in read_wordnet_lemmas(path):
        if label == "v" and text.islower() and " " not in text and read_form(text).attached:
            yield Headword(text, "translations", "verb", label)


def convert_bulgarian_row(text: str, tag_names: str, label: str) -> Headword | None:
    """Convert PARSEME's lemmas in text order. Return None if the citation form has an inflected modifier."""
    pairs = list(zip(re.sub(r"-\(?с[еи]\)?", "", text).split(), tag_names.split(), strict=False))
    reflexives = [word for word, _ in pairs if "reflexives" in get_word_roles("bg").get(word, ())]
    verbs = [word.lower() for word, tag in pairs if tag in ("VERB", "AUX")]
    tail = [(word, tag) for word, tag in pairs if tag not in ("VERB", "AUX") and word not in reflexives]
    if len(verbs) != 1 or any(tag not in ("NOUN", "ADP", "ADV") or not word.isalpha() for word, tag in tail):
        return None
    expression = " ".join([*verbs, *reflexives[:1], *(word for word, _ in tail)])
    return Headword(expression, "parseme", "verb", category=CATEGORIES_BY_PARSEME_LABEL.get(label.partition(".")[0]))


def join_contractions(text: str) -> str:
    return re.sub(r"\b(?:a|(d)e) el\b", lambda match: "del" if match[1] else "al", text)


def read_annotated_verbs(path: Path, lang: str) -> Iterator[Headword]:
    """Yield the citation forms of the expressions in a .cupt file, the most frequent first."""
    counts = Counter(
        (join_contractions(sentence.format_expression(expression.words)), expression.label.partition(".")[0])
        for sentence in read_cupt(path)
        for expression in sentence.expressions
    )
    items = [item for item, _ in counts.most_common() if item[1] in CATEGORIES_BY_PARSEME_LABEL]
    read_form = load_tagger(lang).create_reading_function()
    cells = convert_entries([text for text, _ in items], lang, hints=repeat("verb"))
    for (text, label), cell in zip(items, cells, strict=True):
        pattern = next(iter(parse_alternatives(cell)), ())
        category, readings = CATEGORIES_BY_PARSEME_LABEL[label], {form: read_form(form) for form in text.split()}
        if not pattern or pattern[0].tag != tags.VERB or not all(map(str.isalpha, readings)):
            continue
        if category == "light-verb" and any(tag in (tags.VERB, tags.PARTICIPLE) for _, tag in pattern[1:]):
            continue  # the noun precedes the verb, and was taken for the head
        is_verb_known = pattern[0].word in load_lemma_dictionary(lang)
        has_structure = category in ("light-verb", "verb-idiom") or classify_pattern(pattern, lang) == category
        if is_verb_known and has_structure and any(item.verb == pattern[0].word for item in readings.values()):
            is_noun_capitalized = lang == "de"
            forms_by_word = {
                item.word: form
                if is_noun_capitalized and not get_function_words(lang).get(form.lower())
                else form.lower()
                for form, item in readings.items()
            }
            forms = ["" if tag == PREFIX else forms_by_word.get(word, "") for word, tag in pattern[1:]]
            yield Headword(format_citation(pattern, ["", *forms], lang), "parseme", "verb", category=category)


def choose_category(headword: Headword, pattern: Pattern, lang: str) -> str:
    category, words = classify_pattern(pattern, lang), headword.expression.lower().split()
    ends_with_link = get_function_words(lang).get(words[-1]) in (WordClass.ADPOSITION, WordClass.CONJUNCTION)
    if headword.hint == "verb":
        is_tagged = pattern[0].tag == tags.VERB and all(tag != tags.X for _, tag in pattern)
        if category in ("verb-particle", "verb-preposition", "verb-reflexive"):
            return category
        return headword.category or (category if is_tagged and category else classify_verb(words, lang))
    if headword.hint == "modifier":
        is_connective = category == "connective" and pattern[0].tag != tags.PARTICIPLE
        return "connective" if ends_with_link and (headword.label == "prep" or is_connective) else "modifier"
    if headword.hint:
        return CATEGORIES_BY_HINT[headword.hint]
    if headword.label == "phrase" and category not in ("modifier", "connective", "verb-reflexive", "verb-preposition"):
        return "saying"
    is_negated_verb = "negations" in get_word_roles(lang).get(words[0], ()) and pattern[1].tag == tags.VERB
    return "verb-idiom" if is_negated_verb and category != "saying" else category or "modifier"


def classify_verb(words: list[str], lang: str) -> str:
    """Return the category of a verb whose words have no tags."""
    if len(words) != 2:
        return "verb-idiom"
    if any("reflexives" in get_word_roles(lang).get(word, ()) for word in words):
        return "verb-reflexive"
    if get_function_words(lang).get(words[1]) == WordClass.ADPOSITION:
        return "verb-preposition"
    return "verb-idiom" if get_light_verbs(lang).isdisjoint(words) else "light-verb"


def is_multiword(pattern: Pattern) -> bool:
    return sum(tag < FIRST_SLOT or tag == REFLEXIVE_SLOT for _, tag in pattern) > 1


def build_table(headwords: list[Headword], lang: str) -> pl.DataFrame:
    """Parse the headwords, and merge those of one expression."""
    texts, hints = [item.expression for item in headwords], [item.hint for item in headwords]
    rows = []
    for headword, cell in zip(headwords, convert_entries(texts, lang, hints=hints, mode="headword"), strict=True):
        if patterns := list(filter(is_multiword, parse_alternatives(cell))):
            category = choose_category(headword, patterns[0], lang)
            pattern, expression = patterns[0], headword.expression
            if pattern[1].tag == PREFIX and len(pattern) == 2 and expression.split()[1:] == [pattern[1].word]:
                expression = format_citation(pattern, ["", ""], lang)  # nahm teil
            rows.append((expression, list(map(format_pattern, patterns)), category, headword.source))
    table = pl.DataFrame(rows, ["expression", "patterns", "category", "source"], orient="row")
    main_patterns = table["patterns"].list.first()
    # Unlike a key, an identity keeps *take a stand* apart from *take the stand*. PARSEME's entries have no articles.
    identities = compute_keys(main_patterns.str.replace_many({"/DET": "/X", "<determiner>": "a/X"}))
    table = table.with_columns(compute_keys(main_patterns), identity=identities).with_row_index("group")
    table = table.sort(
        pl.col("category") == "name",
        ~pl.col("key").str.starts_with("V "),
        pl.col("source").cast(pl.Enum(SOURCES)),
        "group",
    )
    group = pl.col("group").first()
    table = table.with_columns(group.over("identity"))
    table = table.with_columns(group=pl.when(source="parseme").then(group.over("key")).otherwise("group"))
    table = merge_rows(table.with_columns(pl.concat_list("source")), pl.col("group"))
    table = merge_rows(table, pl.col("expression").str.to_lowercase().alias("lowercase"))
    return table.select(
        "expression",
        pattern=pl.col("patterns").map_elements(join_patterns, pl.String),
        category="category",
        sources=pl.col("source").list.unique().list.sort().list.join(SOURCE_SEPARATOR),
    ).sort("expression")


def merge_rows(table: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    groups = table.group_by(key, maintain_order=True)
    return groups.agg(pl.col("expression", "category").first(), pl.col("patterns", "source").explode())


def join_patterns(patterns: pl.Series) -> str:
    """Join the patterns that differ in more than the tags of their later words."""
    distinct_patterns: dict[tuple[bool, str], str] = {}
    for pattern in patterns.to_list():
        is_verbal = pattern.partition(" ")[0].endswith("/VERB")
        distinct_patterns.setdefault((is_verbal, re.sub("/(?!PREFIX|PARTICLE)[A-Z]+", "", pattern)), pattern)
    return ALTERNATIVE_SEPARATOR.join(distinct_patterns.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data directory")
    parser.add_argument("--lang", nargs="+", choices=LANGUAGES, default=LANGUAGES, help="the languages to build")
    parser.add_argument("--output", type=Path, default=HEADWORD_DIRECTORY, help="the directory of the tables")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for lang in arguments.lang:
        if not (headwords := read_headwords(arguments.data, lang)):
            parser.exit(1, f"{arguments.data / 'dictionaries'} has no list for {lang}.\n")
        table, path = build_table(headwords, lang).cast(HEADWORD_SCHEMA), arguments.output / f"{lang}.parquet"
        table.write_parquet(path, compression_level=19, statistics=False)
        print(f"{lang}: {table.height:,} expressions, {path.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
