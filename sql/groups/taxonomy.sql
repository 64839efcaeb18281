-- The taxonomy group: where the sides stand in WordNet's hierarchy, and what their glosses share.

CREATE OR REPLACE FUNCTION features.taxonomy(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("taxonomy") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("taxonomy") }}
    FROM engine.normal_pair(x, y, NULL, NULL) AS p
    LEFT JOIN LATERAL (
        SELECT
            common.nearest[3] AS tax_steps_x,
            common.nearest[4] AS tax_steps_y,
            -common.nearest[2] AS tax_depth,
            common.nearest[5] AS tax_sense_x,
            common.nearest[6] AS tax_sense_y,
            coalesce(common.wu_palmer, 0) AS tax_wu_palmer,
            coalesce(common.wu_palmer_first, 0) AS tax_wu_palmer_first,
            engine.indicator(coalesce(common.siblings, FALSE)) AS tax_siblings,
            common.forward_steps AS tax_forward_steps,
            common.reverse_steps AS tax_reverse_steps,
            engine.indicator(icount(a.ancestor_ids & b.whole_ids) > 0) AS tax_x_has_part,
            engine.indicator(icount(b.ancestor_ids & a.whole_ids) > 0) AS tax_y_has_part,
            a.depth AS tax_depth_x,
            b.depth AS tax_depth_y,
            a.senses[1] AS tax_senses_x_n,
            a.senses[2] AS tax_senses_x_v,
            a.senses[3] AS tax_senses_x_a,
            a.senses[4] AS tax_senses_x_r,
            b.senses[1] AS tax_senses_y_n,
            b.senses[2] AS tax_senses_y_v,
            b.senses[3] AS tax_senses_y_a,
            b.senses[4] AS tax_senses_y_r,
            gloss.shared AS tax_gloss_shared,
            engine.ratio(
                gloss.shared, icount(a.gloss_ids) + icount(b.gloss_ids) - gloss.shared
            ) AS tax_gloss_overlap,
            engine.indicator(icount(a.gloss_ids & b.form_ids) > 0) AS tax_y_defines_x,
            engine.indicator(icount(b.gloss_ids & a.form_ids) > 0) AS tax_x_defines_y
        FROM engine.taxonomy_side(p.x) AS a
        CROSS JOIN engine.taxonomy_side(p.y) AS b
        CROSS JOIN LATERAL (SELECT icount(a.gloss_ids & b.gloss_ids) AS shared LIMIT ALL) AS gloss
        CROSS JOIN
            LATERAL (
                SELECT
                    -- Arrays compare item by item: the fewest steps win, then the greatest depth.
                    min(ARRAY[
                        c.x_steps + c.y_steps, -c.depth, c.x_steps, c.y_steps, c.x_sense, c.y_sense
                    ]) AS nearest,
                    max(c.wu_palmer) AS wu_palmer,
                    max(c.wu_palmer) FILTER (WHERE c.x_sense = 1 AND c.y_sense = 1)
                        AS wu_palmer_first,
                    bool_or(c.x_steps = 1 AND c.y_steps = 1) AS siblings,
                    min(c.x_steps) FILTER (WHERE c.y_steps = 0) AS forward_steps,
                    min(c.y_steps) FILTER (WHERE c.x_steps = 0) AS reverse_steps
                FROM
                    engine.common_hypernyms(a.ancestor_ids, b.ancestor_ids, a.places, b.places) AS c
            ) AS common
        WHERE {{ generate.has_source("wordnet") }}
        LIMIT ALL
    ) AS taxonomy ON p.complete;
END;
{{ generate.comment_on_group("taxonomy") }};
