-- Look-ups in the index of terms, which featurestore/sources/terms/ builds.

CREATE OR REPLACE FUNCTION engine.term_index()
RETURNS integer LANGUAGE sql STABLE PARALLEL SAFE
RETURN (engine.source_ids('terms'))[1];

-- A phrase in normal form, with spaces for hyphens.
CREATE OR REPLACE FUNCTION engine.spelling_key(phrase text)
RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN btrim(translate(phrase, '-' || chr(8208) || chr(8209), '   '));

-- The term that a phrase in normal form spells, if any.
CREATE OR REPLACE FUNCTION engine.term_of(phrase text)
RETURNS TABLE (source_id integer, id integer, term text) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        k.source_id,
        k.term_id AS id,
        (
            SELECT t.term FROM store.terms AS t
            WHERE t.id = k.term_id AND t.source_id = k.source_id
        ) AS term
    FROM store.term_keys AS k
    WHERE k.key = engine.spelling_key(phrase) AND {{ generate.in_force("k.source_id") }}
    LIMIT 1;
END;

-- What a phrase may be called among the abbreviations and Hearst pairs. They also hold phrases
-- that occur only once, and so are not terms, in the singular.
CREATE OR REPLACE FUNCTION engine.stored_names(phrase text, term text)
RETURNS text[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN term IS NOT NULL THEN ARRAY[term]
    WHEN phrase LIKE '%s' THEN ARRAY[phrase, left(phrase, -1)]
    ELSE ARRAY[phrase]
END;

-- The vector of a phrase in normal form, or else of its longest ending that has one. An English
-- noun phrase ends in its head, so "mutant stem cell" is used much as "stem cell" is.
CREATE OR REPLACE FUNCTION engine.term_vector(phrase text)
RETURNS TABLE (
    source_id integer, term_id integer, vector real[], neighbour_ids integer[],
    neighbour_scores real[], is_whole boolean
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        v.source_id,
        v.term_id,
        v.vector,
        v.neighbour_ids,
        v.neighbour_scores,
        ending.first = 1 AS is_whole
    FROM (SELECT string_to_array(engine.spelling_key(phrase), ' ') AS words LIMIT ALL) AS split
    CROSS JOIN LATERAL unnest(split.words) WITH ORDINALITY AS ending (word, first)
    CROSS JOIN
        LATERAL engine.term_of(array_to_string(split.words[ending.first:], ' ')) AS found
    CROSS JOIN
        LATERAL (
            SELECT * FROM store.term_vectors AS stored
            WHERE stored.term_id = found.id AND stored.source_id = found.source_id
            LIMIT 1
        ) AS v
    ORDER BY ending.first
    LIMIT 1;
END;

CREATE OR REPLACE FUNCTION engine.similar_terms(phrase text)
RETURNS TABLE (neighbour text, score double precision, rank integer)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        (
            SELECT t.term FROM store.terms AS t WHERE t.id = near.id AND t.source_id = v.source_id
        ) AS neighbour,
        round(near.score::numeric, 4)::double precision AS score,
        near.rank::integer AS rank
    FROM engine.term_vector(engine.phrase(phrase)) AS v
    CROSS JOIN
        LATERAL unnest(v.neighbour_ids, v.neighbour_scores)
        WITH ORDINALITY AS near (id, score, rank);
END;
