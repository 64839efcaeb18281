-- The overlap group, and the matching of words that the alignment group builds on.

{% set prepositions = (
    "about,above,across,after,against,along,amid,among,around,as,at,before,behind,below,beside,"
    "between,by,down,during,for,from,in,inside,into,near,next,of,off,on,onto,out,outside,over,"
    "through,to,toward,towards,under,up,upon,with,within"
) %}
{% set others = (
    "a,an,the,some,its,his,her,their,''s,and,or,is,are,was,were,be,been,being,has,have"
) %}
{% set numbers = "one,two,three,four,five,six,seven,eight,nine,ten,eleven,twelve" %}

-- Always one row. Numbers become digits. A side of function words alone keeps them all.
CREATE OR REPLACE FUNCTION engine.content_words(phrase text)
RETURNS TABLE (words text[], stems text[], numbers text[]) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        coalesce(array_agg(w.word) FILTER (WHERE w.is_content), array_agg(w.word)),
        coalesce(array_agg(w.stem) FILTER (WHERE w.is_content), array_agg(w.stem)),
        array_agg(w.word) FILTER (WHERE w.word COLLATE "C" ~ '^[0-9]')
    FROM (
        SELECT
            listed.word,
            CASE
                WHEN listed.word COLLATE "C" ~ '^[0-9]' THEN listed.word
                ELSE left(regexp_replace(listed.word COLLATE "C", '(...)s$', '\1'), 5)
            END AS stem,
            listed.word <> all('{{ "{" ~ prepositions ~ "," ~ others ~ "}" }}'::text[])
            AND listed.word COLLATE "C" !~ '^[[:punct:]]+$' AS is_content
        FROM (
            SELECT
                coalesce(
                    array_position('{{ "{" ~ numbers ~ "}" }}'::text[], given.word)::text,
                    given.word
                ) AS word
            FROM (SELECT unnest(string_to_array(phrase, ' ')) AS word) AS given
            LIMIT ALL
        ) AS listed
        LIMIT ALL
    ) AS w;
END;

CREATE OR REPLACE FUNCTION engine.unmatched(words text[], stems text[], other_stems text[])
RETURNS TABLE (words text[]) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce(array_agg(own.word), '{}')
    FROM (SELECT unnest(words) AS word, unnest(stems) AS stem) AS own
    WHERE own.stem <> all(other_stems);
END;

CREATE OR REPLACE FUNCTION engine.shared_start(x text, y text)
RETURNS TABLE (characters integer) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT count(*)::integer
    FROM (SELECT generate_series(1, least(length(x), length(y))) AS n) AS prefix
    WHERE left(x, prefix.n) = left(y, prefix.n);
END;

CREATE OR REPLACE FUNCTION features.overlap(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("overlap") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT overlap.*
    FROM engine.normal_pair(x, y, NULL, NULL) AS p
    LEFT JOIN LATERAL (
        SELECT
            cardinality(a.words) AS content_x,
            cardinality(b.words) AS content_y,
            cardinality(only_x.words) AS only_x,
            cardinality(only_y.words) AS only_y,
            cardinality(only_x.words) - cardinality(only_y.words) AS only_diff,
            1 - engine.ratio(cardinality(only_x.words), cardinality(a.words)) AS matched_x,
            1 - engine.ratio(cardinality(only_y.words), cardinality(b.words)) AS matched_y,
            engine.indicator(
                a.stems[cardinality(a.stems)] = b.stems[cardinality(b.stems)]
            ) AS same_last,
            engine.indicator(a.stems[cardinality(a.stems)] = any(b.stems)) AS last_x_in_y,
            engine.indicator(b.stems[cardinality(b.stems)] = any(a.stems)) AS last_y_in_x,
            engine.indicator(split_part(p.x, ' ', 1) = split_part(p.y, ' ', 1)) AS same_first,
            {% for side in "xy" %}
                engine.indicator(
                    split_part(p.{{ side }}, ' ', 1)
                    = any('{{ "{" ~ prepositions ~ "}" }}'::text[])
                ) AS preposition_{{ side }},
            {% endfor %}
            engine.indicator(a.numbers IS NOT NULL) AS number_x,
            engine.indicator(b.numbers IS NOT NULL) AS number_y,
            engine.indicator(a.numbers @> b.numbers AND b.numbers @> a.numbers) AS same_numbers,
            engine.indicator(
                (a.words && '{no,not,n''t,never,nobody,nothing,without}'::text[])
                <> (b.words && '{no,not,n''t,never,nobody,nothing,without}'::text[])
            ) AS negation,
            prefix.characters AS prefix,
            suffix.characters AS suffix
        FROM engine.content_words(p.x) AS a
        CROSS JOIN engine.content_words(p.y) AS b
        CROSS JOIN engine.unmatched(a.words, a.stems, b.stems) AS only_x
        CROSS JOIN engine.unmatched(b.words, b.stems, a.stems) AS only_y
        CROSS JOIN engine.shared_start(p.x, p.y) AS prefix
        CROSS JOIN engine.shared_start(reverse(p.x), reverse(p.y)) AS suffix
        LIMIT ALL
    ) AS overlap ON p.complete;
END;
{{ generate.comment_on_group("overlap") }};
