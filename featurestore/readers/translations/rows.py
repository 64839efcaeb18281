"""Translations in any layout, as batches of rows with English on a known side."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import pyarrow as pa

from featurestore.errors import InputError
from featurestore.parallel.workers import in_groups
from featurestore.readers.columns import BadLineError, first_lines, parse_lines
from featurestore.readers.files import Reading
from featurestore.readers.translations import bitext, phrase_tables
from featurestore.readers.translations.bitext import SentencePair
from featurestore.readers.translations.languages import clearly_not_english, clearly_reversed
from featurestore.readers.translations.layouts import BITEXT, Layout, TranslationFiles
from featurestore.readers.translations.phrase_pairs import extract_phrase_pairs

_BATCH_ENTRIES = 100_000
# Unlinked words multiply a span's pairs, by up to the cube of the longest phrase.
_BATCH_TOKENS_CUBED = 6_000_000
_SAMPLE_ROWS = 2000
_ENTRY_SCHEMA = pa.schema(
    (name, pa.float64() if "_" in name else pa.string()) for name in phrase_tables.Entry._fields
)
_ENGLISH = {"{}": "phrase", "p_{}": "p_english", "lex_{}": "lex_english"}
_FOREIGN = {"{}": "translation", "p_{}": "p_foreign", "lex_{}": "lex_foreign"}


def read_translations(
    files: TranslationFiles,
    reading: Reading,
    notes: list[str],
    *,
    english_first: bool | None,
    max_words: int,
) -> Iterator[pa.Table]:
    """Rows with some columns of the translations' table. A pair may come more than once."""
    stated = english_first is not None
    if english_first is None:
        _check_sides(files)
        english_first = files.english_first
    english, foreign = ("first", "second") if english_first else ("second", "first")
    layout = files.dictionary.describe() if files.dictionary else files.layout
    reading.read_as |= dict.fromkeys(files.paths, f"{layout}; English is {english}")
    names = {key.format(english): name for key, name in _ENGLISH.items()}
    names |= {key.format(foreign): name for key, name in _FOREIGN.items()}
    if files.layout in BITEXT:
        batches = _bitext_batches(_sentences(files, reading, notes), max_words)
    else:
        batches = _table_batches(files, reading)
    for index, batch in enumerate(batch for batch in batches if batch.num_rows):
        rows = batch.rename_columns([names.get(name, name) for name in batch.column_names])
        if index == 0:
            sample = rows.take(list(range(0, rows.num_rows, rows.num_rows // _SAMPLE_ROWS + 1)))
            phrases, others = sample["phrase"].to_pylist(), sample["translation"].to_pylist()
            path = files.paths[0]
            if clearly_reversed(phrases, others):
                problem = f"English seems to be the {foreign} side, not the {english}"
                if not stated:
                    raise InputError(path, None, f"{problem}. Give --english {foreign}")
                notes.append(f"{path}: {problem}. If so, unload it and give --english {foreign}.")
            elif clearly_not_english(phrases):
                notes.append(
                    f"{path}: the {english} side was loaded as English, but does not look English."
                )
        yield rows


def _check_sides(files: TranslationFiles) -> None:
    """Stop where nothing settles which side is English."""
    if files.languages and files.languages.is_unusable:
        problem = "its sides are named {} and {}, but one, and only one, must be English. If one is"
        problem = problem.format(*files.languages)
    elif files.is_hunalign and files.stated_english_first is None:
        problem = "either side of `@` could be English. To say which"
    else:
        return
    raise InputError(files.paths[0], None, f"{problem}, give --english first or --english second")


def _table_batches(files: TranslationFiles, reading: Reading) -> Iterator[pa.Table]:
    (path,) = files.paths
    if dictionary := files.dictionary:
        entries = parse_lines(path, reading, dictionary.entry, dictionary.header_lines)
    elif files.layout is Layout.MOSES:
        entries = parse_lines(path, reading, phrase_tables.moses_entry)
    else:
        entries = parse_lines(path, reading, phrase_tables.joshua_entry)
    while batch := list(islice(entries, _BATCH_ENTRIES)):
        yield pa.table(list(zip(*batch, strict=True)), schema=_ENTRY_SCHEMA)


def _bitext_batches(sentences: Iterable[SentencePair], max_words: int) -> Iterator[pa.Table]:
    def size(sentence: SentencePair) -> int:
        # Many links or long words weigh as much as more tokens, so that memory is bounded.
        words = sentence.first + sentence.second
        tokens = max(len(words), len(sentence.links) // 10, sum(map(len, words)) // 100)
        return tokens * max(max_words, 4) ** 3

    linked = (sentence for sentence in sentences if sentence.links)
    for batch in in_groups(linked, size, _BATCH_TOKENS_CUBED):
        yield extract_phrase_pairs(batch, max_words)


def _sentences(
    files: TranslationFiles, reading: Reading, notes: list[str]
) -> Iterator[SentencePair]:
    if files.layout is Layout.ONE_LINE:
        return bitext.read_one_line_bitext(files.paths[0], reading)
    if files.layout is Layout.THREE_LINES:
        return bitext.read_three_line_bitext(files.paths[0], reading)
    # Only the right reading of the links keeps them all within their sentences.
    samples = [first_lines(path, reading, _SAMPLE_ROWS) for path in files.paths]
    fits = [0, 0]
    for first, second, links in zip(*samples, strict=False):
        for swapped, sides in enumerate([(first, second), (second, first)]):
            with suppress(BadLineError):
                bitext.sentence_pair(*sides, links)
                fits[swapped] += 1
    if fits[0] == fits[1]:
        notes.append(
            f"The links in {files.paths[2].name} fit either way round. They were read as from "
            f"{files.paths[0].name} to {files.paths[1].name}, the order of the files."
        )
    return bitext.read_three_file_bitext(files.paths, reading, swap_links=fits[1] > fits[0])
