"""Penn brackets to trees and back, and trees without their function tags and traces."""

import re
from collections.abc import Iterator
from functools import lru_cache

from nltk import Tree
from nltk.tree import TreePrettyPrinter

from featurestore.errors import FeatureStoreError, excerpt
from featurestore.text import unescape as unescape

ROOT = "ROOT"
TRACE = "-NONE-"
# Low enough for NLTK's own recursive methods. Newspaper trees stay under 40.
MAX_DEPTH = 300
MAX_NODES = 30_000

_ROOT_LABELS = {"", ROOT, "TOP", "S1"}
# Only ASCII white space separates: treebanks have words that hold a thin or no-break space.
_TOKEN = re.compile(r"\(\s*([^\s()]*)(?:\s+([^\s()]+)\s*\))?|\)|[^\s()]+", re.ASCII)
_ESCAPED = str.maketrans({"(": "-LRB-", ")": "-RRB-"} | dict.fromkeys(" \t\n\r\f\v", "\xa0"))
_TOO_DEEP = f"a tree may be {MAX_DEPTH} levels deep, and this one is deeper"
_TOO_LARGE = f"a tree may have {MAX_NODES:,} nodes, and this one has more"


class TreeError(FeatureStoreError):
    """Brackets that are no tree, or a tree that is past a limit."""

    def __init__(self, problem: str, offset: int = 0) -> None:
        super().__init__(problem)
        self.offset = offset


def scan_trees(text: str) -> Iterator[tuple[int, Tree]]:
    """Each tree in Penn brackets, as written, with the offset at which it starts."""
    path: list[Tree] = []
    start = nodes = 0
    for token in _TOKEN.finditer(text):
        label, word = token.groups()
        if label is not None:
            if not path:
                start, nodes = token.start(), 0
            elif not label:
                raise TreeError("a bracket inside this tree has no label", start)
            if (nodes := nodes + 1) > MAX_NODES:
                raise TreeError(_TOO_LARGE, start)
            if len(path) >= MAX_DEPTH:
                raise TreeError(_TOO_DEEP, start)
            node = Tree(label, [word] if word else [])
            if path:
                path[-1].append(node)
            if not word:
                path.append(node)
        elif token[0] != ")":
            expected = "a tag and one word, as in (NN dog)" if path else "a tree in Penn brackets"
            raise TreeError(f"expected {expected}, found {excerpt(token[0])}", token.start())
        elif path:
            node = path.pop()
            if not node and path:
                raise TreeError(f"the bracket {excerpt(node.label())} is empty", token.start())
        else:
            raise TreeError("a closing bracket has no opening one", token.start())
        if not path:
            yield start, node
    if path:
        raise TreeError(f"this tree lacks {len(path)} of its closing brackets", start)


def read_tree(text: str) -> Tree:
    """The one tree that Penn brackets describe."""
    trees = [tree for _, tree in scan_trees(text)]
    if len(trees) != 1:
        raise TreeError(f"expected one tree in Penn brackets, found {len(trees)}")
    return trees[0]


def brackets(tree: Tree | str) -> str:
    """A tree on one line, with the round brackets among its words and labels escaped."""
    if isinstance(tree, str):
        return escape(tree)
    return f"({escape(tree.label())} {' '.join(map(brackets, tree))})"


def draw(tree: Tree) -> str:
    """A tree as a picture in text."""
    return str(TreePrettyPrinter(tree).text(unicodelines=True, maxwidth=None))


def escape(word: str) -> str:
    return word.translate(_ESCAPED)


def is_tag(node: Tree) -> bool:
    """Whether a node is a part-of-speech tag over its word."""
    return len(node) == 1 and isinstance(node[0], str)


@lru_cache(maxsize=1 << 14)
def split_label(label: str) -> tuple[str, frozenset[str]]:
    """A label's category and function tags: NP and {SBJ} for NP-SBJ-1."""
    if label.startswith("-"):
        return label, frozenset()
    category, *rest = re.split(r"(?<=.)[-=](?=.)", label)
    return category, frozenset(part for part in rest if not part.isdigit())


def clean(tree: Tree, *, function_tags: bool = False) -> Tree | None:
    """A copy under one ROOT, without traces, the nodes that they leave empty, or function tags.

    None if the tree has no words.
    """
    if not isinstance(tree, Tree):
        raise TreeError(f"expected an nltk.Tree, found {excerpt(tree)}")
    rooted = tree.label() in _ROOT_LABELS and not is_tag(tree)
    nodes = -1

    def copy(node: Tree | str, depth: int) -> Tree | None:
        nonlocal nodes
        if not isinstance(node, Tree):
            raise TreeError(f"the word {excerpt(node)} needs a tag of its own, as in (NN dog)")
        if depth > MAX_DEPTH:
            raise TreeError(_TOO_DEEP)
        if (nodes := nodes + 1) > MAX_NODES:
            raise TreeError(_TOO_LARGE)
        label = str(node.label())
        if label == TRACE:
            return None
        if is_tag(node):
            return Tree(label, [node[0]])
        children = [kept for child in node if (kept := copy(child, depth + 1)) is not None]
        if not children:
            return None
        return Tree(label if function_tags else split_label(label)[0], children)

    # The root is not counted, so that adding it takes no tree past a limit.
    top = copy(tree if rooted else Tree(ROOT, [tree]), 0)
    if top is not None:
        top.set_label(ROOT)
    return top
