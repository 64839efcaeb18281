-- People's decisions about pairs: the checks on store.reviews, and the decisions in force.

-- The six labels, each with that of the reversed pair and with its name in a thesaurus.
CREATE OR REPLACE FUNCTION engine.review_labels()
RETURNS TABLE (label text, converse text, relation text) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM (
        VALUES
            ('equivalent', 'equivalent', 'synonym'),
            ('forward', 'reverse', 'broader'),
            ('reverse', 'forward', 'narrower'),
            ('exclusion', 'exclusion', 'opposite'),
            ('other_related', 'other_related', 'related'),
            ('independent', 'independent', 'unrelated')
    ) AS names;
END;

-- Every way of adding an answer comes through here, so all store the same row.
CREATE OR REPLACE FUNCTION engine.check_review()
RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    given text := NEW.label;
BEGIN
    IF NEW.undoes IS NOT NULL THEN
        NEW.action := 'undo';
        SELECT r.x, r.y INTO NEW.x, NEW.y FROM store.reviews AS r
        WHERE r.id = NEW.undoes AND r.action <> 'undo'
            AND NOT EXISTS (SELECT FROM store.reviews AS u WHERE u.undoes = r.id);
        IF NOT FOUND THEN
            RAISE invalid_parameter_value USING MESSAGE = format(
                'Review %s cannot be undone: it does not exist, is an undo, or is already undone.',
                NEW.undoes
            );
        END IF;
    END IF;
    NEW.x := engine.phrase(NEW.x);
    NEW.y := engine.phrase(NEW.y);
    IF NEW.x = NEW.y THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'Both sides are %L, and a phrase is always equivalent to itself.', NEW.x
        );
    END IF;
    IF NEW.action = 'decide' THEN
        NEW.label := (
            SELECT l.label FROM engine.review_labels() AS l
            WHERE features.normal_form(given) IN (l.label, l.relation)
        );
        IF NEW.label IS NULL THEN
            RAISE invalid_parameter_value USING MESSAGE = format(
                '%L is no relation. Choose from %s.', left(given, 60),
                (SELECT string_agg(l.relation, ', ') FROM engine.review_labels() AS l)
            );
        END IF;
    END IF;
    NEW.reviewer := engine.single_spaced(NEW.reviewer);
    IF length(NEW.reviewer) NOT BETWEEN 1 AND 100 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'A reviewer''s name has 1 to 100 characters.';
    END IF;
    RETURN NEW;
END
$$;
CREATE OR REPLACE TRIGGER check_review BEFORE INSERT ON store.reviews
FOR EACH ROW EXECUTE FUNCTION engine.check_review();

CREATE OR REPLACE FUNCTION engine.keep_reviews()
RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'Reviews are never changed or deleted.'
    USING HINT = 'Add a new decision, or a row whose undoes is the id to take back.';
END
$$;
CREATE OR REPLACE TRIGGER keep_reviews BEFORE UPDATE OR DELETE OR TRUNCATE ON store.reviews
FOR EACH STATEMENT EXECUTE FUNCTION engine.keep_reviews();

-- The decisions and skips that have not been undone, in both orders of each pair.
CREATE OR REPLACE VIEW engine.standing_reviews AS
SELECT sides.*
FROM (
    SELECT r.id, r.action, r.x, r.y, r.label, r.reviewer, r.created_at, TRUE AS as_given
    FROM store.reviews AS r
    UNION ALL
    SELECT
        r.id,
        r.action,
        r.y AS x,
        r.x AS y,
        (SELECT l.converse FROM engine.review_labels() AS l WHERE l.label = r.label) AS label,
        r.reviewer,
        r.created_at,
        FALSE AS as_given
    FROM store.reviews AS r
) AS sides
WHERE
    sides.action <> 'undo'
    AND NOT EXISTS (SELECT 1 FROM store.reviews AS u WHERE u.undoes = sides.id);

CREATE OR REPLACE VIEW features.decisions AS
SELECT DISTINCT ON (r.x, r.y)
    r.x,
    r.y,
    r.label,
    (SELECT l.relation FROM engine.review_labels() AS l WHERE l.label = r.label) AS relation,
    r.reviewer,
    r.created_at AS decided_at,
    r.id AS review_id,
    r.as_given
FROM engine.standing_reviews AS r
WHERE r.action = 'decide'
ORDER BY r.x ASC, r.y ASC, r.id DESC;
CALL engine.describe(
    'features.decisions',
    'The latest decision on each pair that has not been undone, in both orders of the pair.',
    'x: The first phrase, in normal form.',
    'y: The second phrase, in normal form.',
    'label: equivalent, forward, reverse, exclusion, other_related or independent.',
    'relation: What y is to x: synonym, broader, narrower, opposite, related or unrelated.',
    'reviewer: Who decided.',
    'decided_at: When.',
    'review_id: The row of store.reviews.',
    'as_given: Whether this is the order that was reviewed. Filter on it for one row a pair.'
);
