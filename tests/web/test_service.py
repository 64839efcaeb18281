"""The JSON routes, over real sockets."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from featurestore import FeatureStore
from featurestore.features.answers import TOO_SLOW
from featurestore.web.routes import MAX_PAIRS
from tests.support.corpora import write
from tests.support.databases import changed, role_name
from tests.support.schemes import conllu
from tests.support.service import serve_command, serving
from tests.support.stores import WORDS, corpus, run

WAITING = (
    "SELECT count(*) FROM pg_stat_activity "
    "WHERE datname = current_database() AND wait_event = 'advisory'"
)
PAIR = {"x": "Bat", "y": "cat"}
BAD_ROWS = [["", "cat"], ["a" * 256, "b"], ["a"], [1, "b"], None, ["a\0", "b"], ["\ud800", "b"]]


def post(client, path, **body):
    headers = {"content-type": "application/json"}
    return client.post(path, content=json.dumps(body), headers=headers)


def test_features_equal_pythons(unchanged):
    store, client = unchanged
    answer = client.get("/v1/features", params=PAIR | {"tags_x": "NN", "tags_y": "NN"}).json()
    assert answer["rows"] == [PAIR | store.pair("Bat", "cat", "NN", "NN")]
    assert answer["snapshot"] == "{" + ",".join(str(s.id) for s in store.sources()) + "}"
    pairs = [[x, y] for x in WORDS[:6] for y in WORDS[:5]]
    batch = post(client, "/v1/features", pairs=pairs).json()
    assert batch["snapshot"] == answer["snapshot"]
    assert batch["rows"] == [pytest.approx({"x": x, "y": y} | store.pair(x, y)) for x, y in pairs]
    [row] = post(client, "/v1/features", pairs=[PAIR], groups=["lexical"]).json()["rows"]
    assert len(row) == 2 + 12


def test_predictions_and_relatives_equal_pythons(unchanged):
    store, client = unchanged
    answer = client.get("/v1/predict", params=PAIR).json()
    assert answer["model"] == "ready_v1"
    assert answer["rows"] == store.predict("ready", [PAIR]).to_dict("records")
    assert post(client, "/v1/predict", pairs=[PAIR], model="ready_v1").json() == answer
    expected = store.related("box", top=3).to_dict("records")
    assert expected
    assert client.get("/v1/related?term=box&relation=&top=3").json()["rows"] == expected
    rows = post(client, "/v1/related", terms=["", "box", 7], top=3).json()["rows"]
    assert rows[1:-1] == expected
    assert "must be text" in rows[-1]["error"]


@pytest.mark.parametrize("path", ["/v1/features", "/v1/predict"])
def test_a_bad_row_fails_alone(unchanged, path):
    _, client = unchanged
    # Arrow does not trim the separator \x1c, so this row fails only in the database.
    bad = [*BAD_ROWS, ["\x1c", "b"]]
    first, *failed, last = post(client, path, pairs=[PAIR, *bad, PAIR]).json()["rows"]
    assert first == last == client.get(path, params=PAIR).json()["rows"][0]
    assert [set(row) for row in failed] == [{"x", "y", "error"}] * len(bad)
    assert "255" in failed[1]["error"]
    assert post(client, path, pairs=[]).json()["rows"] == []


def test_a_refusal_gives_its_cause(unchanged):
    _, client = unchanged
    headers = {"content-type": "application/json"}
    for response, status, cause in [
        (client.get("/v1/features?x=dog"), 422, "'y': Field required"),
        (client.get("/v1/features?x=&y=dog"), 422, "empty"),
        (client.get("/v1/predict?x=+&y=dog"), 422, "empty"),
        (client.get("/v1/predict?x=a&y=b&model=nosuch"), 422, "nosuch"),
        (post(client, "/v1/features", pairs=[PAIR], groups=["nosuch"]), 422, "nosuch"),
        (post(client, "/v1/predict", pairs=[PAIR] * (MAX_PAIRS + 1)), 422, "at most 1000"),
        (client.post("/v1/predict", content="{", headers=headers), 422, "not JSON"),
        (client.post("/v1/predict", data={"pairs": "a"}), 422, "Content-Type"),
        (client.post("/v1/predict", content=b" " * 1_000_001), 413, "1,000,000 bytes"),
        (client.post("/v1/predict", content=iter([b" " * 600_000] * 2)), 413, "1,000,000 bytes"),
    ]:
        assert response.status_code == status, response.text
        assert cause in response.json()["error"]


def add_slow_group(store):
    """Where x is slow, it waits for advisory lock 1."""
    run(
        store,
        "CREATE FUNCTION public.nap(x text, y text) RETURNS TABLE (nap_done integer) "
        "LANGUAGE sql STABLE AS "
        "$$ SELECT 1 FROM pg_advisory_xact_lock_shared((x = 'slow')::integer) $$",
    )
    store.add_sql_group("public.nap", name="nap")


def test_a_slow_row_fails_alone(served):
    add_slow_group(served)
    with serving(served, time_limit=1.5) as client, served.database.begin() as connection:
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(1)")
        pairs = [["bat", "cat"], ["slow", "cat"]]
        assert post(client, "/v1/features", pairs=pairs, groups=["nap"]).json()["rows"] == [
            {"x": "bat", "y": "cat", "nap_done": 1},
            {"x": "slow", "y": "cat", "error": TOO_SLOW},
        ]


def test_many_slow_requests_leave_threads_for_quick_ones(served):
    add_slow_group(served)
    with serving(served, time_limit=30) as client, ThreadPoolExecutor(20) as pool:
        with served.database.begin() as connection:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(1)")
            body = {"pairs": [["slow", "cat"]], "groups": ["nap"]}
            slow = [pool.submit(post, client, "/v1/features", **body) for _ in range(20)]
            while run(served, WAITING) < [(4,)]:
                time.sleep(0.05)
            assert client.get("/v1/features", params=PAIR).status_code == 200
            assert not any(request.done() for request in slow)
        assert {request.result().json()["rows"][0]["nap_done"] for request in slow} == {1}


def test_one_pair_stops_at_the_time_limit(served):
    with serving(served, time_limit=0.2) as client, served.database.begin() as connection:
        connection.exec_driver_sql("LOCK store.sources")
        response = client.get("/v1/features", params=PAIR)
    assert response.status_code == 422
    assert "time limit of 0.2 s" in response.json()["error"]


def test_it_serves_the_promoted_version_whatever_is_loaded(served, client, tmp_path):
    def answer():
        return client.get("/v1/predict", params=PAIR).json()

    before = answer()
    served.promote("ready_v1")
    served.train("six", kind="linear", name="ready", without="lexical", ablation="none")
    served.load_corpus(write(tmp_path, "more.conllu", corpus(1)))
    assert answer() == before
    sources = [source.id for source in served.sources()]
    assert client.get("/v1/related?term=box").json()["rows"]
    assert [source.id for source in served.sources()] == sources
    served.promote("ready_v2")
    assert answer()["model"] == "ready_v2"
    served.create_snapshot("june")
    with serving(served.at("june")) as pinned:
        assert pinned.get("/v1/features", params=PAIR).json()["snapshot"] == "june"
        assert "read-only" in pinned.get("/review").text


def test_a_reader_serves_everything_and_writes_nothing(served, served_url):
    with role_name(served_url) as role:
        password = served.create_reader(role).password
        url = changed(served_url, username=role, password=password)
        with FeatureStore(url) as reader, serving(reader) as client:
            for path in ("/v1/features", "/v1/predict", "/pair"):
                assert client.get(path, params=PAIR).status_code == 200
            assert client.get("/v1/related?term=box").json()["rows"]
            page = client.get("/review").text
            assert "read-only" in page
            assert 'method="post"' not in page
            refused = client.post("/review/decide", data=PAIR | {"relation": "synonym"})
            assert refused.status_code == 403
    assert served.review_history() == []


@pytest.mark.slow
def test_the_command_indexes_text_that_is_loaded_later(served, served_url, tmp_path):
    def text(modifier):
        sentences = [f"The/DT {words}/NN slept/VBD" for words in (f"{modifier}/NN owl", "owl")]
        return write(tmp_path, "birds.conllu", conllu(sentences * 3))

    with serve_command(served_url) as address, httpx.Client(trust_env=False, timeout=60) as client:

        def narrower():
            answer = client.get(f"{address}/v1/related?term=owl&relation=narrower")
            return [row["related"] for row in answer.raise_for_status().json()["rows"]]

        served.load_corpus(text("barn"))
        deadline = time.monotonic() + 30
        while not narrower() and time.monotonic() < deadline:
            time.sleep(0.1)
        assert narrower() == ["barn owl"]
        served.load_corpus(text("snow"), replace="birds")
        assert narrower() == ["snow owl"]
