-- The alignment group: the wordnet and taxonomy groups, word by word.

{# A sum over the pairs of unmatched words, and a value for the pair of last words. #}
{% macro total(value) -%}
    coalesce(sum({{ value }}) FILTER (WHERE c.is_unmatched), 0)::integer
{%- endmacro %}
{% macro of_last(value) -%}
    max({{ value }}) FILTER (WHERE c.is_last)
{%- endmacro %}

-- Every pair of the sides' last eight unmatched words, and the pair of their last content words.
-- That is usually one of the others, and is then looked up only once.
CREATE OR REPLACE FUNCTION engine.compared_words(
    only_x text[], only_y text[], last_x text, last_y text
)
RETURNS TABLE (
    word_x text, word_y text, place_x integer, place_y integer,
    is_unmatched boolean, is_last boolean
)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        only_x[of_x.place] AS word_x,
        only_y[of_y.place] AS word_y,
        of_x.place AS place_x,
        of_y.place AS place_y,
        TRUE AS is_unmatched,
        only_x[of_x.place] = last_x AND only_y[of_y.place] = last_y AS is_last
    FROM (
        SELECT generate_series(cardinality(only_x), greatest(cardinality(only_x) - 7, 1), -1)
    ) AS of_x (place)
    CROSS JOIN (
        SELECT generate_series(cardinality(only_y), greatest(cardinality(only_y) - 7, 1), -1)
    ) AS of_y (place)
    UNION ALL
    SELECT
        last_x AS word_x,
        last_y AS word_y,
        NULL AS place_x,
        NULL AS place_y,
        FALSE AS is_unmatched,
        TRUE AS is_last
    WHERE last_x <> all(only_x) OR last_y <> all(only_y)
    -- The limit is never passed. Without it, the planner expects a million rows.
    LIMIT 65;
END;

CREATE OR REPLACE FUNCTION features.alignment(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("alignment") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("alignment") }}
    FROM engine.normal_pair(x, y, NULL, NULL) AS p
    LEFT JOIN LATERAL (
        SELECT
            links.align_equivalent,
            links.align_forward,
            links.align_reverse,
            links.align_opposite,
            links.align_derived,
            links.align_part,
            links.align_siblings,
            links.align_defines,
            links.align_wu_palmer,
            cardinality(only_x.words) - links.linked_x AS align_left_x,
            cardinality(only_y.words) - links.linked_y AS align_left_y,
            links.align_last_wu_palmer,
            links.align_last_forward_steps,
            links.align_last_reverse_steps,
            engine.ratio(links.nouns_x, links.senses_x) AS align_nouns_x,
            engine.ratio(links.nouns_y, links.senses_y) AS align_nouns_y,
            engine.ratio(links.verbs_x, links.senses_x) AS align_verbs_x,
            engine.ratio(links.verbs_y, links.senses_y) AS align_verbs_y
        FROM engine.content_words(p.x) AS a
        CROSS JOIN engine.content_words(p.y) AS b
        CROSS JOIN engine.unmatched(a.words, a.stems, b.words, b.stems) AS only_x
        CROSS JOIN engine.unmatched(b.words, b.stems, a.words, a.stems) AS only_y
        CROSS JOIN
            LATERAL (
                SELECT
                    {{ total("w.wn_equivalent_any") }} AS align_equivalent,
                    {{ total("w.wn_forward_any") }} AS align_forward,
                    {{ total("w.wn_reverse_any") }} AS align_reverse,
                    {{ total("w.wn_opposite_any") }} AS align_opposite,
                    {{ total("kin.derived") }} AS align_derived,
                    {{ total("t.tax_x_has_part | t.tax_y_has_part") }} AS align_part,
                    {{ total("t.tax_siblings") }} AS align_siblings,
                    {{ total("t.tax_x_defines_y | t.tax_y_defines_x") }} AS align_defines,
                    max(t.tax_wu_palmer_first) FILTER (WHERE c.is_unmatched) AS align_wu_palmer,
                    count(DISTINCT c.place_x) FILTER (WHERE pair.linked)::integer AS linked_x,
                    count(DISTINCT c.place_y) FILTER (WHERE pair.linked)::integer AS linked_y,
                    {{ of_last("t.tax_wu_palmer_first") }} AS align_last_wu_palmer,
                    {{ of_last("t.tax_forward_steps") }} AS align_last_forward_steps,
                    {{ of_last("t.tax_reverse_steps") }} AS align_last_reverse_steps,
                    {{ of_last("t.tax_senses_x_n") }} AS nouns_x,
                    {{ of_last("t.tax_senses_y_n") }} AS nouns_y,
                    {{ of_last("t.tax_senses_x_v") }} AS verbs_x,
                    {{ of_last("t.tax_senses_y_v") }} AS verbs_y,
                    {{ of_last("senses.of_x") }} AS senses_x,
                    {{ of_last("senses.of_y") }} AS senses_y
                FROM
                    engine.compared_words(
                        only_x.words, only_y.words,
                        a.words[cardinality(a.words)], b.words[cardinality(b.words)]
                    ) AS c
                CROSS JOIN engine.wordnet_side(c.word_x) AS wx
                CROSS JOIN engine.wordnet_side(c.word_y) AS wy
                CROSS JOIN
                    engine.wordnet(
                        wx.parts_of_speech, wy.parts_of_speech, wx.x_keys, wy.y_keys
                    ) AS w
                CROSS JOIN
                    engine.wordnet(
                        wy.parts_of_speech, wx.parts_of_speech, wy.x_keys, wx.y_keys
                    ) AS back
                CROSS JOIN features.taxonomy(c.word_x, c.word_y) AS t
                CROSS JOIN
                    LATERAL (
                        SELECT
                            t.tax_senses_x_n + t.tax_senses_x_v
                            + t.tax_senses_x_a + t.tax_senses_x_r AS of_x,
                            t.tax_senses_y_n + t.tax_senses_y_v
                            + t.tax_senses_y_a + t.tax_senses_y_r AS of_y
                    ) AS senses
                CROSS JOIN
                    LATERAL (
                        SELECT
                            w.wn_derivation_any | back.wn_derivation_any
                            | w.wn_pertainym_any | back.wn_pertainym_any
                            | w.wn_similar_to_any | back.wn_similar_to_any AS derived
                    ) AS kin
                CROSS JOIN LATERAL (
                    SELECT
                        1 IN (w.wn_equivalent_any, w.wn_forward_any, w.wn_reverse_any, kin.derived)
                            AS linked
                ) AS pair
            ) AS links
        WHERE {{ generate.has_source("wordnet") }}
        LIMIT ALL
    ) AS alignment ON p.complete;
END;
{{ generate.comment_on_group("alignment") }};
