-- The similarity group: look-ups in the index of terms.

CREATE OR REPLACE FUNCTION features.similarity(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("similarity") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    {{ generate.without_jit("similarity") }}
    SELECT {{ generate.select("similarity") }}
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN LATERAL (
        SELECT
            (
                SELECT round(sum(v.x::double precision * v.y)::numeric, 4)::double precision
                FROM (SELECT unnest(a.vector) AS x, unnest(b.vector) AS y) AS v
            ) AS sim_cosine,
            {% for direction, member, class in (("forward", "x", "y"), ("reverse", "y", "x")) %}
                (
                    SELECT coalesce(sum(h.sentences), 0)::integer FROM store.hearst_pairs AS h
                    WHERE
                        h.member = any(named.{{ member }}) AND h.class = any(named.{{ class }})
                        AND {{ generate.in_force("h.source_id") }}
                ) AS sim_member_{{ direction }},
            {% endfor %}
            engine.ratio(1, array_position(a.neighbour_ids, b.term_id)) AS sim_rank_forward,
            engine.ratio(1, array_position(b.neighbour_ids, a.term_id)) AS sim_rank_reverse,
            engine.indicator((a.is_whole AND b.is_whole) IS TRUE) AS sim_whole,
            engine.indicator((named.x_id = named.y_id) IS TRUE) AS sim_same_term,
            (
                SELECT engine.indicator(count(*) > 0) FROM store.abbreviations AS d
                WHERE
                    (
                        (d.abbreviation = any(named.x) AND d.long_form = any(named.y))
                        OR (d.abbreviation = any(named.y) AND d.long_form = any(named.x))
                    )
                    AND {{ generate.in_force("d.source_id") }}
            ) AS sim_abbreviation
        FROM engine.normal_pair(x, y, NULL, NULL) AS p
        CROSS JOIN
            LATERAL (
                SELECT
                    x_term.id AS x_id,
                    y_term.id AS y_id,
                    engine.stored_names(p.x, x_term.term) AS x,
                    engine.stored_names(p.y, y_term.term) AS y
                FROM (VALUES (1)) AS always (n)
                LEFT JOIN engine.term_of(p.x) AS x_term ON TRUE
                LEFT JOIN engine.term_of(p.y) AS y_term ON TRUE
                LIMIT ALL
            ) AS named
        LEFT JOIN LATERAL engine.term_vector(p.x) AS a ON TRUE
        LEFT JOIN LATERAL engine.term_vector(p.y) AS b ON TRUE
        WHERE p.complete AND {{ generate.has_source("terms") }}
    ) AS similarity ON TRUE
    LIMIT 1;
END;
{{ generate.comment_on_group("similarity") }};
