"""The facade's methods for treebanks and grammars."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from featurestore.api.base import Connected

if TYPE_CHECKING:
    from nltk import Tree

    from featurestore.readers.files import Paths
    from featurestore.sources.loading import LoadResult, Progress
    from featurestore.syntax import Grammar


class SyntaxMethods(Connected):
    """Treebanks and grammars."""

    def load_treebank(
        self,
        paths: Paths,
        *,
        name: str | None = None,
        replace: str | None = None,
        drop_missing: bool = False,
        licence: str | None = None,
        encoding: str = "utf-8",
        skip_bad: bool = False,
        progress: Progress | None = None,
    ) -> LoadResult:
        """Load files or folders of Penn brackets as one treebank: its trees and rule counts."""
        from featurestore.sources.loading import LoadOptions
        from featurestore.sources.treebank import load_treebank

        options = LoadOptions(name, licence, encoding, skip_bad, progress, replace, drop_missing)
        return load_treebank(self.database, paths, options)

    def grammar(
        self,
        treebanks: str | Iterable[str] | None = None,
        *,
        plain: bool = False,
        horizontal: int | None = 2,
    ) -> Grammar:
        """The grammar of the treebanks named, or of all, to `parse`, `sample` and `score` with."""
        from featurestore.sources.treebank import stored_grammar

        with self.database.begin(repeatable=True) as connection:
            return stored_grammar(connection, treebanks, plain=plain, horizontal=horizontal)

    def trees(self, treebanks: str | Iterable[str] | None = None) -> list[Tree]:
        """The trees of the treebanks named, or of all, with their function tags and traces."""
        from featurestore.sources.treebank import stored_trees

        with self.database.begin(repeatable=True) as connection:
            return stored_trees(connection, treebanks)
