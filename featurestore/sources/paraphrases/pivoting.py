"""Paraphrase rules by bilingual pivoting (Bannard and Callison-Burch 2005).

Two English phrases that share a foreign translation f are taken as paraphrases. In one language,
p(y|x) is the sum over f of p(f|x) p(y|f). A rule gets the mean over the languages that have x.
"""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from shlex import quote

from sqlalchemy import Connection, select, text
from sqlalchemy.orm import Session

from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError
from featurestore.models import Source, in_force
from featurestore.readers.translations.languages import language_code, standard_code
from featurestore.sources.derived import pivots_through, remove_source
from featurestore.sources.listing import all_sources
from featurestore.sources.loading import LoadResult, finish_change, source_to_replace
from featurestore.sources.names import check_name
from featurestore.sources.upkeep import changing_sources

DEFAULT_NAME = "pivot"

# One row for each translation, however many sources have it, with both of its probabilities.
_EDGES = text("""
    CREATE TEMP TABLE pivot_edges ON COMMIT DROP AS
    WITH merged AS (
        SELECT phrase, language, translation,
            coalesce(sum(count), 1)::float8 AS weight,
            bool_or(count IS NULL) OR sum(count) >= :min_count AS trusted,
            max(p_foreign) AS p_foreign, max(p_english) AS p_english,
            max(lex_foreign) AS lex_foreign, max(lex_english) AS lex_english
        FROM store.translations WHERE source_id = ANY(:sources)
        GROUP BY phrase, language, translation
    ), estimated AS (
        SELECT *, coalesce(p_foreign, weight / sum(weight) OVER english) AS foreign_share
        FROM merged WINDOW english AS (PARTITION BY phrase, language)
    ), by_english AS (
        -- Estimates from several sources can add up to more than 1.
        SELECT phrase, language, translation, weight, trusted, p_english, lex_foreign, lex_english,
            foreign_share / greatest(1, sum(foreign_share) OVER english) AS p_foreign,
            dense_rank() OVER (PARTITION BY phrase ORDER BY language) AS nth_language
        FROM estimated WINDOW english AS (PARTITION BY phrase, language)
    ), with_languages AS (
        SELECT *, max(nth_language) OVER (PARTITION BY phrase) AS languages FROM by_english
    ), by_foreign AS (
        SELECT *, coalesce(p_english, weight / sum(weight) OVER pivot) AS english_share,
            count(*) OVER pivot AS phrases
        FROM with_languages WINDOW pivot AS (PARTITION BY translation, language)
    ), ranked AS (
        SELECT phrase, language, translation, trusted, lex_foreign, lex_english,
            p_foreign / languages AS p_foreign,
            english_share / greatest(1, sum(english_share) OVER pivot) AS p_english,
            -- This counts ties too, so equally likely phrases stay or go together.
            count(*) OVER (pivot ORDER BY english_share DESC) AS place
        FROM by_foreign WHERE phrases > 1 WINDOW pivot AS (PARTITION BY translation, language)
    )
    SELECT phrase, language, translation, p_foreign, p_english, lex_foreign, lex_english, place
    FROM ranked
    -- Products of smaller numbers would underflow, which PostgreSQL takes for an error.
    WHERE trusted AND least(p_foreign, p_english) > 1e-100
        AND cardinality(string_to_array(phrase, ' ')) <= :max_words
""")

# The features that need syntax, alignments, rule counts or monolingual corpora stay NULL.
_RULES = text("""
    WITH paths AS (
        SELECT a.phrase AS x, b.phrase AS y,
            a.p_foreign * b.p_english AS forward, b.p_foreign * a.p_english AS backward,
            CASE WHEN a.lex_foreign > 1e-100 AND b.lex_english > 1e-100
                THEN a.lex_foreign * b.lex_english END AS lex_forward,
            CASE WHEN b.lex_foreign > 1e-100 AND a.lex_english > 1e-100
                THEN b.lex_foreign * a.lex_english END AS lex_backward
        FROM pg_temp.pivot_edges AS a JOIN pg_temp.pivot_edges AS b USING (translation, language)
        WHERE a.phrase <> b.phrase AND b.place <= :fanout
    ), summed AS (
        SELECT x, y, sum(forward) AS forward, sum(backward) AS backward,
            CASE WHEN count(lex_forward) = count(*) THEN sum(lex_forward) END AS lex_forward,
            CASE WHEN count(lex_backward) = count(*) THEN sum(lex_backward) END AS lex_backward
        FROM paths GROUP BY x, y
    ), ranked AS (
        -- Single precision hides the last bits, which depend on the order of adding.
        SELECT *, row_number() OVER (PARTITION BY x ORDER BY ln(forward)::real DESC, y) AS place
        FROM summed WHERE ln(forward)::real >= CAST(:min_log AS real)
    ), measured AS (
        SELECT *, length(x)::float8 AS chars_x, length(y)::float8 AS chars_y,
            cardinality(string_to_array(x, ' '))::float8 AS words_x,
            cardinality(string_to_array(y, ' '))::float8 AS words_y
        FROM ranked WHERE place <= :top
    )
    INSERT INTO store.ppdb_rules (
        source_id, derived, fingerprint, lhs, x, y,
        neglogp_y_given_x, neglogp_x_given_y, lex_y_given_x, lex_x_given_y,
        source_words, target_words, word_count_diff, word_log_cr,
        char_count_diff, char_log_cr, word_len_diff,
        abstract, adjacent, contains_x, glue_rule, identity, lexical, monotonic, phrase_penalty,
        source_terminals_but_no_target, target_terminals_but_no_source
    )
    SELECT :source, true, hashtextextended(:checksum, 0), 'X', x, y,
        0 - ln(least(forward, 1)), 0 - ln(least(backward, 1)),
        0 - ln(lex_forward), 0 - ln(lex_backward),
        words_x, words_y, words_y - words_x, ln(words_y / words_x),
        chars_y - chars_x, ln(chars_y / chars_x), (chars_y + 1) / words_y - (chars_x + 1) / words_x,
        0, 0, 1, 0, 0, 1, 1, 1, 0, 0
    FROM measured
""")


@dataclass(frozen=True)
class Pruning:
    """The limits that keep pivoting's work linear. `FeatureStore.pivot` explains each."""

    fanout: int
    top: int
    min_probability: float
    min_count: int
    max_words: int

    def __post_init__(self) -> None:
        for option in ("fanout", "top", "min_count", "max_words"):
            if not 1 <= (value := getattr(self, option)) <= 10**9:
                flag = option.replace("_", "-")
                raise FeatureStoreError(f"--{flag} is from 1 to {10**9:,}, not {value}.")
        if not 0 <= self.min_probability <= 1:
            raise FeatureStoreError(
                f"--min-probability is from 0 to 1, not {self.min_probability}."
            )


def pivot(
    database: Database,
    name: str,
    languages: Sequence[str],
    pruning: Pruning,
    replace: str | None = None,
) -> LoadResult:
    """Derive a source of rules from the translations in these languages, or else in all."""
    check_name(name)
    with (
        changing_sources(database) as connection,
        Session(connection, expire_on_commit=False) as session,
    ):
        parents = _parents(session, {language_code(language) for language in languages})
        checksum = _checksum(parents, pruning)
        old = source_to_replace(session, "ppdb", replace)
        current = all_sources(session, retired=False)
        if same := next((s for s in current if s.derived and s.checksum == checksum), None):
            if old and old is not same:
                raise FeatureStoreError(
                    f"These rules are already derived, as {same.name}, so {old.name} was not "
                    "replaced."
                )
            return LoadResult(same, loaded=False)
        others = [source for source in current if source is not old]
        name = old.name if old and name == DEFAULT_NAME else name
        if any(other.name == name for other in others):
            raise FeatureStoreError(
                f"A source is already named {name!r}, and it was made from other data or "
                f"settings. Give --replace {quote(name)}, or another --name."
            )
        notes = [
            f"{other.name} is derived too. Where both have a rule for a pair, features use only "
            "one."
            for other in others
            if other.derived and other.kind == "ppdb"
        ]
        if old:
            notes += remove_source(session, old)
        source = _add_rules(session, name, parents, pruning)
        if not source.row_counts["rules"]:
            raise FeatureStoreError(
                "Pivoting found no rules: after pruning, no two English phrases share a "
                "translation. Load more translations, or loosen the pruning options."
            )
        notes += finish_change(connection, old)
        session.refresh(source)
    return LoadResult(source, loaded=True, notes=notes, replaced=old)


def pivot_again(session: Session, old: Source) -> Source:
    """Put in the place of deleted rules those that their remaining translations give, if any."""
    parents = [
        source
        for source in all_sources(session, retired=False)
        if source.kind == "translations" and pivots_through(old, source)
    ]
    pruning = Pruning(**{option.name: old.settings[option.name] for option in fields(Pruning)})
    return _add_rules(session, old.name, sorted(parents, key=lambda parent: parent.name), pruning)


def _add_rules(session: Session, name: str, parents: Sequence[Source], pruning: Pruning) -> Source:
    origins = [
        {"name": parent.name, "language": parent.language, "checksum": parent.checksum}
        for parent in parents
    ]
    source = Source(
        name=name,
        kind="ppdb",
        derived=True,
        checksum=_checksum(parents, pruning),
        licence="; ".join(sorted({parent.licence or "" for parent in parents} - {""})) or None,
        settings=asdict(pruning) | {"derived_from": origins},
        row_counts={},
    )
    session.add(source)
    session.flush()
    source.row_counts = {"rules": _derive(session.connection(), source, parents, pruning)}
    session.flush()
    return source


def _parents(session: Session, languages: set[str]) -> list[Source]:
    query = (
        select(Source)
        .filter_by(kind="translations")
        .where(in_force(Source.id))
        .order_by(Source.name)
    )
    sources = list(session.scalars(query))
    codes = {source: standard_code(source.language or "") for source in sources}
    missing = {language for language in languages if standard_code(language) not in codes.values()}
    if missing or not sources:
        which = f" in {', '.join(sorted(missing))}" if missing else ""
        raise FeatureStoreError(
            f"No translations{which} are loaded to pivot through. "
            "Run: featurestore load translations PATH --language CODE"
        )
    wanted = set(map(standard_code, languages))
    return [source for source in sources if not wanted or codes[source] in wanted]


def _checksum(parents: Sequence[Source], pruning: Pruning) -> str:
    """What the rules depend on, so that the same derivation is known when it comes again."""
    inputs = sorted(
        json.dumps([parent.language, parent.checksum, parent.settings], sort_keys=True)
        for parent in parents
    )
    return hashlib.sha256(json.dumps([inputs, asdict(pruning)]).encode()).hexdigest()


def _derive(
    connection: Connection, source: Source, parents: Sequence[Source], pruning: Pruning
) -> int:
    connection.exec_driver_sql("SET LOCAL work_mem = '128MB'; SET LOCAL jit = off")
    values = asdict(pruning) | {
        "sources": [parent.id for parent in parents],
        "source": source.id,
        "checksum": source.checksum,
        "min_log": math.log(pruning.min_probability or 1e-300),
    }
    connection.execute(_EDGES, values)
    connection.exec_driver_sql("ANALYZE pg_temp.pivot_edges (translation, language, place)")
    rules = connection.execute(_RULES, values).rowcount
    connection.exec_driver_sql("DROP TABLE pg_temp.pivot_edges")  # One unload may pivot twice.
    return rules
