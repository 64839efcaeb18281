"""A treebank's rules, with parent annotation and other state splits.

Each symbol has an annotation, called its mark here, which starts with its parent's category
(Johnson 1998). Most other parts follow Klein and Manning (2003). Dropping the marks gives the plain
PCFG's counts.
"""

from collections.abc import Mapping
from typing import NamedTuple

from nltk import Tree

from featurestore.syntax.trees import is_tag

# A category and its mark.
type Symbol = tuple[str, str]

_VERB_FORMS = {"VBD": "fin", "VBP": "fin", "VBZ": "fin", "MD": "fin"} | {
    tag: tag for tag in ("TO", "VB", "VBG", "VBN")
}
_AUXILIARIES = dict.fromkeys(
    ["be", "am", "is", "are", "was", "were", "been", "being", "'re", "'m"], "be"
) | dict.fromkeys(["have", "has", "had", "having", "'ve"], "have")
# Words that get a split of their own, because they behave unlike others with their tag.
_PECULIAR = {("IN", "of"), ("CC", "but"), ("CC", "&"), ("NN", "%")}
# The children whose annotation is passed up to a phrase.
_KIND_FROM = {"S": {"VP"}, "VP": {"VP", *_VERB_FORMS}, "PP": {"IN"}}
SEE_GRANDPARENT = {"IN", "TO"}


class Rule(NamedTuple):
    """A symbol and its children. A child that is a string is a word."""

    left: Symbol
    right: tuple[Symbol | str, ...]

    @property
    def word(self) -> str | None:
        """The word of a lexical rule, or None for any other rule."""
        return self.right[0] if len(self.right) == 1 and isinstance(self.right[0], str) else None


def tree_rules(tree: Tree) -> list[Rule]:
    """The marked rules of a clean tree, one for each node."""
    rules: list[Rule] = []
    children = tuple(_visit(child, tree, "", rules).symbol for child in tree)
    rules.append(Rule((tree.label(), ""), children))
    return rules


def without_marks(counts: Mapping[Rule, float]) -> dict[Rule, float]:
    plain: dict[Rule, float] = {}
    for (left, right), count in counts.items():
        children = tuple(child if isinstance(child, str) else (child[0], "") for child in right)
        rule = Rule((left[0], ""), children)
        plain[rule] = plain.get(rule, 0) + count
    return plain


class _Marked(NamedTuple):
    symbol: Symbol
    has_verb: bool
    # What the parent's mark may inherit: a verb's form, or a word with its own split.
    kind: str


def _visit(node: Tree, parent: Tree, grandparent: str, rules: list[Rule]) -> _Marked:
    label, marks = node.label(), [parent.label()]
    right: tuple[Symbol | str, ...]
    if is_tag(node):
        right, word = (node[0],), node[0].lower()
        has_verb, kind = label in _VERB_FORMS and label != "TO", _VERB_FORMS.get(label, "")
        if label in SEE_GRANDPARENT:
            marks.append(grandparent)
        if label in ("DT", "RB") and len(parent) == 1:
            marks.append("alone")
        if has_verb and word in _AUXILIARIES:
            marks.append(_AUXILIARIES[word])
        if (label, word) in _PECULIAR:
            marks.append(kind := word)
    else:
        children = [_visit(child, node, marks[0], rules) for child in node]
        right = tuple(child.symbol for child in children)
        has_verb = any(child.has_verb for child in children)
        sources = _KIND_FROM.get(label, ())
        kind = next((child.kind for child in children if child.symbol[0] in sources), "")
        if kind:
            marks.append(kind)
        if has_verb:
            marks.append("verbal")
        if len(node) == 1:
            marks.append("unary")
        if node[-1].label() == "POS":
            marks.append("possessive")
    symbol = (label, " ".join(marks))
    rules.append(Rule(symbol, right))
    return _Marked(symbol, has_verb, kind)
