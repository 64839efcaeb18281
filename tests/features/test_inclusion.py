"""Each column of the inclusion group, worked out from a table of counts."""

from math import log, sqrt

import pytest

from tests.support.corpora import conll, write

# How often each noun is the subject of each verb. Cats bark too seldom to pass the cut-off.
COUNTS = {
    "dogs": {"bark": 6, "run": 3, "eat": 4},
    "cats": {"bark": 2, "run": 5, "eat": 3, "purr": 8, "sleep": 3},
    "cows": {"eat": 20},
    "cars": {"stop": 8},
}


def test_every_column(store, tmp_path):
    sentences = [
        f"{noun}/2/nsubj {verb}/0/root"
        for noun, verbs in COUNTS.items()
        for verb, count in verbs.items()
        for _ in range(count)
    ]
    store.load_corpus(write(tmp_path, "corpus.conllu", conll(*sentences)))
    # Totals: dogs 13, cats 19; bark 6, run 8, eat 27, purr 8, sleep 3. Each of the 60 edges that
    # pass the cut-off counts at both ends, so N is 120. The shared contexts are run and eat.
    dogs = {"bark": 6 * 120 / 13 / 6, "run": 3 * 120 / 13 / 8, "eat": 4 * 120 / 13 / 27}
    # For cats, eat has a ratio of 3 * 120 / 19 / 27, which is below 1, and so a PPMI of 0.
    cats = {"run": 5 * 120 / 19 / 8, "purr": 8 * 120 / 19 / 8, "sleep": 3 * 120 / 19 / 3}
    x, y = ([log(ratio) for ratio in side.values()] for side in (dogs, cats))
    run_x, run_y = log(dogs["run"]), log(cats["run"])
    expected = {
        "inc_log_frequency_x": log(1 + 13),
        "inc_log_frequency_y": log(1 + 21),
        "inc_log_count_x": log(1 + 13),
        "inc_log_count_y": log(1 + 19),
        "inc_weeds_reverse": (5 + 3) / 19,
        "inc_clarke_reverse": (3 + 3) / 19,
        "inc_balprec_reverse": sqrt((3 + 4 + 5 + 3) / (13 + 19) * (5 + 3) / 19),
        "inc_invcl": sqrt(6 / 13 * (1 - 6 / 19)),
        "inc_invcl_reverse": sqrt(6 / 19 * (1 - 6 / 13)),
        "inc_ppmi_cosine": run_x * run_y / sqrt(sum(w * w for w in x) * sum(w * w for w in y)),
        "inc_ppmi_lin": (run_x + run_y) / (sum(x) + sum(y)),
        "inc_ppmi_weeds": run_x / sum(x),
        "inc_ppmi_weeds_reverse": run_y / sum(y),
        "inc_ppmi_clarke": min(run_x, run_y) / sum(x),
        "inc_ppmi_clarke_reverse": min(run_x, run_y) / sum(y),
    }
    # Clarke and Weeds give the same for dogs, so check the other direction too.
    pairs = [("dogs", "cats"), ("cats", "dogs")]
    found, back = store.features(pairs, groups="inclusion").iloc[:, 4:].to_dict("records")
    assert found == pytest.approx(expected, abs=1e-5)
    assert back["inc_ppmi_clarke"] == pytest.approx(run_x / sum(y), abs=1e-5)
    assert back["inc_ppmi_weeds"] == pytest.approx(run_y / sum(y), abs=1e-5)
