-- The distributional group. Each side is a vector of context counts, from core/vectors.sql: its
-- size is the number of contexts, its total the sum of the counts, and its squares the sum of
-- their squares.

-- The measures, given the sums over the shared contexts that engine.shared_sums returns.
CREATE OR REPLACE FUNCTION engine.vector_measures(
    x_size integer, x_total double precision, x_squares double precision,
    y_size integer, y_total double precision, y_squares double precision,
    shared integer, x_sum double precision, y_sum double precision,
    product double precision, smaller double precision
)
RETURNS TABLE ({{ generate.declare("distributional") }}) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("distributional") }}
    FROM (
        SELECT
            x_size AS dist_numx,
            y_size AS dist_numy,
            x_size - y_size AS dist_diff,
            shared AS dist_intersection,
            engine.ratio(shared, x_size + y_size - shared) AS dist_jaccard,
            engine.ratio(product, sqrt(x_squares * y_squares)) AS dist_cosine,
            engine.ratio(x_sum + y_sum, x_total + y_total) AS dist_lin,
            engine.ratio(x_sum, x_total) AS dist_weeds,
            engine.ratio(smaller, x_total) AS dist_clarke,
            sqrt(engine.ratio(x_sum + y_sum, x_total + y_total) * engine.ratio(x_sum, x_total))
                AS dist_balprec
    ) AS distributional;
END;

CREATE OR REPLACE FUNCTION engine.distributional(
    {{ generate.declare_vector("x_") }}, {{ generate.declare_vector("y_") }}
)
RETURNS TABLE ({{ generate.declare("distributional") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("distributional") }}
    FROM engine.shared_sums({{ generate.vectors("x_", "y_") }}) AS s
    CROSS JOIN
        engine.vector_measures(
            x_size, x_total, x_squares, y_size, y_total, y_squares,
            s.shared, s.x_sum, s.y_sum, s.product, s.smaller
        ) AS distributional
    WHERE x_size + y_size > 0 OR {{ generate.has_source("corpus") }}
    LIMIT ALL;
END;

CREATE OR REPLACE FUNCTION features.distributional(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("distributional") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    {{ generate.without_jit("distributional") }}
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
        engine.distributional_side(p.x, {{ generate.min_context_count }}) AS a
        CROSS JOIN engine.distributional_side(p.y, {{ generate.min_context_count }}) AS b
        CROSS JOIN engine.distributional({{ generate.vectors("a.", "b.") }}) AS distributional
    ) ON p.complete
    LIMIT 1;
END;
{{ generate.comment_on_group("distributional") }};
