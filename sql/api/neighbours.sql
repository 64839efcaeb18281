-- The terms or words that are used most like a phrase.
{% set cut_off = generate.min_context_count %}
{% set measures = ["cosine", "jaccard", "lin", "weeds", "clarke", "balprec", "intersection"] %}

CREATE OR REPLACE FUNCTION engine.measure_column(measure text)
RETURNS text LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    name text := regexp_replace(lower(measure COLLATE "C"), '^dist_', '');
BEGIN
    IF name = ANY('{ {{ measures | join(", ") }} }') THEN
        RETURN 'dist_' || name;
    END IF;
    RAISE invalid_parameter_value USING MESSAGE = format(
        '%L is no measure. Choose from {{ measures | join(", ") }}, similarity.',
        left(measure, 40)
    );
END
$$;

-- The words that have any of these contexts. An edge gives a context to both its ends, with the
-- same count, so the vector of a context's other word lists every word that has that context.
CREATE OR REPLACE FUNCTION engine.words_with_contexts(context_keys bigint[])
RETURNS TABLE (word_id integer) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT DISTINCT (mirrored.key >> 32)::integer AS word_id
    FROM (
        SELECT
            (k.key >> 32)::integer AS other_id,
            array_agg((k.key & 4294967294) + 1 - (k.key & 1)) AS edges
        FROM unnest(context_keys) AS k (key)
        GROUP BY other_id
    ) AS wanted
    CROSS JOIN
        LATERAL (
            SELECT * FROM engine.contexts(wanted.other_id, {{ cut_off }}) LIMIT ALL
        ) AS mirrored
    WHERE mirrored.key & 4294967295 = any(wanted.edges);
END;

CREATE OR REPLACE FUNCTION engine.neighbours_by_counts(phrase text, measure text, at_most integer)
RETURNS TABLE (neighbour text, score double precision, shared_contexts integer)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 10 SET jit = off
BEGIN ATOMIC
    SELECT
        w.word AS neighbour,
        CASE (SELECT engine.measure_column(measure))
            {% for name in measures %}
                WHEN 'dist_{{ name }}' THEN d.dist_{{ name }}
            {% endfor %}
        END AS score,
        d.dist_intersection AS shared_contexts
    FROM engine.vector(phrase) AS a
    CROSS JOIN
        LATERAL (
            SELECT (SELECT words.word FROM store.words WHERE words.id = sharing.word_id) AS word
            FROM engine.words_with_contexts(a.keys || a.more_keys) AS sharing
            LIMIT ALL
        ) AS w
    CROSS JOIN LATERAL engine.distributional_side(w.word, {{ cut_off }}) AS b
    CROSS JOIN LATERAL engine.distributional({{ generate.vectors("a.", "b.") }}) AS d
    WHERE
        (SELECT engine.measure_column(measure)) IS NOT NULL
        AND w.word <> a.stand_in AND d.dist_intersection > 0
        -- Leave out tokens that cannot be typed as one word: blank, too long, or with a space.
        AND strpos(w.word, ' ') = 0 AND length(w.word) BETWEEN 1 AND 255
    ORDER BY score DESC, w.word ASC
    LIMIT at_most;
END;

CREATE OR REPLACE FUNCTION features.neighbours(
    phrase text, measure text DEFAULT 'similarity', at_most integer DEFAULT 10
)
RETURNS TABLE (neighbour text, score double precision, shared_contexts integer)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10 SET jit = off AS $$
BEGIN
    IF lower(measure COLLATE "C") = 'similarity' THEN
        RETURN QUERY
        WITH own AS MATERIALIZED (SELECT * FROM engine.vector(phrase))
        SELECT near.neighbour, near.score, d.dist_intersection
        FROM (SELECT * FROM engine.similar_terms(phrase) ORDER BY rank LIMIT at_most) AS near
        CROSS JOIN own AS a
        CROSS JOIN LATERAL engine.vector(near.neighbour) AS b
        CROSS JOIN LATERAL engine.distributional({{ generate.vectors("a.", "b.") }}) AS d
        ORDER BY near.rank;
        IF FOUND THEN
            RETURN;
        ELSIF engine.term_index() IS NULL THEN
            RAISE NOTICE USING
                MESSAGE = 'There is no index of terms, so these neighbours are by cosine.',
                HINT = 'For better ones, run: featurestore terms';
        END IF;
        measure := 'cosine';
    END IF;
    RETURN QUERY SELECT * FROM engine.neighbours_by_counts(phrase, measure, at_most);
END
$$;
COMMENT ON FUNCTION features.neighbours(text, text, integer) IS
'The terms most like a phrase. By similarity, they are among the 50 that the index of terms holds
for it; a phrase that the index lacks is answered by cosine. By {{ measures | join(", ") }}, they
are the words y with the highest such dist_ feature of (phrase, y), among those that share a
context with it. An at_most of NULL gives them all.';
