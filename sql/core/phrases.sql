-- The normal form of phrases and tags, stand-ins, and the small helpers that all groups use.
--
-- Conventions for all of sql/:
--   * A body in RETURN or BEGIN ATOMIC form binds its names now, so it works on any search_path,
--     and the planner inlines it into the caller's query.
--   * PL/pgSQL keeps a rarely taken branch out of the caller's plan, and caches its own. That
--     is what the functions named _apart are for. Only a batch repays inlining such a branch.
--   * LIMIT ALL stops a subquery from being merged upward, so its columns are computed once.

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
    -- Composing shortens text fourfold at most, so the rest could not save it from refusal.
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

-- A pair in normal form: always one row, so that a group's NULLs have a row to stand in.
CREATE OR REPLACE FUNCTION engine.normal_pair(x text, y text, tags_x text, tags_y text)
RETURNS TABLE (x text, y text, tags_x text, tags_y text, complete boolean)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        engine.phrase(x),
        engine.phrase(y),
        engine.tags(tags_x),
        engine.tags(tags_y),
        x IS NOT NULL AND y IS NOT NULL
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

-- Always one row, of NULLs for a word that no corpus has.
CREATE OR REPLACE FUNCTION engine.corpus_count(form text)
RETURNS TABLE (word_id integer, occurrences numeric) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        min(p.word_id),
        sum(p.occurrences)
    FROM store.postings AS p
    WHERE p.word_id = (SELECT w.id FROM store.words AS w WHERE w.word = form);
END;

-- The sum over the frequency lists or, when none is loaded, the count in the corpora.
CREATE OR REPLACE FUNCTION engine.frequency(form text)
RETURNS TABLE (frequency numeric) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce(
        CASE
            WHEN EXISTS (SELECT 1 FROM store.sources AS s WHERE s.kind = 'frequencies')
                THEN (SELECT sum(f.count) FROM store.frequencies AS f WHERE f.word = form)
            ELSE (SELECT c.occurrences FROM engine.corpus_count(form) AS c)
        END,
        0
    );
END;

CREATE OR REPLACE FUNCTION engine.rarest_word(phrase text)
RETURNS text LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (
        SELECT w.word
        FROM string_to_table(phrase, ' ') WITH ORDINALITY AS w (word, place)
        CROSS JOIN LATERAL engine.frequency(w.word) AS f
        ORDER BY f.frequency, w.place
        LIMIT 1
    );
END
$$;

-- A phrase of up to three words stands for itself, and a longer one is its rarest word.
CREATE OR REPLACE FUNCTION engine.stand_in(phrase text)
RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN split_part(phrase, ' ', 4) = '' THEN phrase ELSE engine.rarest_word(phrase) END;
