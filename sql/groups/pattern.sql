-- The pattern group. core/occurrences.sql finds the sides, and core/paths.sql the paths between.

CREATE OR REPLACE FUNCTION engine.pattern(
    x_words integer[], y_words integer[], x_sentences integer[], y_sentences integer[],
    with_paths boolean, in_batch boolean
)
RETURNS TABLE (
    {{ generate.declare("pattern") }},
    path_sources integer[], path_texts text[], path_sentences integer[]
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        {{ generate.select("pattern") }},
        pattern.path_sources,
        pattern.path_texts,
        pattern.path_sentences
    FROM (
        SELECT
            engine.indicator(x_words IS NULL) AS pat_x_unseen,
            engine.indicator(y_words IS NULL) AS pat_y_unseen,
            engine.indicator(shared.ids IS NOT NULL AND coalesce(found.sentences, 0) = 0)
                AS pat_never_together,
            coalesce(found.sentences, 0) AS pat_sentences,
            coalesce(found.paths, 0) AS pat_paths,
            found.path_sources,
            found.path_texts,
            found.path_sentences
        FROM (SELECT x_sentences & y_sentences AS ids LIMIT ALL) AS shared
        LEFT JOIN LATERAL (
            SELECT t.*
            FROM engine.meetings(x_words, y_words, shared.ids, with_paths) AS t
            WHERE in_batch AND icount(shared.ids) > 0
            UNION ALL
            SELECT t.*
            FROM engine.meetings_apart(x_words, y_words, shared.ids, with_paths) AS t
            WHERE NOT in_batch AND icount(shared.ids) > 0
            LIMIT ALL
        ) AS found ON TRUE
        WHERE coalesce(x_words, y_words) IS NOT NULL OR {{ generate.has_source("corpus") }}
        LIMIT ALL
    ) AS pattern;
END;

CREATE OR REPLACE FUNCTION engine.pair_pattern(x text, y text, with_paths boolean)
RETURNS TABLE (
    {{ generate.declare("pattern") }},
    path_sources integer[], path_texts text[], path_sentences integer[]
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        {{ generate.select("pattern") }},
        pattern.path_sources,
        pattern.path_texts,
        pattern.path_sentences
    FROM engine.normal_pair(x, y, NULL, NULL) AS p
    LEFT JOIN (
        engine.pattern_side(p.x) AS a
        CROSS JOIN engine.pattern_side(p.y) AS b
        CROSS JOIN engine.pattern(
            a.word_ids, b.word_ids, a.sentence_ids, b.sentence_ids, with_paths, FALSE
        ) AS pattern
    ) ON p.complete;
END;

CREATE OR REPLACE FUNCTION features.pattern(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("pattern") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("pattern") }} FROM engine.pair_pattern(x, y, FALSE) AS pattern;
END;
{{ generate.comment_on_group("pattern") }};

CREATE OR REPLACE FUNCTION features.paths(x text, y text)
RETURNS TABLE (path text, sentences integer) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        found.path,
        sum(found.sentences)::integer AS sentences
    FROM (
        SELECT
            unnest(p.path_texts) COLLATE "C" AS path,
            unnest(p.path_sentences) AS sentences
        FROM engine.pair_pattern(x, y, TRUE) AS p
    ) AS found
    GROUP BY found.path
    ORDER BY sum(found.sentences) DESC, found.path ASC;
END;
COMMENT ON FUNCTION features.paths(text, text) IS
'The dependency paths from x to y, commonest first, with the number of sentences that have each.';
