-- The WordNet group. Each relation asks whether a set that belongs to x meets one that belongs
-- to y. S is a side's synsets, and R+ the synsets that one or more steps of pointer R reach.
--
--   equivalent     S(x) meets S(y)
--   forward        hypernym+(x) meets S(y)
--   reverse        S(x) meets hypernym+(y)
--   alternative    hypernym+(x) meets hypernym+(y)
--   opposite       the antonyms of the lemmas of S(x) meet the base forms of y
--   pertainym      the pertainyms of the lemmas of S(x) meet the lemmas of S(y)
--   derivation     the derived forms of the lemmas of S(x) meet the lemmas of S(y), or theirs
--   any other R    R+(x) meets S(y)
--
-- The loader stores those sets, and engine.wordnet_meetings tells which of them meet.

{% set bits = generate.wordnet_bits %}
{# 1 if a relation holds in a part of speech, and otherwise 0. #}
{% macro holds(relation, pos) -%}
    held.in_{{ pos }} >> {{ generate.wordnet_relations().index(relation) }} & 1::smallint
{%- endmacro %}

-- The relations that hold, given those whose sets meet. Both have a bit for each relation.
-- Equivalent rules out all but forward, reverse and opposite, and those rule out alternative.
CREATE OR REPLACE FUNCTION engine.wordnet_relations(known boolean, met integer)
RETURNS smallint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    -- The last relation, oov, is the sign bit.
    WHEN NOT known THEN -{{ bits(["oov"]) }}
    WHEN met IS NULL THEN {{ bits(["unrelated"]) }}
    WHEN met & {{ bits(["equivalent"]) }} > 0
        THEN met & {{ bits(["equivalent", "forward", "reverse", "opposite"]) }}
    WHEN met & {{ bits(["forward", "reverse", "opposite"]) }} > 0
        THEN met & ~{{ bits(["alternative"]) }}
    ELSE met
END::smallint;

CREATE OR REPLACE FUNCTION engine.wordnet(
    x_parts integer, y_parts integer, x_keys integer[], y_keys integer[]
)
RETURNS TABLE ({{ generate.declare("wordnet") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("wordnet") }}
    FROM (
        SELECT
            -- As nouns.
            {{ holds("equivalent", "n") }} AS wn_equivalent_n, -- they share a synset
            {{ holds("forward", "n") }} AS wn_forward_n, -- y is a hypernym of x
            {{ holds("reverse", "n") }} AS wn_reverse_n, -- x is a hypernym of y
            {{ holds("alternative", "n") }} AS wn_alternative_n, -- they only share a hypernym
            {{ holds("opposite", "n") }} AS wn_opposite_n, -- y is an antonym of x
            {{ holds("also_see", "n") }} AS wn_also_see_n, -- x says to see also y
            {{ holds("attribute", "n") }} AS wn_attribute_n, -- one is a value of the other
            {{ holds("cause", "n") }} AS wn_cause_n, -- x causes y
            {{ holds("entailment", "n") }} AS wn_entailment_n, -- x entails y
            {{ holds("holonym", "n") }} AS wn_holonym_n, -- x is a part of y
            {{ holds("meronym", "n") }} AS wn_meronym_n, -- y is a part of x
            {{ holds("similar_to", "n") }} AS wn_similar_to_n, -- x is similar to y
            {{ holds("derivation", "n") }} AS wn_derivation_n, -- they are derivations
            {{ holds("pertainym", "n") }} AS wn_pertainym_n, -- x pertains to y
            {{ holds("unrelated", "n") }} AS wn_unrelated_n, -- none of the above
            {{ holds("oov", "n") }} AS wn_oov_n, -- WordNet lacks a side
            -- As verbs.
            {{ holds("equivalent", "v") }} AS wn_equivalent_v, -- they share a synset
            {{ holds("forward", "v") }} AS wn_forward_v, -- y is a hypernym of x
            {{ holds("reverse", "v") }} AS wn_reverse_v, -- x is a hypernym of y
            {{ holds("alternative", "v") }} AS wn_alternative_v, -- they only share a hypernym
            {{ holds("opposite", "v") }} AS wn_opposite_v, -- y is an antonym of x
            {{ holds("also_see", "v") }} AS wn_also_see_v, -- x says to see also y
            {{ holds("attribute", "v") }} AS wn_attribute_v, -- one is a value of the other
            {{ holds("cause", "v") }} AS wn_cause_v, -- x causes y
            {{ holds("entailment", "v") }} AS wn_entailment_v, -- x entails y
            {{ holds("holonym", "v") }} AS wn_holonym_v, -- x is a part of y
            {{ holds("meronym", "v") }} AS wn_meronym_v, -- y is a part of x
            {{ holds("similar_to", "v") }} AS wn_similar_to_v, -- x is similar to y
            {{ holds("derivation", "v") }} AS wn_derivation_v, -- they are derivations
            {{ holds("pertainym", "v") }} AS wn_pertainym_v, -- x pertains to y
            {{ holds("unrelated", "v") }} AS wn_unrelated_v, -- none of the above
            {{ holds("oov", "v") }} AS wn_oov_v, -- WordNet lacks a side
            -- As adjectives.
            {{ holds("equivalent", "a") }} AS wn_equivalent_a, -- they share a synset
            {{ holds("forward", "a") }} AS wn_forward_a, -- y is a hypernym of x
            {{ holds("reverse", "a") }} AS wn_reverse_a, -- x is a hypernym of y
            {{ holds("alternative", "a") }} AS wn_alternative_a, -- they only share a hypernym
            {{ holds("opposite", "a") }} AS wn_opposite_a, -- y is an antonym of x
            {{ holds("also_see", "a") }} AS wn_also_see_a, -- x says to see also y
            {{ holds("attribute", "a") }} AS wn_attribute_a, -- one is a value of the other
            {{ holds("cause", "a") }} AS wn_cause_a, -- x causes y
            {{ holds("entailment", "a") }} AS wn_entailment_a, -- x entails y
            {{ holds("holonym", "a") }} AS wn_holonym_a, -- x is a part of y
            {{ holds("meronym", "a") }} AS wn_meronym_a, -- y is a part of x
            {{ holds("similar_to", "a") }} AS wn_similar_to_a, -- x is similar to y
            {{ holds("derivation", "a") }} AS wn_derivation_a, -- they are derivations
            {{ holds("pertainym", "a") }} AS wn_pertainym_a, -- x pertains to y
            {{ holds("unrelated", "a") }} AS wn_unrelated_a, -- none of the above
            {{ holds("oov", "a") }} AS wn_oov_a, -- WordNet lacks a side
            -- As adverbs.
            {{ holds("equivalent", "r") }} AS wn_equivalent_r, -- they share a synset
            {{ holds("forward", "r") }} AS wn_forward_r, -- y is a hypernym of x
            {{ holds("reverse", "r") }} AS wn_reverse_r, -- x is a hypernym of y
            {{ holds("alternative", "r") }} AS wn_alternative_r, -- they only share a hypernym
            {{ holds("opposite", "r") }} AS wn_opposite_r, -- y is an antonym of x
            {{ holds("also_see", "r") }} AS wn_also_see_r, -- x says to see also y
            {{ holds("attribute", "r") }} AS wn_attribute_r, -- one is a value of the other
            {{ holds("cause", "r") }} AS wn_cause_r, -- x causes y
            {{ holds("entailment", "r") }} AS wn_entailment_r, -- x entails y
            {{ holds("holonym", "r") }} AS wn_holonym_r, -- x is a part of y
            {{ holds("meronym", "r") }} AS wn_meronym_r, -- y is a part of x
            {{ holds("similar_to", "r") }} AS wn_similar_to_r, -- x is similar to y
            {{ holds("derivation", "r") }} AS wn_derivation_r, -- they are derivations
            {{ holds("pertainym", "r") }} AS wn_pertainym_r, -- x pertains to y
            {{ holds("unrelated", "r") }} AS wn_unrelated_r, -- none of the above
            {{ holds("oov", "r") }} AS wn_oov_r, -- WordNet lacks a side
            -- In any parts of speech.
            {{ holds("equivalent", "any") }} AS wn_equivalent_any, -- they share a synset
            {{ holds("forward", "any") }} AS wn_forward_any, -- y is a hypernym of x
            {{ holds("reverse", "any") }} AS wn_reverse_any, -- x is a hypernym of y
            {{ holds("alternative", "any") }} AS wn_alternative_any, -- they only share a hypernym
            {{ holds("opposite", "any") }} AS wn_opposite_any, -- y is an antonym of x
            {{ holds("also_see", "any") }} AS wn_also_see_any, -- x says to see also y
            {{ holds("attribute", "any") }} AS wn_attribute_any, -- one is a value of the other
            {{ holds("cause", "any") }} AS wn_cause_any, -- x causes y
            {{ holds("entailment", "any") }} AS wn_entailment_any, -- x entails y
            {{ holds("holonym", "any") }} AS wn_holonym_any, -- x is a part of y
            {{ holds("meronym", "any") }} AS wn_meronym_any, -- y is a part of x
            {{ holds("similar_to", "any") }} AS wn_similar_to_any, -- x is similar to y
            {{ holds("derivation", "any") }} AS wn_derivation_any, -- they are derivations
            {{ holds("pertainym", "any") }} AS wn_pertainym_any, -- x pertains to y
            {{ holds("unrelated", "any") }} AS wn_unrelated_any, -- none of the above
            {{ holds("oov", "any") }} AS wn_oov_any -- WordNet lacks a side
        FROM (
            SELECT
                engine.wordnet_relations(x_parts & y_parts & 1 > 0, met.in_n) AS in_n,
                engine.wordnet_relations(x_parts & y_parts & 2 > 0, met.in_v) AS in_v,
                engine.wordnet_relations(x_parts & y_parts & 4 > 0, met.in_a) AS in_a,
                engine.wordnet_relations(x_parts & y_parts & 8 > 0, met.in_r) AS in_r,
                engine.wordnet_relations(x_parts > 0 AND y_parts > 0, met.in_any) AS in_any
            FROM engine.wordnet_meetings(x_keys, y_keys) AS met
            LIMIT ALL
        ) AS held
    ) AS wordnet;
END;

CREATE OR REPLACE FUNCTION features.wordnet(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("wordnet") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("wordnet") }}
    FROM engine.normal_pair(x, y, NULL, NULL) AS p
    LEFT JOIN (
        engine.wordnet_side(p.x) AS a
        CROSS JOIN engine.wordnet_side(p.y) AS b
        CROSS JOIN engine.wordnet(
            a.parts_of_speech, b.parts_of_speech, a.x_keys, b.y_keys
        ) AS wordnet
    ) ON p.complete;
END;
{{ generate.comment_on_group("wordnet") }};
