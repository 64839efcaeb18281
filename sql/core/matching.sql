-- Which tokens can spell a typed word. Tokenisers disagree: one keeps wild-type whole, and another
-- makes it three tokens. So a word is cut into pieces wherever some tokeniser would cut it, and a
-- token may be any run of those pieces. There is no such cut in therapist, so it never matches
-- "the rapist".

-- Punctuation and symbols, apart from the underscore, the full stop and the comma. Backslashes go
-- in E'' strings, which read the same whatever the session's standard_conforming_strings.
{% set ascii_symbols = "!-+/:-@\\\\[-\\\\^`{-~" %}
{% set symbols = ascii_symbols ~ "¡-©«®°±´·»¿×÷™\\u2010-\\u205e\\u20a0-\\u20bf\\u2190-\\u22ff-" %}
{% set units = "([ap]m|[mk]g|ml|[mckn]m|ft|lbs?|oz|mph|[kmgt]b|[kmg]?hz)" %}
-- Words that treebanks cut between letters. Those that are also other words, such as its, are not.
{% set fused = [
    "can not", "gon na", "wan na", "got ta", "haf ta", "out ta", "lem me", "gim me", "du n no",
    "i m", "i ve", "you re", "they re", "that s", "ai nt", "are nt", "ca nt", "could nt", "did nt",
    "do nt", "does nt", "had nt", "has nt", "have nt", "is nt", "should nt", "was nt", "were nt",
    "wo nt", "would nt",
] %}
{% set fused_words = fused | join(",") | replace(" ", "") %}
-- Clitics and runs of punctuation are what tokenisers cut off, and are not cut further.
{% set whole = "n[''’]t|[''’](s|d|m|re|ve|ll)|[.," ~ symbols ~ "]+" %}

-- Whether a phrase is one word that may have several pieces. Most words need no regular expression.
-- PL/pgSQL keeps these tests out of the plan of every query for a pair.
CREATE OR REPLACE FUNCTION engine.may_split(phrase text)
RETURNS boolean LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 1 AS $$
BEGIN
    IF ltrim(textsend(phrase), 'etaoinsrhldcumfpgwybvkxjqz') = '' THEN
        RETURN phrase = ANY('{ {{ fused_words }} }'::text []);
    END IF;
    RETURN strpos(phrase, ' ') = 0
        AND phrase COLLATE "C" ~ E'[.,{{ symbols }}]|[0-9]{{ units }}$'
        AND (phrase COLLATE "C" !~ E'^({{ whole }})$' OR phrase IN (E'\\/', E'\\*'));
END
$$;

CREATE OR REPLACE FUNCTION engine.is_one_token(phrase text)
RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
RETURN strpos(phrase, ' ') = 0 AND NOT engine.may_split(phrase);

-- A phrase without the Penn Treebank's escapes, as the corpora are stored.
CREATE OR REPLACE FUNCTION engine.unescape(phrase text)
RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1 AS $$
DECLARE
    escapes CONSTANT text [] := ARRAY[
        ['-lrb-', '('], ['-rrb-', ')'], ['-lsb-', '['], ['-rsb-', ']'],
        ['-lcb-', '{'], ['-rcb-', '}'], [E'\\/', '/'], [E'\\*', '*']
    ];
    pair text [];
BEGIN
    IF strpos(phrase, 'b-') > 0 OR strpos(phrase, E'\\') > 0 THEN
        FOREACH pair SLICE 1 IN ARRAY escapes LOOP
            phrase := replace(phrase, pair[1], pair[2]);
        END LOOP;
    END IF;
    RETURN phrase;
END
$$;

-- A word's pieces: {wild,-,type}, {do,n,',t}, {can,not}, {3.5,mg}.
CREATE OR REPLACE FUNCTION engine.pieces(word text)
RETURNS text[] LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    spaced text COLLATE "C" := engine.unescape(word);
BEGIN
    -- A full stop or comma between digits is part of a number.
    spaced := regexp_replace(
        spaced, E'[{{ symbols }}]|(?<![0-9])[.,]|[.,](?![0-9])', E' \\& ', 'g'
    );
    spaced := regexp_replace(spaced, 'n [''’] t(?= |$)', E' \\&', 'g');
    spaced := regexp_replace(spaced, '(^| )([0-9][0-9.,]*){{ units }}(?= |$)', E'\\1\\2 \\3', 'g');
    RETURN ARRAY(
        SELECT string_to_table(
            coalesce(
                ('{ {{ fused | join(",") }} }'::text [])[
                    array_position('{ {{ fused_words }} }'::text [], piece)
                ],
                piece
            ),
            ' '
        )
        FROM unnest(array_remove(string_to_array(spaced, ' '), '')) AS piece
    );
END
$$;

-- The corpora's tokens that can be part of a phrase, other than `ignored`. Each covers the pieces
-- after its start, up to its stop. All are NULL if no series of them spells the whole phrase.
CREATE OR REPLACE FUNCTION engine.lattice(
    phrase text, ignored text, OUT token_ids integer[], OUT starts integer[], OUT stops integer[]
)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    typed text;
    pieces text [];
    done integer := 0;
    token text;
    respelled text;
    token_id integer;
BEGIN
    FOREACH typed IN ARRAY string_to_array(phrase, ' ') LOOP
        pieces := CASE WHEN engine.may_split(typed) THEN engine.pieces(typed) ELSE ARRAY[typed] END;
        FOR start IN 0..cardinality(pieces) - 1 LOOP
            CONTINUE WHEN start > 0 AND done + start <> ALL(coalesce(stops, '{}'));
            token := '';
            FOR stop IN start + 1..cardinality(pieces) LOOP
                token := token || pieces[stop];
                SELECT w.id INTO token_id FROM store.words AS w WHERE w.word = token COLLATE "C";
                IF FOUND AND token <> ignored THEN
                    token_ids := token_ids || token_id;
                    starts := starts || done + start;
                    stops := stops || done + stop;
                END IF;
                -- A straight apostrophe and a curly one match each other.
                CONTINUE WHEN strpos(token, '''') + strpos(token, '’') = 0;
                FOREACH respelled IN ARRAY
                    ARRAY[replace(token, '’', ''''), replace(token, '''', '’')]
                LOOP
                    CONTINUE WHEN respelled IN (token, ignored);
                    SELECT w.id INTO token_id
                    FROM store.words AS w WHERE w.word = respelled COLLATE "C";
                    IF FOUND THEN
                        token_ids := token_ids || token_id;
                        starts := starts || done + start;
                        stops := stops || done + stop;
                    END IF;
                END LOOP;
            END LOOP;
        END LOOP;
        done := done + cardinality(pieces);
        IF done <> ALL(coalesce(stops, '{}')) THEN
            SELECT NULL, NULL, NULL INTO token_ids, starts, stops;
            RETURN;
        END IF;
    END LOOP;
END
$$;
