"""The facade's methods for thesauri and word vectors."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from featurestore.api.base import Connected

if TYPE_CHECKING:
    from featurestore.readers.files import Paths
    from featurestore.sources.loading import LoadResult, Progress


class ThesaurusMethods(Connected):
    """Thesauri and word vectors."""

    def load_thesaurus(
        self,
        paths: Paths,
        *,
        format: str | None = None,
        relation: str | None = None,
        columns: str | Sequence[str] | None = None,
        header: bool | None = None,
        sheet: str | None = None,
        index: bool = True,
        name: str | None = None,
        replace: str | None = None,
        drop_missing: bool = False,
        licence: str | None = None,
        encoding: str = "utf-8",
        skip_bad: bool = False,
        progress: Progress | None = None,
    ) -> LoadResult:
        """Load files as one thesaurus: pairs, SKOS, OBO, Solr synonyms, WN-LMF or category paths.

        A table has x, y and a relation, which is what y is to x: "broader" means that y is
        broader. `relation` serves a table of two columns, and Solr's `x => y`. `format` overrides
        what each file looks like: pairs, skos, obo, solr, lmf or paths. With `index`, the terms
        are then encoded, so that `related` can find those nearest to a new term.
        """
        from featurestore.readers.thesauri.files import ThesaurusFormat
        from featurestore.sources.lexicons.thesauri import load_thesaurus
        from featurestore.sources.loading import LoadOptions

        listed = columns if columns is None or isinstance(columns, str) else ",".join(columns)
        form = ThesaurusFormat(format, relation, listed, header, sheet)
        options = LoadOptions(name, licence, encoding, skip_bad, progress, replace, drop_missing)
        result = load_thesaurus(self.database, paths, options, form)
        if index:
            from featurestore.discovery.runs import index_vectors

            index_vectors(self.database, progress)
        return result

    def load_vectors(
        self,
        paths: Paths,
        *,
        limit: int | None = None,
        name: str | None = None,
        replace: str | None = None,
        drop_missing: bool = False,
        licence: str | None = None,
        encoding: str = "utf-8",
        skip_bad: bool = False,
        progress: Progress | None = None,
    ) -> LoadResult:
        """Load word vectors: the text of GloVe, word2vec or fastText, or word2vec's binary.

        `limit` keeps each file's first words, which are usually its commonest.
        """
        from featurestore.sources.lexicons.vectors import load_vectors
        from featurestore.sources.loading import LoadOptions

        options = LoadOptions(name, licence, encoding, skip_bad, progress, replace, drop_missing)
        return load_vectors(self.database, paths, options, limit)
