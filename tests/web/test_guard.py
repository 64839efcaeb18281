"""Only this machine, or a holder of the token, is served, and never on another site's behalf."""

import pytest

from featurestore import FeatureStoreError
from featurestore.web.app import create_app, listen
from tests.support.service import serving

TOKEN = "a-token-for-this-test-alone"
DECISION = {"x": "bat", "y": "cat", "relation": "synonym"}


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "localhost.other.example"},
        {"host": "["},
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
    ],
    ids=str,
)
def test_another_site_can_neither_read_nor_write(unchanged, headers):
    store, client = unchanged
    assert client.get("/v1/features?x=a&y=b", headers=headers).status_code == 403
    assert client.post("/review/decide", data=DECISION, headers=headers).status_code == 403
    assert store.review_history() == []


def test_another_site_may_link_to_a_page_but_not_post_a_form(unchanged):
    _, client = unchanged
    headers = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document", "host": "[::1]:80"}
    response = client.get("/", headers=headers)
    assert response.status_code == 200
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert "access-control-allow-origin" not in response.headers
    assert client.post("/review/decide", data=DECISION, headers=headers).status_code == 403


def test_a_token_guards_every_route_and_names_the_reviewer(served):
    with serving(served, token=TOKEN) as client:
        for path in ("/", "/health", "/openapi.json", "/static/pages.css", "/v1/features?x=a&y=b"):
            for wrong in (
                "",
                "Bearer",
                f"Bearer {TOKEN}x",
                "Basic !",
                b"Bearer \xff",
                b"Basic \xff",
            ):
                assert client.get(path, headers={"authorization": wrong}).status_code == 401
            right = {"authorization": f"Bearer {TOKEN}", "host": "store.example"}
            assert client.get(path, headers=right).status_code == 200
        signed = {"data": DECISION, "auth": ("Zoë", TOKEN)}
        foreign = {"origin": "https://other.example"}
        assert client.post("/review/decide", headers=foreign, **signed).status_code == 403
        assert client.post("/review/decide", **signed).status_code == 303
    assert [row.reviewer for row in served.review_history()] == ["Zoë"]


def test_any_other_address_needs_a_good_token(unchanged):
    for host in ("0.0.0.0", "::", ""):
        with pytest.raises(FeatureStoreError, match="needs a token"):
            listen(host, 0, None)
    for token in ("", "short"):
        with pytest.raises(FeatureStoreError, match="at least 16"):
            create_app(unchanged[0], token=token)
