-- The distributional group. A vector is an ascending array of context keys and one of counts.
-- A key's upper 32 bits are the context's other word.
--
-- Most of a phrase's contexts are those of one word, such as "the", and merging them with the
-- others' would cost far more than all its features. So a side has two parts: that word's stored
-- vector, and `more`. A context is in one part only: in the first, a count of 0 strikes it out.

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
CREATE OR REPLACE FUNCTION engine.summed_vector(stand_in text, min_count integer)
RETURNS TABLE ({{ generate.declare_vector() }})
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 ROWS 1
-- PostgreSQL hashes a bigint by XOR of its halves, under which these keys collide.
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_hashagg = off
AS $$
DECLARE
    own integer [] := ARRAY(
        SELECT w.id FROM store.words AS w WHERE w.word = ANY(string_to_array(stand_in, ' '))
    );
    left_out integer [] := CASE WHEN strpos(stand_in, ' ') > 0 THEN own ELSE '{}' END;
    -- An array in a variable of its own would be copied at each search of it.
    base record;
    struck integer [];
    place integer;
BEGIN
    SELECT
        v.word_id, v.total, v.squares,
        v.keys || '{}'::bigint [] AS keys, v.counts || '{}'::bigint [] AS counts
    INTO base
    FROM store.context_vectors AS v
    -- Past 2^53, subtracting from the stored sums would not be exact.
    WHERE v.word_id = ANY(own) AND min_count = 3 AND v.squares < 2 ^ 53
    ORDER BY v.total DESC
    LIMIT 1;

    SELECT
        array_agg(m.key), array_agg(m.count), count(*),
        coalesce(sum(m.count::double precision), 0),
        coalesce(sum(m.count::double precision * m.count), 0),
        array_agg(m.twin) FILTER (WHERE m.twin IS NOT NULL)
    INTO more_keys, more_counts, size, total, squares, struck
    FROM (
        SELECT found.key, found.count + coalesce(base.counts[found.twin], 0) AS count, found.twin
        FROM (
            SELECT
                c.key,
                sum(c.count)::bigint AS count,
                nullif(width_bucket(c.key, base.keys), width_bucket(c.key - 1, base.keys)) AS twin
            FROM unnest(array_remove(own, base.word_id)) AS w (id)
            CROSS JOIN LATERAL (SELECT * FROM engine.contexts(w.id, min_count) LIMIT ALL) AS c
            WHERE (c.key >> 32)::integer <> ALL(left_out)
            GROUP BY c.key
            ORDER BY c.key
        ) AS found
    ) AS m;

    keys := coalesce(base.keys, '{}');
    counts := coalesce(base.counts, '{}');
    struck := struck || ARRAY(
        SELECT generate_series(
            width_bucket((w.id::bigint << 32) - 1, base.keys) + 1,
            width_bucket((w.id::bigint + 1 << 32) - 1, base.keys)
        )
        FROM unnest(left_out) AS w (id)
    );
    FOREACH place IN ARRAY struck LOOP
        base.total := base.total - counts[place];
        base.squares := base.squares - counts[place] * counts[place];
        counts[place] := 0;
    END LOOP;
    size := size + cardinality(keys) - cardinality(struck);
    total := total + coalesce(base.total, 0);
    squares := squares + coalesce(base.squares, 0);
    RETURN NEXT;
END
$$;

-- Always one row, with empty arrays for a phrase that has no contexts.
CREATE OR REPLACE FUNCTION engine.distributional_side(stand_in text, min_count integer)
RETURNS TABLE ({{ generate.declare_vector() }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        v.keys || '{}'::bigint[],
        v.counts || '{}'::bigint[],
        v.more_keys,
        v.more_counts,
        coalesce(v.size, cardinality(v.keys), 0),
        coalesce(v.total, 0),
        coalesce(v.squares, 0)
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN (
        SELECT
            stored.keys,
            stored.counts,
            NULL::bigint[] AS more_keys,
            NULL::bigint[] AS more_counts,
            NULL::integer AS size,
            stored.total,
            stored.squares
        FROM store.context_vectors AS stored
        WHERE
            strpos(stand_in, ' ') = 0 AND min_count = 3
            AND stored.word_id = (SELECT w.id FROM store.words AS w WHERE w.word = stand_in)
        UNION ALL
        SELECT summed.*
        FROM engine.summed_vector(stand_in, min_count) AS summed
        WHERE strpos(stand_in, ' ') > 0 OR min_count <> 3
        LIMIT 1
    ) AS v ON TRUE
    LIMIT ALL;
END;

-- Each part of x with each part of y, unless one is empty. Two words have one such row at most.
CREATE OR REPLACE FUNCTION engine.vector_parts(
    {{ generate.declare_vector("x_") }}, {{ generate.declare_vector("y_") }}
)
RETURNS TABLE (
    x_is_short boolean,
    short_keys bigint[], short_counts bigint[], long_keys bigint[], long_counts bigint[]
)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        p.x_is_short,
        CASE WHEN p.x_is_short THEN p.keys_of_x ELSE p.keys_of_y END,
        CASE WHEN p.x_is_short THEN p.counts_of_x ELSE p.counts_of_y END,
        CASE WHEN p.x_is_short THEN p.keys_of_y ELSE p.keys_of_x END,
        CASE WHEN p.x_is_short THEN p.counts_of_y ELSE p.counts_of_x END
    FROM (
        SELECT
            chosen.*,
            cardinality(chosen.keys_of_x) <= cardinality(chosen.keys_of_y) AS x_is_short
        FROM (
            SELECT
                CASE WHEN part.n IN (1, 2) THEN x_keys ELSE x_more_keys END AS keys_of_x,
                CASE WHEN part.n IN (1, 2) THEN x_counts ELSE x_more_counts END AS counts_of_x,
                CASE WHEN part.n IN (1, 3) THEN y_keys ELSE y_more_keys END AS keys_of_y,
                CASE WHEN part.n IN (1, 3) THEN y_counts ELSE y_more_counts END AS counts_of_y
            FROM (
                SELECT
                    generate_series(
                        1, CASE WHEN coalesce(x_more_keys, y_more_keys) IS NULL THEN 1 ELSE 4 END
                    ) AS n
            ) AS part
        ) AS chosen
    ) AS p
    WHERE cardinality(p.keys_of_x) > 0 AND cardinality(p.keys_of_y) > 0
    LIMIT ALL;
END;

-- The contexts that two sides share. It walks the shorter array and searches the longer.
CREATE OR REPLACE FUNCTION engine.shared_contexts(
    {{ generate.declare_vector("x_") }}, {{ generate.declare_vector("y_") }}
)
RETURNS TABLE (key bigint, x_count double precision, y_count double precision)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        found.key,
        CASE WHEN found.x_is_short THEN found.count ELSE found.long_counts[found.place] END::float8,
        CASE WHEN found.x_is_short THEN found.long_counts[found.place] ELSE found.count END::float8
    FROM (
        SELECT
            walk.*,
            width_bucket(walk.key, walk.long_keys) AS place
        FROM (
            SELECT
                p.x_is_short,
                p.long_keys,
                p.long_counts,
                unnest(p.short_keys) AS key,
                unnest(p.short_counts) AS count
            FROM engine.vector_parts({{ generate.vectors("x_", "y_") }}) AS p
            WHERE x_size > 0 AND y_size > 0
        ) AS walk
        LIMIT ALL
    ) AS found
    WHERE
        found.long_keys[found.place] = found.key
        AND least(found.count, found.long_counts[found.place]) > 0
    LIMIT ALL;
END;

CREATE OR REPLACE FUNCTION engine.distributional(
    {{ generate.declare_vector("x_") }}, {{ generate.declare_vector("y_") }}
)
RETURNS TABLE ({{ generate.declare("distributional") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        x_size,
        y_size,
        x_size - y_size,
        shared.size,
        engine.ratio(shared.size, x_size + y_size - shared.size),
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
        FROM engine.shared_contexts({{ generate.vectors("x_", "y_") }}) AS c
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
        CROSS JOIN engine.distributional({{ generate.vectors("a.", "b.") }}) AS distributional
    ) ON p.complete;
END;
{{ generate.comment_on_group("distributional") }};
