-- Looking a phrase up in the stored WordNet, and unpacking what the loader stored for it.

-- The WordNet in force, if there is one.
CREATE OR REPLACE FUNCTION engine.wordnet_source()
RETURNS TABLE (source_id integer) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT s.id AS source_id FROM engine.sources() AS s WHERE s.kind = 'wordnet';
END;

-- The entry of a phrase in normal form, or no row. Every look-up in WordNet starts here.
CREATE OR REPLACE FUNCTION engine.wordnet_entry(phrase text)
RETURNS TABLE (
    source_id integer, entry_id integer, parts_of_speech smallint, synset_ids integer[],
    x_keys integer[], y_keys integer[]
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        e.source_id,
        e.id AS entry_id,
        e.parts_of_speech,
        e.synset_ids,
        e.x_keys,
        e.y_keys
    FROM store.wordnet_terms AS t
    INNER JOIN store.wordnet_entries AS e ON t.entry_id = e.id AND t.source_id = e.source_id
    WHERE t.term = replace(phrase, ' ', '_') AND {{ generate.in_force("t.source_id") }}
    LIMIT 1;
END;

-- Always one row. Appending an empty array fetches a toasted one now, not once for each pair.
CREATE OR REPLACE FUNCTION engine.wordnet_side(phrase text)
RETURNS TABLE (parts_of_speech integer, x_keys integer[], y_keys integer[])
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        coalesce(e.parts_of_speech::integer, 0) AS parts_of_speech,
        e.x_keys || '{}'::integer[] AS x_keys,
        e.y_keys || '{}'::integer[] AS y_keys
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN engine.wordnet_entry(phrase) AS e ON TRUE
    LIMIT ALL;
END;

-- For each part of speech, a bit for each relation whose two sets meet, or NULL if none do.
-- One row if WordNet is loaded. A key is member * 128 + scope * 16 + relation, where scopes 0 to 3
-- are the parts of speech and 4 joins two of them: see featurestore/sources/wordnet/keys.py.
CREATE OR REPLACE FUNCTION engine.wordnet_meetings(x_keys integer[], y_keys integer[])
RETURNS TABLE (in_n integer, in_v integer, in_a integer, in_r integer, in_any integer)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        bit_or(1 << (k.key & 15)) FILTER (WHERE k.key & 112 = 0) AS in_n,
        bit_or(1 << (k.key & 15)) FILTER (WHERE k.key & 112 = 16) AS in_v,
        bit_or(1 << (k.key & 15)) FILTER (WHERE k.key & 112 = 32) AS in_a,
        bit_or(1 << (k.key & 15)) FILTER (WHERE k.key & 112 = 48) AS in_r,
        bit_or(1 << (k.key & 15)) AS in_any
    FROM (SELECT unnest(x_keys & y_keys) AS key) AS k
    HAVING cardinality(x_keys) + cardinality(y_keys) > 0 OR {{ generate.has_source("wordnet") }};
END;

-- Always one row, with empty arrays for a phrase that WordNet lacks. An ancestor's place is
-- sense << 16 | depth << 8 | steps: see featurestore/sources/wordnet/taxonomy.py.
CREATE OR REPLACE FUNCTION engine.taxonomy_side(phrase text)
RETURNS TABLE (
    senses smallint[], depth integer, ancestor_ids integer[], places integer[],
    whole_ids integer[], form_ids integer[], gloss_ids integer[]
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        coalesce(t.senses, '{0,0,0,0}') AS senses,
        t.ancestor_places[array_position(t.ancestor_ids, e.synset_ids[1])] >> 8 & 255 AS depth,
        t.ancestor_ids || '{}'::integer[] AS ancestor_ids,
        t.ancestor_places || '{}'::integer[] AS places,
        t.whole_ids || '{}'::integer[] AS whole_ids,
        t.form_ids || '{}'::integer[] AS form_ids,
        t.gloss_ids || '{}'::integer[] AS gloss_ids
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN (
        engine.wordnet_entry(phrase) AS e
        INNER JOIN store.wordnet_taxonomy AS t
            ON e.entry_id = t.entry_id AND e.source_id = t.source_id
    ) ON TRUE
    LIMIT ALL;
END;

-- A row for each synset that is, or is above, a synset of x and a synset of y.
CREATE OR REPLACE FUNCTION engine.common_hypernyms(
    x_ids integer[], y_ids integer[], x_places integer[], y_places integer[]
)
RETURNS TABLE (
    x_steps integer, y_steps integer, depth integer, x_sense integer, y_sense integer,
    wu_palmer double precision
)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        place.of_x & 255 AS x_steps,
        place.of_y & 255 AS y_steps,
        place.of_x >> 8 & 255 AS depth,
        (place.of_x >> 16) + 1 AS x_sense,
        (place.of_y >> 16) + 1 AS y_sense,
        engine.ratio(
            2 * (place.of_x >> 8 & 255),
            2 * (place.of_x >> 8 & 255) + (place.of_x & 255) + (place.of_y & 255)
        ) AS wu_palmer
    FROM (
        SELECT
            x_places[width_bucket(common.id, x_ids)] AS of_x,
            y_places[width_bucket(common.id, y_ids)] AS of_y
        FROM (SELECT unnest(x_ids & y_ids) AS id) AS common
        LIMIT ALL
    ) AS place;
END;
