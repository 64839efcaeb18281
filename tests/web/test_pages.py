"""The pages and the queue, without a browser."""

from html import escape

import pytest

from featurestore import FeatureStore
from featurestore.web.rendering import marked
from tests.support.service import MARKUP, serving
from tests.support.stores import run

HTML = {"accept": "text/html"}


def test_the_queue_asks_the_least_certain_pair_first_and_each_once(served):
    queue = served.review_queue(100)
    assert len({frozenset(own[:2]) for own in queue}) == len(queue) == 11
    [(least,)] = run(served, "SELECT min(probability) FROM store.predictions")
    assert [own.score for own in queue] == sorted(own.score for own in queue)
    assert queue[0].score == least
    served.decide(queue[0].y, queue[0].x, "related")
    served.skip_review(queue[1].x, queue[1].y)
    assert served.review_queue(100) == queue[2:]
    served.undo_review()
    assert served.review_queue(2) == queue[1:3]


def test_the_queue_turns_to_the_label_that_answers_show_to_be_wrong(served):
    first = served.review_queue(1)[0]
    other = next(own for own in served.review_queue() if own.label != first.label)
    for number in range(30):
        served.decide("a", f"b{number}", first.label, proposed=first.label, proposed_score=0.3)
        served.decide("c", f"d{number}", first.label, proposed=other.label, proposed_score=0.9)
    assert served.review_queue(1) == [other]


def test_stored_relatives_are_asked_about_nearest_the_threshold_first(served):
    served.drop_model("ready")
    served.terms()
    served.relate_all()
    found = run(served, "SELECT term, related, score FROM features.relatives_found WHERE score < 1")
    queue = served.review_queue(1000)
    assert {frozenset(own[:2]) for own in queue} == {frozenset(row[:2]) for row in found} != set()
    distances = [round(abs(own.score - 0.5), 6) for own in queue]
    assert distances == sorted(distances)


def test_a_terms_queue_has_its_relatives_and_a_decision_wins_at_once(served, client):
    first, second, *_ = served.review_queue(term="Box")
    client.post("/review/decide", data={"x": first.x, "y": first.y, "relation": "opposite"})
    client.post("/review/skip", data={"x": second.x, "y": second.y})
    assert not {first.y, second.y} & {own.y for own in served.review_queue(term="Box")}
    rows = client.get("/v1/related?term=box").json()["rows"]
    found = [(row["relation"], row["evidence"]) for row in rows if row["related"] == first.y]
    assert found == [("opposite", "decided by ann")]


@pytest.mark.parametrize("path", ["/term", "/pair", "/review", "/nosuch", "/v1"])
def test_users_text_stays_text(unchanged, path):
    _, client = unchanged
    response = client.get(path, params={"term": MARKUP, "x": MARKUP, "y": "bat"}, headers=HTML)
    assert response.status_code == (200 if path in ("/term", "/pair", "/review") else 404)
    assert "<script>" not in response.text
    assert (escape("<script>alert(1)") in response.text) == response.is_success


def test_a_page_is_also_json(unchanged):
    store, client = unchanged
    parts = client.get("/pair", params={"x": MARKUP, "y": "bat", "format": "json"}).json()
    assert parts["problems"] == {}
    assert parts["features"] == store.pair(MARKUP, "bat")
    assert parts["why"]["predicted"] == store.explain("ready", MARKUP, "bat").predicted
    assert [found["path"] for found in parts["paths"]] == ["X <nsubj< chased >obj> Y"]
    usage = client.get("/term?term=Chased&format=json").json()["usage"]
    assert usage["contexts"] == {"Has the object": {"bat": 3}, "Has the subject": {MARKUP: 3}}


def test_an_empty_store_says_what_to_do(url):
    with FeatureStore(url) as store, serving(store) as client:
        assert "featurestore load wordnet" in client.get("/").text
        assert "featurestore teach" in client.get("/pair?x=a&y=b").text
        assert "None were found" in client.get("/term?term=a").text
        assert "Nothing is waiting" in client.get("/review").text
        refused = client.get("/term", params={"term": "a" * 300}, headers=HTML)
        assert (refused.status_code, "255 characters" in refused.text) == (422, True)


def test_a_phrase_is_marked_however_it_was_tokenised():
    pieces = marked("The Wild - type catalog of a cat .", "wild-type", "cat")
    assert [text for text, is_marked in pieces if is_marked] == ["Wild - type", "cat"]
