-- The sources in force. The setting featurestore.snapshot chooses them:
--
--   unset or ''           the current state: every source that is not retired
--   'june'                a named snapshot
--   '2027-06-30 12:00'    the sources that were current at that time
--   '{1,4,7}'             these rows of store.sources. Sets and models pin their sources this way
--
-- A query filters a table with the template function generate.in_force. One pair calls these
-- functions about ten times, so their usual queries have no parameters and are planned once.

CREATE OR REPLACE FUNCTION engine.is_current_state()
RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(current_setting('featurestore.snapshot', TRUE), '') = '';

-- The ids of a snapshot's sources, including any that have been deleted.
CREATE OR REPLACE FUNCTION engine.snapshot_ids(snapshot text)
RETURNS integer[] LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    ids integer[];
BEGIN
    IF starts_with(snapshot, '{') THEN
        RETURN snapshot::integer[];
    END IF;
    SELECT s.source_ids INTO ids FROM store.snapshots AS s WHERE s.name = snapshot;
    IF FOUND THEN
        RETURN ids;
    END IF;
    IF snapshot ~ '^[0-9]{4}-' THEN
        RETURN ARRAY(
            SELECT s.id
            FROM (
                SELECT id, loaded_at, retired_at FROM store.sources
                UNION ALL
                SELECT id, loaded_at, retired_at FROM store.deleted_sources
            ) AS s
            WHERE tstzrange(s.loaded_at, greatest(s.loaded_at, coalesce(s.retired_at, 'infinity')))
                @> snapshot::timestamptz
            ORDER BY s.id
        );
    END IF;
    RAISE no_data_found USING MESSAGE = format(
        'There is no snapshot named %L. Snapshots: %s.', left(snapshot, 60),
        coalesce(
            (SELECT string_agg(s.name, ', ' ORDER BY s.name) FROM store.snapshots AS s),
            'none yet. `featurestore snapshots create NAME` makes one'
        )
    );
END
$$;

CREATE OR REPLACE FUNCTION engine.check_not_deleted(snapshot text, ids integer[])
RETURNS void LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    gone text[] := ARRAY(
        SELECT '"' || d.name || '"' FROM store.deleted_sources AS d WHERE d.id = ANY(ids) ORDER BY 1
    );
BEGIN
    IF gone <> '{}' THEN
        RAISE USING MESSAGE = format(
            '%s cannot be read: %s been deleted. Choose another snapshot, or make one from the '
            'sources that `featurestore sources` lists.',
            CASE WHEN starts_with(snapshot, '{') THEN 'This snapshot'
                ELSE format('The snapshot %L', snapshot) END,
            format(
                CASE cardinality(gone) WHEN 1 THEN 'its source %s has'
                    ELSE 'its sources %s have' END,
                array_to_string(gone, ', ')
            )
        );
    END IF;
END
$$;

-- In the current state, the sources to leave out, which are usually none. Under a snapshot, the
-- sources to read, none of which may have been deleted.
CREATE OR REPLACE FUNCTION engine.listed_sources()
RETURNS integer[] LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1 AS $$
DECLARE
    snapshot text := current_setting('featurestore.snapshot', true);
    ids integer[];
BEGIN
    IF coalesce(snapshot, '') = '' THEN
        RETURN ARRAY(SELECT s.id FROM store.sources AS s WHERE s.retired_at IS NOT NULL);
    ELSIF starts_with(snapshot, '{') THEN
        ids := snapshot::integer[];
        PERFORM FROM store.deleted_sources AS d
        WHERE d.id = ANY((SELECT current_setting('featurestore.snapshot'))::integer[]);
        IF NOT FOUND THEN
            RETURN ids;
        END IF;
    ELSE
        SELECT s.source_ids INTO ids FROM store.snapshots AS s
        WHERE s.name = (SELECT current_setting('featurestore.snapshot'))
            AND NOT EXISTS (
                SELECT FROM store.deleted_sources AS d WHERE d.id = ANY(s.source_ids) OFFSET 0
            );
        IF FOUND THEN
            RETURN ids;
        END IF;
    END IF;
    ids := engine.snapshot_ids(snapshot);
    PERFORM engine.check_not_deleted(snapshot, ids);
    RETURN ids;
END
$$;

CREATE OR REPLACE FUNCTION engine.sources()
RETURNS SETOF store.sources LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM store.sources AS s
    WHERE {{ generate.snapshot_is_readable }} AND {{ generate.in_force("s.id") }};
END;

-- The ids of the sources in force, in no order: those of one kind, or else all.
CREATE OR REPLACE FUNCTION engine.source_ids(wanted_kind text DEFAULT NULL)
RETURNS integer[] LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN ARRAY(
        SELECT s.id FROM engine.sources() AS s WHERE wanted_kind IS NULL OR s.kind = wanted_kind
    );
END
$$;

CREATE OR REPLACE FUNCTION engine.has_source(wanted_kind text)
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    ids integer[];
BEGIN
    IF engine.is_current_state() THEN
        PERFORM FROM store.sources AS s WHERE s.kind = wanted_kind AND s.retired_at IS NULL LIMIT 1;
    ELSE
        ids := engine.listed_sources();
        PERFORM FROM store.sources AS s WHERE s.kind = wanted_kind AND s.id = ANY(ids) LIMIT 1;
    END IF;
    RETURN FOUND;
END
$$;
