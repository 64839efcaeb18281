import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from featurestore.errors import InputError
from featurestore.readers.corpus import treebank as reader
from featurestore.readers.files import Reading
from featurestore.syntax import brackets, clean, read_tree
from featurestore.syntax.dependencies import dependencies
from tests.syntax.examples import TREEBANK

DOG = "(NP (DT a) (NN dog))"


@pytest.fixture
def read(tmp_path):
    def read(text, reading=None):
        path = tmp_path / "trees.mrg"
        path.write_bytes(text.encode())
        return list(reader.read_trees(path, reading or Reading()))

    return read


def test_trees_come_with_their_first_line(read):
    assert [line for line, _ in read(TREEBANK)] == [1, 2, 6, 7, 8]


@pytest.mark.parametrize(
    "text",
    [
        f"({DOG})",
        f"(TOP {DOG})",
        "(NP-SBJ=1 (DT a) (S (NP (-NONE- *T*-1))) (NN dog))",
        "\ufeff(ROOT\r\n\t(NP\r\n(DT a)\r\n\r\n(NN\r\ndog)))\r\n",
        f"*x* a notice (c *x*\n# id = 1\n{DOG}",
        "(NP(DT a)(NN dog))",
    ],
)
def test_layouts_give_the_same_clean_tree(read, text):
    assert [brackets(clean(tree)) for _, tree in read(text)] == [f"(ROOT {DOG})"]


def test_a_word_may_hold_a_thin_space(read):
    assert read("(CD 10\u2009000)")[0][1].leaves() == ["10\u2009000"]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("(NP (DT a) (NN dog)", "lacks 1 of its closing"),
        (f"{DOG})", "no opening one"),
        ("(NP a dog)", "a tag and one word"),
        ("a dog", "expected a tree"),
        ("(NP (DT) (NN dog))", "'DT' is empty"),
        ("(NP ((NN dog)))", "has no label"),
        ("(NP " * 5000 + "(NN dog)" + ")" * 5000, "300 levels"),
        ("(NP " + "(NN dog)" * 30_000 + ")", "30,000 nodes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_tree_is_named_or_skipped_alone(read, bad, message):
    text = f"{DOG}\n{bad}\n(NP\n  (NN cat))\n{DOG}\n"
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read(text)
    reading = Reading(skip_bad=True)
    assert [line for line, _ in read(text, reading)] == [1, 3, 5]
    assert reading.skipped == 1


def test_an_open_tree_does_not_swallow_the_file(read, monkeypatch):
    monkeypatch.setattr(reader, "MAX_LINE_LENGTH", 100)
    trees = read("(NP\n" + "(NP\n (NN cat))\n" * 50, Reading(skip_bad=True))
    assert [line for line, _ in trees] == list(range(2, 102, 2))
    with pytest.raises(InputError, match="line 1: this tree is still open"):
        read("(NP\n" + " (NN cat)\n" * 50)


@given(st.lists(st.sampled_from(["(", ")", " ", "\n", "#", "(NP", "(CC a)", "(-NONE- *)", DOG])))
def test_any_text_gives_dependency_trees_or_an_input_error(read, pieces):
    with contextlib.suppress(InputError):
        read("".join(pieces))
    for _, tree in read("".join(pieces), Reading(skip_bad=True)):
        heads = dependencies(tree).heads
        assert heads.count(0) == min(len(heads), 1)


def edges(tree):
    words, _, heads, labels = dependencies(tree)
    return [
        f"{label}({words[head - 1] if head else ''}, {word})"
        for word, head, label in zip(words, heads, labels, strict=True)
    ]


def test_passive_clause(trees):
    assert edges(trees[1]) == [
        *("det(cat, The)", "nsubjpass(chased, cat)", "auxpass(chased, was)", "root(, chased)"),
        *("agent(chased, by)", "det(dog, the)", "pobj(by, dog)", "punct(chased, .)"),
    ]


def test_coordination(trees):
    assert edges(trees[2])[:5] == [
        *("nsubj(eat, Dogs)", "root(, eat)", "dobj(eat, bones)"),
        *("cc(bones, and)", "conj(bones, biscuits)"),
    ]


def test_possessive_and_relative_clause():
    tree = read_tree(
        "(NP (NP (NP (NNP Ann) (POS 's)) (NN dog)) (SBAR (WHNP (WDT that)) (S (VP (VBZ barks)))))"
    )
    assert edges(tree) == [
        *("poss(dog, Ann)", "case(Ann, 's)", "root(, dog)"),
        *("nsubj(barks, that)", "relcl(dog, barks)"),
    ]


def test_escaped_brackets_become_words_again(trees):
    assert dependencies(trees[4]).words[-3:] == ["(", "Rex", ")"]


def test_the_deepest_tree_that_loads_can_be_used(read):
    [(_, tree)] = read("(NP " * 299 + "(NN dog)" + ")" * 299)
    assert dependencies(tree).words == ["dog"]
    assert brackets(clean(tree)).count("NP") == 299
