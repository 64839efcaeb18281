"""Every column of taxonomy, overlap and alignment, worked out from its description.

The nouns, with each synset's depth. The second sense of dog is a kind of tool.

    1  thing
    2    animal                 tool
    3      canine      cat        dog (2)    tail, a part of canine
    4        dog  wolf
    5          puppy
"""

import pytest

from featurestore import FeatureStore
from featurestore.db.schema.catalog import builtin_groups
from tests.support.comparing import same
from tests.support.stores import run
from tests.support.wordnets import write_listed_wordnet

SYNSETS = {
    "thing.n": ("thing", "", "whatever exists"),
    "animal.n": ("animal", "@ thing.n", "a living thing"),
    "tool.n": ("tool", "@ thing.n", "a useful thing"),
    "canine.n": ("canine", "@ animal.n %p tail.n", "an animal that bites"),
    "cat.n": ("cat", "@ animal.n", "a small tame animal"),
    "dog.n": ("dog hound", "@ canine.n", "a tame canine kept by cats"),
    "wolf.n": ("wolf", "@ canine.n", "a wild canine"),
    "puppy.n": ("puppy", "@ dog.n", "a small dog"),
    "clamp.n": ("dog clamp", "@ tool.n", "a tool that grips"),
    "tail.n": ("tail", "@ tool.n #p canine.n", "what wags"),
    "follow.v": ("follow", "", "go behind"),
    "dog.v": ("dog tail", "@ follow.v", "follow closely"),
    "tame.v": ("tame", "", "train"),
    "tame.a": ("tame", "! wild.a", "gentle"),
    "wild.a": ("wild", "! tame.a", "not tame"),
    "small.a": ("small", "", "little"),
    "lupine.a": ("lupine", "\\ wolf.n", "of that kind"),
    "wolfish.a": ("wolfish", "+ wolf.n", "fierce"),
    "wild.r": ("wild", "", "freely"),
    "small.r": ("small", "", "in little bits"),
}
N = None
# The words of the definitions that WordNet has:
#   dog: tame canine cat tool follow    cat: small tame animal    puppy: small dog
#   wolf: wild canine    tail: follow    animal: thing    wild: tame    clamp: tool
TAXONOMY = {
    "x": ("puppy", "dogs", "dog", "animal", "clamp", "wolf", "tail", "wild", "zzz"),
    "y": ("cat", "wolf", "cat", "puppy", "dog", "tail", "puppy", "small", "tame"),
    "tax_steps_x": (3, 1, 2, 0, 0, 3, 2, N, N),
    "tax_steps_y": (1, 1, 1, 3, 0, 2, 4, N, N),
    "tax_depth": (2, 3, 2, 2, 3, 1, 1, N, N),
    "tax_sense_x": (1, 1, 1, 1, 1, 1, 1, N, N),
    "tax_sense_y": (1, 1, 1, 1, 2, 1, 1, N, N),
    "tax_wu_palmer": (4 / 8, 6 / 8, 4 / 7, 4 / 7, 1, 2 / 7, 2 / 8, 0, 0),
    # Thing is two steps from the second sense of dog, and the first sense leads to it too.
    "tax_wu_palmer_first": (4 / 8, 6 / 8, 4 / 7, 4 / 7, 2 / 6, 2 / 7, 2 / 8, 0, 0),
    "tax_siblings": (0, 1, 0, 0, 1, 0, 0, 0, 0),
    "tax_forward_steps": (N, N, N, N, 0, N, N, N, N),
    "tax_reverse_steps": (N, N, N, 3, 0, N, N, N, N),
    "tax_x_has_part": (0, 0, 0, 0, 0, 1, 0, 0, 0),
    "tax_y_has_part": (0, 0, 0, 0, 0, 0, 1, 0, 0),
    "tax_depth_x": (5, 4, 4, 2, 3, 4, 3, 1, N),
    "tax_depth_y": (3, 4, 3, 5, 4, 3, 5, 1, 1),
    "tax_senses_x_n": (1, 2, 2, 1, 1, 1, 1, 0, 0),
    "tax_senses_x_v": (0, 1, 1, 0, 0, 0, 1, 0, 0),
    "tax_senses_x_a": (0, 0, 0, 0, 0, 0, 0, 1, 0),
    "tax_senses_x_r": (0, 0, 0, 0, 0, 0, 0, 1, 0),
    "tax_senses_y_n": (1, 1, 1, 1, 2, 1, 1, 0, 0),
    "tax_senses_y_v": (0, 0, 0, 0, 1, 1, 0, 0, 1),
    "tax_senses_y_a": (0, 0, 0, 0, 0, 0, 0, 1, 1),
    "tax_senses_y_r": (0, 0, 0, 0, 0, 0, 0, 1, 0),
    "tax_gloss_shared": (1, 1, 1, 0, 1, 0, 0, 0, 0),
    "tax_gloss_overlap": (1 / 4, 1 / 6, 1 / 7, 0, 1 / 5, 0, 0, 0, 0),
    "tax_y_defines_x": (0, 0, 1, 0, 0, 0, 0, 0, 0),
    "tax_x_defines_y": (0, 0, 0, 0, 0, 0, 0, 0, 0),
}
# The columns that those pairs leave constant, or equal to another.
MIRRORED = {
    "x": ("dog", "cat", "puppy", "tame"),
    "y": ("clamp", "dog", "animal", "wild"),
    "tax_sense_x": (2, 1, 1, N),
    "tax_forward_steps": (0, N, 3, N),
    "tax_senses_x_a": (0, 0, 0, 1),
    "tax_senses_x_r": (0, 0, 0, 0),
    "tax_x_defines_y": (0, 1, 0, 1),
}
OVERLAP = {
    "x": ("in Two black dogs", "of the", "glass door", "don't run", "3 birds", "bird", "the 1990s"),
    "y": (
        "2 dog",
        "of no use",
        "door glasses",
        "do not run",
        "on 4 birds nest",
        "birdsong",
        "1990",
    ),
    "lap_content_x": (3, 2, 2, 2, 2, 1, 1),
    "lap_content_y": (2, 2, 2, 3, 3, 1, 1),
    "lap_only_x": (1, 2, 0, 1, 1, 1, 1),
    "lap_only_y": (0, 2, 0, 2, 2, 1, 1),
    "lap_only_diff": (1, 0, 0, -1, -1, 0, 0),
    "lap_matched_x": (2 / 3, 0, 1, 1 / 2, 1 / 2, 0, 0),
    "lap_matched_y": (1, 0, 1, 1 / 3, 1 / 3, 0, 0),
    "lap_same_last": (1, 0, 0, 1, 0, 0, 0),
    "lap_last_x_in_y": (1, 0, 1, 1, 1, 0, 0),
    "lap_last_y_in_x": (1, 0, 1, 1, 0, 0, 0),
    "lap_same_first": (0, 1, 0, 0, 0, 0, 0),
    "lap_preposition_x": (1, 1, 0, 0, 0, 0, 0),
    "lap_preposition_y": (0, 1, 0, 0, 1, 0, 0),
    "lap_number_x": (1, 0, 0, 0, 1, 0, 1),
    "lap_number_y": (1, 0, 0, 0, 1, 0, 1),
    "lap_same_numbers": (1, N, N, N, 0, N, 0),
    "lap_negation": (0, 1, 0, 0, 0, 0, 0),
    "lap_prefix": (0, 3, 0, 2, 0, 4, 0),
    "lap_suffix": (0, 1, 0, 5, 0, 0, 0),
}
ALIGNMENT = {
    "x": ("a wild wolf", "small puppy", "animal tail", "wolf", "red dogs", "hound", "wolf"),
    "y": ("the tame dog", "small zzz animal", "puppy", "lupine wolfish", "red dog", "dog", "cat"),
    "align_equivalent": (0, 0, 0, 0, 0, 1, 0),
    "align_forward": (0, 1, 0, 0, 0, 0, 0),
    "align_reverse": (0, 0, 1, 0, 0, 0, 0),
    "align_opposite": (1, 0, 0, 0, 0, 0, 0),
    "align_derived": (0, 0, 0, 2, 0, 0, 0),
    "align_part": (0, 0, 1, 0, 0, 0, 0),
    "align_siblings": (1, 0, 0, 0, 0, 1, 0),
    "align_defines": (1, 0, 0, 0, 0, 0, 0),
    "align_wu_palmer": (6 / 8, 4 / 7, 4 / 7, 0, N, 1, 4 / 7),
    "align_left_x": (2, 0, 1, 0, 0, 0, 1),
    "align_left_y": (2, 1, 0, 0, 0, 0, 1),
    "align_last_wu_palmer": (6 / 8, 4 / 7, 2 / 8, 0, 1, 1, 4 / 7),
    "align_last_forward_steps": (N, 3, N, N, 0, 0, N),
    "align_last_reverse_steps": (N, N, N, N, 0, 0, N),
    "align_nouns_x": (1, 1, 1 / 2, 1, 2 / 3, 1, 1),
    "align_nouns_y": (2 / 3, 1, 1, 0, 2 / 3, 2 / 3, 1),
    "align_verbs_x": (0, 0, 1 / 2, 0, 1 / 3, 0, 0),
    "align_verbs_y": (1 / 3, 0, 0, 0, 1 / 3, 1 / 3, 0),
}
EXPECTED = {"taxonomy": TAXONOMY, "overlap": OVERLAP, "alignment": ALIGNMENT}


@pytest.fixture(scope="module")
def store(new_database, template_url, tmp_path_factory):
    with new_database(template_url) as url, FeatureStore(url) as store:
        store.load_wordnet(write_listed_wordnet(tmp_path_factory.mktemp("w") / "wordnet", SYNSETS))
        yield store


@pytest.mark.parametrize("group", EXPECTED)
def test_every_column_has_expected_values(group):
    assert EXPECTED[group].keys() - {"x", "y"} == {c.name for c in builtin_groups()[group].columns}


@pytest.mark.parametrize(("group", "table"), [*EXPECTED.items(), ("taxonomy", MIRRORED)])
def test_the_expected_values(store, group, table):
    wrong = []
    for values in zip(*table.values(), strict=True):
        expected = dict(zip(table, values, strict=True))
        pair = {side: expected.pop(side) for side in "xy"}
        row = run(store, f"SELECT * FROM features.{group}(:x, :y)", **pair)[0]._asdict()
        wrong += [(pair, k, row[k], v) for k, v in expected.items() if not same(row[k], v)]
    assert wrong == []


def test_only_the_last_eight_unmatched_words_are_aligned(store):
    pairs = [("hound " + "zzz " * count, "dog") for count in (7, 8)]
    assert list(store.features(pairs, groups="alignment").align_equivalent) == [1, 0]
