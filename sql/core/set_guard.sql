-- A transaction sees a view's latest definition, but only the rows that existed when it began.
-- Each set's views call this, so that an older transaction cannot see part of a new version.
CREATE OR REPLACE FUNCTION engine.require_set(visible boolean)
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF NOT visible THEN
        RAISE serialization_failure USING
            MESSAGE = 'This version of the training set is newer than your transaction.',
            HINT = 'Begin a new transaction, or read an earlier version.';
    END IF;
    RETURN true;
END
$$;

COMMENT ON FUNCTION engine.require_set(boolean) IS
'Refuses to show a training set to a transaction that began before it was made.';

CREATE OR REPLACE FUNCTION engine.refuse_change()
RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'A training set never changes.' USING HINT = 'Materialize a new version instead.';
END
$$;
