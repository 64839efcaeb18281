"""Corpora as arrays, tokenised alike whatever their parser did with hyphens.

Every hyphenated word is cut into its parts, and the hyphens become a flag. So "wild-type",
"wild - type" and "wild type" are the same two tokens.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from featurestore.db.binary_copy import array_length, decode_arrays
from featurestore.db.driver import driver
from featurestore.readers.corpus.parses import Integers, Mask, governor_indexes
from featurestore.sources.terms.inflection import base_form, choose_bases
from featurestore.sources.terms.word_classes import (
    WordClass,
    class_by_relation,
    class_by_tag,
    relation_of,
)
from featurestore.text import normalize

HYPHENS = "-\u2010\u2011"
_INNER_HYPHEN = re.compile(rf"(?<=\w)[{HYPHENS}](?=\w)")
_DASH_TAGS = (":", ",", ".", "NFP", "DASH")
_SPACE_AT_PUNCTUATION = re.compile(r" (?=[,.;:!?%)\]](?: |$)|['’]s\b)|(?<=[(\[]) ")
_AFTER_LATIN_IN = ("situ", "vitro", "vivo", "utero", "silico")
_SENTENCES_PER_FETCH = 20_000
_EXAMPLE_TOKENS = 40
_ANALYSES = """
    SELECT id, form, lemma, universal_tag, tag, occurrences
    FROM store.analyses WHERE source_id = ANY(%s)
"""
_LABELS = "SELECT id, label FROM store.edge_labels"
_SENTENCES = """
    SELECT array_send(analysis_ids), array_send(heads), array_send(label_ids)
    FROM store.sentences WHERE source_id = %s ORDER BY id
"""


class Analysis(NamedTuple):
    """A row of store.analyses."""

    id: int
    form: str
    lemma: str | None
    universal_tag: str | None
    tag: str | None
    occurrences: int


@dataclass
class Text:
    """Sentences end to end. Each array has an element for each token, unless it says otherwise."""

    forms: list[str]  # The distinct tokens as written, sorted.
    words: list[str]  # Their normal forms and base forms, sorted.
    labels: list[str]
    base_of: Integers  # For each of `words`.
    singular_of: Integers  # For each of `words`.
    form: Integers
    word: Integers
    word_class: Integers
    governor: Integers  # The index of the governor, or at a root the token's own.
    label: Integers
    sentence: Integers
    hyphen: Mask  # Whether a hyphen joins the token to the next.

    def __len__(self) -> int:
        return len(self.word)

    @cached_property
    def continues(self) -> Mask:
        """Whether a hyphen joins the token to the one before."""
        return np.roll(self.hyphen, 1)

    @cached_property
    def noun_phrases(self) -> tuple[Integers, Integers]:
        """Where each run of adjectives and nouns starts, and where it stops after its last noun."""
        is_part = self.word_class >= WordClass.ADJECTIVE
        is_noun = self.word_class >= WordClass.NOUN
        goes_on = is_part & np.roll(is_part, 1) & (np.diff(self.sentence, prepend=-1) == 0)
        # An adjective after a noun belongs to what follows: "genes essential", "cells lacking".
        goes_on &= is_noun | ~np.roll(is_noun, 1) | self.continues
        run = np.cumsum(~goes_on, dtype=np.int32) - 1
        nouns = np.flatnonzero(is_noun)
        last = nouns[np.diff(run[nouns], append=len(self)) != 0]
        return np.flatnonzero(~goes_on)[run[last]], last + 1

    def where(self, *words: str) -> list[int]:
        """The indexes of the tokens that are one of these words."""
        is_wanted = np.array([word in words for word in self.words], bool)
        return np.flatnonzero(is_wanted[self.word]).tolist()

    def has_relation(self, *relations: str) -> Mask:
        return _by_label(self, lambda label: relation_of(label) in relations).astype(bool)

    def word_at(self, index: int, beside: int) -> str:
        """A token's normal form, or "" if it is not in the sentence of the token `beside`."""
        is_near = 0 <= index < len(self) and self.sentence[index] == self.sentence[beside]
        return self.words[self.word[index]] if is_near else ""

    def is_plural(self, index: int) -> bool:
        return bool(self.singular_of[self.word[index]] != self.word[index])

    def spelling(self, start: int, stop: int) -> str:
        parts = zip(self.form[start:stop].tolist(), self.hyphen[start:stop].tolist(), strict=True)
        return "".join(self.forms[form] + ("-" if joined else " ") for form, joined in parts)[:-1]

    def example(self, index: int) -> str:
        """The sentence around a token, shortened if it is long."""
        number = self.sentence[index]
        first, end = np.searchsorted(self.sentence, np.array([number, number + 1], np.int32))
        start, stop = max(first, index - _EXAMPLE_TOKENS), min(end, index + _EXAMPLE_TOKENS)
        shown = _SPACE_AT_PUNCTUATION.sub("", self.spelling(start, stop))
        return f"{'… ' if start > first else ''}{shown}{' …' if stop < end else ''}"


def read_text(connection: Connection, corpus_ids: Sequence[int]) -> Text:
    """These corpora, in this order. The result does not depend on the store's own ids."""
    rows = driver(connection).execute(_ANALYSES, [list(corpus_ids)]).fetchall()
    analyses = sorted(map(Analysis._make, rows), key=lambda analysis: analysis.id)
    stored_labels: dict[int, str] = dict(driver(connection).execute(_LABELS).fetchall())
    lengths, analysis_ids, heads, label_ids = _read_sentences(connection, corpus_ids)
    analysis = _renumbering([each.id for each in analyses], range(len(analyses)))[analysis_ids]
    labels = sorted({"compound", *stored_labels.values()})
    label_numbers = _numbers(labels)
    label = _renumbering(list(stored_labels), (label_numbers[s] for s in stored_labels.values()))
    sentence = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)

    parts = [_INNER_HYPHEN.split(each.form) for each in analyses]
    forms = sorted({part for split in parts for part in split})
    form_numbers = _numbers(forms)
    part_forms = np.array([form_numbers[part] for split in parts for part in split], np.int32)
    part_counts = np.array(list(map(len, parts)), np.int32)

    # A hyphen that is a token of its own has no parts, and so disappears.
    is_hyphen = _hyphen_tokens(analyses, analysis, sentence)
    sizes = np.where(is_hyphen, 0, part_counts[analysis])
    last_part: Integers = (np.cumsum(sizes) - 1).astype(np.int32)
    token = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    to_last: Integers = (last_part[token] - np.arange(len(token))).astype(np.int32)
    last_form: Integers = (np.cumsum(part_counts) - 1).astype(np.int32)
    form = part_forms[(last_form[analysis[token]] - to_last).astype(np.int32)]
    governor = last_part[np.where(to_last, token, governor_indexes(lengths, heads)[token])]

    normal_forms = [normalize(each) for each in forms]
    bases, singulars = _base_forms(analyses, parts, set(normal_forms))
    words = sorted({*normal_forms, *bases.values(), *singulars.values()})
    numbers = _numbers(words)
    classes = [class_by_tag(each.form, each.universal_tag, each.tag) for each in analyses]
    text = Text(
        forms,
        words,
        labels,
        base_of=np.array([numbers[bases.get(word, word)] for word in words], np.int32),
        singular_of=np.array([numbers[singulars.get(word, word)] for word in words], np.int32),
        form=form,
        word=np.array([numbers[word] for word in normal_forms], np.int32)[form],
        word_class=np.array(classes, np.int8)[analysis[token]],
        governor=governor,
        label=np.where(to_last, np.int32(label_numbers["compound"]), label[label_ids][token]),
        sentence=sentence[token],
        hyphen=(to_last > 0) | np.roll(is_hyphen, -1)[token],
    )
    _classify_untagged(text)
    _classify_modifiers(text)
    return text


def _read_sentences(connection: Connection, corpus_ids: Sequence[int]) -> list[Integers]:
    """The sentences' lengths, and their tokens' analyses, heads and labels."""
    batches = []
    for corpus_id in corpus_ids:
        with driver(connection).cursor("sentences", binary=True) as cursor:
            cursor.execute(_SENTENCES, [corpus_id])
            while rows := cursor.fetchmany(_SENTENCES_PER_FETCH):
                analyses, heads, labels = zip(*rows, strict=True)
                batches.append(
                    (
                        np.array(list(map(array_length, heads)), np.int32),
                        decode_arrays(analyses, np.int32),
                        decode_arrays(heads, np.int16),
                        decode_arrays(labels, np.int32),
                    )
                )
    return [np.concatenate(column) for column in zip(*batches, strict=True)]


def _numbers(texts: list[str]) -> dict[str, int]:
    return {text: number for number, text in enumerate(texts)}


def _renumbering(old: list[int], new: Iterable[int]) -> Integers:
    table = np.zeros(max(old, default=0) + 1, np.int32)
    table[old] = list(new)
    return table


def _hyphen_tokens(analyses: list[Analysis], analysis: Integers, sentence: Integers) -> Mask:
    could_be = [
        len(each.form) == 1 and each.form in HYPHENS and each.tag not in _DASH_TAGS
        for each in analyses
    ]
    ends_word = np.array([each.form[-1:].isalnum() for each in analyses])[analysis]
    starts_word = np.array([each.form[:1].isalnum() for each in analyses])[analysis]
    is_hyphen: Mask = np.array(could_be)[analysis]
    is_hyphen[1:-1] &= ends_word[:-2] & starts_word[2:] & (sentence[:-2] == sentence[2:])
    is_hyphen[[0, -1]] = False
    return is_hyphen


def _base_forms(
    analyses: list[Analysis], parts: list[list[str]], known: set[str]
) -> tuple[dict[str, str], dict[str, str]]:
    votes: dict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    for analysis, (*_, form) in zip(analyses, parts, strict=True):
        lemma = analysis.lemma and _INNER_HYPHEN.split(analysis.lemma)[-1]
        base, is_plural = base_form(form, lemma, analysis.tag, known)
        votes[normalize(form)][normalize(base), is_plural] += analysis.occurrences
    return choose_bases(votes)


def _by_label(text: Text, function: Callable[[str], int]) -> Integers:
    return np.array(list(map(function, text.labels)), np.int8)[text.label]


def _classify_untagged(text: Text) -> None:
    classes = text.word_class
    untagged = classes == WordClass.UNTAGGED
    if not untagged.any():
        return
    classes[untagged] = _by_label(text, class_by_relation)[untagged]
    has_determiner = np.zeros(len(text), bool)
    has_determiner[text.governor[text.has_relation("det", "amod", "nn")]] = True
    classes[untagged & has_determiner] = WordClass.NOUN
    # A conjunct is like the one that it hangs from. Lists are chains in spaCy's scheme.
    conjuncts = np.flatnonzero((classes == WordClass.UNTAGGED) & text.has_relation("conj"))
    for _ in range(5):
        classes[conjuncts] = classes[text.governor[conjuncts]]
    classes[untagged & (classes <= WordClass.UNTAGGED) & (_by_label(text, _is_function) == 0)] = (
        WordClass.NOUN
    )


def _is_function(label: str) -> bool:
    return class_by_relation(label) in (WordClass.FUNCTION, WordClass.NUMBER)


def _classify_modifiers(text: Text) -> None:
    """Let participles, hyphenated words and "in vitro" be part of a noun phrase."""
    classes = text.word_class
    precedes_governor = text.governor > np.arange(len(text), dtype=np.int32)
    is_participle = (classes == WordClass.VERB) & precedes_governor
    is_participle &= text.has_relation("amod", "compound", "nn")
    after_noun = np.roll(classes >= WordClass.NOUN, 1)
    classes[is_participle] = np.where(after_noun, WordClass.NOUN, WordClass.ADJECTIVE)[
        is_participle
    ]
    latin = np.array(text.where(*_AFTER_LATIN_IN), int)
    latin = latin[[text.word_at(at - 1, at) == "in" for at in latin]] if len(latin) else latin
    classes[latin] = classes[latin - 1] = WordClass.ADJECTIVE
    is_number = classes == WordClass.NUMBER
    is_range = (text.hyphen & is_number & np.roll(is_number, -1)) | (
        text.continues & is_number & np.roll(is_number, 1)
    )
    is_part = (text.hyphen | text.continues) & ~is_range
    classes[is_part & (text.hyphen | (classes < WordClass.ADJECTIVE))] = WordClass.ADJECTIVE
    classes[is_part & is_number & ~text.hyphen] = WordClass.NOUN  # Such as IL-2.
