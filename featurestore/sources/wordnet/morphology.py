"""Every spelling that leads to a lemma, listed in advance so that a look-up is one index probe.

The spellings are those that NLTK's morphy accepts, with two differences. A phrase may be inflected
on any word, as in Princeton's morphy, and a function word is never taken for a regular inflection.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.readers.wordnet import PARTS_OF_SPEECH, WordNet

# Each rule has an inflected form's suffix, and the base form's ending that replaces it.
_SUFFIX_RULES = {
    "n": [
        ("s", ""), ("ses", "s"), ("ves", "f"), ("xes", "x"), ("zes", "z"), ("ches", "ch"),
        ("shes", "sh"), ("men", "man"), ("ies", "y"),
    ],
    "v": [
        ("s", ""), ("ies", "y"), ("es", "e"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"),
        ("ing", ""),
    ],
    "a": [("er", ""), ("est", ""), ("er", "e"), ("est", "e")],
    "r": [],
}  # fmt: skip
FUNCTION_WORDS = frozenset(
    """
    a an the this these those another other either neither its his her hers ours yours theirs
    i it us ourselves yourselves themselves anything everything nothing something whatever
    whichever whoever is was has does being doing having and or as lest unless whereas whether
    whenever wherever however thus yes perhaps always ever never rather about across after against
    at away besides by down during for from in into minus notwithstanding of off on out over per
    plus through to towards under up versus vs with
    """.split()  # noqa: SIM905
)
# The function words that really are regular inflections.
_AUXILIARIES = {("does", "do"), ("doing", "do"), ("being", "be"), ("having", "have")}
_SEPARATOR = re.compile("([ -])")
# A spelling, and the row of WordNet's index that is a base form of it.
_SPELLINGS = pa.schema({"term": pa.string(), "row": pa.int64()})


def spellings(wordnet: WordNet) -> pa.Table:
    """Each spelling with each of its base forms, in the order of its senses. Rows may repeat."""
    index = wordnet.index.append_column("row", pa.array(np.arange(wordnet.index.num_rows)))
    all_lemmas = index["lemma"].combine_chunks()
    lemmas = {pos: index.filter(pc.equal(index["pos"], pos)) for pos in PARTS_OF_SPEECH}
    whole = {
        pos: _without_function_words(
            _inflected_as_a_whole(lemmas[pos], pos, wordnet.exceptions[pos]), pos, all_lemmas
        )
        for pos in PARTS_OF_SPEECH
    }
    inflections = {pos: _inflections(whole[pos], all_lemmas) for pos in PARTS_OF_SPEECH}
    return pa.concat_tables(
        table
        for pos in PARTS_OF_SPEECH
        for table in (whole[pos], _inflected_on_any_word(lemmas[pos], pos, inflections))
    )


def _inflected_as_a_whole(lemmas: pa.Table, pos: str, exceptions: dict[str, list[str]]) -> pa.Table:
    """What NLTK finds: a lemma, a listed exception, or else a lemma with one regular suffix."""
    listed = pa.array(exceptions.keys(), pa.string())
    bases = pa.array(exceptions.values(), pa.list_(pa.string()))
    rows = lemmas["row"].take(pc.index_in(bases.flatten(), lemmas["lemma"].combine_chunks()))
    parts = [
        pa.table([lemmas["lemma"], lemmas["row"]], schema=_SPELLINGS),
        pa.table([listed.take(pc.list_parent_indices(bases)), rows], schema=_SPELLINGS).drop_null(),
    ]
    for suffix, ending in _SUFFIX_RULES[pos]:
        fitting = lemmas.filter(pc.ends_with(lemmas["lemma"], ending))
        stems = pc.utf8_slice_codeunits(fitting["lemma"], 0, -len(ending) or None)
        terms = pc.binary_join_element_wise(stems, suffix, "")
        regular = pa.table([terms, fitting["row"]], schema=_SPELLINGS)
        parts.append(regular.filter(pc.invert(pc.is_in(terms, listed))))
    return pa.concat_tables(parts).combine_chunks()


def _without_function_words(found: pa.Table, pos: str, lemmas: pa.Array) -> pa.Table:
    """Drop `was` as the plural of WA, and `hepatitis as` as that of hepatitis A."""
    pattern = f"(^|[ -])({'|'.join(sorted(FUNCTION_WORDS))})$"
    suspects = np.flatnonzero(np.asarray(pc.match_substring_regex(found["term"], pattern)))
    terms, bases = found["term"].take(suspects), lemmas.take(found["row"].take(suspects))
    kept = np.ones(found.num_rows, bool)
    for row, term, base in zip(suspects, terms.to_pylist(), bases.to_pylist(), strict=True):
        word, base_word = _SEPARATOR.split(term)[-1], _SEPARATOR.split(base)[-1]
        kept[row] = word not in _suffixed(base_word, pos) or _may_inflect(base_word, word)
    return found.filter(kept)


def _suffixed(word: str, pos: str) -> list[str]:
    rules = _SUFFIX_RULES[pos]
    return [word.removesuffix(ending) + suffix for suffix, ending in rules if word.endswith(ending)]


def _may_inflect(base: str, form: str) -> bool:
    return form not in FUNCTION_WORDS or (form, base) in _AUXILIARIES


def _inflections(found: pa.Table, lemmas: pa.Array) -> dict[str, list[str]]:
    """The inflected forms of each lemma that is one word."""
    words = found.filter(pc.invert(pc.match_substring_regex(found["term"], "[ -]")))
    forms: dict[str, list[str]] = {}
    bases = lemmas.take(words["row"]).to_pylist()
    for form, base in zip(words["term"].to_pylist(), bases, strict=True):
        own = forms.setdefault(base, [])
        if form != base:
            own.append(form)
    return forms


def _inflected_on_any_word(
    lemmas: pa.Table, pos: str, inflections: dict[str, dict[str, list[str]]]
) -> pa.Table:
    """Phrases with an inflection on one word, on the last, or on both: men servants, gave up."""
    own = inflections[pos]

    def regular(word: str) -> list[str]:
        return [form for form in _suffixed(word, pos) if _may_inflect(word, form)]

    def inner_forms(word: str) -> Iterable[str]:
        return () if word in FUNCTION_WORDS else own.get(word, ())

    def verb_forms(word: str) -> Iterable[str]:
        if word in own:
            return own[word]
        # The first word of chicken out or pep up is no verb by itself, and has no exceptions.
        doubled = word + word[-1:]
        spelt = [f"{word[:-1]}ied"] if word.endswith("y") else [f"{doubled}ed", f"{doubled}ing"]
        return regular(word) + spelt

    @cache
    def last_forms(word: str) -> list[str]:
        if word in FUNCTION_WORDS:
            return []
        # A verb phrase may end in a noun, as ask for trouble does.
        plurals = inflections["n"].get(word, []) if pos == "v" else []
        return list(dict.fromkeys((own[word] if word in own else regular(word)) + plurals))

    first_forms: Callable[[str], Iterable[str]] = verb_forms if pos == "v" else inner_forms
    phrases = lemmas.filter(pc.match_substring_regex(lemmas["lemma"], "[ -]")).sort_by("lemma")
    terms: list[str] = []
    ends = [0]
    for phrase in phrases["lemma"].to_pylist():
        *parts, last = _SEPARATOR.split(phrase)
        endings = last_forms(last)
        start, at = "".join(parts), 0
        terms += [start + ending for ending in endings]
        for word in parts[::2]:
            for form in inner_forms(word) if at else first_forms(word):
                inflected = start[:at] + form + start[at + len(word) :]
                terms += [inflected + ending for ending in (last, *endings)]
            at += len(word) + 1
        ends.append(len(terms))
    rows = np.repeat(phrases["row"].to_numpy(), np.diff(ends))
    return pa.table([pa.array(terms, pa.string()), rows], schema=_SPELLINGS)
