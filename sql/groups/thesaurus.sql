-- The thesaurus group. core/thesauri.sql finds the concepts and the chains.

CREATE OR REPLACE FUNCTION features.thesaurus(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("thesaurus") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    {{ generate.without_jit("thesaurus") }}
    SELECT {{ generate.select("thesaurus") }}
    FROM engine.normal_pair(x, y, NULL, NULL) AS p
    LEFT JOIN LATERAL (
        SELECT
            (SELECT count(*)::integer FROM engine.concepts_named(p.x)) AS thes_concepts_x,
            (SELECT count(*)::integer FROM engine.concepts_named(p.y)) AS thes_concepts_y,
            engine.indicator('synonym' = any(stated.relations)) AS thes_synonym,
            engine.indicator('broader' = any(stated.relations)) AS thes_forward,
            engine.indicator('narrower' = any(stated.relations)) AS thes_reverse,
            stated.forward_steps AS thes_forward_steps,
            stated.reverse_steps AS thes_reverse_steps,
            engine.indicator('opposite' = any(stated.relations)) AS thes_opposite,
            engine.indicator('related' = any(stated.relations)) AS thes_related,
            engine.indicator(EXISTS (
                SELECT 1
                FROM engine.concepts_named(p.x) AS a
                INNER JOIN engine.concepts_named(p.y) AS b
                    ON a.source_id = b.source_id AND a.concept <> b.concept
                WHERE
                    array(
                        SELECT above.concept
                        FROM engine.concepts_reached(a.source_id, a.concept, 'broader', 1) AS above
                    ) && array(
                        SELECT above.concept
                        FROM engine.concepts_reached(b.source_id, b.concept, 'broader', 1) AS above
                    )
            )) AS thes_siblings
        FROM (
            SELECT
                coalesce(array_agg(s.relation), '{}') AS relations,
                min(s.steps) FILTER (WHERE s.relation = 'broader') AS forward_steps,
                min(s.steps) FILTER (WHERE s.relation = 'narrower') AS reverse_steps
            FROM engine.thesaurus_statements(p.x, p.y) AS s
        ) AS stated
        WHERE {{ generate.has_source("thesaurus") }}
        LIMIT ALL
    ) AS thesaurus ON p.complete
    LIMIT 1;
END;
{{ generate.comment_on_group("thesaurus") }};
