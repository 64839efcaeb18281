-- The distributional group. A vector is an ascending array of context keys and one of counts.
-- A key's upper 32 bits are the context's other word.

-- A word's contexts with at least min_count sightings. Those for the default of 3 are stored.
CREATE OR REPLACE FUNCTION engine.contexts(word integer, min_count integer)
RETURNS TABLE (key bigint, count bigint) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        unnest(v.keys),
        unnest(v.counts)
    FROM store.context_vectors AS v
    WHERE v.word_id = word AND min_count = 3
    UNION ALL
    SELECT
        seen.key,
        sum(seen.count)::bigint
    FROM (
        SELECT
            unnest(c.keys) AS key,
            unnest(c.counts) AS count
        FROM store.contexts AS c
        WHERE c.word_id = word AND min_count <> 3
    ) AS seen
    -- The second term only spreads the hash: see engine.summed_vector.
    GROUP BY seen.key, seen.key >> 32
    HAVING sum(seen.count) >= min_count;
END;

-- The sum of a stand-in's distinct words' vectors. Among several words, less each other.
CREATE OR REPLACE FUNCTION engine.summed_vector(
    stand_in text, min_count integer,
    OUT keys bigint[], OUT counts bigint[],
    OUT total double precision, OUT squares double precision
)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10
-- PostgreSQL hashes a bigint by XOR of its halves, under which these keys collide.
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_hashagg = off
AS $$
DECLARE
    own integer [] := ARRAY(
        SELECT w.id FROM store.words AS w WHERE w.word = ANY(string_to_array(stand_in, ' '))
    );
    left_out integer [] := CASE WHEN strpos(stand_in, ' ') > 0 THEN own ELSE '{}' END;
BEGIN
    SELECT array_agg(v.key), array_agg(v.count::bigint), sum(v.count), sum(v.count * v.count)
    INTO keys, counts, total, squares
    FROM (
        SELECT c.key, sum(c.count::double precision) AS count
        FROM unnest(own) AS w (id)
        CROSS JOIN LATERAL (SELECT * FROM engine.contexts(w.id, min_count) LIMIT ALL) AS c
        WHERE (c.key >> 32)::integer <> ALL(left_out)
        GROUP BY c.key
        ORDER BY c.key
    ) AS v;
END
$$;

-- Always one row, with empty arrays for a phrase that has no contexts.
CREATE OR REPLACE FUNCTION engine.distributional_side(stand_in text, min_count integer)
RETURNS TABLE (keys bigint[], counts bigint[], total double precision, squares double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        v.keys || '{}'::bigint[],
        v.counts || '{}'::bigint[],
        coalesce(v.total, 0),
        coalesce(v.squares, 0)
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN (
        SELECT stored.keys, stored.counts, stored.total, stored.squares
        FROM store.context_vectors AS stored
        WHERE
            strpos(stand_in, ' ') = 0 AND min_count = 3
            AND stored.word_id = (SELECT w.id FROM store.words AS w WHERE w.word = stand_in)
        UNION ALL
        SELECT summed.keys, summed.counts, summed.total, summed.squares
        FROM engine.summed_vector(stand_in, min_count) AS summed
        WHERE strpos(stand_in, ' ') > 0 OR min_count <> 3
        LIMIT 1
    ) AS v ON TRUE
    LIMIT ALL;
END;

-- The contexts that two vectors share. It walks the shorter one and searches the longer.
CREATE OR REPLACE FUNCTION engine.shared_contexts(
    x_keys bigint[], y_keys bigint[], x_counts bigint[], y_counts bigint[]
)
RETURNS TABLE (key bigint, x_count double precision, y_count double precision)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        found.key,
        x_counts[found.x_place]::double precision,
        y_counts[found.y_place]::double precision
    FROM (
        SELECT
            walk.key,
            CASE WHEN walk.on_x THEN walk.place ELSE width_bucket(walk.key, x_keys) END AS x_place,
            CASE WHEN walk.on_x THEN width_bucket(walk.key, y_keys) ELSE walk.place END AS y_place
        FROM (
            SELECT
                shorter.on_x,
                unnest(CASE WHEN shorter.on_x THEN x_keys ELSE y_keys END) AS key,
                generate_series(1, least(cardinality(x_keys), cardinality(y_keys))) AS place
            FROM (SELECT cardinality(x_keys) <= cardinality(y_keys) AS on_x LIMIT ALL) AS shorter
            WHERE cardinality(x_keys) > 0 AND cardinality(y_keys) > 0
        ) AS walk
        LIMIT ALL
    ) AS found
    WHERE x_keys[found.x_place] = y_keys[found.y_place];
END;

CREATE OR REPLACE FUNCTION engine.distributional(
    x_keys bigint[], y_keys bigint[], x_counts bigint[], y_counts bigint[],
    x_total double precision, y_total double precision,
    x_squares double precision, y_squares double precision
)
RETURNS TABLE ({{ generate.declare("distributional") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        cardinality(x_keys),
        cardinality(y_keys),
        cardinality(x_keys) - cardinality(y_keys),
        shared.size,
        engine.ratio(shared.size, cardinality(x_keys) + cardinality(y_keys) - shared.size),
        engine.ratio(shared.product, sqrt(x_squares * y_squares)),
        shared.lin,
        shared.weeds,
        engine.ratio(shared.smaller, x_total),
        sqrt(shared.lin * shared.weeds)
    FROM (
        SELECT
            count(*)::integer AS size,
            sum(c.x_count * c.y_count) AS product,
            sum(least(c.x_count, c.y_count)) AS smaller,
            engine.ratio(sum(c.x_count) + sum(c.y_count), x_total + y_total) AS lin,
            engine.ratio(sum(c.x_count), x_total) AS weeds
        FROM engine.shared_contexts(x_keys, y_keys, x_counts, y_counts) AS c
        HAVING EXISTS (SELECT 1 FROM store.sources AS s WHERE s.kind = 'corpus')
    ) AS shared
    LIMIT ALL;
END;

CREATE OR REPLACE FUNCTION features.distributional(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("distributional") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("distributional") }}
    FROM (
        SELECT
            engine.stand_in(n.x) AS x,
            engine.stand_in(n.y) AS y,
            n.complete
        FROM engine.normal_pair(x, y, NULL, NULL) AS n
        LIMIT ALL
    ) AS p
    LEFT JOIN (
        engine.distributional_side(p.x, 3) AS a
        CROSS JOIN engine.distributional_side(p.y, 3) AS b
        CROSS JOIN engine.distributional(
            a.keys, b.keys, a.counts, b.counts, a.total, b.total, a.squares, b.squares
        ) AS distributional
    ) ON p.complete;
END;
{{ generate.comment_on_group("distributional") }};
