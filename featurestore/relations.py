"""The six relations between two phrases (Pavlick 2017), and their names in a thesaurus."""

LABELS = ("equivalent", "exclusion", "forward", "independent", "other_related", "reverse")

# The label of (y, x), given that of (x, y).
CONVERSE = {label: label for label in LABELS} | {"forward": "reverse", "reverse": "forward"}

# What y is to x. Independent phrases have no name in a thesaurus.
THESAURUS_NAMES = {
    "equivalent": "synonym",
    "forward": "broader",
    "reverse": "narrower",
    "exclusion": "opposite",
    "other_related": "related",
}

# The model that `teach` builds and that commands use when none is named, and its pairs' number.
DEFAULT_MODEL = "ready"
TEACHING_PAIRS = 24_000

# By default, exports have the pairs with at least this score.
DEFAULT_THRESHOLD = 0.5
