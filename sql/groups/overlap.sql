-- The overlap group: how the sides' words match. See sql/core/word_matching.sql.

{% set negation = "'((^| )(no|not|cannot|never|nobody|nothing|without)|n[''’]t)( |$)'" %}

CREATE OR REPLACE FUNCTION features.overlap(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("overlap") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("overlap") }}
    FROM engine.normal_pair(x, y, NULL, NULL) AS p
    LEFT JOIN LATERAL (
        SELECT
            cardinality(a.words) AS lap_content_x,
            cardinality(b.words) AS lap_content_y,
            cardinality(only_x.words) AS lap_only_x,
            cardinality(only_y.words) AS lap_only_y,
            cardinality(only_x.words) - cardinality(only_y.words) AS lap_only_diff,
            1 - engine.ratio(cardinality(only_x.words), cardinality(a.words)) AS lap_matched_x,
            1 - engine.ratio(cardinality(only_y.words), cardinality(b.words)) AS lap_matched_y,
            engine.indicator(
                engine.matches_any(
                    a.words[cardinality(a.words)], a.stems[cardinality(a.stems)],
                    b.words[cardinality(b.words):], b.stems[cardinality(b.stems):]
                )
            ) AS lap_same_last,
            engine.indicator(a.words[cardinality(a.words)] <> all(only_x.words)) AS lap_last_x_in_y,
            engine.indicator(b.words[cardinality(b.words)] <> all(only_y.words)) AS lap_last_y_in_x,
            engine.indicator(split_part(p.x, ' ', 1) = split_part(p.y, ' ', 1)) AS lap_same_first,
            engine.indicator(engine.is_preposition(split_part(p.x, ' ', 1))) AS lap_preposition_x,
            engine.indicator(engine.is_preposition(split_part(p.y, ' ', 1))) AS lap_preposition_y,
            engine.indicator(a.numbers IS NOT NULL) AS lap_number_x,
            engine.indicator(b.numbers IS NOT NULL) AS lap_number_y,
            engine.indicator(a.numbers @> b.numbers AND b.numbers @> a.numbers) AS lap_same_numbers,
            engine.indicator(
                (p.x COLLATE "C" ~ {{ negation }}) <> (p.y COLLATE "C" ~ {{ negation }})
            ) AS lap_negation,
            prefix.characters AS lap_prefix,
            suffix.characters AS lap_suffix
        FROM engine.content_words(p.x) AS a
        CROSS JOIN engine.content_words(p.y) AS b
        CROSS JOIN engine.unmatched(a.words, a.stems, b.words, b.stems) AS only_x
        CROSS JOIN engine.unmatched(b.words, b.stems, a.words, a.stems) AS only_y
        CROSS JOIN engine.shared_start(p.x, p.y) AS prefix
        CROSS JOIN engine.shared_start(reverse(p.x), reverse(p.y)) AS suffix
        LIMIT ALL
    ) AS overlap ON p.complete;
END;
{{ generate.comment_on_group("overlap") }};
