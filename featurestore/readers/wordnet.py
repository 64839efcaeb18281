"""A WordNet database, read through NLTK."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from featurestore.errors import InputError, excerpt
from featurestore.readers.files import Reading, read_blocks

PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_FILES = [
    pattern.format(word)
    for word in PARTS_OF_SPEECH.values()
    for pattern in ("data.{}", "index.{}", "{}.exc")
]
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


class SynsetRecord(NamedTuple):
    name: str
    pos: str
    lexname: str
    lemmas: list[str]
    definition: str


class PointerRecord(NamedTuple):
    synset_id: int
    target_id: int
    pointer: str
    lemma: str | None = None
    target_lemma: str | None = None


class _Parsed(NamedTuple):
    """What is needed of one of NLTK's synsets, which are too large to keep all at once."""

    record: SynsetRecord
    # Each with its target's (part of speech, offset); a lemma's also with both lemmas.
    pointers: list[tuple[str, tuple[str, int]]]
    lemma_pointers: list[tuple[str, tuple[str, int], str, int]]


@dataclass(frozen=True)
class WordNet:
    """Words are in lower case, with underscores. A synset's id is its place in `synsets`."""

    synsets: list[SynsetRecord]
    pointers: list[PointerRecord]
    # By part of speech: each base form's synsets, and each spelling's base forms.
    senses: dict[str, dict[str, list[int]]]
    base_forms: dict[str, dict[str, tuple[str, ...]]]


@contextmanager
def staged_files(origin: Path, encoding: str) -> Iterator[list[Path]]:
    """Private, plain copies of the files in a folder or zip, since NLTK refuses many originals."""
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
                for pattern in (name, f"{name}.gz", f"*/{name}", f"*/{name}.gz")
                for file in sorted(folder.glob(pattern))
            ]
            if not found:
                raise InputError(origin, None, f"expected WordNet's files, found no {name}")
            with (stage / name).open("w", encoding="utf-8", newline="") as copy:
                copy.writelines(block.text for block in read_blocks(found[0], Reading(encoding)))
            (stage / name).chmod(0o600)
        (stage / "lexnames").write_text(
            "".join(f"{number} {name} 0\n" for number, name in enumerate(LEXNAMES))
        )
        (stage / "lexnames").chmod(0o600)
        yield [stage / name for name in _FILES]


def read_wordnet(stage: Path, origin: Path, reading: Reading) -> WordNet:
    """Read the copies that `staged_files` made of `origin`."""
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

    class BareReader(WordNetCorpusReader):  # type: ignore[misc]
        def map_wn(self, version: str = "wordnet") -> None:
            """The mapping serves other languages only, and would need NLTK's own copy."""

    nltk.data.path.append(str(stage))
    try:
        with warnings.catch_warnings(action="ignore"):
            try:
                reader = BareReader(str(stage), None)
            except (WordNetError, StopIteration, ValueError, IndexError) as error:
                if place := re.match(r"file (\S+), line (\d+)", str(error)):
                    problem = "expected a lemma, its part of speech, counts and offsets"
                    raise InputError(origin / place[1], int(place[2]), problem) from error
                raise InputError(origin, None, f"not WordNet's format: {error!r}") from error
            try:
                return _read(reader, _parse_synsets(reader, stage, origin, reading))
            except (KeyError, IndexError) as error:
                problem = f"a pointer or an index line names a synset that is missing: {error}"
                raise InputError(origin, None, problem) from error
            finally:
                reader.__dict__.clear()  # Its index is large, and its synsets point back at it.
    finally:
        nltk.data.path.remove(str(stage))


def _parse_synsets(
    reader: Any, stage: Path, origin: Path, reading: Reading
) -> dict[tuple[str, int], _Parsed]:
    """NLTK's synsets by (part of speech, offset). Going by line lets an error name its place."""
    synsets = {}
    for pos, word in PARTS_OF_SPEECH.items():
        for block in read_blocks(stage / f"data.{word}", reading, size=1 << 18):
            for number, line in enumerate(block.text.split("\n"), block.first_line):
                if not line[:1].strip():
                    continue
                try:
                    synset = reader._synset_from_pos_and_line(pos, line)
                except Exception as error:  # NLTK's parser raises many kinds on a damaged line.
                    problem = f"expected a synset that the index lists, found {excerpt(line)}"
                    raise InputError(origin / f"data.{word}", number, problem) from error
                synsets[pos, synset.offset()] = _extract(pos, synset)
    return synsets


def _extract(pos: str, synset: Any) -> _Parsed:
    lemmas = [name.lower() for name in synset.lemma_names()]
    synset._lemmas.clear()  # They point back at it, which would keep it alive.
    return _Parsed(
        SynsetRecord(synset.name(), pos, synset.lexname(), lemmas, synset.definition()),
        [
            (_SYNSET_POINTERS[symbol], target)
            for symbol, targets in synset._pointers.items()
            if symbol in _SYNSET_POINTERS
            for target in sorted(targets)
        ],
        [
            (_LEMMA_POINTERS[symbol], (target_pos, offset), lemma.lower(), index)
            for (lemma, symbol), targets in synset._lemma_pointers.items()
            if symbol in _LEMMA_POINTERS
            for target_pos, offset, index in targets
        ],
    )


def _read(reader: Any, parsed: dict[tuple[str, int], _Parsed]) -> WordNet:
    ids = {key: number for number, key in enumerate(parsed)}
    ids |= {("s", offset): number for (pos, offset), number in ids.items() if pos == "a"}
    synsets = [synset.record for synset in parsed.values()]
    pointers = []
    for number, synset in enumerate(parsed.values()):
        pointers += [PointerRecord(number, ids[key], pointer) for pointer, key in synset.pointers]
        pointers += [
            PointerRecord(number, ids[key], pointer, lemma, synsets[ids[key]].lemmas[index])
            for pointer, key, lemma, index in synset.lemma_pointers
        ]
    senses = {
        pos: {
            form: [ids[pos, offset] for offset in offsets[pos]]
            for form, offsets in reader._lemma_pos_offset_map.items()
            if pos in offsets
        }
        for pos in PARTS_OF_SPEECH
    }
    base_forms = {pos: _base_forms(reader, pos, senses[pos]) for pos in PARTS_OF_SPEECH}
    return WordNet(synsets, pointers, senses, base_forms)


def _base_forms(reader: Any, pos: str, lemmas: dict[str, list[int]]) -> dict[str, tuple[str, ...]]:
    """Every spelling that NLTK finds. It strips one suffix at most, so they can be listed."""
    spellings = [*lemmas, *reader._exception_map[pos]]
    for suffix, ending in reader.MORPHOLOGICAL_SUBSTITUTIONS[pos]:
        spellings += [
            lemma.removesuffix(ending) + suffix for lemma in lemmas if lemma.endswith(ending)
        ]
    found = {spelling: tuple(reader._morphy(spelling, pos)) for spelling in spellings}
    return {spelling: forms for spelling, forms in found.items() if forms}
