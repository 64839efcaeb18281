"""The facade's methods for frequencies, paraphrase rules and translations."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, overload

from featurestore.store.base import Connected

if TYPE_CHECKING:
    from featurestore.readers.files import Paths
    from featurestore.sources.loading import LoadResult, Progress


class LexiconMethods(Connected):
    """Frequencies, paraphrase rules and translations."""

    def load_frequencies(
        self,
        paths: "Paths",
        *,
        name: str | None = None,
        licence: str | None = None,
        encoding: str = "utf-8",
        skip_bad: bool = False,
        progress: "Progress | None" = None,
    ) -> "LoadResult":
        """Load word counts: two-column lists, CSV, Web 1T vocabularies, Google Books 1-grams."""
        from featurestore.sources.frequencies import load_frequencies
        from featurestore.sources.loading import LoadOptions

        options = LoadOptions(name, licence, encoding, skip_bad, progress)
        return load_frequencies(self.database, paths, options)

    def load_ppdb(
        self,
        paths: "Paths",
        *,
        name: str | None = None,
        licence: str | None = None,
        encoding: str = "utf-8",
        skip_bad: bool = False,
        progress: "Progress | None" = None,
    ) -> "LoadResult":
        """Load paraphrase rules in the format of PPDB 1.0 or 2.0."""
        from featurestore.sources.loading import LoadOptions
        from featurestore.sources.ppdb import load_ppdb

        options = LoadOptions(name, licence, encoding, skip_bad, progress)
        return load_ppdb(self.database, paths, options)

    @overload
    def load_translations(self, paths: "Paths", language: str, **options: Any) -> "LoadResult": ...

    @overload
    def load_translations(
        self, paths: "Paths", language: None = None, **options: Any
    ) -> "list[LoadResult]": ...

    def load_translations(  # type: ignore[misc]
        self,
        paths: "Paths",
        language: str | None = None,
        *,
        english: str | None = None,
        max_words: int = 7,
        name: str | None = None,
        licence: str | None = None,
        encoding: str = "utf-8",
        skip_bad: bool = False,
        progress: "Progress | None" = None,
        report: "Callable[[LoadResult], None] | None" = None,
    ) -> "LoadResult | list[LoadResult]":
        """Load dictionaries, Moses tables, Joshua grammars or word-aligned bitext.

        With `language`, the files become one source, and its result is returned. Without, each
        file becomes a source in the language that a name such as en-de.txt gives, and the results
        come as a list. `report` gets each result as soon as its source is stored.

        `english` is the side, "first" or "second", that holds English. Phrases taken from bitext
        have at most `max_words` words.
        """
        from featurestore.sources.loading import LoadOptions
        from featurestore.sources.translations import (
            TranslationOptions,
            load_by_name,
            load_language,
        )

        how = TranslationOptions(english, max_words)
        options = LoadOptions(name, licence, encoding, skip_bad, progress)
        if language is None:
            return load_by_name(self.database, paths, how, options, report)
        result = load_language(self.database, paths, language, how, options)
        if report:
            report(result)
        return result
