import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from featurestore.errors import InputError
from featurestore.readers.files import Reading
from featurestore.readers.ppdb.rules import read_ppdb

GOOD = "[NN] ||| sofa ||| couch ||| Lexical=1 ||| 0-0"


def rules(tmp_path, *lines, reading=None):
    path = tmp_path / "rules.txt"
    path.write_text("\n".join(lines))
    rows = [row for batch in read_ppdb(path, reading or Reading()) for row in batch.to_pylist()]
    return [{key: value for key, value in row.items() if value is not None} for row in rows]


def with_features(features):
    return GOOD.replace("Lexical=1", features)


def test_both_versions_fill_the_same_columns(tmp_path):
    old, new = rules(
        tmp_path,
        with_features("p(e|f)=1.5 p(f|e,LHS)=-0.25 Lex(e|f)=3 p(LHS|f)=4"),
        with_features("-logp(LHS|e1)=4.0  -logp(e2|e1)=15e-1 -logp(e1|e2,LHS)=-.25 Lex(e2|e1)=+3"),
    )
    assert old == new
    assert (old["neglogp_y_given_x"], old["neglogp_x_given_y_lhs"]) == (1.5, -0.25)
    assert (old["lex_y_given_x"], old["neglogp_lhs_given_x"]) == (3, 4)


def test_the_whole_line_is_kept(tmp_path):
    line = (
        "[S/NP] ||| Café  [NP,1] ||| | a=b || ||| PPDB2.0Score=3.5 AGigaSim=NA Zest=2 "
        'Exclusion=0.25 Note=a=\\" ||| 0-0  1-1 ||| Equivalence'
    )
    (rule,) = rules(tmp_path, line)
    del rule["fingerprint"]
    assert json.loads(rule.pop("other")) == {"Zest": 2, "Note": 'a=\\"'}
    assert rule == {
        "lhs": "S/NP",
        "x": "café [np,1]",
        "y": "| a=b ||",
        "ppdb2_score": 3.5,
        "exclusion": 0.25,
        "alignment": "0-0 1-1",
        "entailment": "Equivalence",
    }


def test_the_fingerprint_follows_every_field(tmp_path):
    changes = [("NN", "VB"), ("=1", "=2"), ("Lexical", "Abstract"), ("0-0", ""), ("=1", "=1 Z=1")]
    lines = [GOOD, f"{GOOD} ||| Exclusion", *(GOOD.replace(*change) for change in changes)]
    assert len({rule["fingerprint"] for rule in rules(tmp_path, *lines)}) == len(lines)


@given(st.floats(allow_nan=False, allow_infinity=False) | st.floats(-99, 99), st.integers(0, 18))
def test_numbers_are_exactly_pythons(tmp_path, number, decimals):
    texts = [repr(number), f"{number:.{decimals}f}"]
    found = rules(tmp_path, *(with_features(f"LogCount={text}") for text in texts))
    assert [rule["log_count"] for rule in found] == [float(text) for text in texts]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[NN] ||| sofa ||| couch ||| Lexical=1 Monot", "5 or 6 fields"),
        (f"{GOOD} ||| a ||| b", "5 or 6 fields"),
        ("sofa\tcouch", "5 or 6 fields"),
        (GOOD.replace("[NN]", "NN"), "left-hand side"),
        (GOOD.replace("sofa", ""), "1 to 255"),
        (GOOD.replace("couch", "c" * 256), "1 to 255"),
        (GOOD.replace("0-0", "0-"), "alignment"),
        (with_features("Lexical"), "key=value"),
        (with_features("Lexical=1 Lexical=0"), "each feature once"),
        *(
            (with_features(f"Lexical={value}"), "number or NA for Lexical")
            for value in ("", "-", ".", "1.2.3", "1-2", "0,5", "inf", "1e999", "yes", "١")
        ),
    ],
)
def test_a_bad_line_is_named_or_skipped(tmp_path, line, cause):
    with pytest.raises(InputError, match=f"rules.txt, line 3: expected .*{cause}"):
        rules(tmp_path, GOOD, " ", line, GOOD)
    reading = Reading(skip_bad=True)
    assert rules(tmp_path, GOOD, " ", line, GOOD, reading=reading) == rules(tmp_path, GOOD, GOOD)
    assert reading.skipped == 1


def test_line_numbers_hold_after_very_many_lines(tmp_path):
    with pytest.raises(InputError, match="line 50002:"):
        rules(tmp_path, GOOD, *[""] * 50_000, "sofa")


PIECES = [" ||| ", "|||", "|", " ", "\n", "\t", "=", "é", "[X]", "Lexical=", "1", "NA", "Z=1 ", ""]


@given(st.lists(st.tuples(st.integers(0, len(GOOD)), st.sampled_from(PIECES)), max_size=6))
def test_each_line_gives_a_rule_or_an_input_error(tmp_path, insertions):
    text = GOOD
    for at, piece in insertions:
        text = text[:at] + piece + text[at + (not piece) :]
    reading = Reading(skip_bad=True)
    found = rules(tmp_path, text, reading=reading)
    assert len(found) + reading.skipped == sum(bool(line.strip()) for line in text.split("\n"))


def test_a_known_key_is_read_in_any_case(tmp_path):
    path = tmp_path / "rules"
    path.write_text("[X] ||| a ||| b ||| AGIGASIM=0.5 ||| 0-0\n")
    [[row]] = [batch.to_pylist() for batch in read_ppdb(path, Reading())]
    assert (row["agiga_sim"], row["other"]) == (0.5, None)
