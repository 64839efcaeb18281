"""Head rules: which child heads a phrase.

As in Collins (1999), each category searches its children in an order of preference. The choices
are those of the basic Stanford dependencies (de Marneffe and Manning 2008): a main verb heads its
auxiliaries, a clause its complementizer, a preposition its object, and the first conjunct the rest.
"""

from collections.abc import Sequence
from typing import NamedTuple

PUNCTUATION = frozenset(
    {",", ".", ":", "``", "''", "-LRB-", "-RRB-", "-LSB-", "-RSB-", "(", ")", "HYPH", "NFP"}
)
CONJUNCTIONS = frozenset({"CC", "CONJP"})

_NOUNS = "NN NNS NNP NNPS NML NX"
_VERBS = "VB VBD VBG VBN VBP VBZ"
_ADJECTIVES = "ADJP JJ JJR JJS VBN VBG"
_ADVERBS = "ADVP RB RBR RBS"
_CLAUSES = "S SINV SQ SBARQ"
_NOMINAL = [
    f"< {_NOUNS} FW",
    "> NP PRP WHNP",
    "< $ #",
    "< CD",
    f"< {_ADJECTIVES} QP",
    "< DT WP WDT",
]

# Each step takes the first child with one of its categories, going right (>) or left (<).
# If no step matches, the first child in the last step's direction is the head.
_RULES = {
    "ADJP": [f"< {_ADJECTIVES}", f"< {_NOUNS} $", "< QP CD NP", f"< {_ADVERBS}"],
    "ADVP": [f"< {_ADVERBS}", "> IN RP", f"< {_ADJECTIVES}"],
    "CONJP": ["> CC", "< IN TO", "< RB"],
    "INTJ": ["> UH INTJ"],
    "LST": ["> LS CD"],
    "NAC": _NOMINAL,
    "NML": _NOMINAL,
    "NP": _NOMINAL,
    "NX": _NOMINAL,
    "PP": ["< IN TO", "> VBG VBN RP", "> PP", "> SYM HYPH FW"],
    "PRT": ["< RP"],
    "QP": ["< CD", f"< {_NOUNS} QP", "< DT PDT JJ"],
    "RRC": ["> VP", "> NP ADJP PP", "> ADVP"],
    "S": ["> VP", f"> {_CLAUSES}", "< ADJP", "< NP PP UCP", "> SBAR FRAG"],
    "SBAR": [f"> {_CLAUSES}", "> SBAR FRAG"],
    "SBARQ": ["> SQ", f"> {_CLAUSES}", "> SBAR FRAG"],
    "SINV": ["> VP", f"> {_VERBS} MD", f"> {_CLAUSES}"],
    "SQ": ["> VP", f"> {_VERBS} MD", f"> {_CLAUSES}"],
    "UCP": [">"],
    "VP": ["> VP", f"> {_VERBS}", "> MD TO", f"> {_ADJECTIVES} {_NOUNS}", "> NP"],
    "WHADJP": [f"< {_ADJECTIVES}"],
    "WHADVP": ["< WRB WHADVP"],
    "WHNP": _NOMINAL,
    "WHPP": ["> IN TO"],
}
# Fragments, parentheticals, headings, and whatever else a treebank has.
_OTHERWISE = [f"> {_CLAUSES} VP", "> NP FRAG", f"< {_NOUNS}", "> ADJP PP SBAR ADVP"]
_STEPS = {
    category: [(step[0] == "<", frozenset(step.split()[1:])) for step in steps]
    for category, steps in (_RULES | {"": _OTHERWISE}).items()
}
_NEVER_HEADS = PUNCTUATION | CONJUNCTIONS | {"PRN", "LST", "POS", "EDITED", "CODE"}
_ADVERBIAL = frozenset({"ADV", "TMP", "LOC", "MNR", "PRP", "DIR", "EXT", "VOC"})

# What can be a conjunct of each category. In any other category, anything can.
_CONJUNCTS = {
    category: frozenset(members.split())
    for categories, members in {
        "NP NML NX NAC WHNP": f"{_NOUNS} NP WHNP PRP CD FW",
        "VP": f"VP {_VERBS}",
        _CLAUSES: f"{_CLAUSES} FRAG",
        "SBAR": "SBAR",
        "PP WHPP": "PP WHPP",
        "CONJP QP": "",
    }.items()
    for category in categories.split()
}


class Phrase(NamedTuple):
    """A node's category and head word, which its parent's head rule needs."""

    category: str
    functions: frozenset[str]
    # The head word: its place in the sentence, its lower-cased form, and its tag.
    head: int
    word: str
    tag: str


def find_head(category: str, children: Sequence[Phrase]) -> Phrase:
    """The child that heads a phrase that is not a coordination."""
    if len(children) == 1:
        return children[0]
    steps = _STEPS.get(category, _STEPS[""])
    core = [child for child in children if not child.functions & _ADVERBIAL]
    for candidates in (core, children):
        for leftward, wanted in steps:
            for child in reversed(candidates) if leftward else candidates:
                if child.category in wanted:
                    return child
    eligible = (
        [child for child in children if child.category not in _NEVER_HEADS]
        or [child for child in children if child.category not in PUNCTUATION]
        or children
    )
    return eligible[-1 if steps[-1][0] else 0]


def find_conjuncts(category: str, children: Sequence[Phrase]) -> list[list[Phrase]]:
    """The runs of children that a phrase coordinates. Empty if there are none."""
    if category != "UCP" and not any(child.category in CONJUNCTIONS for child in children[1:]):
        return []
    members = _CONJUNCTS.get(category)
    runs: list[list[Phrase]] = [[]]
    for child in children:
        if child.category in CONJUNCTIONS or child.category in (",", ":"):
            runs.append([])
        elif child.category not in PUNCTUATION:
            runs[-1].append(child)
    conjuncts = [
        run for run in runs if any(members is None or child.category in members for child in run)
    ]
    return conjuncts if len(conjuncts) > 1 else []
