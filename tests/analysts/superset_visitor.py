"""Use Superset as an analyst does, in headless Chromium."""

import json
import re
import shutil
from contextlib import contextmanager, suppress

from playwright.sync_api import TimeoutError as TimedOut
from playwright.sync_api import sync_playwright

# Keeps the rows of each chart's latest answer, by the chart's id.
RECORD = """
window.answers = {};
const send = window.fetch;
window.fetch = async (...request) => {
    const response = await send(...request);
    const id = decodeURIComponent(response.url).match(/chart.data.*"slice_id":(\\d+)/);
    if (id) response.clone().json().then(body => window.answers[id[1]] = body.result?.[0].data);
    return response;
};
window.charts = () => [...document.querySelectorAll('[class*=dashboard-chart-id-]')].map(
    holder => ({
        title: holder.querySelector('.header-title')?.innerText,
        rows: window.answers[holder.className.match(/dashboard-chart-id-(\\d+)/)?.[1]] ?? null,
        drawn: !!holder.querySelector('.slice_container :is(canvas, td, .header-line)'),
        busy: !!holder.querySelector('.loading'),
        text: holder.innerText,
    })
);
"""
SETTLED = """() => charts().length && charts().every(
    chart => chart.rows && !chart.busy && (chart.drawn || !chart.rows.length)
)"""


@contextmanager
def browser_page(width, height):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(viewport={"width": width, "height": height})
        browser.close()


class Visitor:
    def __init__(self, page, site, password):
        self.page, self.site = page, site
        page.set_default_timeout(120_000)
        page.add_init_script(RECORD)
        form = page.request.get(f"{site}/login/").text()
        token = re.search(r'name="csrf_token"[^>]*value="([^"]+)"', form)[1]
        login = {"username": "admin", "password": password, "csrf_token": token}
        assert page.request.post(f"{site}/login/", form=login).ok
        self.headers = {"Accept": "application/json"}
        self.headers["X-CSRFToken"] = self.call("GET", "security/csrf_token/").json()["result"]

    def call(self, method, route, **body):
        """A request that one of Superset's own pages would make."""
        url = f"{self.site}/api/v1/{route}"
        return self.page.request.fetch(url, method=method, headers=self.headers, **body)

    def import_bundle(self, bundle, password=None):
        file = {"name": bundle.name, "mimeType": "application/zip", "buffer": bundle.read_bytes()}
        passwords = json.dumps({"databases/store.yaml": password} if password else {})
        form = {"formData": file, "passwords": passwords, "overwrite": "true"}
        return self.call("POST", "dashboard/import/", multipart=form)

    def dashboards(self):
        found = self.call("GET", "dashboard/").json()["result"]
        return {board["dashboard_title"]: board["url"] for board in found}

    def open(self, board):
        [url] = [url for title, url in self.dashboards().items() if title.startswith(board.title)]
        self.page.goto(self.site + url)
        return self.charts()

    def charts(self):
        """Every chart once it has drawn its answer, or as it stands after two minutes."""
        with suppress(TimedOut):
            self.page.wait_for_function(SETTLED, polling=500)
        return {chart["title"]: chart for chart in self.page.evaluate("charts()")}

    def choose(self, **values):
        """Type a value into each filter, by its column, and apply them."""
        for column, value in values.items():
            self._type(self.page.locator(f"input[aria-label='NATIVE_FILTER-{column}']"), value)
        return self.press("Apply")

    def _type(self, box, value):
        """Superset forgets a search if the page is redrawn meanwhile, so this may type again."""
        options = self.page.locator(".ant-select-item-option-content:visible")
        for _ in range(10):
            box.clear()
            self.page.wait_for_timeout(1000)
            box.press_sequentially(value)
            with suppress(TimedOut):
                return options.get_by_text(value, exact=True).first.click(timeout=5000)
        raise AssertionError(f"Superset does not offer {value!r}.")

    def press(self, button):
        """Only the charts that the press changes are asked for again."""
        with self.page.expect_response(re.compile("chart/data.*slice_id")):
            self.page.get_by_role("button", name=button).click()
        return self.charts()

    def screenshot(self, path):
        self.page.wait_for_timeout(1500)  # The bars are still growing into place.
        self.page.screenshot(path=path)
