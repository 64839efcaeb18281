-- The vectors group: the cosine of pretrained word vectors.

-- Only this function reads the table. Compare its word under COLLATE "C", to use the index.
CREATE OR REPLACE FUNCTION engine.word_vectors()
RETURNS TABLE (source_id integer, space integer, word text, vector real[])
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT v.source_id, v.space, v.word, v.vector
    FROM store.word_vectors AS v
    WHERE {{ generate.in_force("v.source_id") }};
END;

-- A phrase's vector in each file that has the phrase, or else any of its words.
CREATE OR REPLACE FUNCTION engine.vectors_side(phrase text)
RETURNS TABLE (source_id integer, space integer, vector real[], coverage double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH whole AS (
        SELECT v.source_id, v.space, v.vector
        FROM engine.word_vectors() AS v
        WHERE v.word COLLATE "C" = replace(phrase, '_', ' ')
    )

    SELECT whole.source_id, whole.space, whole.vector, 1::double precision AS coverage FROM whole
    UNION ALL
    SELECT
        summed.source_id,
        summed.space,
        array_agg(summed.total ORDER BY summed.place) AS vector,
        max(summed.coverage) AS coverage
    FROM (
        SELECT
            v.source_id,
            v.space,
            item.place,
            sum(item.value ORDER BY v.word) AS total,
            engine.ratio(count(*), max(cardinality(split.words))) AS coverage
        FROM (
            SELECT array_remove(string_to_array(translate(phrase, '-_', '  '), ' '), '') AS words
        ) AS split
        CROSS JOIN LATERAL unnest(split.words) AS own (word)
        CROSS JOIN
            LATERAL (
                SELECT known.*
                FROM engine.word_vectors() AS known
                WHERE known.word COLLATE "C" = own.word
                LIMIT ALL
            ) AS v
        CROSS JOIN LATERAL unnest(v.vector) WITH ORDINALITY AS item (value, place)
        WHERE
            cardinality(split.words) > 1
            AND (v.source_id, v.space) NOT IN (SELECT whole.source_id, whole.space FROM whole)
        GROUP BY v.source_id, v.space, item.place
    ) AS summed
    GROUP BY summed.source_id, summed.space;
END;

CREATE OR REPLACE FUNCTION engine.cosine(a real[], b real[])
RETURNS TABLE (cosine double precision) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT engine.ratio(sum(item.a * item.b), sqrt(sum(item.a * item.a) * sum(item.b * item.b)))
    FROM (SELECT unnest(a)::double precision AS a, unnest(b)::double precision AS b) AS item;
END;

CREATE OR REPLACE FUNCTION features.vectors(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("vectors") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    {{ generate.without_jit("vectors") }}
    SELECT {{ generate.select("vectors") }}
    FROM engine.normal_pair(x, y, NULL, NULL) AS p
    LEFT JOIN LATERAL (
        SELECT
            avg((SELECT c.cosine FROM engine.cosine(a.vector, b.vector) AS c))
            FILTER (WHERE a.source_id = b.source_id) AS vec_cosine,
            coalesce(max(a.coverage), 0) AS vec_coverage_x,
            coalesce(max(b.coverage), 0) AS vec_coverage_y
        FROM (SELECT * FROM engine.vectors_side(p.x) LIMIT ALL) AS a
        FULL JOIN (SELECT * FROM engine.vectors_side(p.y) LIMIT ALL) AS b
            ON a.source_id = b.source_id AND a.space = b.space
        HAVING {{ generate.has_source("vectors") }}
    ) AS vectors ON p.complete
    LIMIT 1;
END;
{{ generate.comment_on_group("vectors") }};
