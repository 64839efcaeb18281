"""Dependency trees in bulk: the checks and the edge labels that every corpus format shares."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.errors import InputError
from featurestore.readers.files import SKIPPED_KEPT
from featurestore.text import PENN_ESCAPE, normalize, unescape

type Integers = npt.NDArray[np.integer[Any]]
type Mask = npt.NDArray[np.bool_]

MAX_SENTENCE_LENGTH = 10_000
MAX_TOKEN_LENGTH = 20_000
TOO_LONG_SENTENCE = f"a sentence may have {MAX_SENTENCE_LENGTH:,} tokens; this one has more"
TOO_LONG_TOKEN = f"a token may have {MAX_TOKEN_LENGTH:,} characters; this one has more"
ABSENT = "_"

# For each relation, the relation of the marker words that are added to its label.
_MARKED_BY = {"nmod": "case", "obl": "case", "conj": "cc", "advcl": "mark", "acl": "mark"}
_UNIVERSAL_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
_MARKERS = {"case": 1, "cc": 2, "mark": 3}


class Token(NamedTuple):
    """A token, from a reader that yields one at a time."""

    line: int
    head: int
    relation: str
    form: str
    lemma: str = ""
    universal_tag: str = ""
    tag: str = ""
    morphology: str = ""


type Sentence = list[Token]


@dataclass
class Tokens:
    """Sentences as columns, with one element for each token."""

    lengths: Integers  # One for each sentence.
    lines: Integers
    heads: Integers  # From 1 within the sentence; 0 at a root.
    analyses: pa.DictionaryArray  # A Token's fields from `form` on, each followed by a tab.
    relations: pa.DictionaryArray


@dataclass
class Parses:
    """Valid trees, ready to load, and the bad sentences that were found among them."""

    lengths: Integers
    heads: Integers
    analyses: pa.DictionaryArray
    labels: pa.DictionaryArray
    skipped: int
    first_skipped: list[InputError]


# A piece of a file's parsing. It can be pickled, and needs no access to the file.
type ParseTask = Callable[[], Parses]


def governor_indexes(lengths: Integers, heads: Integers) -> Integers:
    """For each token of a series of sentences, the index of its governor. A root has its own."""
    before = np.repeat((np.cumsum(lengths) - lengths - 1).astype(np.int32), lengths)
    return np.where(heads > 0, before + heads, np.arange(len(heads), dtype=np.int32))


def map_distinct(values: pa.DictionaryArray, function: Callable[[str], int]) -> Integers:
    """A function of each value, called once for each distinct one."""
    results = np.array([function(value) for value in values.dictionary.to_pylist()], np.int64)
    return results[values.indices.to_numpy()]  # type: ignore[no-any-return]


@dataclass
class Faults:
    """The bad sentences of a batch. Only the first fault that is found in each is reported."""

    path: Path
    bad: Mask
    errors: list[InputError] = field(default_factory=list)

    def note(
        self, faulty: Mask, sentences: Integers, lines: Integers, problem: Callable[[int], str]
    ) -> None:
        """Mark the sentences of the `faulty` items. `problem` describes an item, by its index."""
        items = np.flatnonzero(faulty & ~self.bad[sentences])
        newly_bad, first = np.unique(sentences[items], return_index=True)
        self.bad[newly_bad] = True
        for item in items[first[:SKIPPED_KEPT]]:
            self.errors.append(InputError(self.path, int(lines[item]), problem(int(item))))


def parses_from_rows(path: Path, sentences: Iterable[Sentence | InputError]) -> Parses:
    """Check and label sentences that were read token by token, or that could not be."""
    sound, errors = [], []
    for sentence in sentences:
        if isinstance(sentence, InputError):
            errors.append(sentence)
        elif sentence:
            sound.append(sentence)
    rows = [token for sentence in sound for token in sentence]
    analyses = ["".join(text.replace("\t", " ") + "\t" for text in row[3:]) for row in rows]
    tokens = Tokens(
        np.array([len(sentence) for sentence in sound], np.int64),
        np.array([row.line for row in rows], np.int64),
        np.array([row.head for row in rows], np.int64),
        pa.array(analyses, pa.string()).dictionary_encode(),
        pa.array([row.relation for row in rows], pa.string()).dictionary_encode(),
    )
    parses = parses_from_columns(tokens, Faults(path, np.zeros(len(sound), bool), [*errors]))
    parses.skipped += len(errors)
    return parses


def parses_from_columns(tokens: Tokens, faults: Faults) -> Parses:
    """Drop the bad sentences, and label the edges of the others."""
    _check(tokens, faults)
    if faults.bad.any():
        kept = np.repeat(~faults.bad, tokens.lengths)
        tokens = Tokens(
            tokens.lengths[~faults.bad],
            tokens.lines[kept],
            tokens.heads[kept],
            tokens.analyses.filter(kept).dictionary_decode().dictionary_encode(),
            tokens.relations.filter(kept),
        )
    return Parses(
        tokens.lengths[tokens.lengths > 0],
        tokens.heads.astype(np.int16),
        tokens.analyses,
        _edge_labels(tokens),
        int(faults.bad.sum()),
        sorted(faults.errors, key=lambda error: error.line or 0)[:SKIPPED_KEPT],
    )


def analysis_columns(analyses: pa.Array) -> dict[str, pa.Array]:
    """The fields of each analysis, as store.analyses has them, and the `word` that it is of."""
    fields = pc.split_pattern(analyses, "\t")
    form, *annotations = (pc.list_element(fields, index) for index in range(5))
    form = _unescaped(form)
    lemma, coarse_tag, tag, morphology = map(_or_null, annotations)
    coarse_tag = pc.utf8_upper(coarse_tag)
    # CoNLL-X has any coarse tag where CoNLL-U has the universal one.
    is_universal = pc.is_in(coarse_tag, pa.array(_UNIVERSAL_TAGS.split()))
    return {
        "word": _normalized(form),
        "form": form,
        "lemma": _normalized(_unescaped(lemma)),
        "universal_tag": pc.if_else(is_universal, coarse_tag, None),
        "tag": pc.coalesce(pc.utf8_upper(tag), pc.if_else(is_universal, None, coarse_tag)),
        "morphology": morphology,
    }


def _unescaped(texts: pa.Array) -> pa.Array:
    found = pc.match_substring_regex(texts, PENN_ESCAPE.pattern, ignore_case=True).fill_null(False)
    plain = pa.array(map(unescape, texts.filter(found).to_pylist()), pa.string())
    return pc.replace_with_mask(texts, found, plain)


def _normalized(texts: pa.Array) -> pa.Array:
    """Nearly all are printable ASCII without a space, for which lower case is the normal form."""
    others = pc.match_substring_regex(texts, "[^!-~]").fill_null(False)
    normal = pa.array(map(normalize, texts.filter(others).to_pylist()), pa.string())
    return pc.replace_with_mask(pc.ascii_lower(texts), others, normal)


def _or_null(texts: pa.Array) -> pa.Array:
    texts = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.is_in(texts, pa.array(["", ABSENT])), None, texts)


def _check(tokens: Tokens, faults: Faults) -> None:
    heads = tokens.heads
    sentences = np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)
    lengths = tokens.lengths[sentences]

    def refuse(faulty: Mask, problem: Callable[[int], str]) -> None:
        faults.note(faulty, sentences, tokens.lines, problem)

    refuse(lengths > MAX_SENTENCE_LENGTH, lambda _: TOO_LONG_SENTENCE)
    for column in (tokens.analyses, tokens.relations):
        if (pc.max(pc.binary_length(column.dictionary)).as_py() or 0) > MAX_TOKEN_LENGTH:
            refuse(
                map_distinct(column, lambda text: max(map(len, text.split("\t"))))
                > MAX_TOKEN_LENGTH,
                lambda _: TOO_LONG_TOKEN,
            )
    refuse(
        (heads < 0) | (heads > lengths),
        lambda at: f"expected a head from 0 to {lengths[at]}, found {heads[at]}",
    )
    heads = np.where(faults.bad[sentences], 0, heads)
    # Each round doubles the steps taken. Only a cycle keeps a token from reaching a root.
    ancestors = governor_indexes(tokens.lengths, heads)
    for _ in range(MAX_SENTENCE_LENGTH.bit_length()):
        if not heads[ancestors].any():
            return
        ancestors = ancestors[ancestors]
    in_cycle = np.zeros(len(heads), bool)
    in_cycle[ancestors] = heads[ancestors] != 0
    refuse(in_cycle, lambda _: "expected a tree, found heads that lead from this token back to it")


def _markers(tokens: Tokens, names: list[str]) -> tuple[Integers, Integers]:
    """The indexes of the marker words, and of the token whose label each is added to."""
    relations = tokens.relations.indices.to_numpy()
    wanted_by_name = [_MARKERS.get(_MARKED_BY.get(n.partition(":")[0], ""), -1) for n in names]
    wanted = np.array(wanted_by_name, np.int8)[relations]
    offered = np.array([_MARKERS.get(name, 0) for name in names], np.int8)[relations]
    governors = governor_indexes(tokens.lengths, tokens.heads)
    owners = np.where(offered == wanted[governors], governors, -1)

    # In Stanford's scheme and spaCy's, a cc follows its head and introduces a later conjunct.
    conjunctions = np.flatnonzero(offered == _MARKERS["cc"])
    late = conjunctions[governors[conjunctions] < conjunctions]
    conjuncts = np.flatnonzero((wanted == _MARKERS["cc"]) & (tokens.heads > 0))
    below_head = _next_dependent(conjuncts, governors, governors[late], late)
    beside_head = _next_dependent(conjuncts, governors, governors[governors[late]], late)
    owners[late] = np.where(below_head >= 0, below_head, beside_head)

    fixed = np.flatnonzero(np.array([name == "fixed" for name in names], bool)[relations])
    owners[fixed] = owners[governors[fixed]]
    markers = np.flatnonzero(owners >= 0)
    return markers, owners[markers]


def _next_dependent(
    among: Integers, governors: Integers, heads: Integers, after: Integers
) -> Integers:
    """For each head, the first of its dependents `among` these that comes `after`; or else -1."""
    size = np.int64(len(governors))
    edges = np.append(np.sort(governors[among] * size + among), size * size)
    governor, dependent = np.divmod(edges[np.searchsorted(edges, heads * size + after)], size)
    return np.where(governor == heads, dependent, -1)


def _edge_labels(tokens: Tokens) -> pa.DictionaryArray:
    """Each token's relation, followed by its marker words: nmod_such_as, conj_and."""
    names = [normalize(name) for name in tokens.relations.dictionary.to_pylist()]
    relations = tokens.relations.indices.to_numpy()
    markers, owners = _markers(tokens, names)
    markers = markers[np.argsort(owners, kind="stable")]
    marked, counts = np.unique(owners, return_counts=True)

    distinct, which = np.unique(tokens.analyses.indices.to_numpy()[markers], return_inverse=True)
    fields = pc.split_pattern(tokens.analyses.dictionary.take(distinct), "\t", max_splits=1)
    words = _normalized(_unescaped(pc.list_element(fields, 0)))
    by_owner = pa.ListArray.from_arrays(np.append(0, np.cumsum(counts)), words.take(which))
    plain = pa.array(names, pa.string())
    extended = pc.binary_join_element_wise(
        plain.take(relations[marked]), pc.binary_join(by_owner, "_"), "_"
    ).dictionary_encode()

    labels = relations.copy()
    labels[marked] = extended.indices.to_numpy() + len(names)
    is_used = np.bincount(labels, minlength=len(names)) > 0
    dictionary = pa.concat_arrays([plain, extended.dictionary]).filter(is_used)
    return pa.DictionaryArray.from_arrays(
        np.cumsum(is_used, dtype=np.int32)[labels] - 1, dictionary
    )
