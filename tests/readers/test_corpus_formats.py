"""CoNLL and XML to checked trees with edge labels."""

import re
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from featurestore.errors import InputError
from featurestore.readers.corpus.conll import MAX_SENTENCE_BYTES, conll_tasks
from featurestore.readers.corpus.corenlp import MAX_XML_DEPTH
from featurestore.readers.corpus.formats import detect_format, parse_tasks
from featurestore.readers.corpus.parses import (
    MAX_SENTENCE_LENGTH,
    MAX_TOKEN_LENGTH,
    analysis_columns,
)
from featurestore.readers.files import Reading
from tests.support.corpora import conll, write

BARK = conll("Dogs/2/nsubj bark/0/root")
BARK_TREE = [("dogs", 2, "nsubj"), ("bark", 0, "root")]


def run(tasks):
    """The sound sentences as (word, head, label) triples, and the errors of the others."""
    trees, errors = [], []
    for batch in (task() for task in tasks):
        words = analysis_columns(batch.analyses.dictionary)["word"].take(batch.analyses.indices)
        tokens = zip(words.to_pylist(), batch.heads.tolist(), batch.labels.to_pylist(), strict=True)
        trees += [list(islice(tokens, length)) for length in batch.lengths]
        assert not list(tokens)
        errors += [f"line {error.line}: {error.problem}" for error in batch.first_skipped]
    return trees, errors


@pytest.fixture
def parse(tmp_path):
    def parse(text, format="conll"):
        return run(parse_tasks(write(tmp_path, "corpus", text), format, Reading(), ""))

    return parse


def test_labels_take_their_marker_words(parse):
    [tree], _ = parse(
        conll(
            "pets/0/root Such/4/case as/2/fixed dogs/1/NMOD both/7/cc:preconj and/7/cc cats/4/conj "
            "by/9/case us/1/obl:agent to/11/mark feed/1/xcomp if/13/mark fed/1/advcl of/13/case"
        )
    )
    labels = {word: label for word, _, label in tree}
    assert [labels[word] for word in ("dogs", "cats", "us", "feed", "fed", "as")] == [
        *("nmod_such_as", "conj_and", "obl:agent_by", "xcomp", "advcl_if", "fixed")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1-2\tDogsbark" + "\t_" * 8 + "\n" + BARK.replace("\n2", "\n1.1\tx" + "\t_" * 8 + "\n2"),
        "\n\n# text = Dogs\tbark\n" + BARK + "\n \n\n# the end\n",
        BARK.rstrip("\n"),
        "\ufeff" + BARK.replace("\n", "\r\n"),
        BARK.replace("\n", "\t\t\n"),
        BARK.replace("\t", " \t"),
        BARK.replace("\t_", "\t"),
    ],
    ids=["ranges", "blank lines", "no final newline", "windows", "tabs", "spaces", "empty fields"],
)
def test_conll_as_it_is_really_saved(parse, text):
    assert parse(text) == ([BARK_TREE], [])


@pytest.mark.parametrize("form", ["#", " ", "New  York", "_", "x" * 5_000], ids=lambda f: f[:9])
def test_any_token_is_a_token(parse, form):
    word = " ".join(form.lower().split())
    assert parse(BARK.replace("Dogs", form)) == ([[(word, 2, "nsubj"), BARK_TREE[1]]], [])


def test_several_roots_make_a_forest(parse):
    assert parse(conll("a/0/root b/0/root c/2/dep"))[0] == [
        [("a", 0, "root"), ("b", 0, "root"), ("c", 2, "dep")]
    ]


def chain(length):
    return conll(" ".join(f"w/{head}/dep" for head in range(length)))


def test_the_longest_sentence_may_be_one_chain(parse):
    [tree], errors = parse(chain(MAX_SENTENCE_LENGTH))
    assert (len(tree), errors) == (MAX_SENTENCE_LENGTH, [])


BAD_CONLL = {
    "line 5: expected the head's id in column 7, found '_'. The corpus must be parsed": conll(
        "a/0/root b/_/_"
    ),
    "line 4: expected the head's id in column 7, found '-1'": conll("a/-1/dep"),
    "line 4: expected the head's id in column 7, found '9999": conll(f"a/{'9' * 30}/dep"),
    "line 5: expected a head from 0 to 2, found 3": conll("a/0/root b/3/dep"),
    "line 4: expected a tree": conll("a/1/dep"),
    "line 6: expected a tree": conll("a/0/root b/3/dep c/4/dep d/5/dep e/3/dep"),
    "line 4: expected 10 columns separated by tabs, found 1": BARK.replace("\t", " "),
    "line 4: expected 10 columns separated by tabs, found 11": BARK.replace("Dogs", "a\tb"),
    "line 6: expected the token id 3, found '1'. A blank line": BARK[:-1] + BARK,
    "line 5: expected the token id 2, found 'two'": BARK.replace("\n2", "\ntwo"),
    "line 4: a token may have": BARK.replace("Dogs", "x" * (MAX_TOKEN_LENGTH + 1)),
    "line 4: a sentence may have": chain(MAX_SENTENCE_LENGTH + 1),
}


@pytest.mark.parametrize("message", BAD_CONLL)
def test_a_bad_sentence_is_named_and_spares_its_neighbours(parse, message):
    trees, [error] = parse(BARK + BAD_CONLL[message] + BARK)
    assert trees == [BARK_TREE] * 2
    assert error.startswith(message)


def test_a_sentence_without_end_is_refused(parse):
    line = f"1\t{'x' * 1000}\n"
    with pytest.raises(InputError, match="line 4: expected a blank line"):
        parse(BARK + line * (MAX_SENTENCE_BYTES // 500))


def damaged(text, pieces):
    """The text, with a few stretches replaced."""

    def apply(edits):
        result = text
        for start, length, piece in edits:
            result = result[:start] + piece + result[start + length :]
        return result

    edit = st.tuples(st.integers(0, len(text)), st.integers(0, 3), st.sampled_from(pieces))
    return st.lists(edit, max_size=4).map(apply)


@settings(max_examples=100)
@given(
    damaged(conll("a/2/case b/3/nmod c/0/root") + BARK * 2, ["", *"\t\n #_-.0139é²\x01"]),
    st.integers(1, 90),
)
def test_damaged_conll_reads_the_same_in_blocks_of_any_size(tmp_path, text, size):
    path = write(tmp_path, "corpus", text)
    trees, errors = run(conll_tasks(path, Reading()))
    assert run(conll_tasks(path, Reading(), size)) == (trees, errors)
    assert all(0 <= head <= len(tree) for tree in trees for _, head, _ in tree)


TOKENS = """<tokens>
<token id="1"><word>R&amp;D</word><lemma>r&amp;d</lemma><POS>NN</POS><NER>O</NER></token>
<token id="2"><word>pays</word></token>
<token id="3"><word>.</word></token>
</tokens>"""
GIGAWORD = f"""<FILE><DOC><TEXT>(S (NN R))</TEXT><sentences><sentence id="1">{TOKENS}
<basic-dependencies>
<dep type="nsubj"><governor>2</governor><dependent>1</dependent></dep>
<dep type="root"><governor>0</governor><dependent>2</dependent></dep>
</basic-dependencies>
<collapsed-dependencies>
<dep type="other"><governor>2</governor><dependent>1</dependent></dep>
</collapsed-dependencies>
</sentence></sentences></DOC></FILE>"""
CORENLP = f"""<?xml version="1.0"?><root><document><sentences><sentence id="1">{TOKENS}
<dependencies type="basic-dependencies">
<dep type="nsubj"><governor idx="2">pays</governor><dependent idx="1">7</dependent></dep>
</dependencies><dependencies type="enhanced-dependencies">
<dep type="other"><governor idx="2">pays</governor><dependent idx="3">.</dependent></dep>
</dependencies></sentence></sentences>
<coreference><mention><sentence>1</sentence></mention></coreference></document></root>"""


@pytest.mark.parametrize("text", [GIGAWORD, CORENLP], ids=["gigaword", "corenlp"])
def test_xml_gives_its_basic_tree(parse, text):
    tree = [("r&d", 2, "nsubj"), ("pays", 0, "root"), (".", 0, "root")]
    assert parse(text, "xml") == ([tree], [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<governor>2", "<governor>4", "line 7: expected a governor from 0 to 3, found '4'"),
        ("<governor>0", "<governor>1", "line 7: expected a tree"),
        ("<dependent>2", "<dependent>1", "line 8: expected one governor of token 1"),
        ("basic-", "other-", "line 1: expected basic dependencies"),
        ("<word>pays</word>", "", "line 3: expected a <word>"),
        ('id="3"', 'id="4"', "line 4: expected the token id 3"),
        pytest.param("pays", "x\n" * MAX_TOKEN_LENGTH, "line 3: a token may have", id="token"),
        pytest.param(
            "</tokens>", "<token/>" * 20_000 + "</tokens>", "line 1: a sentence may", id="sentence"
        ),
    ],
)
def test_a_bad_xml_sentence_is_named(parse, old, new, message):
    trees, [error] = parse(GIGAWORD.replace(old, new), "xml")
    assert not trees
    assert error.startswith(message)


def test_xml_entities_are_never_expanded(parse, tmp_path):
    secret = write(tmp_path, "private.txt", "private").as_uri()
    for doctype in (f'[<!ENTITY e SYSTEM "{secret}">]', '[<!ENTITY e "ha">]', f'SYSTEM "{secret}"'):
        with pytest.raises(InputError, match="found the entity 'e'"):
            parse(f"<!DOCTYPE FILE {doctype}>" + GIGAWORD.replace("pays", "&e;"), "xml")


BAD_XML = {
    "XML may nest": "<a>" * (MAX_XML_DEPTH + 1),
    "line 13: expected well-formed XML": GIGAWORD[:-9],
    "found no <sentences>": "<html><p>Text</p></html>",
    "a tag or comment may have": "<a><!--" + ("x" * 999 + "\n") * 10_000,
}


@pytest.mark.parametrize("message", BAD_XML)
def test_bad_xml_is_refused(parse, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse(BAD_XML[message], "xml")


XML_PARTS = ["sentences", "sentence", "tokens", "token", "word", "basic-dependencies", "dep"]
XML_TREES = st.recursive(
    st.sampled_from(["", "1", "²", "<governor>1</governor>", '<dependent idx="1"/>']),
    lambda inner: st.builds("<{0}>{1}{2}</{0}>".format, st.sampled_from(XML_PARTS), inner, inner),
    max_leaves=8,
)


@settings(max_examples=100)
@given(XML_TREES, st.sampled_from([match.end() for match in re.finditer(">", GIGAWORD)]))
def test_misplaced_xml_gives_trees_or_input_errors(parse, extra, place):
    try:
        trees, _ = parse(GIGAWORD[:place] + extra + GIGAWORD[place:], "xml")
    except InputError:
        return
    assert all(0 <= head <= len(tree) for tree in trees for _, head, _ in tree)


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("# text = Dogs bark\n" + BARK, "conll"),
        (GIGAWORD, "xml"),
        (CORENLP, "xml"),
        ("\n( (S\n (NN dog)))", "treebank"),
        ("(AP) Dogs bark.", "text"),
        ("<b>Dogs</b> bark.", "text"),
        ("1\tDogs bark.", "text"),
    ],
    ids=range(7),
)
def test_a_file_shows_its_format(tmp_path, text, format):
    assert detect_format(write(tmp_path, "a.txt", text), "utf-8", has_model=True) == format


def test_text_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .*found 'Dogs bark.'.*--model"):
        detect_format(write(tmp_path, "a.txt", "\nDogs bark."), "utf-8", has_model=False)
