-- The lexical group: how the two sides are spelt and tagged.

-- A phrase's distinct characters, and its characters keyed by position, as sets for intarray.
CREATE OR REPLACE FUNCTION engine.lexical_side(phrase text)
RETURNS TABLE (letters integer[], placed integer[]) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        uniq(sort(array_agg(c.code))) AS letters,
        array_agg(c.place << 21 | c.code) AS placed
    FROM (
        SELECT
            ascii(unnest(string_to_array(phrase, NULL))) AS code,
            generate_series(1, length(phrase)) AS place
    ) AS c;
END;

CREATE OR REPLACE FUNCTION engine.lexical(
    x text, y text, tags_x text, tags_y text,
    x_letters integer[], y_letters integer[], x_placed integer[], y_placed integer[]
)
RETURNS TABLE ({{ generate.declare("lexical") }}) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("lexical") }}
    FROM (
        SELECT
            engine.indicator(n.x_words = 1 AND n.y_words = 1) AS lex_lexical,
            engine.indicator(n.x_words > 1 AND n.y_words > 1) AS lex_phrase,
            engine.indicator(strpos(y, x) > 0) AS lex_xiny,
            engine.indicator(strpos(x, y) > 0) AS lex_yinx,
            engine.indicator(tags_x = tags_y) AS lex_poseq,
            engine.indicator(ascii(tags_x) = ascii(tags_y))
            * engine.indicator(n.x_words = 1 AND n.y_words = 1) AS lex_coarseposeq,
            CASE
                WHEN tags_x IS NOT NULL AND tags_y IS NOT NULL THEN (
                    SELECT count(DISTINCT t.tag COLLATE "C")::integer
                    FROM string_to_table(tags_x, ' ') AS t (tag)
                    WHERE t.tag = any(string_to_array(tags_y, ' '))
                )
            END AS lex_posoverlap,
            n.x_words AS lex_len_x,
            n.y_words AS lex_len_y,
            levenshtein(x, y) AS lex_levenshtein,
            n.shared_letters
            / (icount(x_letters) + icount(y_letters) - n.shared_letters) AS lex_jaccard,
            -- Past the shorter side's end, only the longer side's spaces match the padding.
            n.shorter - icount(x_placed & y_placed) + length(
                replace(substr(x, n.shorter + 1) || substr(y, n.shorter + 1), ' ', '')
            ) AS lex_hamming
        FROM (
            SELECT
                engine.word_count(x) AS x_words,
                engine.word_count(y) AS y_words,
                icount(x_letters & y_letters)::double precision AS shared_letters,
                least(icount(x_placed), icount(y_placed)) AS shorter
            LIMIT ALL
        ) AS n
    ) AS lexical;
END;

-- The names of the group's sparse features. Each has the value 1.
CREATE OR REPLACE FUNCTION engine.lexical_indicators(
    x_stand_in text, y_stand_in text, tags_x text, tags_y text
)
RETURNS text[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN array_remove(
    ARRAY[
        'words=' || x_stand_in, 'words=' || nullif(y_stand_in, x_stand_in),
        'words_x=' || x_stand_in, 'words_y=' || y_stand_in,
        'tags_x=' || tags_x, 'tags_y=' || tags_y
    ],
    NULL
);

CREATE OR REPLACE FUNCTION features.lexical(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("lexical") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    {{ generate.without_jit("lexical") }}
    SELECT {{ generate.select("lexical") }}
    FROM engine.normal_pair(x, y, tags_x, tags_y) AS p
    LEFT JOIN (
        engine.lexical_side(p.x) AS a
        CROSS JOIN engine.lexical_side(p.y) AS b
        CROSS JOIN engine.lexical(
            p.x, p.y, p.tags_x, p.tags_y, a.letters, b.letters, a.placed, b.placed
        ) AS lexical
    ) ON p.complete
    LIMIT 1;
END;
{{ generate.comment_on_group("lexical") }};
