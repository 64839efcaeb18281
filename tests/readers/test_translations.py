import math
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from featurestore.errors import FeatureStoreError, InputError
from featurestore.readers.files import Reading
from featurestore.readers.translations.languages import language_code, named_pair
from featurestore.readers.translations.layouts import identify
from featurestore.readers.translations.rows import read_translations


def read(tmp_path, files, *, english_first=None, notes=None, reading=None):
    """The rows of one text, or of a dict of file names and texts."""
    files = {"data.txt": files} if isinstance(files, str) else files
    for name, text in files.items():
        (tmp_path / name).write_text(text, newline="")
    reading = reading or Reading()
    (group,) = identify([tmp_path / name for name in files], reading)
    notes = [] if notes is None else notes
    batches = read_translations(group, reading, notes, english_first=english_first, max_words=1)
    return [row for batch in batches for row in batch.to_pylist()]


def pairs(*arguments, **options):
    return {(row["phrase"], row["translation"]) for row in read(*arguments, **options)}


@pytest.mark.parametrize(
    "files",
    [
        "red rouge\nfox renard\n",
        "\ufeffRed \t ROUGE\t\r\n\r\n\t\r\nfox\trenard",
        'English,French\n"red",rouge\n,\nfox, renard\n',
        "Animals and their colours\nen;fr\nred;rouge\nfox;renard\n",
        '"red"\t"rouge"\n"fox"\t"renard"\n',
        {"fr-en.txt": "rouge red\nrenard fox\n"},
        "French,English\nrouge,red\nrenard,fox\n",
        "Français\tAnglais\nrouge\tred\nrenard\tfox\n",
        "word_fr;word_en\nrouge;red\nrenard;fox\n",
        "French,Translation\nrouge,red\nrenard,fox\n",
        "id,French,POS,English\n1,rouge,adj,red\n2,renard,n,fox\n3,,n,owl\n",
        "source,target,score\nred,rouge,0.9\nfox,renard,0.8\n",
        "# A small list, for tests\n# of colours, and animals\nred\trouge\nfox\trenard\n",
        '"a "" red fox"\trenard rouge\t2-1 3-0\t0.93\n',
        '"a , red fox",renard rouge,2-1 3-0\n',
        '"red fox"\t"renard rouge"\t"0-1 1-0"\n',
        "red - rouge\nfox - renard\n",
        {"en-fr.csv": "fr,en\nrouge,red\nrenard,fox\n"},
        {"en-fr.dict": "rouge @ red\nrenard @ fox\n"},
        "rouge ||| red ||| 0.5\nrenard|N|renard ||| fox|NN ||| 1 1 1 1 ||| 0-0 ||| 1 1 1 ||| |||\n",
        "rouge ||| red ||| (0) ||| (0) ||| 1 1 1 1 2.718\nrenard ||| fox ||| (0) ||| (0) ||| 1\n",
        "rouge [X] ||| red [X] ||| 1\nrenard [X] ||| fox [X] ||| 1\n"
        "le [X][X] [X] ||| the [X][X] [X] ||| 1\n",
        "[X] ||| rouge ||| red ||| 0 1\n[X] ||| le [X,1] ||| the [X,1] ||| 0 1\n"
        "[NN] ||| renard ||| fox ||| 0 1 ||| 0-0\n",
        "a red fox\trenard rouge\t1-1 2-0\n\nhm\teuh\t\n",
        "a red fox ||| renard rouge ||| 1-1 2-0\n",
        {"alignment-fr-en.txt": "renard rouge\na red fox\n1-1 0-2\n\n"},
        "red\nrouge\n0-0\n\neuh\n\nfox\nrenard\n0-0\nhm\n\n\n",
        {"c.align": "1-1 0-2\n", "c.en": "a red fox\n", "c.fr": "renard rouge\n"},
        {"c.fr": "renard rouge\n", "c.en": "a red fox\n\n", "links": "1-1 2-0\n"},
        {"one": "a red fox\n", "two": "renard rouge\n", "three": "1-1 0-2\n"},
    ],
)
def test_every_layout_gives_the_same_pairs(tmp_path, files):
    assert pairs(tmp_path, files) == {("red", "rouge"), ("fox", "renard")}


@pytest.mark.parametrize("first", ["source source", "english anglais", "en en", '" "', ", ,"])
def test_a_first_entry_is_not_taken_for_a_header(tmp_path, first):
    assert pairs(tmp_path, f"{first}\nfox renard\n") == {tuple(first.split()), ("fox", "renard")}


def test_only_a_spreadsheets_quotes_are_removed(tmp_path):
    text = '"yes, sir"\toui\n"a ""b"""\tc\n" no , sir "\tnon\nfox\trenard\n'
    phrases = {phrase for phrase, _ in pairs(tmp_path, text)}
    assert phrases == {"yes, sir", 'a "b"', '" no , sir "', "fox"}


def test_moses_scores_follow_the_english_side(tmp_path):
    line = "l&apos; a &#124; b ||| &amp;lt; | ||| 0.1 0.2 0.3 0.4 2.718\n"
    assert read(tmp_path, line) == [
        {"phrase": "&lt; |", "translation": "l' a | b"}
        | {"p_foreign": 0.1, "lex_foreign": 0.2, "p_english": 0.3, "lex_english": 0.4}
    ]
    (row,) = read(tmp_path, line, english_first=True)
    assert (row["phrase"], row["p_foreign"], row["p_english"]) == ("l' a | b", 0.3, 0.1)


def test_only_labelled_joshua_scores_are_used(tmp_path):
    text = "[X] ||| rouge ||| red ||| p(e|f)=1 Glue=0 p(f|e)=2\n[X] ||| a ||| b ||| 1 2 3 4\n"
    labelled, bare = read(tmp_path, text)
    assert (labelled["p_english"], labelled["p_foreign"]) == (math.exp(-1), math.exp(-2))
    assert bare["p_english"] is bare["p_foreign"] is None


@pytest.mark.parametrize(
    ("text", "right_side"),
    [
        ("the house ||| das haus ||| 1\nand you ||| und du ||| 1\n", "first"),
        ("лиса fox\nсова owl\n", "second"),
    ],
)
def test_english_on_the_wrong_side_is_not_loaded_in_silence(tmp_path, text, right_side):
    with pytest.raises(InputError, match=f"Give --english {right_side}"):
        read(tmp_path, text)
    notes = []
    assert read(tmp_path, text, english_first=right_side == "first", notes=notes)
    assert not notes
    assert read(tmp_path, text, english_first=right_side != "first", notes=notes)
    assert f"--english {right_side}" in notes[0]


def test_a_table_without_english_is_pointed_out(tmp_path):
    notes = []
    read(
        tmp_path,
        "".join(f"das haus {n} ||| la maison {n} ||| 1\n" for n in range(500)),
        notes=notes,
    )
    assert "does not look English" in notes[0]


def test_links_that_fit_both_ways_follow_the_order_of_the_files(tmp_path):
    files = {"c.fr": "x y\n", "c.en": "a b\n", "c.align": "0-1\n"}
    notes = []
    assert pairs(tmp_path, files, notes=notes) == {("b", "x")}
    assert "from c.fr to c.en" in notes[0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ("a b\nice cream glace\nc d\n", "line 2: expected a phrase and its translation"),
        ("a\tb\nice cream\nd\te\n", "line 2: expected a phrase and its translation"),
        ("a, b\nice cream\nd, e\n", "line 2: expected a phrase and its translation"),
        ("a\t9\nb\t8\nc\t7\n", "featurestore load frequencies"),
        ("[X] ||| a ||| b ||| p(e|f)=1 AGigaSim=0 ||| 0-0\n" * 3, "featurestore load ppdb"),
        ("a\tb\n\tc\nd\te\n", "line 2: expected a phrase of 1 to 255"),
        ('a,b\n"c,d\ne,f\n', "line 2: expected CSV with balanced quotes"),
        ("a ||| b ||| 1\na ||| b\n", "line 2: expected 3 to 7 fields"),
        ("a ||| b ||| 1\na ||| b ||| nan\n", "line 2: expected scores"),
        ("a ||| b ||| -1 -1 -2 -2\n", "line 1: expected probabilities"),
        ("[X] ||| a ||| b ||| 1\na ||| b\n", "line 2: expected 4 or 5 fields"),
        ("a\tb\t0-0\na b\tc\t1-1\n", "line 2: expected links within .* found '1-1'"),
        ("a\tb\t0-0\na\tb\t0:0\n", "line 2: expected links"),
        ("a\tb\t0-0\n" + "a " * 2001 + "\tb\t0-0\n", "line 2: expected at most 2,000 tokens"),
        ("[X] ,,, a ,,, b\n", "line 1: expected 4 or 5 fields"),
        ("rouge @ red\nrenard @ fox\n", "give --english first or"),
        ("German,French\nrot,rouge\n", "named de and fr"),
        ("a\nb\n0-0\nc\nd\n", "line 5: expected three lines"),
        ({"c.en": "a\nb\n", "c.fr": "a\n", "c.al": "0-0\n0-0\n"}, "c.fr: ends after 1 lines"),
        ({"c.en": "a\n", "c.al": "0-0\n"}, "c.al: these are word alignments"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, files)


def test_a_missing_line_costs_one_sentence_pair(tmp_path):
    reading = Reading(skip_bad=True)
    assert pairs(tmp_path, "a\nb\n0-0\nc\n0-0\ne\nf\n0-0\n", reading=reading) == {
        ("a", "b"),
        ("e", "f"),
    }
    assert reading.skipped == 1


@pytest.mark.parametrize(
    ("name", "pair"),
    [
        ("en_US-de_DE.txt", ("en", "de")),
        ("fr_CA-en_CA.txt", ("fr", "en")),
        ("en-us_pt-br.tsv", ("en", "pt")),
        ("dict_en_to_de.txt", ("en", "de")),
        ("de2en.csv", ("de", "en")),
        ("German-English.csv", ("de", "en")),
        ("EN-DE.txt", ("en", "de")),
        ("en-DE.txt", ("en", "de")),
        ("en-ca.0-5000.txt", ("en", "ca")),
        ("en-to.txt", ("en", "to")),
        ("de-es.txt", ("de", "es")),
        ("words_en_US.txt", None),
        ("my_en_de.txt", None),
        ("to_do.txt", None),
    ],
)
def test_the_languages_in_a_name(name, pair):
    assert named_pair(Path(name)) == pair


def test_language_codes():
    assert [language_code(code) for code in (" DE", "pt_BR")] == ["de", "pt-br"]
    for code in ("", "EN", "de; drop", "d=e"):
        with pytest.raises(FeatureStoreError, match="language"):
            language_code(code)


PIECES = [
    " ||| ",
    "\t",
    "\n",
    " ",
    "|",
    '"',
    ",",
    "0-0",
    "1-2",
    "[X]",
    "fox",
    "é",
    "1",
    "=",
    "\xa0",
]
SEEDS = ["a b", "a ||| b ||| 1 1 1 1", "[X] ||| a ||| b ||| p(e|f)=1", "a\tb\t0-0", "a\nb\n0-0"]


@pytest.mark.parametrize("seed", SEEDS)
@given(insertions=st.lists(st.tuples(st.integers(0, 40), st.sampled_from(PIECES)), max_size=8))
def test_any_text_gives_phrases_or_an_input_error(tmp_path, seed, insertions):
    text = f"{seed}\n{seed}\n"
    for at, piece in insertions:
        text = text[:at] + piece + text[at:]
    with suppress(InputError):
        for pair in pairs(tmp_path, text, reading=Reading(skip_bad=True)):
            assert all(phrase and phrase == " ".join(phrase.split()) for phrase in pair)
