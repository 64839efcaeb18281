-- Context vectors. A vector is an ascending array of context keys and an array of their counts.
-- A key's upper 32 bits are the context's other word.
--
-- Most of a phrase's contexts belong to one word, such as "the", and merging them with the other
-- words' would cost far more than all its features. So a side has two parts: that word's stored
-- vector (keys, counts) and the rest (more_keys, more_counts). A context that is in the second
-- part, or is dropped, has a count of 0 in the first.
{% set cut_off = generate.min_context_count %}

-- A token's contexts that occur at least min_count times. Those for the default cut-off are stored,
-- unless nothing has kept the sums of the corpora in force.
CREATE OR REPLACE FUNCTION engine.contexts(word integer, min_count integer)
RETURNS TABLE (key bigint, count bigint) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        unnest(v.keys) AS key,
        unnest(v.counts) AS count
    FROM engine.corpus_context_vectors() AS v
    WHERE v.word_id = word AND min_count = {{ cut_off }}
    UNION ALL
    SELECT
        seen.key,
        sum(seen.count)::bigint AS count
    FROM (
        SELECT
            unnest(c.keys) AS key,
            unnest(c.counts) AS count
        FROM engine.corpus_contexts() AS c
        WHERE
            c.word_id = word
            AND (min_count <> {{ cut_off }} OR (SELECT engine.vector_state()) IS NULL)
    ) AS seen
    -- The second term only spreads the hash: see engine.summed_vector.
    GROUP BY seen.key, seen.key >> 32
    HAVING sum(seen.count) >= min_count;
END;

-- The sum of a token's vector, where that is not stored. NULL if it has no contexts.
CREATE OR REPLACE FUNCTION engine.summed_total(word integer)
RETURNS double precision LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN (SELECT sum(c.count) FROM engine.contexts(word, {{ cut_off }}) AS c);
END
$$;

-- The sum of all vectors of the corpora in force.
CREATE OR REPLACE FUNCTION engine.grand_total()
RETURNS double precision LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    state integer := engine.vector_state();
BEGIN
    IF state IS NULL THEN
        RETURN (SELECT sum(engine.summed_total(w.id)) FROM store.words AS w);
    END IF;
    RETURN (
        SELECT s.total FROM store.vector_states AS s WHERE s.id <= state ORDER BY s.id DESC LIMIT 1
    );
END
$$;

-- The contexts of a word that some corpus splits, and the tokens that it is split into; or NULLs.
-- A split occurrence counts as one node: it has the edges between its tokens and the other tokens.
CREATE OR REPLACE FUNCTION engine.split_word(
    form text, min_count integer, OUT token_ids integer[], OUT keys bigint[], OUT counts bigint[]
)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_hashagg = off
AS $$
BEGIN
    IF NOT engine.may_split(form) THEN
        RETURN;
    END IF;
    WITH occurrences AS MATERIALIZED (SELECT * FROM engine.split_occurrences(form)),

    seen AS (
        SELECT
            s.word_ids[edge.other]::bigint << 32 | (s.label_ids[edge.dependent]::bigint << 1)
            | (edge.dependent = own.place)::integer AS key,
            1 AS count
        FROM occurrences AS o
        CROSS JOIN LATERAL (
            SELECT * FROM store.sentences AS found
            WHERE found.id = o.sentence_id
            LIMIT ALL
        ) AS s
        CROSS JOIN LATERAL (
            SELECT generate_series(o.start, o.start + cardinality(o.tokens) - 1) AS place
        ) AS own
        CROSS JOIN LATERAL (
            -- The edge to the token's head, and those to its dependents.
            SELECT
                unnest(s.heads[own.place]::integer || array_positions(s.heads, own.place::smallint))
                    AS other,
                unnest(own.place || array_positions(s.heads, own.place::smallint)) AS dependent
        ) AS edge
        WHERE
            edge.other > 0
            AND edge.other NOT BETWEEN o.start AND o.start + cardinality(o.tokens) - 1
        UNION ALL
        SELECT c.key, c.count
        FROM engine.contexts(
            (SELECT w.id FROM store.words AS w WHERE w.word = form COLLATE "C"), 1
        ) AS c
        WHERE EXISTS (TABLE occurrences)
    )

    SELECT
        nullif(ARRAY(SELECT DISTINCT unnest(o.tokens) FROM occurrences AS o), '{}'),
        array_agg(summed.key),
        array_agg(summed.count)
    INTO token_ids, keys, counts
    FROM (
        SELECT seen.key, sum(seen.count)::bigint AS count
        FROM seen
        GROUP BY seen.key
        HAVING sum(seen.count) >= min_count
    ) AS summed;
END
$$;

-- The sum of the vectors of a stand-in's distinct words. For a phrase, drop the contexts that point
-- at its own words.
CREATE OR REPLACE FUNCTION engine.summed_vector(stand_in text, min_count integer)
RETURNS TABLE ({{ generate.declare_vector() }})
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 ROWS 1
-- PostgreSQL hashes a bigint by XOR of its halves, under which these keys collide.
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_hashagg = off
AS $$
DECLARE
    -- The words that are always one token; the same without the base; contexts that are not stored.
    own integer [] := '{}';
    others integer [];
    extra_keys bigint [];
    extra_counts bigint [];
    left_out integer [] := '{}';
    typed text [] := string_to_array(engine.unescape(stand_in), ' ');
    token_id integer;
    split record;
    -- An array in a variable of its own would be copied at each search of it.
    base record;
    zeroed integer [];
    dropped integer;
    -- The state whose stored vectors to read. NULL if they must be summed.
    state integer := CASE WHEN min_count = {{ cut_off }} THEN engine.vector_state() END;
BEGIN
    FOR n IN 1..cardinality(typed) LOOP
        CONTINUE WHEN typed[n] = ANY(typed[:n - 1]);
        SELECT w.id INTO token_id FROM store.words AS w WHERE w.word = typed[n] COLLATE "C";
        left_out := left_out || token_id;
        IF engine.may_split(typed[n]) THEN
            split := engine.split_word(typed[n], min_count);
            left_out := left_out || split.token_ids;
            extra_keys := extra_keys || split.keys;
            extra_counts := extra_counts || split.counts;
            CONTINUE WHEN split.token_ids IS NOT NULL;
        END IF;
        own := own || token_id;
    END LOOP;
    left_out := CASE WHEN cardinality(typed) > 1 THEN array_remove(left_out, NULL) ELSE '{}' END;

    SELECT
        v.word_id, v.total, v.squares,
        v.keys || '{}'::bigint [] AS keys, v.counts || '{}'::bigint [] AS counts
    INTO base
    FROM store.context_vectors AS v
    -- Past 2^53, subtracting from the stored sums would not be exact.
    WHERE v.word_id = ANY(own) AND v.until > state AND v.since <= state AND v.squares < 2 ^ 53
    ORDER BY v.total DESC
    LIMIT 1;

    others := array_remove(own, base.word_id);
    IF state IS NULL THEN
        SELECT extra_keys || array_agg(c.key), extra_counts || array_agg(c.count)
        INTO extra_keys, extra_counts
        FROM unnest(others) AS w (id)
        CROSS JOIN LATERAL (SELECT * FROM engine.contexts(w.id, min_count) LIMIT ALL) AS c;
    END IF;

    SELECT
        array_agg(m.key), array_agg(m.count), count(*),
        coalesce(sum(m.count::double precision), 0),
        coalesce(sum(m.count::double precision * m.count), 0),
        array_agg(m.in_base) FILTER (WHERE m.in_base IS NOT NULL)
    INTO more_keys, more_counts, size, total, squares, zeroed
    FROM (
        SELECT
            found.key,
            found.count + coalesce(base.counts[found.in_base], 0) AS count,
            found.in_base
        FROM (
            SELECT
                c.key,
                sum(c.count::double precision)::bigint AS count,
                CASE
                    WHEN base.keys[width_bucket(c.key, base.keys)] = c.key
                        THEN width_bucket(c.key, base.keys)
                END AS in_base
            FROM (
                SELECT unnest(part.keys) AS key, unnest(part.counts) AS count
                FROM (
                    SELECT v.keys, v.counts
                    FROM store.context_vectors AS v
                    WHERE v.word_id = ANY(others) AND v.until > state AND v.since <= state
                    UNION ALL
                    SELECT extra_keys, extra_counts
                ) AS part
            ) AS c
            WHERE (c.key >> 32)::integer <> ALL(left_out)
            GROUP BY c.key
            ORDER BY c.key
        ) AS found
        LIMIT ALL
    ) AS m;

    keys := coalesce(base.keys, '{}');
    counts := coalesce(base.counts, '{}');
    FOREACH token_id IN ARRAY left_out LOOP
        CONTINUE WHEN base.word_id IS NULL;
        FOR place IN
            width_bucket((token_id::bigint << 32) - 1, base.keys) + 1
            ..width_bucket((token_id::bigint + 1 << 32) - 1, base.keys)
        LOOP
            zeroed := zeroed || place;
        END LOOP;
    END LOOP;
    size := size + cardinality(keys);
    FOREACH dropped IN ARRAY coalesce(zeroed, '{}') LOOP
        -- Two split words may have a token in common.
        CONTINUE WHEN counts[dropped] = 0;
        size := size - 1;
        base.total := base.total - counts[dropped];
        base.squares := base.squares - counts[dropped] * counts[dropped];
        counts[dropped] := 0;
    END LOOP;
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
        v.keys || '{}'::bigint[] AS keys,
        v.counts || '{}'::bigint[] AS counts,
        v.more_keys,
        v.more_counts,
        coalesce(v.size, cardinality(v.keys), 0) AS size,
        coalesce(v.total, 0) AS total,
        coalesce(v.squares, 0) AS squares
    FROM (
        -- NULL unless the vector is stored.
        SELECT
            CASE
                WHEN min_count = {{ cut_off }} AND engine.is_one_token(stand_in)
                    THEN (SELECT engine.vector_state())
            END AS id
        LIMIT ALL
    ) AS state
    LEFT JOIN LATERAL (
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
            stored.word_id = (SELECT w.id FROM store.words AS w WHERE w.word = stand_in)
            AND stored.until > state.id AND stored.since <= state.id
        UNION ALL
        SELECT summed.*
        FROM engine.summed_vector(stand_in, min_count) AS summed
        WHERE state.id IS NULL
        LIMIT 1
    ) AS v ON TRUE
    LIMIT ALL;
END;

-- Each part of x with each part of y, unless one is empty. Two single words give at most one row.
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
        CASE WHEN p.x_is_short THEN p.keys_of_x ELSE p.keys_of_y END AS short_keys,
        CASE WHEN p.x_is_short THEN p.counts_of_x ELSE p.counts_of_y END AS short_counts,
        CASE WHEN p.x_is_short THEN p.keys_of_y ELSE p.keys_of_x END AS long_keys,
        CASE WHEN p.x_is_short THEN p.counts_of_y ELSE p.counts_of_x END AS long_counts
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
        CASE WHEN found.x_is_short THEN found.count ELSE found.long_counts[found.place] END::float8
            AS x_count,
        CASE WHEN found.x_is_short THEN found.long_counts[found.place] ELSE found.count END::float8
            AS y_count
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
        -- Most keys are not shared. Searching again for the rest costs less than passing all up.
        WHERE walk.long_keys[width_bucket(walk.key, walk.long_keys)] = walk.key
        LIMIT ALL
    ) AS found
    WHERE least(found.count, found.long_counts[found.place]) > 0
    LIMIT ALL;
END;

-- Always one row: the number of shared contexts, and sums over them, which are NULL without any.
CREATE OR REPLACE FUNCTION engine.shared_sums(
    {{ generate.declare_vector("x_") }}, {{ generate.declare_vector("y_") }}
)
RETURNS TABLE (
    shared integer, x_sum double precision, y_sum double precision,
    product double precision, smaller double precision
)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        count(*)::integer AS shared,
        sum(c.x_count) AS x_sum,
        sum(c.y_count) AS y_sum,
        sum(c.x_count * c.y_count) AS product,
        sum(least(c.x_count, c.y_count)) AS smaller
    FROM engine.shared_contexts({{ generate.vectors("x_", "y_") }}) AS c;
END;
