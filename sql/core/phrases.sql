-- The normal form of phrases and tags, and the small helpers that all groups use.

{% set unicode = generate.unicode_tables() %}
-- Lower-case ASCII words with single spaces: most phrases need no more work.
{% set plain = "'^[!-@[-~]+( [!-@[-~]+)*$'" %}

CREATE OR REPLACE FUNCTION engine.single_spaced(phrase text)
RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN btrim(regexp_replace(phrase COLLATE "C", '{{ unicode.space }}+', ' ', 'g'));

-- Python's str.lower. PostgreSQL's own lower() would follow the database's locale.
CREATE OR REPLACE FUNCTION engine.lower_unicode(phrase text)
RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    IF strpos(phrase, 'Σ') > 0 THEN
        phrase := regexp_replace(
            phrase COLLATE "C",
            E'(?<={{ (unicode.cased ~ unicode.case_ignorable) | replace("\\", "\\\\") }}*)Σ'
            '(?!{{ (unicode.case_ignorable ~ "*" ~ unicode.cased) | replace("\\", "\\\\") }})',
            'ς', 'g'
        );
    END IF;
    RETURN translate(
        replace(phrase, 'İ', 'i' || chr(775)), '{{ unicode.upper }}', '{{ unicode.lower }}'
    );
END
$$;

CREATE OR REPLACE FUNCTION features.normal_form(phrase text)
RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN engine.single_spaced(
    CASE
        WHEN octet_length(phrase) = length(phrase) THEN lower(phrase COLLATE "C")
        ELSE engine.lower_unicode(normalize(phrase))
    END
);
COMMENT ON FUNCTION features.normal_form(text) IS
'A phrase as the store keeps it: Unicode NFC, lower case, trimmed, with single spaces.';

CREATE OR REPLACE FUNCTION engine.checked_normal_form(phrase text)
RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    spaced text := engine.single_spaced(phrase);
    -- NFC shortens text fourfold at most, so anything past 1,024 characters is too long anyway.
    normal text := features.normal_form(left(spaced, 1024));
BEGIN
    IF normal = '' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'A side of a pair is empty.';
    ELSIF length(normal) > 255 THEN
        RAISE string_data_right_truncation USING MESSAGE = format(
            'A side of a pair may have 255 characters. %L has %s.',
            left(spaced, 40) || '…', greatest(length(spaced), length(normal))
        );
    END IF;
    RETURN normal;
END
$$;

-- One side of a pair, in normal form.
CREATE OR REPLACE FUNCTION engine.phrase(given text)
RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN octet_length(given) <= 255 AND given COLLATE "C" ~ {{ plain }} THEN given
    ELSE engine.checked_normal_form(given)
END;

CREATE OR REPLACE FUNCTION engine.tags(given text)
RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN nullif(upper(engine.single_spaced(given) COLLATE "C"), '');

-- A pair in normal form: always one row, so that a NULL side gives a row of NULLs.
CREATE OR REPLACE FUNCTION engine.normal_pair(x text, y text, tags_x text, tags_y text)
RETURNS TABLE (x text, y text, tags_x text, tags_y text, complete boolean)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        engine.phrase(x) AS x,
        engine.phrase(y) AS y,
        engine.tags(tags_x) AS tags_x,
        engine.tags(tags_y) AS tags_y,
        x IS NOT NULL AND y IS NOT NULL AS complete
    LIMIT ALL;
END;

CREATE OR REPLACE FUNCTION engine.ratio(numerator double precision, denominator double precision)
RETURNS double precision LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(numerator / nullif(denominator, 0), 0);

CREATE OR REPLACE FUNCTION engine.indicator(holds boolean)
RETURNS smallint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN holds::integer::smallint;

CREATE OR REPLACE FUNCTION engine.word_count(phrase text)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN octet_length(phrase) - octet_length(replace(phrase, ' ', '')) + 1;
