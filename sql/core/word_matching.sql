-- Matching the words of two phrases, for the overlap and alignment groups.

{% set prepositions = (
    "about,above,across,after,against,along,amid,among,around,as,at,before,behind,below,beside,"
    "between,by,down,during,for,from,in,inside,into,near,next,of,off,on,onto,out,outside,over,"
    "through,to,toward,towards,under,up,upon,with,within"
) %}
{% set others = (
    "a,an,the,some,its,his,her,their,''s,and,or,is,are,was,were,be,been,being,has,have"
) %}
{% set numbers = "one,two,three,four,five,six,seven,eight,nine,ten,eleven,twelve" %}

CREATE OR REPLACE FUNCTION engine.is_preposition(word text)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN word = any('{{ "{" ~ prepositions ~ "}" }}'::text[]);

-- Always one row. Numbers become digits. A phrase of function words alone keeps them all.
-- A word's stem is its first five letters, and a number's is all of it.
CREATE OR REPLACE FUNCTION engine.content_words(phrase text)
RETURNS TABLE (words text[], stems text[], numbers text[]) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        coalesce(array_agg(w.word) FILTER (WHERE w.is_content), array_agg(w.word)) AS words,
        coalesce(array_agg(w.stem) FILTER (WHERE w.is_content), array_agg(w.stem)) AS stems,
        array_agg(w.word) FILTER (WHERE w.word COLLATE "C" ~ '^[0-9]') AS numbers
    FROM (
        SELECT
            listed.word,
            CASE
                WHEN listed.word COLLATE "C" ~ '^[0-9]' THEN listed.word
                ELSE left(listed.word, 5)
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

-- Words match if they share a stem, or if one has three letters or more and the other adds an s.
CREATE OR REPLACE FUNCTION engine.matches_any(word text, stem text, words text[], stems text[])
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN stem = any(stems) OR (
    (
        (word || 's' = any(words) AND length(word) >= 3)
        OR (word LIKE '___%s' AND left(word, -1) = any(words))
    )
    AND word COLLATE "C" !~ '^[0-9]'
);

-- Always one row: the words that match none of the others, in their order.
CREATE OR REPLACE FUNCTION engine.unmatched(
    words text[], stems text[], other_words text[], other_stems text[]
)
RETURNS TABLE (words text[]) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce(array_agg(own.word), '{}') AS words
    FROM (SELECT unnest(words) AS word, unnest(stems) AS stem) AS own
    WHERE NOT engine.matches_any(own.word, own.stem, other_words, other_stems);
END;

-- How many characters two texts share at their starts.
CREATE OR REPLACE FUNCTION engine.shared_start(x text, y text)
RETURNS TABLE (characters integer) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT count(*)::integer AS characters
    FROM (SELECT generate_series(1, least(length(x), length(y))) AS n) AS prefix
    WHERE left(x, prefix.n) = left(y, prefix.n);
END;
