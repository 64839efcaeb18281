-- The alignment group: the wordnet and taxonomy groups, word by word.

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
            ends.tax_wu_palmer_first AS align_last_wu_palmer,
            ends.tax_forward_steps AS align_last_forward_steps,
            ends.tax_reverse_steps AS align_last_reverse_steps,
            engine.ratio(ends.tax_senses_x_n, senses.of_x) AS align_nouns_x,
            engine.ratio(ends.tax_senses_y_n, senses.of_y) AS align_nouns_y,
            engine.ratio(ends.tax_senses_x_v, senses.of_x) AS align_verbs_x,
            engine.ratio(ends.tax_senses_y_v, senses.of_y) AS align_verbs_y
        FROM engine.content_words(p.x) AS a
        CROSS JOIN engine.content_words(p.y) AS b
        CROSS JOIN engine.unmatched(a.words, a.stems, b.words, b.stems) AS only_x
        CROSS JOIN engine.unmatched(b.words, b.stems, a.words, a.stems) AS only_y
        CROSS JOIN
            features.taxonomy(
                a.words[cardinality(a.words)], b.words[cardinality(b.words)]
            ) AS ends
        CROSS JOIN
            LATERAL (
                SELECT
                    ends.tax_senses_x_n + ends.tax_senses_x_v
                    + ends.tax_senses_x_a + ends.tax_senses_x_r AS of_x,
                    ends.tax_senses_y_n + ends.tax_senses_y_v
                    + ends.tax_senses_y_a + ends.tax_senses_y_r AS of_y
            ) AS senses
        CROSS JOIN
            LATERAL (
                SELECT
                    coalesce(sum(w.wn_equivalent_any), 0)::integer AS align_equivalent,
                    coalesce(sum(w.wn_forward_any), 0)::integer AS align_forward,
                    coalesce(sum(w.wn_reverse_any), 0)::integer AS align_reverse,
                    coalesce(sum(w.wn_opposite_any), 0)::integer AS align_opposite,
                    coalesce(sum(kin.derived), 0)::integer AS align_derived,
                    coalesce(sum(t.tax_x_has_part | t.tax_y_has_part), 0)::integer AS align_part,
                    coalesce(sum(t.tax_siblings), 0)::integer AS align_siblings,
                    coalesce(sum(t.tax_x_defines_y | t.tax_y_defines_x), 0)::integer
                        AS align_defines,
                    max(t.tax_wu_palmer_first) AS align_wu_palmer,
                    count(DISTINCT of_x.place) FILTER (WHERE pair.linked)::integer AS linked_x,
                    count(DISTINCT of_y.place) FILTER (WHERE pair.linked)::integer AS linked_y
                -- Every pair of the sides' last eight unmatched words.
                FROM
                    unnest(only_x.words[cardinality(only_x.words) - 7:])
                    WITH ORDINALITY AS of_x (word, place)
                CROSS JOIN
                    unnest(only_y.words[cardinality(only_y.words) - 7:])
                    WITH ORDINALITY AS of_y (word, place)
                CROSS JOIN engine.wordnet_side(of_x.word) AS wx
                CROSS JOIN engine.wordnet_side(of_y.word) AS wy
                CROSS JOIN
                    engine.wordnet(
                        wx.parts_of_speech, wy.parts_of_speech, wx.x_keys, wy.y_keys
                    ) AS w
                CROSS JOIN
                    engine.wordnet(
                        wy.parts_of_speech, wx.parts_of_speech, wy.x_keys, wx.y_keys
                    ) AS back
                CROSS JOIN features.taxonomy(of_x.word, of_y.word) AS t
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
        WHERE EXISTS (SELECT 1 FROM engine.wordnet_source())
        LIMIT ALL
    ) AS alignment ON p.complete;
END;
{{ generate.comment_on_group("alignment") }};
