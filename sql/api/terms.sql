-- The index of terms. These are empty until `featurestore terms` has built it.

CREATE OR REPLACE FUNCTION features.term(phrase text)
RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT found.term FROM engine.term_of(engine.phrase(phrase)) AS found);
COMMENT ON FUNCTION features.term(text) IS
'The term of the corpora that a phrase spells, whatever its case, hyphens or inflection, or NULL.';

CREATE OR REPLACE VIEW features.terms AS
SELECT
    t.id AS rank,
    t.term,
    t.tag,
    engine.word_count(t.term) AS words,
    t.count,
    t.score,
    t.spellings,
    t.spelling_counts
FROM store.terms AS t
WHERE {{ generate.in_force("t.source_id") }};

CREATE OR REPLACE VIEW features.abbreviations AS
SELECT
    a.abbreviation,
    a.long_form,
    a.count,
    a.example
FROM store.abbreviations AS a
WHERE {{ generate.in_force("a.source_id") }};

CREATE OR REPLACE VIEW features.hearst_pairs AS
SELECT
    h.member,
    h.class,
    h.pattern,
    h.sentences,
    h.example
FROM store.hearst_pairs AS h
WHERE {{ generate.in_force("h.source_id") }};
