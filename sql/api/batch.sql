-- The thesis's six groups for many pairs. Each distinct phrase's side is computed once.

-- One row for each pair of the arrays, in no fixed order. Groups not chosen cost nothing.
-- `sparse` names those of the chosen groups whose sparse features are wanted too.
-- Splits and labels only pass through, which is quicker than joining them to such wide rows.
CREATE OR REPLACE FUNCTION engine.batch(
    xs text[], ys text[], tags_xs text[], tags_ys text[],
    chosen text[], sparse text[], min_count integer,
    splits text[] DEFAULT NULL, labels text[] DEFAULT NULL
)
RETURNS TABLE (
    place bigint, x text, y text, tags_x text, tags_y text, split text, label text,
    phrase_x text, phrase_y text, normal_tags_x text, normal_tags_y text,
    sparse_names text[], sparse_values double precision[],
    path_sources integer[], path_texts text[], path_sentences integer[],
    {{ generate.declare() }}
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH sides AS MATERIALIZED (
        SELECT
            p.*,
            l.*,
            w.*,
            d.*,
            o.*,
            t.*
        FROM (
            SELECT
                normal.*,
                engine.stand_in(normal.phrase) AS stand_in
            FROM (
                SELECT
                    distinct_phrases.given,
                    engine.phrase(distinct_phrases.given) AS phrase
                FROM (
                    -- Sorted like the indexes, so that consecutive look-ups share pages.
                    SELECT u.given FROM (SELECT DISTINCT unnest(xs || ys) AS given) AS u
                    ORDER BY u.given COLLATE "C"
                ) AS distinct_phrases
                LIMIT ALL
            ) AS normal
            LIMIT ALL
        ) AS p
        LEFT JOIN engine.lexical_side(p.phrase) AS l ON 'lexical' = any(chosen)
        LEFT JOIN engine.wordnet_side(p.phrase) AS w ON 'wordnet' = any(chosen)
        LEFT JOIN engine.distributional_side(p.stand_in, min_count) AS d
            ON 'distributional' = any(chosen)
        LEFT JOIN engine.pattern_side(p.phrase) AS o ON 'pattern' = any(chosen)
        LEFT JOIN engine.translation_side(p.phrase) AS t ON 'translation' = any(chosen)
    )

    SELECT
        g.place,
        g.x,
        g.y,
        g.tags_x,
        g.tags_y,
        g.split,
        g.label,
        a.phrase AS phrase_x,
        b.phrase AS phrase_y,
        g.normal_tags_x,
        g.normal_tags_y,
        CASE WHEN 'translation' = any(sparse) THEN translation.sparse_names END
        || indicators.names AS sparse_names,
        CASE WHEN 'translation' = any(sparse) THEN translation.sparse_values END
        || array_fill(
            1::double precision, ARRAY[coalesce(cardinality(indicators.names), 0)]
        ) AS sparse_values,
        pattern.path_sources,
        pattern.path_texts,
        pattern.path_sentences,
        {{ generate.select() }}
    FROM (
        SELECT
            given.*,
            engine.tags(given.tags_x) AS normal_tags_x,
            engine.tags(given.tags_y) AS normal_tags_y
        FROM
            unnest(xs, ys, tags_xs, tags_ys, splits, labels) WITH ORDINALITY
                AS given (x, y, tags_x, tags_y, split, label, place)
        LIMIT ALL
    ) AS g
    INNER JOIN sides AS a ON g.x = a.given
    INNER JOIN sides AS b ON g.y = b.given
    LEFT JOIN engine.lexical(
        a.phrase, b.phrase, g.normal_tags_x, g.normal_tags_y,
        a.letters, b.letters, a.placed, b.placed
    ) AS lexical ON 'lexical' = any(chosen)
    LEFT JOIN engine.paraphrase(a.phrase, b.phrase, g.normal_tags_x) AS paraphrase
        ON 'paraphrase' = any(chosen)
    LEFT JOIN engine.distributional({{ generate.vectors("a.", "b.") }}) AS distributional
        ON 'distributional' = any(chosen)
    LEFT JOIN engine.pattern(
        a.word_ids, b.word_ids, a.sentence_ids, b.sentence_ids, 'pattern' = any(sparse), TRUE
    ) AS pattern ON 'pattern' = any(chosen)
    LEFT JOIN engine.translation(a.phrase, b.phrase, a.digests, b.digests, TRUE) AS translation
        ON 'translation' = any(chosen)
    LEFT JOIN LATERAL (
        SELECT
            CASE
                WHEN 'lexical' = any(sparse) THEN engine.lexical_indicators(
                    a.stand_in, b.stand_in, g.normal_tags_x, g.normal_tags_y
                )
            END || CASE
                WHEN pattern.path_texts IS NULL THEN '{}'
                ELSE array(
                    SELECT DISTINCT 'path=' || unnest(pattern.path_texts) COLLATE "C"
                )
            END AS names
        LIMIT ALL
    ) AS indicators ON cardinality(sparse) > 0
    LEFT JOIN engine.wordnet(a.parts_of_speech, b.parts_of_speech, a.x_keys, b.y_keys) AS wordnet
        ON 'wordnet' = any(chosen);
END;
