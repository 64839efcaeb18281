-- How frequent a word is, and the stand-in of a long phrase.

-- A word's occurrences in the corpora, whole or split, and the id of the whole token.
CREATE OR REPLACE FUNCTION engine.corpus_count(form text)
RETURNS TABLE (word_id integer, occurrences numeric) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        min(p.word_id) AS word_id,
        coalesce(sum(p.occurrences), 0)
        + (SELECT count(*) FROM engine.split_occurrences(form) WHERE engine.may_split(form))
            AS occurrences
    FROM engine.corpus_postings() AS p
    WHERE p.word_id = (SELECT w.id FROM store.words AS w WHERE w.word = form);
END;

-- The sum over the frequency lists or, when none is loaded, the count in the corpora.
CREATE OR REPLACE FUNCTION engine.frequency(form text)
RETURNS TABLE (frequency numeric) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce(
        CASE
            WHEN {{ generate.has_source("frequencies") }}
                THEN (
                    SELECT sum(f.count) FROM store.frequencies AS f
                    WHERE f.word = form AND {{ generate.in_force("f.source_id") }}
                )
            ELSE (SELECT c.occurrences FROM engine.corpus_count(form) AS c)
        END,
        0
    ) AS frequency;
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
