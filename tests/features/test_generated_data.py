"""The reference on generated sources, whose tiny vocabulary makes every coincidence common."""

import random

import pytest

from tests.reference import Reference
from tests.reference.lexicons import PPDB_KEYS
from tests.support.comparing import INTERFACES, assert_agreement, differences, load

WORDS = [
    "the",
    "The",
    "of",
    "as",
    "otter",
    "kelp",
    "crème",
    "cre\u0300me",
    "o'c",
    "a\\b",
    ",",
    "ΟΣ",
]
# Typed words, with the ways in which the generated corpora tokenise them.
SPLIT = {
    "otter-kelp": ["otter-kelp", "otter - kelp", "otter -kelp"],
    "don't": ["do n't", "don 't"],
    "cannot": ["cannot", "can not"],
    "kelp's": ["kelp 's"],
    "(2.5mg)": ["( 2.5 mg )", "-LRB- 2.5mg -RRB-"],
    "theotter": ["the otter"],
    "1,2": ["1 , 2"],
    "-lrb-": ["(", "-LRB-"],
}
RELATIONS = ["nmod", "nmod:poss", "obl", "obl:agent", "conj", "advcl", "acl:relcl", "NSUBJ"]
RELATIONS += ["conj", "cc", "case", "case", "cc", "cc:preconj", "mark", "fixed", "fixed", "punct"]
TAGS = ["NN", "VB", "NP", "JJ"]


def phrase(rng, lengths=(1, 1, 1, 2, 2, 3, 4, 5)):
    return " ".join(rng.choices([*WORDS, *SPLIT, "unseen"], k=rng.choice(lengths)))


def sentence(rng):
    words = []
    for _ in range(rng.randint(1, 12)):
        if rng.random() < 0.15:
            words += rng.choice(rng.choice(list(SPLIT.values()))).split()
        else:
            words.append("of the" if rng.random() < 0.02 else rng.choice(WORDS))
    order = list(range(1, len(words) + 1))
    rng.shuffle(order)
    heads = {order[0]: 0} | {
        token: rng.choice(order[max(0, at - 3) : at]) if rng.random() < 0.97 else 0
        for at, token in enumerate(order[1:], 1)
    }
    lines = []
    for token, head in sorted(heads.items()):
        word = words[token - 1]
        relation = rng.choice(RELATIONS) if head else "root"
        lines.append(f"{token}\t{word}\t_\tX\tNN\t_\t{head}\t{relation}\t_\t_\n")
    return "".join(lines)


def rules(rng, version, number):
    """Rules that tie on one step after another of the choice among them."""
    for x, y in sorted({(rng.choice(WORDS[2:7]), rng.choice(WORDS[2:7])) for _ in range(15)}):
        for lhs in rng.sample(TAGS, rng.randint(1, 4)):
            values = {keys[version]: round(rng.random(), 4) for keys in PPDB_KEYS.values()}
            values[rng.choice(list(values))] = "NA"
            del values[rng.choice(list(values))]
            values[PPDB_KEYS["ppdb_neglogp_y_given_x_lhs"][version]] = rng.choice([1, 2, "NA"])
            if version:
                values["PPDB2.0Score"] = rng.choice([3, 3, 4])
            features = " ".join(f"{key}={value}" for key, value in values.items())
            label = " ||| Independent" if version else ""
            yield f"[{lhs}{number}] ||| {x} ||| {y} ||| {features} ||| 0-0{label}"


def generate(folder, rng):
    def write(name, lines):
        path = folder / name
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    def counts():
        return (f"{w}\t{rng.choice([1, 2, 2**33, 2**53, 2**53 + 1])}" for w in rng.sample(WORDS, 8))

    def entries():
        return (f"{phrase(rng, (1, 1, 2))}\t{rng.choice('ABCabcdéÉ')}ü" for _ in range(60))

    return {
        "corpora": [write(f"c{n}.conllu", (sentence(rng) for _ in range(250))) for n in range(2)],
        "frequencies": [write(f"f{n}.txt", counts()) for n in range(2)],
        "ppdb": [write("old.txt", rules(rng, 0, "S")), write("new.txt", rules(rng, 1, ""))],
        "translations": [
            (language, write(f"t{n}.txt", entries()))
            for n, language in enumerate(["de", "de", "fr", "es"])
        ],
    }


@pytest.mark.parametrize(
    ("seed", "absent"),
    [
        (0, []),
        (1, ["frequencies", "ppdb"]),
        (2, ["corpora", "frequencies", "translations"]),
        *(pytest.param(seed, [], marks=pytest.mark.slow) for seed in range(3, 6)),
    ],
)
def test_the_reference_agrees(store, tmp_path, seed, absent):
    rng = random.Random(seed)
    files = {kind: paths for kind, paths in generate(tmp_path, rng).items() if kind not in absent}
    load(store, **files)
    tags = [None, None, "nn", "VBS", "DT NN", *TAGS]
    pairs = [(phrase(rng), phrase(rng), rng.choice(tags), rng.choice(tags)) for _ in range(200)]
    pairs += [(x, y, rng.choice(tags), None) for x in WORDS[:8] for y in WORDS[2:8]]
    rng.shuffle(pairs)
    assert_agreement(store, Reference(**files), pairs, singly=50)


def test_the_choice_among_rules(store, tmp_path):
    """Each rule's LogCount names it."""
    lines = [
        f"[{lhs}] ||| fast ||| quick ||| PPDB2.0Score={score} -logp(e2|e1,LHS)={cost} "
        f"LogCount={number} ||| 0-0 ||| Equivalence\n"
        for number, (lhs, score, cost) in enumerate(
            [("VB", 1, 1), ("ADJP", 4, 9), ("RB", 4, 2), ("JJ", 4, 2), ("ADVP", 3, 0)]
        )
    ]
    (tmp_path / "rules.txt").write_text("".join(lines))
    store.load_ppdb(tmp_path / "rules.txt")
    pairs = [("fast", "quick", tags, None) for tags in ("vb", "ADJP", "NN", None)]
    pairs.append(("quick", "fast", None, None))
    expected = [{"ppdb_found": int(n is not None), "ppdb_log_count": n} for n in (0, 1, 3, 3, None)]
    for compute in INTERFACES.values():
        assert differences(pairs, compute(store, pairs), expected) == []
