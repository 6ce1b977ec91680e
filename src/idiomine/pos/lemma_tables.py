"""Derives the lemmas of each form from simplemma's dictionary and from the training text."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from idiomine.pos import tags
from idiomine.pos.paradigms import (
    MAX_NOMINAL_SHARE,
    Inflection,
    complete_paradigms,
    compute_verb_shares,
    find_inflection,
    is_verbal_paradigm,
)
from idiomine.pos.treebanks import TreebankToken
from idiomine.text.case_folding import convert_to_lowercase
from idiomine.text.function_words import get_function_words
from idiomine.text.lemmatizer import load_lemma_dictionary

MIN_NAME_COUNT = 3  # from this count, a form that is never a noun or adjective but a name is its own word
MIN_OVERRIDE_COUNT = 2  # from this count, the training text overrides simplemma's `word`
MIN_FINAL_LETTER_SHARE = 0.02
MIN_IRREGULAR_SHARE = 0.1

_PRONOMINAL_TAGS = (tags.DET, tags.PRON, tags.POSSESSIVE, tags.REFLEXIVE)
_INFLECTED_TAGS = (tags.NOUN, tags.ADJ, tags.VERB, tags.PARTICIPLE, tags.PROPN, tags.X)
_ENGLISH_SUFFIX_PATTERN = re.compile(r"(.{2,})(?:ing|ed)")
_ENGLISH_PLURALS = {
    f"{noun.rpartition('f')[0]}ves": noun
    for noun in ["calf", "half", "knife", "leaf", "life", "loaf", "shelf", "thief", "wife", "wolf"]
}
_SPANISH_APOCOPES = {"buen": "bueno", "gran": "grande", "primer": "primero", "tercer": "tercero"}
_ROMANCE_PARTICIPLE_PATTERN = re.compile(r"(.+(?:[aií]d|[^n]t|ch|s))[oa]s?")


class LemmaTables:
    """All forms and lemmas are lowercase.

    Attributes:
        lowercase_lemmas: simplemma's lemma of each form that it lists in lowercase.
        capitalized_lemmas: The same for each form that it lists with a capital.
        paradigms: The forms of each of simplemma's lemmas, without the lemma itself.
        tag_counts: The tags of each form in the training text.
        dictionary_verbs: The verb lemma of each form, without the training text's lemmas.
        verbs: The verb lemma of each form.
    """

    def __init__(self, tokens: Sequence[TreebankToken], lang: str) -> None:
        self.lang = lang
        self.lowercase_lemmas: dict[str, str] = {}
        self.capitalized_lemmas: dict[str, str] = {}
        self.paradigms: dict[str, dict[Inflection, str]] = defaultdict(dict)
        self.tag_counts: dict[str, Counter[int]] = {}
        self._verb_counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._word_counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._read_dictionary()
        self._count_tokens(tokens)
        form_shares = {
            form: sum(count for tag, count in counts.items() if tags.VERB_TAGS >> tag & 1) / counts.total()
            for form, counts in self.tag_counts.items()
        }
        self._verb_shares = compute_verb_shares(self.paradigms, form_shares)
        attested_verbs = {form: self._select_attested_verb(form) for form in self._verb_counts}
        # In most languages, the lemmas of verbs end with one of a few letters. Others are errors.
        letter_counts = Counter(verb[-1] for verb in attested_verbs.values())
        min_count = 0 if lang == "en" else MIN_FINAL_LETTER_SHARE * len(attested_verbs)
        self._verb_lemmas = {
            lemma
            for lemma, paradigm in self.paradigms.items()
            if letter_counts[lemma[-1]] >= min_count and is_verbal_paradigm(lemma, paradigm, self._verb_shares)
        }
        attested_verbs = {
            form: verb
            for form, verb in attested_verbs.items()
            if letter_counts[verb[-1]] >= min_count
            or self._verb_counts[form][verb] > MIN_OVERRIDE_COUNT
            or not self.paradigms
        }
        self.dictionary_verbs = self._list_verb_forms()
        self._verb_lemmas |= set(attested_verbs.values())
        self.verbs = self._list_verb_forms() | attested_verbs
        if not self._verb_counts:  # the training text has no lemmas, and a verb without one heads no pattern
            verb_forms = (form for form, share in form_shares.items() if share and form[:1].isalpha())
            self.verbs = {form: self.lowercase_lemmas.get(form, form) for form in verb_forms} | self.verbs
        self._add_derived_verbs()

    def list_forms(self) -> list[str]:
        return sorted({*self.lowercase_lemmas, *self.capitalized_lemmas, *self.tag_counts, *self.verbs})

    def find_word(self, form: str) -> str:
        """Return the lemma that `form` has if it is not a verb."""
        word = self._find_direct_word(form)
        if self.lang in ("es", "pt"):  # simplemma may give a feminine lemma where the treebank has the masculine
            word = self._find_direct_word(word)
        if self.lang == "es":
            return _SPANISH_APOCOPES.get(word, word)
        return _ENGLISH_PLURALS.get(form, word) if self.lang == "en" else word

    def _read_dictionary(self) -> None:
        for key, value in load_lemma_dictionary(self.lang).items():
            # A Spanish verb with a reflexive clitic is left to `split_enclitics`.
            if " " in key or " " in value or not key or (self.lang == "es" and value.endswith("rse")):
                continue
            form, lemma = (convert_to_lowercase(word, self.lang) for word in (key, value.replace("_", "") or key))
            is_lowercase = form == key and not (self.lang == "de" and value[:1].isupper())
            (self.lowercase_lemmas if is_lowercase else self.capitalized_lemmas)[form] = lemma
            if is_lowercase and form != lemma:
                self.paradigms[lemma][find_inflection(form, lemma)] = form

    def _count_tokens(self, tokens: Sequence[TreebankToken]) -> None:
        for (surface_form, tag, lemma), count in Counter((form, tag, lemma) for form, _, tag, lemma in tokens).items():
            form = convert_to_lowercase(surface_form, self.lang)
            self.tag_counts.setdefault(form, Counter())[tag] += count
            if lemma is None or not form[:1].isalpha():
                continue
            is_listed = lemma in self.lowercase_lemmas or lemma in self.paradigms or not self.lowercase_lemmas
            if tags.VERB_TAGS >> tag & 1:
                # A tagging error gives a verb whose lemma is the inflected form.
                is_inflected = self.lowercase_lemmas.get(lemma, lemma) != lemma and lemma not in self.paradigms
                if (is_listed or self.lang != "en") and not is_inflected:
                    self._verb_counts[form][lemma] += count
            elif (tag == tags.NOUN and is_listed) if self.lang == "en" else tag in (tags.NOUN, tags.ADJ):
                self._word_counts[form][lemma] += count

    def _select_attested_verb(self, form: str) -> str:
        """Return the most frequent lemma. An English irregular form, such as wound, is preferred to a base form."""
        counts = self._verb_counts[form]
        lemmas = [lemma for lemma, count in counts.most_common() if count >= MIN_IRREGULAR_SHARE * counts.total()]
        is_irregular = self.lang == "en" and len(lemmas) > 1 and lemmas[0] == form
        return lemmas[1] if is_irregular else counts.most_common(1)[0][0]

    def _list_verb_forms(self) -> dict[str, str]:
        """Return the verb lemma of each form of `_verb_lemmas`. Of several, the most frequent is selected."""
        paradigms = {verb: self.paradigms.get(verb, {}) for verb in sorted(self._verb_lemmas)}
        verbs = {form: verb for verb, paradigm in paradigms.items() for form in paradigm.values()}
        verbs |= {verb: verb for verb in paradigms if paradigms[verb] or verb not in verbs}
        counts = {
            verb: sum(self.tag_counts[form].total() for form in paradigm.values() if form in self.tag_counts)
            for verb, paradigm in paradigms.items()
        }
        candidate_forms = (self.lowercase_lemmas.keys() | self.capitalized_lemmas.keys()) - verbs.keys()
        return dict(sorted(complete_paradigms(paradigms, candidate_forms), key=lambda pair: counts[pair[1]])) | verbs

    def _add_derived_verbs(self) -> None:
        """Add the participles that simplemma lists only as nouns or adjectives: setting, puestas."""
        for form in self.lowercase_lemmas:
            if form in self.verbs and (self.verbs[form] != form or self.lang != "en"):
                continue
            if self.lang == "en" and (match := _ENGLISH_SUFFIX_PATTERN.fullmatch(form)):
                stem = match[1]
                stems = [stem + "e", stem, stem[:-1] if stem[-1] == stem[-2] else "", re.sub("i$", "y", stem)]
                is_base_form = form in self.verbs and (form + "ing" in self.lowercase_lemmas or form.endswith("eed"))
                if not is_base_form and (verb := next(filter(self._verb_lemmas.__contains__, stems), None)):
                    self.verbs[form] = verb
            elif self.lang in ("es", "pt") and (match := _ROMANCE_PARTICIPLE_PATTERN.fullmatch(form)):
                masculine = match[1] + "o"
                is_participle = masculine.endswith("do") or tags.PARTICIPLE in self.tag_counts.get(masculine, ())
                if is_participle and masculine in self.verbs:
                    self.verbs[form] = self.verbs[masculine]

    def _get_main_tag(self, form: str) -> int:
        return self.tag_counts[form].most_common(1)[0][0] if form in self.tag_counts else tags.X

    def _find_direct_word(self, form: str) -> str:
        main_tag, counts = self._get_main_tag(form), self.tag_counts.get(form)
        if main_tag not in _INFLECTED_TAGS or form in get_function_words(self.lang) or "'" in form:
            return form
        if counts and counts[tags.PROPN] >= MIN_NAME_COUNT and not (counts[tags.NOUN] or counts[tags.ADJ]):
            return form
        word = self._find_dictionary_word(form, is_noun=main_tag == tags.NOUN)
        if form in self._word_counts and not (self.lang == "de" and main_tag == tags.NOUN and word):
            lemma, count = self._word_counts[form].most_common(1)[0]
            is_verb_lemma = lemma == self.verbs.get(form) and self.lang != "en"
            if (word is None or count >= MIN_OVERRIDE_COUNT) and not is_verb_lemma:
                word = lemma
        if word is None or word == form or self._get_main_tag(word) in _PRONOMINAL_TAGS:
            return form
        if word == self.verbs.get(form) and main_tag in (tags.VERB, tags.PARTICIPLE) and self.lang != "en":
            return form
        # A prefix, such as the Czech negation, stays.
        return find_inflection(form, word).prefix + word if form[0] != word[0] else word

    def _find_dictionary_word(self, form: str, is_noun: bool) -> str | None:
        lemma, capitalized_lemma = self.lowercase_lemmas.get(form), self.capitalized_lemmas.get(form)
        if self.lang == "en":  # any other inflection is a verb's or a comparative
            return lemma if form.endswith(("s", "men")) else None
        if lemma is None or (is_noun and capitalized_lemma and self.lang == "de"):
            return capitalized_lemma
        if lemma not in self._verb_lemmas or self._verb_shares.get(find_inflection(form, lemma), 1) < MAX_NOMINAL_SHARE:
            is_nominalized = lemma in self._verb_lemmas and self.lang == "de"
            return capitalized_lemma if is_nominalized else lemma
        if self.lang in ("es", "pt"):
            if form.endswith("s") and form[:-1] in self.lowercase_lemmas and form[:-1] in self._word_counts:
                return form[:-1]
            if (match := _ROMANCE_PARTICIPLE_PATTERN.fullmatch(form)) and match[1].endswith("d"):
                return match[1] + "o" if self.verbs.get(match[1] + "o") == lemma else None
        return capitalized_lemma if self.lang == "de" else None
