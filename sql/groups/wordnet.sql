-- The WordNet group. A key is member * 128 + scope * 16 + relation, where scopes 0 to 3 are the
-- parts of speech and 4 joins two of them: see featurestore/sources/wordnet/keys.py.

{% set bits = generate.wordnet_bits %}

-- Always one row. Appending an empty array fetches a toasted one now, not once for each pair.
CREATE OR REPLACE FUNCTION engine.wordnet_side(phrase text)
RETURNS TABLE (parts_of_speech integer, x_keys integer[], y_keys integer[])
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT
        coalesce(e.parts_of_speech::integer, 0),
        e.x_keys || '{}'::integer[],
        e.y_keys || '{}'::integer[]
    FROM (VALUES (1)) AS one (n)
    LEFT JOIN store.wordnet_entries AS e
        ON
            e.id = (
                SELECT t.entry_id
                FROM store.wordnet_terms AS t
                WHERE t.term = replace(phrase, ' ', '_')
            )
    LIMIT ALL;
END;

-- From the relations whose sets meet to those that hold, both with a bit for each relation.
CREATE OR REPLACE FUNCTION engine.wordnet_verdict(known boolean, met integer)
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
    SELECT
        {% for n in range(79) %}
            v.scope{{ n // 16 }} >> {{ n % 16 }} & 1::smallint,
        {% endfor %}
        v.scope4 >> 15 & 1::smallint
    FROM (
        SELECT
            {% for scope in range(4) %}
                engine.wordnet_verdict(
                    x_parts & y_parts & {{ 2 ** scope }} > 0, met.scope{{ scope }}
                ) AS scope{{ scope }},
            {% endfor %}
            engine.wordnet_verdict(x_parts > 0 AND y_parts > 0, met.scope4) AS scope4
        FROM (
            SELECT
                {% for scope in range(4) %}
                    bit_or(1 << (k.key & 15)) FILTER (
                        WHERE k.key & 112 = {{ scope * 16 }}
                    ) AS scope{{ scope }},
                {% endfor %}
                bit_or(1 << (k.key & 15)) AS scope4
            FROM (SELECT unnest(x_keys & y_keys) AS key) AS k
            HAVING EXISTS (SELECT 1 FROM store.sources AS s WHERE s.kind = 'wordnet')
        ) AS met
        LIMIT ALL
    ) AS v
    LIMIT ALL;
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
