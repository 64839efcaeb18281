-- The alignment group: the wordnet and taxonomy groups, word by word.

CREATE OR REPLACE FUNCTION features.alignment(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("alignment") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT alignment.*
    FROM engine.normal_pair(x, y, NULL, NULL) AS p
    LEFT JOIN LATERAL (
        SELECT
            links.equivalent,
            links.forward,
            links.backward,
            links.opposite,
            links.derived,
            links.part,
            links.siblings,
            links.defines,
            links.wu_palmer,
            cardinality(only_x.words) - links.linked_x AS left_x,
            cardinality(only_y.words) - links.linked_y AS left_y,
            ends.tax_wu_palmer_first,
            ends.tax_forward_steps,
            ends.tax_reverse_steps,
        {% for pos in "nv" %}
        {% for side in "xy" %}
            engine.ratio(
                ends.tax_senses_{{ side }}_{{ pos }},
                ends.tax_senses_{{ side }}_n + ends.tax_senses_{{ side }}_v
                + ends.tax_senses_{{ side }}_a + ends.tax_senses_{{ side }}_r
            ) AS {{ side }}_{{ pos }}{{ "" if loop.last and pos == "v" else "," }}
        {% endfor %}
        {% endfor %}
        FROM engine.content_words(p.x) AS a
        CROSS JOIN engine.content_words(p.y) AS b
        CROSS JOIN engine.unmatched(a.words, a.stems, b.stems) AS only_x
        CROSS JOIN engine.unmatched(b.words, b.stems, a.stems) AS only_y
        CROSS JOIN
            features.taxonomy(
                a.words[cardinality(a.words)], b.words[cardinality(b.words)]
            ) AS ends
        CROSS JOIN
            LATERAL (
                SELECT
                    coalesce(sum(w.wn_equivalent_any), 0)::integer AS equivalent,
                    coalesce(sum(w.wn_forward_any), 0)::integer AS forward,
                    coalesce(sum(w.wn_reverse_any), 0)::integer AS backward,
                    coalesce(sum(w.wn_opposite_any), 0)::integer AS opposite,
                    coalesce(sum(kin.derived), 0)::integer AS derived,
                    coalesce(sum(t.tax_x_has_part | t.tax_y_has_part), 0)::integer AS part,
                    coalesce(sum(t.tax_siblings), 0)::integer AS siblings,
                    coalesce(sum(t.tax_x_defines_y | t.tax_y_defines_x), 0)::integer AS defines,
                    max(t.tax_wu_palmer_first) AS wu_palmer,
                {% for side in "xy" %}
                    count(DISTINCT of_{{ side }}.place) FILTER (
                        WHERE 1 IN (
                            w.wn_equivalent_any, w.wn_forward_any, w.wn_reverse_any, kin.derived
                        )
                    )::integer AS linked_{{ side }}{{ "" if loop.last else "," }}
                {% endfor %}
                FROM
                    unnest(only_x.words[cardinality(only_x.words) - 7:])
                    WITH ORDINALITY AS of_x (word, place)
                CROSS JOIN
                    unnest(only_y.words[cardinality(only_y.words) - 7:])
                    WITH ORDINALITY AS of_y (word, place)
                CROSS JOIN features.wordnet(of_x.word, of_y.word) AS w
                CROSS JOIN features.wordnet(of_y.word, of_x.word) AS back
                CROSS JOIN features.taxonomy(of_x.word, of_y.word) AS t
                CROSS JOIN LATERAL (
                    SELECT
                        w.wn_derivation_any | w.wn_pertainym_any | back.wn_pertainym_any
                        | w.wn_similar_to_any AS derived
                ) AS kin
            ) AS links
        WHERE EXISTS (SELECT 1 FROM store.sources AS s WHERE s.kind = 'wordnet')
        LIMIT ALL
    ) AS alignment ON p.complete;
END;
{{ generate.comment_on_group("alignment") }};
