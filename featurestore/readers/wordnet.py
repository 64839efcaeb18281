"""A WordNet database in Princeton's format (the wndb manual page), as Arrow tables.

Names and definitions are those that NLTK gives. Whole columns are parsed at once, for speed.
"""

import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.errors import InputError
from featurestore.readers.files import Reading, read_blocks, unpacked_name
from featurestore.readers.wordnet_fields import Fields, Integers, expand, lists

PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_FILES = [
    pattern.format(word)
    for word in PARTS_OF_SPEECH.values()
    for pattern in ("data.{}", "index.{}", "{}.exc")
]
# A synset's type gives its file. Adjective satellites, s, are in the adjectives' file.
_FILE_OF_TYPE = {"n": 0, "v": 1, "a": 2, "s": 2, "r": 3}
_SYNSET_POINTERS = {
    "@": "hypernym",
    "@i": "hypernym",
    "^": "also_see",
    "=": "attribute",
    ">": "cause",
    "*": "entailment",
    "#m": "holonym",
    "#p": "holonym",
    "#s": "holonym",
    "%m": "meronym",
    "%p": "meronym",
    "%s": "meronym",
    "&": "similar_to",
}
_LEMMA_POINTERS = {"!": "antonym", "\\": "pertainym", "+": "derivation"}
# The lexicographer files, by number. Debian's copy of WordNet leaves their list out.
LEXNAMES = [
    *("adj.all", "adj.pert", "adv.all"),
    *(
        f"noun.{topic}"
        for topic in "Tops act animal artifact attribute body cognition communication event "  # noqa: SIM905
        "feeling food group location motive object person phenomenon plant possession process "
        "quantity relation shape state substance time".split()
    ),
    *(
        f"verb.{topic}"
        for topic in "body change cognition communication competition consumption contact "  # noqa: SIM905
        "creation emotion motion perception possession social stative weather".split()
    ),
    "adj.ppl",
]


@dataclass(frozen=True)
class WordNet:
    """Words are in lower case, with spaces. A synset's id is its row in `synsets`."""

    # The rows of store.synsets and store.wordnet_pointers, without source_id.
    synsets: pa.Table
    pointers: pa.Table
    # A row for each lemma in each part of speech: lemma, pos, and synset_ids in sense order.
    index: pa.Table
    # By part of speech, the base forms of each irregular form.
    exceptions: dict[str, dict[str, list[str]]]


@contextmanager
def staged_files(origin: Path, encoding: str) -> Iterator[list[Path]]:
    """UTF-8 copies of the files in a folder or zip. A missing exception list becomes empty."""
    with TemporaryDirectory() as temporary:
        stage = Path(temporary).resolve()
        folder = origin
        if origin.is_file() and zipfile.is_zipfile(origin):
            folder = stage / "unzipped"
            with zipfile.ZipFile(origin) as archive:
                wanted = [name for name in archive.namelist() if Path(name).name in _FILES]
                archive.extractall(folder, wanted)
        elif not origin.is_dir():
            raise InputError(origin, None, "expected WordNet's folder, or a zip file of it")
        for name in _FILES:
            found = [
                file
                for pattern in (f"{name}*", f"*/{name}*")
                for file in sorted(folder.glob(pattern))
                if unpacked_name(file.name) == name
            ]
            if not found and not name.endswith(".exc"):
                raise InputError(origin, None, f"expected WordNet's files, found no {name}")
            with (stage / name).open("w", encoding="utf-8", newline="") as copy:
                for file in found[:1]:
                    copy.writelines(block.text for block in read_blocks(file, Reading(encoding)))
        yield [stage / name for name in _FILES]


def read_wordnet(stage: Path, origin: Path, reading: Reading) -> WordNet:
    """Read the copies that `staged_files` made of `origin`."""

    def texts(pattern: str) -> dict[Path, str]:
        names = map(pattern.format, PARTS_OF_SPEECH.values())
        return {
            origin / name: "".join(block.text for block in read_blocks(stage / name, reading))
            for name in names
        }

    data = Fields(texts("data.{}"), "a synset: its offset, words and pointers, then | and a gloss")
    if not data.count:
        raise InputError(origin, None, "expected synsets, found none")
    synsets = _Synsets(data)
    index = _index(
        Fields(texts("index.{}"), "a lemma, its part of speech, counts and offsets"), synsets
    )
    exceptions = dict(zip(PARTS_OF_SPEECH, map(_exceptions, texts("{}.exc").values()), strict=True))
    return WordNet(synsets.table(index), _pointers(synsets), index, exceptions)


class _Synsets:
    """The lines of the data files: offset, lexicographer file, type, words, pointers, gloss."""

    def __init__(self, data: Fields) -> None:
        self.data = data
        self.rows = rows = np.arange(data.count)
        data.require(rows, data.has_gloss)
        self._keys = data.files << 40 | data.integers(rows, 0)
        self._by_key = np.argsort(self._keys, kind="stable")
        self.word_counts = data.integers(rows, 3, base=16)
        data.require(rows, (self.word_counts > 0) & (4 + 2 * self.word_counts < data.lengths))
        self.first_words = np.cumsum(self.word_counts) - self.word_counts
        owners, places = expand(self.word_counts)
        # An adjective may end in a syntactic marker, as in galore(ip).
        self.cased_words = pc.replace_substring_regex(
            data.texts(owners, 4 + 2 * places), r"\([^()]*\)$", ""
        )
        self.words = pa.array([_spaced(word.lower()) for word in self.cased_words.to_pylist()])

    def find(self, files: Integers, offsets: Integers, lines: Fields, rows: Integers) -> Integers:
        """The ids of the synsets at these offsets, which `rows` of `lines` refer to."""
        keys = files << 40 | offsets
        places = np.searchsorted(self._keys[self._by_key], keys).clip(max=len(self._keys) - 1)
        ids: Integers = self._by_key[places]
        lines.require(rows, self._keys[ids] == keys, "offsets of synsets that the data files have")
        return ids

    def table(self, index: pa.Table) -> pa.Table:
        data, rows = self.data, self.rows
        lexnames = data.integers(rows, 1)
        data.require(rows, lexnames < len(LEXNAMES), "a lexicographer file from 00 to 44")
        definitions = pc.replace_substring_regex(data.glosses, '"[^"]*"', "")
        return pa.table(
            {
                "id": rows,
                "name": self._names(index),
                "pos": pa.array(PARTS_OF_SPEECH.keys()).take(data.files),
                "lexname": pa.array(LEXNAMES).take(lexnames),
                "lemmas": lists(self.word_counts, self.words),
                "definition": pc.utf8_trim(pc.utf8_trim_whitespace(definitions), "; "),
            }
        )

    def _names(self, index: pa.Table) -> pa.Array:
        """As in dog.n.01: the first word, the type, and which of that word's senses it is."""
        types, heads = self.data.texts(self.rows, 2), self.words.take(self.first_words)
        senses = index["synset_ids"].combine_chunks()
        ids = senses.flatten().to_numpy()
        lemmas, places = expand(pc.list_value_length(senses).to_numpy())
        # NLTK numbers a satellite among the word's satellites alone.
        is_satellite = np.asarray(pc.equal(types, "s"))[ids]
        earlier = np.cumsum(is_satellite) - is_satellite
        places = np.where(is_satellite, earlier - earlier[np.arange(len(ids)) - places], places)
        is_head = np.asarray(pc.equal(index["lemma"].take(lemmas), heads.take(ids)))
        numbers = np.zeros(len(self.rows), np.int64)
        numbers[ids[is_head]] = places[is_head] + 1
        self.data.require(self.rows, numbers > 0, "a synset that the index lists")
        return pc.binary_join_element_wise(
            pc.replace_substring(heads, " ", "_"),
            types,
            pc.utf8_lpad(pa.array(numbers).cast(pa.string()), 2, "0"),
            ".",
        )


def _index(lines: Fields, synsets: _Synsets) -> pa.Table:
    """A line has a lemma, its pos, two counts, pointer symbols, two more counts and offsets."""
    rows = np.arange(lines.count)
    counts, symbols = lines.integers(rows, 2), lines.integers(rows, 3)
    lines.require(rows, (counts > 0) & (counts == lines.integers(rows, 4 + symbols)))
    lines.require(rows, 6 + symbols + counts <= lines.lengths)
    owners, places = expand(counts)
    offsets = lines.integers(owners, 6 + symbols[owners] + places)
    return pa.table(
        {
            "lemma": pc.replace_substring(lines.texts(rows, 0), "_", " "),
            "pos": pa.array(PARTS_OF_SPEECH.keys()).take(lines.files),
            "synset_ids": lists(counts, synsets.find(lines.files[owners], offsets, lines, owners)),
        }
    )


def _pointers(synsets: _Synsets) -> pa.Table:
    """A pointer has a symbol, the target's offset and type, and two word numbers or 0000."""
    data, names = synsets.data, _SYNSET_POINTERS | _LEMMA_POINTERS
    starts = 5 + 2 * synsets.word_counts
    counts = data.integers(synsets.rows, starts - 1)
    data.require(synsets.rows, starts + 4 * counts <= data.lengths)
    rows, places = expand(counts)
    at = starts[rows] + 4 * places
    symbols, ends = _positions(data.texts(rows, at), names), data.integers(rows, at + 3, base=16)
    kept = (symbols >= 0) & ((ends > 0) == (symbols >= len(_SYNSET_POINTERS)))
    rows, at, symbols, ends = rows[kept], at[kept], symbols[kept], ends[kept]
    types = _positions(data.texts(rows, at + 2), sorted(_FILE_OF_TYPE))
    data.require(rows, types >= 0)
    files = np.array([_FILE_OF_TYPE[name] for name in sorted(_FILE_OF_TYPE)])[types]
    offsets = data.integers(rows, at + 1)
    targets = synsets.find(files, offsets, data, rows)
    is_lexical = ends > 0

    def word_ids(ids: Integers, numbers: Integers) -> pa.Array:
        exists = (numbers > 0) & (numbers <= synsets.word_counts[ids])
        data.require(rows, exists | ~is_lexical, "pointers between words that the synsets have")
        return pa.array(synsets.first_words[ids] + numbers - 1, mask=~is_lexical)

    words, target_words = word_ids(rows, ends >> 8), word_ids(targets, ends & 255)

    # NLTK's order: a synset's own pointers come first, and those of one word and symbol together.
    spellings = synsets.cased_words.dictionary_encode().indices.take(words).fill_null(-1)
    groups = (rows << 32 | spellings.to_numpy() + 1) * len(names) + symbols
    _, firsts, group_ids = np.unique(groups, return_index=True, return_inverse=True)
    within = np.where(is_lexical, np.arange(len(rows)), types << 40 | offsets)
    order = np.lexsort((within, firsts[group_ids], rows * 2 + is_lexical))
    is_repeat = (np.diff(groups[order], prepend=-1) == 0) & (
        np.diff(within[order], prepend=-1) == 0
    )
    order = order[~is_repeat]
    return pa.table(
        {
            "id": np.arange(len(order)),
            "synset_id": rows[order],
            "target_id": targets[order],
            "pointer": pa.array(names.values()).take(symbols[order]),
            "lemma": synsets.words.take(words.take(order)),
            "target_lemma": synsets.words.take(target_words.take(order)),
        }
    )


def _exceptions(text: str) -> dict[str, list[str]]:
    lines = ([_spaced(word) for word in line.split()] for line in text.split("\n"))
    return {words[0]: words[1:] for words in lines if words}


def _positions(values: pa.Array, choices: Iterable[str]) -> Integers:
    """Each value's position among the choices, or -1."""
    return np.asarray(pc.index_in(values, pa.array(list(choices))).fill_null(-1), np.int64)


def _spaced(word: str) -> str:
    return word.replace("_", " ")
