"""A thesaurus or a review that holds a set's own labels cannot raise its score unnoticed."""

from featurestore.classifier.inference.overrides import stated_mask
from featurestore.cli.classifiers.scores import print_evaluation

PAIRS = [(f"a{n:03}", f"b{n:03}", ("broader", "synonym")[n % 2]) for n in range(60)]


def test_scores_are_also_given_without_the_stated_pairs(store, tmp_path, capsys):
    (tmp_path / "own.csv").write_text("".join(f"{','.join(pair)}\n" for pair in PAIRS[:50]))
    store.load_thesaurus(tmp_path / "own.csv", index=False)
    store.materialize("leaky", PAIRS[:30], test=PAIRS[30:], groups="thesaurus")
    model = store.train("leaky", kind="linear")
    evaluated = model.evaluate(PAIRS[30:])
    for scores in (model.report()["splits"]["test"], evaluated):
        assert (scores["pairs"], scores["unstated"]["pairs"]) == (30, 10)
        assert scores["unstated"]["weighted_f1"] < 0.5 < scores["weighted_f1"]
    print_evaluation(evaluated)
    assert "without the 20 pairs that a thesaurus or a reviewer states" in capsys.readouterr().out
    assert model.evaluate(PAIRS[50:])["unstated"] is None
    assert model.evaluate(PAIRS[:50])["unstated"] == {"pairs": 0, "weighted_f1": None}
    x, y, relation = PAIRS[55]
    store.decide(y, x, relation)
    assert model.evaluate(PAIRS[50:])["unstated"]["pairs"] == 9
    too_long = ("a000", "long" * 100)
    assert stated_mask(store.database, [too_long, ("a000", "b000")]).tolist() == [False, True]
