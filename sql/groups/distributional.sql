-- The distributional group. Each side is a vector of context counts, from core/vectors.sql: its
-- size is the number of contexts, its total the sum of the counts, and its squares the sum of
-- their squares.

CREATE OR REPLACE FUNCTION engine.distributional(
    {{ generate.declare_vector("x_") }}, {{ generate.declare_vector("y_") }}
)
RETURNS TABLE ({{ generate.declare("distributional") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("distributional") }}
    FROM (
        SELECT
            x_size AS dist_numx,
            y_size AS dist_numy,
            x_size - y_size AS dist_diff,
            shared.size AS dist_intersection,
            engine.ratio(shared.size, x_size + y_size - shared.size) AS dist_jaccard,
            engine.ratio(shared.product, sqrt(x_squares * y_squares)) AS dist_cosine,
            engine.ratio(shared.x_sum + shared.y_sum, x_total + y_total) AS dist_lin,
            engine.ratio(shared.x_sum, x_total) AS dist_weeds,
            engine.ratio(shared.smaller, x_total) AS dist_clarke,
            sqrt(
                engine.ratio(shared.x_sum + shared.y_sum, x_total + y_total)
                * engine.ratio(shared.x_sum, x_total)
            ) AS dist_balprec
        FROM (
            SELECT
                count(*)::integer AS size,
                sum(c.x_count) AS x_sum,
                sum(c.y_count) AS y_sum,
                sum(c.x_count * c.y_count) AS product,
                sum(least(c.x_count, c.y_count)) AS smaller
            FROM engine.shared_contexts({{ generate.vectors("x_", "y_") }}) AS c
            HAVING x_size + y_size > 0 OR {{ generate.has_source("corpus") }}
        ) AS shared
        LIMIT ALL
    ) AS distributional;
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
