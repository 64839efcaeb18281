"""Sets and models in a notebook."""

from featurestore.notebooks import model_html, set_html
from tests.support import stores


def test_a_set_and_a_model_show_their_facts_and_escape_labels(store):
    pairs = [(x, y, f"<b>{label}") for x, y, label in stores.rhymes()[0]]
    made = store.materialize("tags", pairs[:80], test=pairs[80:120], groups="lexical")
    model = store.train(made, kind="linear", ablation="none")
    assert "120 (train 80, test 40)" in set_html(made)
    assert f"<td>{model.weighted_f1():.3f}</td>" in model_html(model)
    for page in (set_html(made), model_html(model)):
        assert "&lt;b&gt;rhyme" in page
        assert "<b>" not in page
        assert "up to date" in page
    store.drop_training_set("tags")
    assert "has been dropped" in set_html(made)
