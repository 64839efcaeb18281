-- The versions of sets and models, and what has changed since one was made.
--
-- A lineage is two JSON lists. Each group has a name, version, reads and columns, and a user's
-- group also has evidence, which featurestore/lineage/evidence.py describes. Each source has a
-- name, kind, language, checksum and settings. core/user_groups.sql checks the evidence.

CREATE OR REPLACE VIEW engine.versions AS
SELECT
    'set' AS kind,
    id,
    name,
    version
FROM store.training_sets
UNION ALL
SELECT
    'model' AS kind,
    id,
    name,
    version
FROM store.models;

-- The set or model that a name means: bless_v2 is that version, bless is the latest, and
-- bless@production is the promoted model.
CREATE OR REPLACE FUNCTION engine.version_id(wanted_kind text, wanted text)
RETURNS integer LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    numbered text[] := regexp_match(wanted, '^(.+)_v([0-9]{1,9})$');
    base text := coalesce(numbered[1], wanted);
    found_id integer;
    known text;
BEGIN
    IF wanted_kind = 'model' AND wanted ~ '.@production$' THEN
        base := left(wanted, -length('@production'));
        SELECT p.model_id INTO found_id FROM engine.production AS p WHERE p.name = base;
        IF FOUND THEN
            RETURN found_id;
        END IF;
        SELECT v.name || '_v' || v.version INTO known FROM store.models AS v
        WHERE v.name = base ORDER BY v.version DESC LIMIT 1;
        IF FOUND THEN
            RAISE no_data_found USING MESSAGE = format(
                'No version of %s is promoted. To promote the latest, run: '
                'featurestore models promote %s', base, known
            );
        END IF;
    END IF;
    SELECT v.id INTO found_id FROM engine.versions AS v
    WHERE v.kind = wanted_kind AND v.name = base
      AND (numbered IS NULL OR v.version = numbered[2]::integer)
    ORDER BY v.version DESC LIMIT 1;
    IF FOUND THEN
        RETURN found_id;
    END IF;

    SELECT string_agg(v.version::text, ', ' ORDER BY v.version) INTO known
    FROM engine.versions AS v WHERE v.kind = wanted_kind AND v.name = base;
    IF known IS NOT NULL THEN
        RAISE no_data_found USING MESSAGE = format(
            '%s has no version %s. Its versions: %s.', base, numbered[2], known
        );
    END IF;
    IF (wanted_kind, base) = ('model', 'ready') THEN
        RAISE no_data_found USING MESSAGE
            = 'There is no model named ready yet. To build it, run: featurestore teach';
    END IF;
    SELECT string_agg(v.name || '_v' || v.version, ', ' ORDER BY v.name, v.version) INTO known
    FROM engine.versions AS v WHERE v.kind = wanted_kind;
    RAISE no_data_found USING MESSAGE = format(
        CASE wanted_kind
            WHEN 'set' THEN 'There is no training set named %L. Sets: %s.'
            ELSE 'There is no model named %L. Models: %s.'
        END,
        left(wanted, 60),
        coalesce(known, format(
            'none yet. `featurestore %s` makes one',
            CASE wanted_kind WHEN 'set' THEN 'materialize' ELSE 'train' END
        ))
    );
END
$$;

-- Sources compare by content, so unloading one and loading it again changes nothing.
{% set same_content %}
    used.kind = held.kind AND used.checksum = held.checksum
    AND used.language IS NOT DISTINCT FROM held.language
    AND (used.settings IS NULL OR used.settings = held.settings)
{% endset %}

-- The row of store.sources that holds each source of a lineage, or NULL if it is gone.
CREATE OR REPLACE FUNCTION engine.lineage_sources(sources jsonb)
RETURNS TABLE (name text, kind text, source_id integer) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT DISTINCT ON (used.place)
        used.name,
        used.kind,
        held.id AS source_id
    FROM (
        SELECT *, row_number() OVER () AS place
        FROM jsonb_to_recordset(sources)
            AS listed (name text, kind text, language text, checksum text, settings jsonb)
    ) AS used
    LEFT JOIN store.sources AS held ON {{ same_content }}
    ORDER BY used.place ASC, held.retired_at DESC NULLS FIRST;
END;

-- A lineage's groups that were redefined or removed, given the kinds of source that have changed.
-- `python` gives, by name, the version and the sample's values of the caller's Python groups.
CREATE OR REPLACE FUNCTION engine.group_changes(groups jsonb, python jsonb, changed_kinds text[])
RETURNS TABLE (change text, reason text) LANGUAGE plpgsql STABLE ROWS 1
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN QUERY
    WITH checked AS MATERIALIZED (
        SELECT used.name, CASE
            WHEN present.version IS NULL THEN 'removed'
            WHEN used.version <> present.version
                AND (used.evidence -> 'replaces_version') IS DISTINCT FROM 'true' THEN 'redefined'
            WHEN used.evidence IS NULL THEN NULL
            WHEN NOT engine.matches_evidence(
                present.signature, used.evidence, python -> used.name -> 'values',
                (changed_kinds && used.reads) IS NOT TRUE
            ) THEN 'redefined'
        END AS what
        FROM jsonb_to_recordset(groups)
            AS used (name text, version text, reads text[], evidence jsonb)
        LEFT JOIN store.feature_groups AS g ON g.name = used.name
        CROSS JOIN LATERAL (
            SELECT CASE
                WHEN python ? used.name THEN python -> used.name ->> 'version'
                WHEN g.origin = 'user' AND g.function IS NOT NULL
                    THEN engine.function_version(g.function)
                ELSE g.version
            END, CASE WHEN (python ? used.name) IS NOT TRUE THEN g.function END
        ) AS present (version, signature)
    )
    SELECT c.what, format('the group "%s" was %s', c.name, c.what)
    FROM checked AS c WHERE c.what IS NOT NULL;
END
$$;

-- How the sources in force and the groups differ from a lineage. `change` is loaded, unloaded,
-- replaced, redefined or removed.
CREATE OR REPLACE FUNCTION engine.changes(groups jsonb, sources jsonb, python jsonb DEFAULT NULL)
RETURNS TABLE (change text, reason text) LANGUAGE plpgsql STABLE ROWS 2
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN QUERY
    WITH differing AS MATERIALIZED (
        SELECT coalesce(used.kind, held.kind) AS kind, coalesce(used.name, held.name) AS name,
               CASE WHEN used.name IS NULL THEN 'loaded' ELSE 'unloaded' END AS what
        FROM jsonb_to_recordset(sources)
            AS used (name text, kind text, language text, checksum text, settings jsonb)
        FULL JOIN (
            SELECT * FROM engine.sources() AS s
            WHERE s.kind IN (SELECT jsonb_path_query(groups, '$[*].reads[*]') #>> '{}')
        ) AS held ON {{ same_content }}
        WHERE used.name IS NULL OR held.name IS NULL
    ),
    source_changes AS MATERIALIZED (
        SELECT d.kind, d.name,
               CASE WHEN min(d.what) = max(d.what) THEN min(d.what) ELSE 'replaced' END AS what
        FROM differing AS d GROUP BY d.kind, d.name
    )
    SELECT c.what, format('the %s source "%s" was %s', c.kind, c.name, c.what)
    FROM source_changes AS c
    UNION ALL
    SELECT * FROM engine.group_changes(
        groups, python, ARRAY(SELECT c.kind::text FROM source_changes AS c)
    );
END
$$;

-- Puts a lineage's own sources in force until the transaction ends, beside the current sources of
-- the kinds that it does not read. Returns the new value of featurestore.snapshot, which is '' if
-- these are the current sources. `since` is such as "bless_v2 was trained". `remedy` is a sentence.
CREATE OR REPLACE FUNCTION engine.pin_lineage(since text, remedy text, groups jsonb, sources jsonb)
RETURNS text LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    kinds text[] := ARRAY(SELECT jsonb_path_query(groups, '$[*].reads[*]') #>> '{}');
    own integer[];
    gone text;
    pin text;
BEGIN
    SELECT
        coalesce(array_agg(o.source_id), '{}'),
        string_agg(format('the %s source "%s" was unloaded', o.kind, o.name), ', and ')
            FILTER (WHERE o.source_id IS NULL)
    INTO own, gone
    FROM engine.lineage_sources(sources) AS o;
    IF gone IS NOT NULL THEN
        RAISE USING MESSAGE = format(
            'Since %s, %s. New values would not match it. %s', since, gone, remedy
        );
    END IF;
    SELECT CASE WHEN bool_or(s.wanted <> s.is_current)
        THEN coalesce(array_agg(s.id) FILTER (WHERE s.wanted), '{}')::text ELSE '' END
    INTO pin
    FROM (
        SELECT id, retired_at IS NULL AS is_current,
               id = ANY(own) OR (retired_at IS NULL AND kind <> ALL(kinds)) AS wanted
        FROM store.sources
    ) AS s;
    RETURN set_config('featurestore.snapshot', pin, true);
END
$$;

-- The one place that decides what stops a set, a model or a transformer from computing: a source
-- that is gone, or a group that has changed. Otherwise it is as engine.pin_lineage.
CREATE OR REPLACE FUNCTION engine.enter_lineage(
    since text, remedy text, groups jsonb, sources jsonb, python jsonb DEFAULT NULL
)
RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    pin text := engine.pin_lineage(since, remedy, groups, sources);
    reasons text := (
        SELECT string_agg(c.reason, ', and ' ORDER BY c.reason)
        FROM engine.group_changes(groups, python, '{}') AS c
    );
BEGIN
    IF reasons IS NOT NULL THEN
        RAISE USING MESSAGE = format(
            'Since %s, %s. New values would not match it. %s', since, reasons, remedy
        );
    END IF;
    RETURN pin;
END
$$;

CREATE OR REPLACE VIEW engine.lineages AS
SELECT
    'set' AS kind,
    t.id,
    (
        SELECT jsonb_agg(to_jsonb(g.*) - 'set_id' - 'position' ORDER BY g.position)
        FROM store.training_set_groups AS g
        WHERE g.set_id = t.id
    ) AS groups,
    (
        SELECT coalesce(jsonb_agg(to_jsonb(s.*) - 'set_id' ORDER BY s.name), '[]')
        FROM store.training_set_sources AS s
        WHERE s.set_id = t.id
    ) AS sources
FROM store.training_sets AS t
UNION ALL
SELECT
    'model' AS kind,
    m.id,
    m.groups,
    m.sources
FROM store.models AS m;

-- Why each set's values may differ from those computed now. A fresh set has no rows here.
CREATE OR REPLACE VIEW engine.staleness AS
SELECT
    l.id AS set_id,
    c.reason
FROM engine.lineages AS l
CROSS JOIN LATERAL engine.changes(l.groups, l.sources) AS c
WHERE l.kind = 'set';
