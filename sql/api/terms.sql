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
CALL engine.describe(
    'features.terms',
    'The content words and noun phrases that occur at least twice in the corpora.',
    'rank: Its place by score, from 1.',
    'term: Its commonest uninflected spelling, in normal form.',
    'tag: noun, name, verb, adjective or adverb: its commonest.',
    'words: Its length in words.',
    'count: Occurrences, in all its spellings.',
    'score: How many times commoner it is than in general English, smoothed.',
    'spellings: As the text has them, commonest first.',
    'spelling_counts: Occurrences of each spelling.'
);

CREATE OR REPLACE VIEW features.abbreviations AS
SELECT
    a.abbreviation,
    a.long_form,
    a.count,
    a.example
FROM store.abbreviations AS a
WHERE {{ generate.in_force("a.source_id") }};
CALL engine.describe(
    'features.abbreviations',
    'The abbreviations that the corpora define in brackets.',
    'abbreviation: The short form, named as in features.terms.',
    'long_form: What it stands for, named in the same way.',
    'count: How often it is defined so.',
    'example: The first sentence that defines it.'
);

CREATE OR REPLACE VIEW features.hearst_pairs AS
SELECT
    h.member,
    h.class AS category,
    h.pattern,
    h.sentences,
    h.example
FROM store.hearst_pairs AS h
WHERE {{ generate.in_force("h.source_id") }};
CALL engine.describe(
    'features.hearst_pairs',
    'Members and their classes, from phrases such as "animals such as dogs".',
    'member: A whole noun phrase, named as in features.terms.',
    'category: The class, named in the same way.',
    'pattern: such_as, and_other, or_other, including, especially, like, for_example or is_a.',
    'sentences: The number of sentences that match.',
    'example: The first of them.'
);
