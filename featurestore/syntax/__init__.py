"""Trees, grammars and kernels, on `nltk.Tree` and without a database."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from featurestore.syntax.grammar import Grammar, Parse
    from featurestore.syntax.kernels import diversity, kernel_matrix, tree_kernel
    from featurestore.syntax.scoring import Score, score
    from featurestore.syntax.trees import brackets, clean, draw, read_tree

__all__ = [
    "Grammar",
    "Parse",
    "Score",
    "brackets",
    "clean",
    "diversity",
    "draw",
    "kernel_matrix",
    "read_tree",
    "score",
    "tree_kernel",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Deferred, so that reading a treebank does not import Numba.
        if name in __all__:
            for module in ("trees", "scoring", "kernels", "grammar"):
                if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                    return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
