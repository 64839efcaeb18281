-- Finding a term's concepts in the thesauri, and walking their hierarchies.

-- Words whose final s makes another word, not a plural.
{% set not_plural = (
    "aids,arms,customs,does,economics,electronics,ethics,glasses,goods,graphics,linguistics,means,"
    "mechanics,news,odds,optics,physics,politics,series,shorts,species,statistics,thanks,tropics"
) %}
{% set irregular = {
    "algae": "alga", "bacteria": "bacterium", "calves": "calf", "children": "child",
    "criteria": "criterion", "feet": "foot", "fungi": "fungus", "gases": "gas", "geese": "goose",
    "halves": "half", "indices": "index", "knives": "knife", "larvae": "larva", "leaves": "leaf",
    "lenses": "lens", "loaves": "loaf", "loci": "locus", "matrices": "matrix", "men": "man",
    "mice": "mouse", "mitochondria": "mitochondrion", "nuclei": "nucleus",
    "phenomena": "phenomenon", "scarves": "scarf", "shelves": "shelf", "spectra": "spectrum",
    "stimuli": "stimulus", "teeth": "tooth", "vertices": "vertex", "wives": "wife",
    "wolves": "wolf", "women": "woman",
} %}
{% set max_steps = 100 %}

-- Only these two functions read the thesauri's tables. A function's result loses its collation, so
-- a comparison needs COLLATE "C" to use an index.
CREATE OR REPLACE FUNCTION engine.thesaurus_terms()
RETURNS TABLE (source_id integer, concept integer, term text, preferred boolean, key text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT t.source_id, t.concept, t.term, t.preferred, t.key
    FROM store.thesaurus_terms AS t
    WHERE {{ generate.in_force("t.source_id") }};
END;

CREATE OR REPLACE FUNCTION engine.thesaurus_links()
RETURNS TABLE (source_id integer, concept integer, relation text, target integer)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT l.source_id, l.concept, l.relation, l.target
    FROM store.thesaurus_links AS l
    WHERE {{ generate.in_force("l.source_id") }};
END;

-- What a term in normal form shares with its plural and its other hyphenations. It need not be a
-- word. store.thesaurus_terms keeps these keys, so a change here needs a migration.
CREATE OR REPLACE FUNCTION engine.term_key(term text)
RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    spaced text COLLATE "C" := translate(term, '‐‑–’_', '---'' ');
    word text COLLATE "C" := split_part(replace(spaced, '-', ' '), ' ', -1);
    stem text COLLATE "C" := coalesce('{{ irregular | tojson }}'::jsonb ->> word, word);
BEGIN
    IF right(stem, 1) IN ('s', 'e') AND word <> ALL('{{ "{" ~ not_plural ~ "}" }}'::text[]) THEN
        stem := CASE
            WHEN stem ~ '..ies?$' THEN regexp_replace(stem, 'ies?$', 'y')
            WHEN stem ~ '(lys|thes|gnos|cris)es$' THEN left(stem, -2) || 'is'
            -- The singular loses its e too, since "caches" cannot be told from "beaches".
            WHEN stem ~ '(..o|ss|sh|ch|x|zz|[^aeo]us)es?$' THEN regexp_replace(stem, 'es?$', '')
            ELSE stem
        END;
        IF stem LIKE '___%s' AND right(stem, 2) NOT IN ('ss', '''s') THEN
            stem := left(stem, -1);
        END IF;
    END IF;
    spaced := left(spaced, length(spaced) - length(word)) || stem;
    -- A hyphen at a word's edge is a sign, as in CD4-, and 1-2 is not 12.
    RETURN regexp_replace(spaced, '(?<=[^ 0-9])[- ](?=[^ ])|(?<=[0-9])[- ](?=[^ 0-9])', '', 'g');
END
$$;

-- The concepts that a phrase in normal form names. A thesaurus that has the phrase as it is
-- spelled gives those concepts alone.
CREATE OR REPLACE FUNCTION engine.concepts_named(phrase text)
RETURNS TABLE (source_id integer, concept integer, exact boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT DISTINCT found.source_id, found.concept, found.exact
    FROM (
        SELECT
            t.source_id,
            t.concept,
            t.term = phrase AS exact,
            bool_or(t.term = phrase) OVER (PARTITION BY t.source_id) AS any_exact
        FROM engine.thesaurus_terms() AS t
        WHERE
            t.key COLLATE "C" = (SELECT engine.term_key(phrase))
            -- Only a hyphen may join words: "a void" is not "avoid".
            AND (
                engine.word_count(t.term) = engine.word_count(phrase)
                OR t.term || phrase ~ '[-‐‑–_]'
            )
    ) AS found
    WHERE found.exact OR NOT found.any_exact;
END;

-- The concepts that a chain of broader or of narrower links reaches, each with its fewest steps.
-- The search is breadth first and visits a concept once, so cycles and diamonds cost nothing more.
CREATE OR REPLACE FUNCTION engine.concepts_reached(
    thesaurus integer, start integer, direction text, max_steps integer DEFAULT {{ max_steps }}
)
RETURNS TABLE (concept integer, steps integer) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH RECURSIVE levels (steps, concepts, seen) AS (
        SELECT 0, ARRAY[start], ARRAY[start]
        UNION ALL
        SELECT levels.steps + 1, following.concepts, levels.seen | following.concepts
        FROM levels
        CROSS JOIN
            LATERAL (
                SELECT array_agg(DISTINCT l.target) - levels.seen AS concepts
                FROM engine.thesaurus_links() AS l
                WHERE
                    l.source_id = thesaurus
                    AND l.concept = any(levels.concepts)
                    AND l.relation COLLATE "C" = direction
            ) AS following
        WHERE levels.steps < max_steps AND cardinality(following.concepts) > 0
    )

    SELECT unnest(levels.concepts) AS concept, levels.steps FROM levels WHERE levels.steps > 0;
END;

-- All that the thesauri state about a pair in normal form: what y is to x. Two terms of one
-- concept are 0 steps apart. Both directions search upward, where a hierarchy is narrow.
CREATE OR REPLACE FUNCTION engine.thesaurus_statements(x text, y text)
RETURNS TABLE (source_id integer, relation text, steps integer, exact boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH
    of_x AS MATERIALIZED (SELECT * FROM engine.concepts_named(x)),

    of_y AS MATERIALIZED (SELECT * FROM engine.concepts_named(y)),

    sides AS (
        SELECT
            a.source_id,
            array_agg(a.concept) AS xs,
            array(SELECT b.concept FROM of_y AS b WHERE b.source_id = a.source_id) AS ys,
            bool_and(a.exact)
            AND EXISTS (SELECT 1 FROM of_y AS b WHERE b.source_id = a.source_id AND b.exact)
                AS exact
        FROM of_x AS a
        WHERE a.source_id IN (SELECT b.source_id FROM of_y AS b)
        GROUP BY a.source_id
    )

    SELECT sides.source_id, stated.relation, stated.steps, sides.exact
    FROM sides
    CROSS JOIN LATERAL (
        SELECT 'synonym' AS relation, 0 AS steps WHERE sides.xs && sides.ys
        UNION ALL
        SELECT l.relation, 1 AS steps
        FROM engine.thesaurus_links() AS l
        WHERE
            l.source_id = sides.source_id
            AND l.concept = any(sides.xs)
            AND l.relation COLLATE "C" IN ('synonym', 'opposite', 'related', 'unrelated')
            AND l.target = any(sides.ys)
        UNION ALL
        SELECT 'broader' AS relation, above.steps
        FROM (SELECT unnest(sides.xs) AS concept) AS own
        CROSS JOIN LATERAL engine.concepts_reached(sides.source_id, own.concept, 'broader') AS above
        WHERE above.concept = any(sides.ys)
        UNION ALL
        SELECT 'narrower' AS relation, above.steps
        FROM (SELECT unnest(sides.ys) AS concept) AS own
        CROSS JOIN LATERAL engine.concepts_reached(sides.source_id, own.concept, 'broader') AS above
        WHERE above.concept = any(sides.xs)
    ) AS stated;
END;
