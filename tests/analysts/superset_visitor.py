"""Import a bundle as Superset's own page does, and open each dashboard in headless Chromium.

This runs in Superset's environment, which has Requests and Selenium. It reads its job as JSON from
standard input, which keeps the passwords out of its arguments, and prints what it saw.
"""

import json
import os
import re
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import requests
from selenium import webdriver
from selenium.common import TimeoutException, WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --hide-scrollbars --window-size=1500,2900"
)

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
"""

CHARTS = """
return [...document.querySelectorAll('.dashboard-component-chart-holder')].map(holder => ({
    title: holder.querySelector('.header-title')?.innerText,
    rows: window.answers[holder.className.match(/dashboard-chart-id-(\\d+)/)?.[1]] ?? null,
    drawn: !!holder.querySelector('.slice_container :is(canvas, td, .header-line)'),
    busy: !!holder.querySelector('.loading'),
    text: holder.innerText,
}));
"""


def log_in(site, password):
    session = requests.Session()
    form = session.get(f"{site}/login/", timeout=300).text
    token = re.search(r'name="csrf_token"[^>]*value="([^"]+)"', form)[1]
    login = {"username": "admin", "password": password, "csrf_token": token}
    session.post(f"{site}/login/", login).raise_for_status()
    token = session.get(f"{site}/api/v1/security/csrf_token/").json()["result"]
    session.headers["X-CSRFToken"] = token
    return session


def import_bundle(session, site, bundle, passwords):
    return session.post(
        f"{site}/api/v1/dashboard/import/",
        files={"formData": (bundle.name, bundle.read_bytes())},
        data={"passwords": json.dumps(passwords), "overwrite": "true"},
        headers={"Accept": "application/json"},
    )


def start_browser(profile):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in (*FLAGS.split(), f"--user-data-dir={profile}", *as_root):
        options.add_argument(flag)
    browser = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
    browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": RECORD})
    return browser


def settled_charts(browser):
    """Every chart once it has drawn its answer, or as it stands after two minutes."""

    def ready(_):
        charts = browser.execute_script(CHARTS)
        return charts and all(
            c["rows"] == [] or (c["rows"] and c["drawn"] and not c["busy"]) for c in charts
        )

    with suppress(TimeoutException):
        WebDriverWait(browser, 120).until(ready)
    return {chart["title"]: chart for chart in browser.execute_script(CHARTS)}


def choose(browser, title, value):
    """Type a value into a filter, and apply it."""
    # While a list slides open or is drawn anew, its options refuse a click.
    wait = WebDriverWait(browser, 60, ignored_exceptions=[WebDriverException])

    def click(path):
        wait.until(lambda _: browser.find_element(By.XPATH, path).click() or True)

    field = f"//*[normalize-space(text())='{title}']/following::input[1]"
    box = wait.until(lambda _: browser.find_element(By.XPATH, field))
    box.send_keys(value)
    option = f"//*[contains(@class, 'select-item-option-content') and normalize-space()='{value}']"
    click(option)
    box.send_keys(Keys.ESCAPE)
    apply = "//button[contains(., 'Apply')]"
    wait.until(lambda _: browser.find_element(By.XPATH, apply).is_enabled())
    browser.execute_script("window.answers = {}")
    click(apply)


def main():
    job = json.load(sys.stdin)
    site, bundle, pictures = job["site"], Path(job["bundle"]), Path(job["pictures"])
    session = log_in(site, job["admin_password"])
    seen = {"without_password": import_bundle(session, site, bundle, {}).text, "dashboards": {}}
    done = import_bundle(session, site, bundle, {"databases/store.yaml": job["reader_password"]})
    assert done.ok, done.text
    with tempfile.TemporaryDirectory() as profile, start_browser(profile) as browser:
        browser.get(f"{site}/health")
        browser.add_cookie({"name": "session", "value": session.cookies["session"]})
        for board in session.get(f"{site}/api/v1/dashboard/").json()["result"]:
            title = board["dashboard_title"]
            browser.get(site + board["url"])
            seen["dashboards"][title] = settled_charts(browser)
            browser.execute_async_script("setTimeout(arguments[0], 1500)")  # Bars grow into place.
            browser.save_screenshot(pictures / f"{title}.png")
            if title in job["choices"]:
                choose(browser, *job["choices"][title])
                seen["filtered"] = settled_charts(browser)
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
