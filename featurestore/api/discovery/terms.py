"""The facade's methods for a corpus's terms."""

from typing import TYPE_CHECKING

from featurestore.api.base import Connected

if TYPE_CHECKING:
    import pandas as pd

    from featurestore.sources.loading import LoadResult


class TermMethods(Connected):
    """A corpus's terms and abbreviations."""

    def terms(self, source: str | None = None, *, top: int | None = None) -> pd.DataFrame:
        """The corpora's words and noun phrases, the most typical of them first.

        The columns are term, tag, count, score, spellings and spelling_counts. `source` names one
        corpus. This brings the index of terms up to date if it may write.
        """
        from featurestore.sources.terms.listing import list_terms

        return list_terms(self.database, source, top)

    def abbreviations(self, source: str | None = None, *, top: int | None = None) -> pd.DataFrame:
        """The abbreviations that the corpora define: abbreviation, long_form, count, example."""
        from featurestore.sources.terms.listing import list_abbreviations

        return list_abbreviations(self.database, source, top)

    def index_terms(self) -> LoadResult:
        """Store the corpora's terms, abbreviations, Hearst pairs and similarities for SQL.

        They become one derived source. If it is up to date, nothing happens.
        """
        from featurestore.sources.terms.index import index_terms

        return index_terms(self.database)
