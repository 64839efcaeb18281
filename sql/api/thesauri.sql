-- What the thesauri state, for people and for SQL.

-- The label that a model would give to a thesaurus's relation.
CREATE OR REPLACE FUNCTION engine.relation_label(relation text)
RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE relation
    WHEN 'synonym' THEN 'equivalent'
    WHEN 'broader' THEN 'forward'
    WHEN 'narrower' THEN 'reverse'
    WHEN 'opposite' THEN 'exclusion'
    WHEN 'related' THEN 'other_related'
    WHEN 'unrelated' THEN 'independent'
END;

CREATE OR REPLACE VIEW features.thesaurus_terms AS
SELECT
    t.term,
    t.concept,
    t.preferred,
    s.name AS source
FROM engine.thesaurus_terms() AS t
INNER JOIN store.sources AS s ON t.source_id = s.id;
CALL engine.describe(
    'features.thesaurus_terms', 'Each term of each thesaurus, once for each concept that it names.',
    'term: The term, in normal form.',
    'concept: The concept''s number in its source. Terms that share one are synonyms.',
    'preferred: Whether this is the concept''s main name.',
    'source: The thesaurus.'
);

CREATE OR REPLACE VIEW features.thesaurus_pairs AS
SELECT
    a.term AS x,
    b.term AS y,
    linked.relation,
    engine.relation_label(linked.relation) AS label,
    a.preferred AND b.preferred AS preferred,
    s.name AS source
FROM engine.thesaurus_terms() AS a
CROSS JOIN
    LATERAL (
        SELECT 'synonym' AS relation, a.concept AS target
        UNION ALL
        SELECT l.relation, l.target
        FROM engine.thesaurus_links() AS l
        WHERE l.source_id = a.source_id AND l.concept = a.concept
    ) AS linked
INNER JOIN engine.thesaurus_terms() AS b ON a.source_id = b.source_id AND linked.target = b.concept
INNER JOIN store.sources AS s ON a.source_id = s.id
WHERE a.term <> b.term;
CALL engine.describe(
    'features.thesaurus_pairs',
    'Each pair that a thesaurus states directly, both ways. features.thesaurus_relatives is the '
    'quick way to one term''s.',
    'x: A term, in normal form.',
    'y: Another.',
    'relation: What y is to x: synonym, broader, narrower, opposite, related or unrelated.',
    'label: The same, as one of the six labels.',
    'preferred: Whether both are their concepts'' main names.',
    'source: The thesaurus.'
);

CREATE OR REPLACE FUNCTION features.thesaurus_relatives(term text, max_steps integer DEFAULT 1)
RETURNS TABLE (related text, relation text, steps integer, preferred boolean, source text)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 20 SET jit = off
BEGIN ATOMIC
    SELECT
        t.term AS related,
        linked.relation,
        min(linked.steps) AS steps,
        bool_or(t.preferred) AS preferred,
        (SELECT s.name FROM store.sources AS s WHERE s.id = own.source_id) AS source
    FROM (SELECT engine.phrase(term) AS phrase LIMIT ALL) AS given
    CROSS JOIN LATERAL engine.concepts_named(given.phrase) AS own
    CROSS JOIN
        LATERAL (
            SELECT 'synonym' AS relation, own.concept, 0 AS steps
            UNION ALL
            SELECT l.relation, l.target, 1 AS steps
            FROM engine.thesaurus_links() AS l
            WHERE
                l.source_id = own.source_id
                AND l.concept = own.concept
                AND l.relation COLLATE "C" IN ('synonym', 'opposite', 'related', 'unrelated')
            UNION ALL
            SELECT way.relation, reached.concept, reached.steps
            FROM (VALUES ('broader'), ('narrower')) AS way (relation)
            CROSS JOIN
                LATERAL
                engine.concepts_reached(own.source_id, own.concept, way.relation, max_steps)
                    AS reached
        ) AS linked
    CROSS JOIN
        LATERAL (
            SELECT named.term, named.key, named.preferred
            FROM engine.thesaurus_terms() AS named
            WHERE named.source_id = own.source_id AND named.concept = linked.concept
            LIMIT ALL
        ) AS t
    WHERE t.key <> (SELECT engine.term_key(engine.phrase(thesaurus_relatives.term)))
    GROUP BY t.term, linked.relation, own.source_id
    ORDER BY min(linked.steps), linked.relation, t.term, own.source_id;
END;
COMMENT ON FUNCTION features.thesaurus_relatives(text, integer) IS
'A term''s relatives in the thesauri, nearest first, with chains of up to max_steps.';

-- PL/pgSQL keeps the plan, which takes longer to make than to run.
CREATE OR REPLACE FUNCTION features.stated(x text, y text)
RETURNS TABLE (relation text, label text, steps integer, source text)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN QUERY
    WITH best AS (
        SELECT s.relation, s.steps, s.source_id
        FROM engine.normal_pair(x, y, NULL, NULL) AS p
        CROSS JOIN LATERAL engine.thesaurus_statements(p.x, p.y) AS s
        ORDER BY
            s.exact DESC,
            s.steps,
            array_position(
                '{synonym,opposite,hierarchy,related,unrelated}'::text[],
                CASE WHEN s.relation IN ('broader', 'narrower') THEN 'hierarchy' ELSE s.relation END
            )
        FETCH FIRST 1 ROW WITH TIES
    ),

    agreed AS (
        SELECT
            -- Only broader and narrower can tie. If both are stated, neither can be trusted.
            CASE WHEN count(DISTINCT best.relation) > 1 THEN 'related' ELSE min(best.relation) END
                AS relation,
            best.steps,
            min(s.name COLLATE "C") AS source
        FROM best
        INNER JOIN store.sources AS s ON best.source_id = s.id
        GROUP BY best.steps
    )

    SELECT agreed.relation, engine.relation_label(agreed.relation), agreed.steps, agreed.source
    FROM agreed;
END
$$;
COMMENT ON FUNCTION features.stated(text, text) IS
'What the thesauri state that y is to x, directly or by a chain of broader terms, if anything.';
