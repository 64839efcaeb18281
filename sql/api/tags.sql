-- Part-of-speech tags, the tags and morphology of the corpora's words, and the treebanks' grammar.

INSERT INTO store.penn_tags (tag, universal_tag, ud_tag, morphology, description)
VALUES
    ('CC', 'CONJ', 'CCONJ', NULL, 'coordinating conjunction'),
    ('CD', 'NUM', 'NUM', 'NumType=Card', 'cardinal number'),
    ('DT', 'DET', 'DET', NULL, 'determiner'),
    ('EX', 'DET', 'PRON', NULL, 'existential there'),
    ('FW', 'X', 'X', 'Foreign=Yes', 'foreign word'),
    ('IN', 'ADP', 'ADP', NULL, 'preposition or subordinating conjunction'),
    ('JJ', 'ADJ', 'ADJ', 'Degree=Pos', 'adjective'),
    ('JJR', 'ADJ', 'ADJ', 'Degree=Cmp', 'comparative adjective'),
    ('JJS', 'ADJ', 'ADJ', 'Degree=Sup', 'superlative adjective'),
    ('LS', 'X', 'X', NULL, 'list marker'),
    ('MD', 'VERB', 'AUX', 'VerbForm=Fin', 'modal verb'),
    ('NN', 'NOUN', 'NOUN', 'Number=Sing', 'singular or mass noun'),
    ('NNP', 'NOUN', 'PROPN', 'Number=Sing', 'singular proper noun'),
    ('NNPS', 'NOUN', 'PROPN', 'Number=Plur', 'plural proper noun'),
    ('NNS', 'NOUN', 'NOUN', 'Number=Plur', 'plural noun'),
    ('PDT', 'DET', 'DET', NULL, 'predeterminer'),
    ('POS', 'PRT', 'PART', NULL, 'possessive ending'),
    ('PRP', 'PRON', 'PRON', 'PronType=Prs', 'personal pronoun'),
    ('PRP$', 'PRON', 'PRON', 'Poss=Yes|PronType=Prs', 'possessive pronoun'),
    ('RB', 'ADV', 'ADV', NULL, 'adverb'),
    ('RBR', 'ADV', 'ADV', 'Degree=Cmp', 'comparative adverb'),
    ('RBS', 'ADV', 'ADV', 'Degree=Sup', 'superlative adverb'),
    ('RP', 'PRT', 'ADP', NULL, 'particle'),
    ('SYM', 'X', 'SYM', NULL, 'symbol'),
    ('TO', 'PRT', 'PART', NULL, 'the word to'),
    ('UH', 'X', 'INTJ', NULL, 'interjection'),
    ('VB', 'VERB', 'VERB', NULL, 'base form of a verb'),
    ('VBD', 'VERB', 'VERB', 'Tense=Past|VerbForm=Fin', 'verb in the past tense'),
    ('VBG', 'VERB', 'VERB', NULL, 'gerund or present participle'),
    ('VBN', 'VERB', 'VERB', 'Tense=Past|VerbForm=Part', 'past participle'),
    ('VBP', 'VERB', 'VERB', 'Tense=Pres|VerbForm=Fin', 'present verb, not third person singular'),
    ('VBZ', 'VERB', 'VERB', 'Number=Sing|Person=3|Tense=Pres|VerbForm=Fin', 'present verb in -s'),
    ('WDT', 'DET', 'DET', NULL, 'wh-determiner'),
    ('WP', 'PRON', 'PRON', NULL, 'wh-pronoun'),
    ('WP$', 'PRON', 'PRON', 'Poss=Yes', 'possessive wh-pronoun'),
    ('WRB', 'ADV', 'ADV', NULL, 'wh-adverb'),
    ('#', '.', 'SYM', NULL, 'pound sign'),
    ('$', '.', 'SYM', NULL, 'currency sign'),
    ('.', '.', 'PUNCT', NULL, 'end of a sentence'),
    (',', '.', 'PUNCT', NULL, 'comma'),
    (':', '.', 'PUNCT', NULL, 'colon, semicolon, dash or ellipsis'),
    ('``', '.', 'PUNCT', NULL, 'opening quotation mark'),
    ('''''', '.', 'PUNCT', NULL, 'closing quotation mark'),
    ('-LRB-', '.', 'PUNCT', NULL, 'opening bracket'),
    ('-RRB-', '.', 'PUNCT', NULL, 'closing bracket'),
    ('-NONE-', 'X', 'X', NULL, 'trace'),
    -- Added by OntoNotes and the English Web Treebank.
    ('ADD', 'X', 'X', NULL, 'web or e-mail address'),
    ('AFX', 'X', 'ADJ', NULL, 'affix written apart'),
    ('GW', 'X', 'X', NULL, 'piece of a wrongly split word'),
    ('HYPH', '.', 'PUNCT', NULL, 'hyphen'),
    ('NFP', '.', 'PUNCT', NULL, 'decorative punctuation'),
    ('XX', 'X', 'X', NULL, 'unintelligible material'),
    -- Other spellings, and stray tags that Petrov and colleagues also map.
    ('!', '.', 'PUNCT', NULL, 'exclamation mark'),
    ('?', '.', 'PUNCT', NULL, 'question mark'),
    ('"', '.', 'PUNCT', NULL, 'quotation mark'),
    ('(', '.', 'PUNCT', NULL, 'opening bracket'),
    (')', '.', 'PUNCT', NULL, 'closing bracket'),
    ('-LCB-', '.', 'PUNCT', NULL, 'opening brace'),
    ('-RCB-', '.', 'PUNCT', NULL, 'closing brace'),
    ('-LSB-', '.', 'PUNCT', NULL, 'opening square bracket'),
    ('-RSB-', '.', 'PUNCT', NULL, 'closing square bracket'),
    ('CD|RB', 'X', 'X', NULL, 'number or adverb'),
    ('JJRJR', 'ADJ', 'ADJ', 'Degree=Cmp', 'stray tag of a comparative adjective'),
    ('NP', 'NOUN', 'PROPN', NULL, 'early tag of a proper noun'),
    ('PRT', 'PRT', 'ADP', NULL, 'stray tag of a particle'),
    ('RN', 'X', 'X', NULL, 'stray tag'),
    ('VP', 'VERB', 'VERB', NULL, 'stray tag of a verb'),
    ('WH', 'X', 'X', NULL, 'stray tag')
ON CONFLICT (tag) DO UPDATE
    SET
        universal_tag = excluded.universal_tag,
        ud_tag = excluded.ud_tag,
        morphology = excluded.morphology,
        description = excluded.description;

-- An ambiguous tag such as JJ|VBG counts as its first part, unless the table lists it whole.
CREATE OR REPLACE FUNCTION engine.penn_tag(given text)
RETURNS TABLE (universal_tag text, ud_tag text, morphology text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        t.universal_tag,
        t.ud_tag,
        t.morphology
    FROM store.penn_tags AS t
    WHERE t.tag IN (engine.tags(given), split_part(engine.tags(given), '|', 1))
    ORDER BY t.tag DESC
    LIMIT 1;
END;

CREATE OR REPLACE FUNCTION features.universal_tag(tag text)
RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT t.universal_tag FROM engine.penn_tag(tag) AS t);
COMMENT ON FUNCTION features.universal_tag(text) IS
'A Penn tag as one of the 12 tags of Petrov, Das and McDonald (2012). NULL for any other tag.';

CREATE OR REPLACE FUNCTION features.ud_tag(tag text)
RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT t.ud_tag FROM engine.penn_tag(tag) AS t);
COMMENT ON FUNCTION features.ud_tag(text) IS
'The Universal Dependencies tag that a Penn tag usually has. NULL for any other tag.';

CREATE OR REPLACE VIEW features.word_tags AS
SELECT
    w.word,
    a.tag,
    coalesce(a.universal_tag, implied.ud_tag) AS ud_tag,
    sum(a.occurrences) AS occurrences
FROM store.words AS w
INNER JOIN store.analyses AS a ON w.id = a.word_id
LEFT JOIN LATERAL engine.penn_tag(a.tag) AS implied ON TRUE
WHERE
    (a.tag IS NOT NULL OR a.universal_tag IS NOT NULL)
    AND {{ generate.snapshot_is_readable }} AND {{ generate.in_force("a.source_id") }}
GROUP BY w.word, a.tag, coalesce(a.universal_tag, implied.ud_tag);
COMMENT ON VIEW features.word_tags IS 'The part-of-speech tags of each word, over all corpora.';
COMMENT ON COLUMN features.word_tags.word IS 'The word, in normal form.';
COMMENT ON COLUMN features.word_tags.tag IS 'The corpus''s own tag, which is often a Penn tag.';
COMMENT ON COLUMN features.word_tags.ud_tag IS
'The Universal Dependencies tag: the corpus''s, or else the Penn tag''s usual one.';
COMMENT ON COLUMN features.word_tags.occurrences IS 'Tokens of the word with these tags.';

CREATE OR REPLACE VIEW features.word_morphology AS
SELECT
    w.word,
    m.attribute,
    m.value,
    sum(a.occurrences) AS occurrences
FROM store.words AS w
INNER JOIN store.analyses AS a ON w.id = a.word_id
-- A corpus with universal tags has its own morphology, and its other tags need not be Penn's.
LEFT JOIN LATERAL engine.penn_tag(a.tag) AS implied ON a.universal_tag IS NULL
CROSS JOIN
    LATERAL (
        SELECT DISTINCT ON (attribute)
            split_part(f.feature, '=', 1) AS attribute,
            nullif(split_part(f.feature, '=', 2), '') AS value
        FROM
            string_to_table(concat_ws('|', a.morphology, implied.morphology), '|')
            WITH ORDINALITY AS f (feature, place)
        ORDER BY attribute, f.place
    ) AS m
WHERE {{ generate.snapshot_is_readable }} AND {{ generate.in_force("a.source_id") }}
GROUP BY w.word, m.attribute, m.value;
COMMENT ON VIEW features.word_morphology IS
'The morphological attributes of each word, over all corpora: as given, or as a Penn tag implies.';
COMMENT ON COLUMN features.word_morphology.word IS 'The word, in normal form.';
COMMENT ON COLUMN features.word_morphology.attribute IS 'Such as Number, Case or Tense.';
COMMENT ON COLUMN features.word_morphology.value IS 'Such as Plur, Acc or Past.';
COMMENT ON COLUMN features.word_morphology.occurrences IS 'Tokens of the word with this value.';

CREATE OR REPLACE VIEW features.pcfg AS
SELECT
    lhs,
    rhs,
    lexical,
    sum(count)::bigint AS count,
    sum(count)::double precision / sum(sum(count)) OVER (PARTITION BY lhs) AS probability
FROM store.rule_counts
WHERE {{ generate.snapshot_is_readable }} AND {{ generate.in_force("source_id") }}
GROUP BY lhs, rhs, lexical;
COMMENT ON VIEW features.pcfg IS
'The grammar of all loaded treebanks, without function tags and traces. It starts at ROOT.';
COMMENT ON COLUMN features.pcfg.lhs IS 'The category on the left side.';
COMMENT ON COLUMN features.pcfg.rhs IS 'The children''s categories, with spaces, or a word.';
COMMENT ON COLUMN features.pcfg.lexical IS 'Whether the right side is a word.';
COMMENT ON COLUMN features.pcfg.count IS 'The number of uses.';
COMMENT ON COLUMN features.pcfg.probability IS 'The count''s share among the left side''s rules.';
