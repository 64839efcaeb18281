-- Synonyms and narrower terms for PostgreSQL's full-text search. Run this file, and then search:
--     WHERE document @@ featurestore_expand(websearch_to_tsquery('english', 'your words'))
-- Running a later export replaces the rules.
BEGIN;
SET LOCAL client_encoding = 'UTF8';
SET LOCAL client_min_messages = warning;
-- The configuration that your documents are indexed with.
SET LOCAL default_text_search_config = 'pg_catalog.english';

CREATE TEMP TABLE featurestore_new (term text, finds text, both_ways boolean) ON COMMIT DROP;
-- The lexicon's rows go here.

CREATE TABLE IF NOT EXISTS featurestore_expansions (target tsquery, alternatives tsquery);
CREATE INDEX IF NOT EXISTS featurestore_expansions_words_idx
ON featurestore_expansions USING gist (target);
DELETE FROM featurestore_expansions;

INSERT INTO featurestore_expansions (target, alternatives)
SELECT
    typed.target,
    string_agg(DISTINCT '(' || phraseto_tsquery(rules.finds)::text || ')', ' | ')::tsquery
FROM (
    SELECT n.term, n.finds FROM pg_temp.featurestore_new AS n
    UNION
    SELECT n.finds, n.term FROM pg_temp.featurestore_new AS n WHERE n.both_ways
) AS rules
-- A term of several words may be typed with or without quotes.
CROSS JOIN LATERAL (
    VALUES (plainto_tsquery(rules.term)), (phraseto_tsquery(rules.term))
) AS typed (target)
-- Without its stop word, "vitamin a" would stand for any vitamin.
WHERE NOT EXISTS (
    SELECT 1
    FROM (VALUES (rules.term), (rules.finds)) AS side (term)
    WHERE
        numnode(plainto_tsquery(side.term)) = 0
        OR (
            numnode(plainto_tsquery(side.term)) = 1
            AND numnode(plainto_tsquery('pg_catalog.simple', side.term)) > 1
        )
)
GROUP BY typed.target;

CREATE OR REPLACE FUNCTION featurestore_expand(search tsquery)
RETURNS tsquery LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    rule record;
    markers tsquery[] := '{}';
    expansions tsquery[] := '{}';
BEGIN
    -- Each term, the longest first, is swapped for a marker before any is expanded. Otherwise
    -- the words that one rule adds would be expanded by the next.
    FOR rule IN
        SELECT e.target, e.alternatives
        FROM featurestore_expansions AS e
        WHERE e.target <@ search
        ORDER BY numnode(e.target) DESC, e.target
    LOOP
        markers := markers || format('''term %s''', cardinality(markers))::tsquery;
        expansions := expansions || (rule.target || rule.alternatives);
        search := ts_rewrite(search, rule.target, markers[cardinality(markers)]);
    END LOOP;
    FOR place IN 1..cardinality(markers) LOOP
        search := ts_rewrite(search, markers[place], expansions[place]);
    END LOOP;
    RETURN search;
END
$$;
ANALYZE featurestore_expansions;
COMMIT;
