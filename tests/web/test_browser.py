"""The pages in Chromium. Screenshots go to pytest's temporary folder."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.service import MARKUP, serving

pytestmark = pytest.mark.slow
SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 844}}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(params=SCREENS)
def page(request, browser, client):
    """A page on which nothing may go wrong, and nothing may be fetched from elsewhere."""
    address, faults = str(client.base_url), []
    with browser.new_context(base_url=address, viewport=SCREENS[request.param]) as context:
        page = context.new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        yield page
    assert faults == []


def check_fits(page, screenshot):
    page.screenshot(path=screenshot, full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_from_a_term_to_a_pair_and_its_correction(page, served, tmp_path):
    page.goto("/")
    check_fits(page, tmp_path / "home.png")
    page.keyboard.type("Box")
    press(page, "Enter")
    expect(page.locator("h1")).to_have_text("box")
    check_fits(page, tmp_path / "term.png")
    page.locator(".relatives a").first.click()
    expect(page.locator("#probabilities li")).to_have_count(6)
    expect(page.locator("#why summary").first).to_be_visible()
    page.locator("#features").get_by_text("Their spelling").click()
    expect(page.locator("#features").get_by_text("lex_levenshtein")).to_be_visible()
    page.get_by_text("Confirm or correct this").click()
    check_fits(page, tmp_path / "pair.png")
    page.get_by_role("button", name="exclude each other").click()
    expect(page.get_by_text("ann decided this")).to_be_visible()
    assert [own.relation for own in served.decisions("box")] == ["opposite"]
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("likely").first).to_be_visible()
    assert served.decisions() == []


def test_markup_and_long_words_stay_text_and_fit(page, tmp_path):
    page.goto("/term?term=bat")
    page.get_by_label("A word or phrase").fill(MARKUP)
    page.get_by_label("Another").fill("bat")
    press(page, "Enter")
    expect(page.locator("#paths mark").first).to_have_text(MARKUP)
    check_fits(page, tmp_path / "markup.png")
    page.goto(f"/pair?x={'w' * 255}&y=bat")
    check_fits(page, tmp_path / "long.png")


def test_a_review_by_single_keys(page, served, tmp_path):
    page.goto("/review")
    page.get_by_label("Your name").press_sequentially("as1u")  # Typing answers nothing.
    page.get_by_label("Your name").fill("Zoë")
    press(page, "Enter")
    queue = []
    for key in ("a", "3", "s"):
        queue += served.review_queue(1)
        press(page, key)
    press(page, "u")
    expect(page.locator("h1")).to_contain_text(queue[2].x)
    expect(page.get_by_role("status")).to_contain_text(f"{queue[1].y} is a kind of {queue[1].x}")
    check_fits(page, tmp_path / "review.png")
    assert [(d.x, d.y, d.label, d.reviewer) for d in served.decisions()] == [
        (*queue[0][:3], "Zoë"),
        (*queue[1][:2], "reverse", "Zoë"),
    ]
    history = served.review_history()
    assert [row.action for row in history] == ["undo", "skip", "decide", "decide"]
    assert history[-1].proposed_score == queue[0].score


def test_a_token_opens_the_pages_and_they_need_no_script(browser, served):
    login = {"username": "bo", "password": "a-token-for-this-test-alone"}
    with (
        serving(served, token=login["password"]) as client,
        browser.new_context(java_script_enabled=False, http_credentials=login) as context,
    ):
        page = context.new_page()
        page.goto(f"{client.base_url}/review")
        page.get_by_role("button", name="Accept").click()
        expect(page.get_by_role("status")).to_contain_text("You decided")
    assert [own.reviewer for own in served.decisions()] == ["bo"]


def test_a_form_on_another_site_records_nothing(browser, served, client):
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(
            f'<form method="post" action="{client.base_url}/review/decide"><input name=x value=a>'
            "<input name=y value=b><button name=relation value=synonym>Send</button></form>"
        )
        page.get_by_role("button").click()
        expect(page.get_by_text("another website")).to_be_visible()
    assert served.review_history() == []
