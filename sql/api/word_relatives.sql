-- The stored relatives of the corpora's terms, with people's decisions applied.

-- The sources in force that relatives are found in, ascending.
CREATE OR REPLACE FUNCTION engine.relative_sources()
RETURNS integer[] LANGUAGE sql STABLE PARALLEL SAFE
RETURN array(
    SELECT s.id FROM engine.sources() AS s
    WHERE s.kind IN ('wordnet', 'thesaurus', 'corpus', 'terms', 'ppdb')
    ORDER BY s.id
);

-- A run's rows repeat what its sources say, so they go when a source does. The index of terms only
-- repeats the corpora, so a finished run outlives it.
CREATE OR REPLACE FUNCTION engine.drop_runs_of_source()
RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM store.relative_runs
    WHERE OLD.id = ANY(source_ids) AND (OLD.kind <> 'terms' OR finished_at IS NULL);
    RETURN NULL;
END
$$;
CREATE OR REPLACE TRIGGER drop_runs_of_source AFTER DELETE ON store.sources
FOR EACH ROW EXECUTE FUNCTION engine.drop_runs_of_source();

-- A run that read a source which is not in force is not shown. In the current state, a later index
-- of terms may stand in for the run's own.
CREATE OR REPLACE VIEW features.relatives_run AS
SELECT
    r.id AS run_id,
    r.terms,
    r.finished_at,
    r.source_ids <> engine.relative_sources() AS stale
FROM store.relative_runs AS r
WHERE
    r.finished_at IS NOT NULL
    AND (
        r.source_ids <@ engine.relative_sources()
        OR (
            engine.is_current_state()
            AND engine.term_index() IS NOT NULL
            AND NOT EXISTS (
                SELECT 1 FROM store.sources AS s
                WHERE s.id = any(r.source_ids) AND s.retired_at IS NOT NULL AND s.kind <> 'terms'
            )
        )
    )
ORDER BY r.finished_at DESC
LIMIT 1;
CALL engine.describe(
    'features.relatives_run', 'The run that features.relatives_found shows, if there is one.',
    'run_id: Its row of store.relative_runs.',
    'terms: It covers this many of the most typical terms.',
    'finished_at: When it was stored.',
    'stale: Whether a source was loaded since. To refresh it, run `featurestore related --all`.'
);

CREATE OR REPLACE VIEW features.relatives_found AS
SELECT
    r.term,
    r.related,
    r.relation,
    r.rank,
    r.score,
    r.evidence
FROM store.relatives AS r
WHERE
    r.run_id = (SELECT run.run_id FROM features.relatives_run AS run)
    -- A decision holds for the other spellings of its two terms too.
    AND NOT EXISTS (
        SELECT 1
        FROM (
            SELECT
                coalesce(features.term(d.x), d.x) AS term,
                unnest(ARRAY[d.y, features.term(d.y)]) AS related
            FROM features.decisions AS d
        ) AS decided
        WHERE decided.term = r.term AND decided.related = r.related
    )
UNION ALL
SELECT
    d.x AS term,
    d.y AS related,
    d.relation,
    0::smallint AS rank,
    1::double precision AS score,
    'decided by ' || d.reviewer AS evidence
FROM features.decisions AS d
WHERE d.relation <> 'unrelated';
CALL engine.describe(
    'features.relatives_found',
    'The relatives that `featurestore related --all` stored. A person''s decision replaces them.',
    'term: A term of the corpora, or one that a person decided on.',
    'related: Its relative.',
    'relation: What the relative is to the term: synonym, broader, narrower, opposite or related.',
    'rank: Its place among the term''s proposals for that relation, from 1. A decision has 0.',
    'score: From 0 to 1. What a person decided or a thesaurus states has 1.',
    'evidence: The reasons, in words.'
);
