"""The questions that `related` asks of the store. An index answers each of them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Connection

from featurestore.db.driver import driver

# The same few statements run for every term, and planning one takes longer than running it.
_SETTINGS = (
    "SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan; "
    "SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL random_page_cost = 1.1"
)
_AS_TERM = """
    SELECT t.term, t.tag, t.count FROM engine.term_of(p.phrase) AS found
    JOIN store.terms AS t ON (t.id, t.source_id) = (found.id, found.source_id) LIMIT 1
"""
_NO_TERM = "SELECT NULL::text AS term, NULL::text AS tag, 0 AS count"


class Source(NamedTuple):
    id: int
    kind: str
    name: str


class Profile(NamedTuple):
    """What the store knows about a phrase by itself."""

    # The same for a phrase's plural and its other hyphenations.
    key: str
    # Its name, part of speech and occurrences, if it is a term of the corpora.
    name: str | None
    tag: str | None
    occurrences: int
    # Its WordNet synsets, their number for each part of speech, and its base forms' numbers.
    synset_ids: list[int]
    senses: list[int]
    form_ids: list[int]


class Ancestor(NamedTuple):
    """A WordNet synset of a phrase, or one above it."""

    id: int
    pos: str
    lemmas: list[str]
    definition: str
    # The sense that leads here, as a place among the phrase's synsets, and its fewest steps.
    sense: int
    steps: int
    depth: int


class Link(NamedTuple):
    """A WordNet pointer from a synset. One between words has `lemma`, and one target word."""

    synset_id: int
    pointer: str
    lemma: str | None
    target_id: int
    targets: list[str]


class Statement(NamedTuple):
    related: str
    relation: str
    steps: int
    preferred: bool
    source: str


class Lookups:
    """Look-ups in one transaction. Phrases are in normal form."""

    def __init__(self, connection: Connection) -> None:
        self.connection, self._session = connection, driver(connection)
        # They depend only on the sources, so a caller may replace this with a longer-lived one.
        self.known_profiles: dict[str, Profile] = {}
        self._session.execute(_SETTINGS, prepare=False)

    def rows(self, query: str, *parameters: Any) -> list[Any]:
        return self._session.execute(query, parameters, prepare=True, binary=True).fetchall()

    @cached_property
    def sources(self) -> list[Source]:
        """The sources that answers come from."""
        query = """
            SELECT s.id, s.kind, s.name FROM engine.sources() AS s
            WHERE s.id = ANY((SELECT engine.relative_sources())::integer[]) ORDER BY s.id
        """
        return [Source(*row) for row in self.rows(query)]

    def has(self, kind: str) -> bool:
        return any(source.kind == kind for source in self.sources)

    def profiles(self, phrases: Iterable[str]) -> dict[str, Profile]:
        as_term = _AS_TERM if self.has("terms") else _NO_TERM
        query = f"""
            SELECT p.phrase, engine.term_key(p.phrase), t.term, t.tag, coalesce(t.count, 0),
                   coalesce(w.synset_ids, ARRAY[]::integer[]),
                   coalesce(w.senses, ARRAY[0, 0, 0, 0]), coalesce(w.form_ids, ARRAY[]::integer[])
            FROM unnest(%s::text[]) AS p (phrase)
            LEFT JOIN LATERAL ({as_term}) AS t ON TRUE
            LEFT JOIN LATERAL (
                SELECT e.synset_ids, x.senses, x.form_ids
                FROM engine.wordnet_entry(p.phrase) AS e
                JOIN store.wordnet_taxonomy AS x
                    ON (x.entry_id, x.source_id) = (e.entry_id, e.source_id)
                LIMIT 1
            ) AS w ON TRUE
        """
        phrases = list(phrases)
        if missing := list({phrase for phrase in phrases if phrase not in self.known_profiles}):
            self.known_profiles |= {row[0]: Profile(*row[1:]) for row in self.rows(query, missing)}
        return {phrase: self.known_profiles[phrase] for phrase in phrases}

    def profile(self, phrase: str) -> Profile:
        return self.known_profiles.get(phrase) or self.profiles([phrase])[phrase]

    def ancestors(self, phrase: str, most_steps: int) -> list[Ancestor]:
        """For each of the phrase's senses, its synset and those above it."""
        query = """
            WITH RECURSIVE entry AS (
                SELECT e.source_id, e.synset_ids, x.ancestor_ids, x.ancestor_places
                FROM engine.wordnet_entry(%s) AS e
                JOIN store.wordnet_taxonomy AS x
                    ON (x.entry_id, x.source_id) = (e.entry_id, e.source_id)
            ), above (sense, id, steps) AS (
                SELECT own.sense::integer - 1, own.id, 0
                FROM entry, unnest(entry.synset_ids) WITH ORDINALITY AS own (id, sense)
                UNION
                SELECT above.sense, p.target_id, above.steps + 1
                FROM above CROSS JOIN LATERAL (
                    SELECT p.target_id FROM store.wordnet_pointers AS p
                    WHERE p.synset_id = above.id AND p.pointer = 'hypernym'
                        AND p.source_id = (SELECT source_id FROM entry)
                    LIMIT ALL
                ) AS p
                WHERE above.steps < %s
            )
            SELECT a.id, s.pos, s.lemmas, CASE a.steps WHEN 0 THEN s.definition ELSE '' END,
                   a.sense, a.steps,
                   entry.ancestor_places[array_position(entry.ancestor_ids, a.id)] >> 8 & 255
            FROM (SELECT sense, id, min(steps) AS steps FROM above GROUP BY sense, id) AS a
            CROSS JOIN entry
            CROSS JOIN LATERAL (
                SELECT * FROM store.synsets AS s
                WHERE s.id = a.id AND s.source_id = entry.source_id LIMIT 1
            ) AS s
            ORDER BY a.sense, a.steps, a.id
        """
        return [Ancestor(*row) for row in self.rows(query, phrase, most_steps)]

    def ancestor_ids(self, phrases: Sequence[str]) -> dict[str, list[int]]:
        """The synsets of each phrase's first three senses, and those above them."""
        query = """
            SELECT p.phrase, ARRAY(
                SELECT a.id FROM engine.taxonomy_side(p.phrase) AS x
                CROSS JOIN LATERAL unnest(x.ancestor_ids, x.places) AS a (id, place)
                WHERE a.place >> 16 < 3
            )
            FROM unnest(%s::text[]) AS p (phrase)
        """
        return dict(self.rows(query, list(phrases)))

    def links(self, synset_ids: Sequence[int]) -> list[Link]:
        """The pointers from some synsets, other than hypernyms."""
        return self._links("synset_id", "target_id", "<>", synset_ids)

    def hyponyms(self, synset_ids: Sequence[int]) -> list[Link]:
        return self._links("target_id", "synset_id", "=", synset_ids)

    def _links(self, start: str, end: str, test: str, synset_ids: Sequence[int]) -> list[Link]:
        query = f"""
            SELECT p.{start}, p.pointer, p.lemma, p.{end},
                CASE WHEN p.target_lemma IS NOT NULL THEN ARRAY[p.target_lemma] ELSE (
                    SELECT s.lemmas FROM store.synsets AS s
                    WHERE s.id = p.{end} AND s.source_id = p.source_id
                ) END
            FROM store.wordnet_pointers AS p
            WHERE p.{start} = ANY(%s::integer[]) AND p.pointer {test} 'hypernym'
                AND p.source_id = (SELECT source_id FROM engine.wordnet_source())
            ORDER BY p.id
        """
        return [Link(*row) for row in self.rows(query, list(synset_ids))] if synset_ids else []

    def statements(self, phrase: str) -> list[Statement]:
        """What the thesauri link the phrase to directly, and all that they put above it."""
        query = """
            SELECT * FROM features.thesaurus_relatives(%s)
            UNION ALL
            SELECT t.term, 'broader', above.steps, t.preferred,
                   (SELECT s.name FROM store.sources AS s WHERE s.id = own.source_id)
            FROM engine.concepts_named(%s) AS own
            CROSS JOIN LATERAL
                engine.concepts_reached(own.source_id, own.concept, 'broader') AS above
            CROSS JOIN LATERAL (
                SELECT t.term, t.preferred FROM engine.thesaurus_terms() AS t
                WHERE t.source_id = own.source_id AND t.concept = above.concept LIMIT ALL
            ) AS t
            WHERE above.steps > 1
        """
        rows = self.rows(query, phrase, phrase) if self.has("thesaurus") else []
        return [Statement(*row) for row in rows]

    def narrower(self, phrase: str, most_steps: int) -> list[Statement]:
        """What the thesauri put two or more steps below the phrase."""
        query = """
            SELECT * FROM features.thesaurus_relatives(%s, %s::integer)
            WHERE relation = 'narrower' AND steps > 1
        """
        return [Statement(*row) for row in self.rows(query, phrase, most_steps)]

    def stated(self, phrase: str, others: Sequence[str]) -> dict[str, Statement]:
        """The one relation that the thesauri state between the phrase and each of the others."""
        query = """
            SELECT o.other, s.relation, s.steps, FALSE, s.source
            FROM unnest(%s::text[]) AS o (other)
            CROSS JOIN LATERAL features.stated(%s, o.other) AS s
        """
        return {row[0]: Statement(*row) for row in self.rows(query, list(others), phrase)}

    def decisions(self, spellings: Sequence[str]) -> list[tuple[str, str, str]]:
        """The other phrase, the relation and the reviewer of each decision, oldest first."""
        query = """
            SELECT d.y, d.relation, d.reviewer
            FROM unnest(%s::text[]) AS p (phrase)
            CROSS JOIN LATERAL (
                SELECT * FROM features.decisions AS d WHERE d.x = p.phrase LIMIT ALL
            ) AS d
            ORDER BY d.review_id
        """
        return self.rows(query, list(spellings))

    def paraphrases(self, phrase: str) -> list[tuple[str, float | None, str | None]]:
        """The best paraphrases, each with its -log probability and PPDB's entailment label."""
        query = """
            SELECT paraphrase, min(cost), min(entailment) FROM features.paraphrases
            WHERE phrase = %s AND strpos(paraphrase, '[') = 0
            GROUP BY paraphrase ORDER BY max(score) DESC NULLS LAST, min(cost), paraphrase LIMIT 30
        """
        return self.rows(query, phrase)

    def abbreviations(self, names: Sequence[str]) -> list[tuple[str, str, int, float]]:
        """The definitions that one of the names is part of.

        Each has the abbreviation, the long form, its count, and its share of the abbreviation's.
        """
        query = """
            SELECT DISTINCT a.abbreviation, a.long_form, a.count, a.count / (
                SELECT sum(b.count)::float8 FROM features.abbreviations AS b
                WHERE b.abbreviation = a.abbreviation
            )
            FROM unnest(%s::text[]) AS p (name)
            CROSS JOIN LATERAL (
                SELECT * FROM features.abbreviations WHERE abbreviation = p.name
                UNION ALL
                SELECT * FROM features.abbreviations WHERE long_form = p.name
            ) AS a
            ORDER BY 1, 2
        """
        return self.rows(query, list(names)) if names and self.has("terms") else []

    def patterns(self, name: str, relation: str) -> list[tuple[str, int, str]]:
        """Broader or narrower terms by Hearst's patterns, with a count and an example."""
        own, other = ("member", "category")[:: 1 if relation == "broader" else -1]
        query = f"""
            SELECT {other}, sum(sentences)::integer, min(example) FROM features.hearst_pairs
            WHERE {own} = %s GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 100
        """
        return self.rows(query, name) if self.has("terms") else []

    def used_alike(self, name: str) -> dict[str, float]:
        """The terms with the most similar contexts in the corpora, and their cosines."""
        query = "SELECT neighbour, score FROM engine.similar_terms(%s) ORDER BY rank"
        return dict(self.rows(query, name))
