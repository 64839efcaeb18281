"""The facade's methods for frequencies, paraphrase rules and translations."""

from collections.abc import Callable, Sequence
from operator import index
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from featurestore.api.base import Connected

if TYPE_CHECKING:
    from featurestore.readers.files import PathLike, Paths
    from featurestore.sources.loading import LoadResult, Progress
    from featurestore.sources.paraphrases.listing import Paraphrase


class LexiconMethods(Connected):
    """Frequencies, paraphrase rules and translations."""

    def load_frequencies(
        self,
        paths: Paths,
        *,
        columns: str | Sequence[str] | None = None,
        name: str | None = None,
        replace: str | None = None,
        drop_missing: bool = False,
        licence: str | None = None,
        encoding: str = "utf-8",
        skip_bad: bool = False,
        progress: Progress | None = None,
    ) -> LoadResult:
        """Load word counts: two-column lists, CSV, Web 1T vocabularies, Google Books 1-grams.

        `columns` names a file's columns in order, as in "rank,word,count", where no header does.
        """
        from featurestore.sources.lexicons.frequencies import load_frequencies
        from featurestore.sources.loading import LoadOptions

        options = LoadOptions(name, licence, encoding, skip_bad, progress, replace, drop_missing)
        return load_frequencies(self.database, paths, options, columns)

    def load_ppdb(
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
        """Load paraphrase rules in the format of PPDB 1.0 or 2.0."""
        from featurestore.sources.loading import LoadOptions
        from featurestore.sources.paraphrases.loader import load_ppdb

        options = LoadOptions(name, licence, encoding, skip_bad, progress, replace, drop_missing)
        return load_ppdb(self.database, paths, options)

    @overload
    def load_translations(self, paths: Paths, language: str, **options: Any) -> LoadResult: ...

    @overload
    def load_translations(
        self, paths: Paths, language: None = None, **options: Any
    ) -> list[LoadResult]: ...

    def load_translations(  # type: ignore[misc]
        self,
        paths: Paths,
        language: str | None = None,
        *,
        english: str | None = None,
        max_words: int = 7,
        name: str | None = None,
        replace: str | None = None,
        drop_missing: bool = False,
        licence: str | None = None,
        encoding: str = "utf-8",
        skip_bad: bool = False,
        progress: Progress | None = None,
        report: Callable[[LoadResult], None] | None = None,
    ) -> LoadResult | list[LoadResult]:
        """Load dictionaries, Moses tables, Joshua grammars or word-aligned bitext.

        With `language`, the files become one source, and its result is returned. Without, each
        file becomes a source in the language that its header or a name such as en-de.txt gives,
        and the results come as a list.
        `report` gets each result as soon as its source is stored.

        `english` is the side, "first" or "second", that holds English. Phrases taken from bitext
        have at most `max_words` words.
        """
        from featurestore.sources.lexicons.translations import (
            TranslationOptions,
            load_by_name,
            load_language,
        )
        from featurestore.sources.loading import LoadOptions

        how = TranslationOptions(english, index(max_words))
        options = LoadOptions(name, licence, encoding, skip_bad, progress, replace, drop_missing)
        if language is None:
            return load_by_name(self.database, paths, how, options, report)
        result = load_language(self.database, paths, language, how, options)
        if report:
            report(result)
        return result

    def pivot(
        self,
        name: str = "pivot",
        *,
        languages: str | Sequence[str] = (),
        fanout: int = 30,
        top: int = 20,
        min_probability: float = 0.001,
        min_count: int = 1,
        max_words: int = 7,
        replace: str | None = None,
    ) -> LoadResult:
        """Derive paraphrase rules from the loaded translations, as a new source.

        A foreign phrase leads only to its `fanout` likeliest English phrases. A phrase keeps its
        `top` paraphrases whose probability is at least `min_probability`. Phrase pairs seen in
        bitext under `min_count` times, and English phrases over `max_words`, are left out.
        """
        from featurestore.sources.paraphrases.pivoting import Pruning, pivot

        pruning = Pruning(
            index(fanout), index(top), float(min_probability), index(min_count), index(max_words)
        )
        codes = [languages] if isinstance(languages, str) else languages
        return pivot(self.database, name, codes, pruning, replace)

    def paraphrases(self, phrase: str, limit: int = 10) -> list[Paraphrase]:
        """A phrase's best paraphrases among the loaded and derived rules, best first."""
        from featurestore.sources.paraphrases.listing import best_paraphrases

        return best_paraphrases(self.database, phrase, index(limit))

    def export_ppdb(self, name: str, path: PathLike, *, overwrite: bool = False) -> int:
        """Write a source's rules in PPDB's format, gzipped if `path` ends in .gz; count them.

        A file that is not an earlier export is replaced only with `overwrite`.
        """
        from featurestore.sources.paraphrases.listing import export_ppdb

        return export_ppdb(self.database, name, Path(path), overwrite)
