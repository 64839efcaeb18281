"""The HTML report."""

import shutil
from html.parser import HTMLParser

import pytest

from featurestore import FeatureStoreError
from featurestore.reports.dashboards import OVERVIEW, SET_CHARTS
from tests.analysts.examples import ODD_LABEL, labelled
from tests.analysts.superset_visitor import browser_page
from tests.support.corpora import query
from tests.support.databases import changed
from tests.support.stores import output


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.sections = set(), set(), [[]]
        self.feed(path.read_text("utf-8"))
        self.texts = [text for section in self.sections for text in section]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= set(dict(attributes))
        if tag == "section":
            self.sections.append([])

    def handle_data(self, text):
        if text.strip():
            self.sections[-1].append(text)

    def under(self, title):
        return next(texts[1:] for texts in self.sections if texts[0].startswith(title))


def test_a_reader_writes_a_self_contained_report_that_explains_itself(
    filled, reader, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert "demo-report.html" in output(
        changed(reader.url, password=reader.password), "report", "demo"
    )
    page = Page(tmp_path / "demo-report.html")
    assert "demo, version 2" in page.texts
    for chart in SET_CHARTS + OVERVIEW.charts:
        assert page.under(chart.title.replace("one label", "each label"))
    assert not page.attributes & {"src", "href"}
    assert not page.tags & {"b", "script", "link"}
    assert {ODD_LABEL, "up", "test"} <= set(page.under("Label balance"))
    assert sum(text.startswith("Histogram") for text in page.texts) == 4
    described = dict(query(filled, "SELECT name, description FROM features.catalog"))
    for title in ("Most telling features", "Drift between splits"):
        shown = set(page.under(title))
        assert set() < {described[name] for name in shown & set(described)} <= shown
    labels = page.under("Labels")
    _, x, y = labels[labels.index("up") + 1 :][:3]
    assert (x, y) in query(filled, "SELECT x, y FROM training.demo WHERE label = 'up'")


def test_a_bare_set_in_an_empty_store_has_a_report(store, tmp_path):
    store.materialize("bare", [("a", "b")], columns=["dist_cosine"])
    store.materialize("bare", [("a", "b", "newer")], columns=["dist_cosine"])
    page = Page(store.report("bare_v1", tmp_path / "page.html"))
    assert {"bare, version 1", "(no label)", "The set has one split only."} <= set(page.texts)
    assert "newer" not in page.texts
    assert "without the pattern group" in page.under("Most telling paths")[0]
    with pytest.raises(FeatureStoreError, match="no training set named 'absent'"):
        store.report("absent", tmp_path / "other.html")
    assert [path.name for path in tmp_path.iterdir()] == ["page.html"]


def test_a_report_on_ratings_gives_spearmans_correlation(store, tmp_path):
    pairs = labelled(200, 0)
    pairs["label"] = [f"{2 * (x[0] == y[0]) + n / 200:.3f}" for n, x, y, *_ in pairs.itertuples()]
    store.materialize("ratings", pairs, groups=["lexical"])
    model = store.train("ratings", kind="linear", graded=True)
    page = Page(store.report("ratings", tmp_path / "page.html"))
    assert "spearman" in page.under("Scores on new pairs")
    for title in ("Model scores", "F1 by label", "Confusions"):
        reason = page.under(title)[0]
        assert f"test pairs is {model.spearman('test'):.2f}," in reason


SMALLEST_TEXT_AND_RIGHT_EDGE = """() => {
    const shown = [...document.querySelectorAll('body *')].filter(e => e.offsetWidth);
    return [
        Math.min(...shown.map(e => parseFloat(getComputedStyle(e).fontSize))),
        Math.max(...shown.map(e => e.getBoundingClientRect().right)),
    ];
}"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")
def test_the_report_can_be_read_on_a_phone_and_a_desktop(changeable, tmp_path):
    pairs = labelled(300, 0).replace(
        {"up": "a label as long as a whole sentence", "down": "w" * 99}
    )
    changeable.materialize("long", pairs)
    changeable.train("long", kind="linear")
    path = changeable.report("long", tmp_path / "page.html")
    with browser_page(390, 800) as page:
        page.goto(path.as_uri())
        assert page.get_by_text("predicted label").is_visible()
        for width in (390, 700, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            smallest, edge = page.evaluate(SMALLEST_TEXT_AND_RIGHT_EDGE)
            assert smallest >= 12
            assert edge <= width
