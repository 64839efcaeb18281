"""Constituency trees to labelled dependencies, in the basic Stanford scheme."""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from nltk import Tree

from featurestore.syntax.heads import (
    CONJUNCTIONS,
    PUNCTUATION,
    Phrase,
    find_conjuncts,
    find_head,
)
from featurestore.syntax.trees import clean, is_tag, split_label
from featurestore.text import unescape

_NOMINALS = {"NP", "NML", "NX", "NAC", "WHNP"}
_NOUNS = {"NN", "NNS", "NNP", "NNPS", "NML", "NX", "NAC", "FW"}
_CLAUSES = {"S", "SINV", "SQ", "SBARQ", "SBAR"}
_PREDICATES = _CLAUSES | {"VP", "RRC"}
_ADJECTIVES = {"ADJP", "WHADJP", "JJ", "JJR", "JJS"}
_ADVERBS = {"ADVP", "WHADVP", "RB", "RBR", "RBS", "WRB"}
_AUXILIARIES = {"VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "MD", "TO"}
_BE = {"be", "am", "is", "are", "was", "were", "been", "being", "'s", "'re", "'m"}
_GET = {"get", "gets", "got", "gotten", "getting"}
_NOT = {"not", "n't", "n’t", "never"}
_BY_CATEGORY = {
    "CC": "cc",
    "CONJP": "cc",
    "INTJ": "intj",
    "LST": "meta",
    "PDT": "predet",
    "POS": "case",
    "PRN": "parataxis",
    "PRP$": "poss",
    "PRT": "prt",
    "RP": "prt",
    "UH": "intj",
    "WP$": "poss",
} | dict.fromkeys(PUNCTUATION, "punct")


class Dependencies(NamedTuple):
    """A sentence, as lists with an element for each word. Heads count from 1; the root's is 0."""

    words: list[str]
    tags: list[str]
    heads: list[int]
    labels: list[str]


def dependencies(tree: Tree) -> Dependencies:
    """Apply the head rules. Traces are left out, and -LRB- is written as a bracket again."""
    sentence = Dependencies([], [], [], [])
    if (top := clean(tree, function_tags=True)) is not None:
        _Converter(sentence).convert(top)
    return sentence


class _Converter:
    def __init__(self, sentence: Dependencies) -> None:
        self.sentence = sentence
        self.passives: set[int] = set()
        self.with_subject: set[int] = set()
        self.possessors: set[int] = set()

    def convert(self, node: Tree) -> Phrase:
        if is_tag(node):
            word, tag = unescape(node[0]), node.label()
            for column, value in zip(self.sentence, (word, tag, 0, "root"), strict=True):
                column.append(value)  # type: ignore[attr-defined]
            return Phrase(tag, frozenset(), len(self.sentence.words), word.lower(), tag)
        category, functions = split_label(node.label())
        children = [self.convert(child) for child in node]
        if conjuncts := find_conjuncts(category, children):
            head = self._coordinate(category, children, conjuncts)
        else:
            head = self._subordinate(category, children)
        if children[-1].category == "POS":
            self.possessors.add(head.head)
        return Phrase(category, functions, head.head, head.word, head.tag)

    def _subordinate(self, category: str, children: Sequence[Phrase]) -> Phrase:
        head = find_head(category, children)
        for child in children:
            if child is not head:
                self._attach(child, head, self._label(category, head, child))
        return head

    def _coordinate(
        self, category: str, children: Sequence[Phrase], conjuncts: list[list[Phrase]]
    ) -> Phrase:
        """Each conjunct, and whatever precedes it, depends on the conjunct before."""
        heads = [self._subordinate(category, run) for run in conjuncts]
        for previous, head in pairwise(heads):
            self._attach(head, previous, "conj")
        places = [head.head for head in heads]
        attached = {child.head for run in conjuncts for child in run}
        for child in children:
            if child.head not in attached:
                head = heads[max(bisect(places, child.head) - 1, 0)]
                self._attach(child, head, self._label(category, head, child))
        return heads[0]

    def _attach(self, child: Phrase, head: Phrase, label: str) -> None:
        self.sentence.heads[child.head - 1] = head.head
        self.sentence.labels[child.head - 1] = label
        if label == "auxpass":
            self.passives.add(head.head)
        elif "subj" in label:
            self.with_subject.add(head.head)

    def _label(self, parent: str, head: Phrase, child: Phrase) -> str:
        kind = child.category
        if kind in CONJUNCTIONS and child.word in ("both", "either", "neither"):
            return "preconj"
        if kind in _BY_CATEGORY:
            return _BY_CATEGORY[kind]
        if parent == "QP":
            return "compound" if kind == "CD" else "quantmod"
        if parent in ("PP", "WHPP") and child.head > head.head and head.category != "PP":
            return "pcomp" if kind in _PREDICATES or kind == "PP" else "pobj"
        if kind in ("PP", "WHPP"):
            return "agent" if child.word == "by" and head.tag == "VBN" else "prep"
        if kind in _ADVERBS:
            return "neg" if child.word in _NOT else "advmod"
        if parent in _NOMINALS:
            return self._label_in_nominal(head, child)
        if parent in _PREDICATES:
            return self._label_in_clause(parent, head, child)
        if kind in _NOMINALS or kind in _NOUNS:
            return "npadvmod" if parent in ("ADJP", "ADVP") else "dep"
        if kind in _CLAUSES:
            return "ccomp" if kind == "SBAR" else "xcomp"
        return "amod" if kind in _ADJECTIVES else "dep"

    def _label_in_nominal(self, head: Phrase, child: Phrase) -> str:
        kind = child.category
        if child.head in self.possessors:
            return "poss"
        if kind in ("DT", "WDT", "WP"):
            return "det"
        if kind in ("CD", "QP"):
            return "nummod"
        if kind in _ADJECTIVES or kind in ("VBN", "VBG"):
            return "amod"
        if kind in _PREDICATES:
            return "relcl" if kind in ("SBAR", "RRC") else "acl"
        if child.head > head.head:
            return "appos" if kind in _NOMINALS else "dep"
        return "compound" if kind in _NOUNS else "nmod"

    def _label_in_clause(self, parent: str, head: Phrase, child: Phrase) -> str:
        kind, before = child.category, child.head < head.head
        adverbial = bool(child.functions - {"SBJ", "PRD", "NOM", "TPC", "CLR"})
        if parent == "SBAR" and kind in ("IN", "DT", "TO"):
            return "mark"
        if kind in _AUXILIARIES:
            passive = head.tag == "VBN" and (child.word in _BE or child.word in _GET)
            return "auxpass" if passive else "aux"
        if child.tag == "EX":
            return "expl"
        subject = kind == "NP" and not adverbial and (before or parent in ("SINV", "SQ"))
        if subject or "SBJ" in child.functions:
            label = "csubj" if kind in _CLAUSES else "nsubj"
            return f"{label}pass" if head.head in self.passives else label
        if kind == "WHNP":
            return self._label_extracted(head)
        if kind in _NOMINALS:
            return "npadvmod" if adverbial else "attr" if head.word in _BE else "dobj"
        if kind in _ADJECTIVES:
            return "acomp"
        if kind not in _PREDICATES:
            return "dep"
        if adverbial or (before and kind == "SBAR"):
            return "advcl"
        return "xcomp" if kind == "S" and child.tag in ("VB", "VBG") else "ccomp"

    def _label_extracted(self, verb: Phrase) -> str:
        """A wh-phrase is the subject of a clause that has none, and else its object."""
        if verb.head in self.with_subject:
            return "dobj"
        return "nsubjpass" if verb.head in self.passives else "nsubj"
