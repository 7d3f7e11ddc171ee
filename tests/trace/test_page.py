"""trace.html, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from spdm_bench.trace.purposes import PURPOSES


@pytest.fixture(scope="module")
def browser(traced):
    # Playwright runs an event loop in this thread, and QMP cannot start its own beside it.
    traced("rng"), traced("altered")
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH; `make test` installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def open_page(browser):
    """The test fails if the page asks for anything else, or the browser complains of it."""
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    addresses = []

    def show(trace):
        addresses.append((trace.folder / "trace.html").as_uri())
        page.goto(addresses[-1])
        return page

    yield show
    page.close()
    assert events == addresses


def test_a_message_opens_to_its_purpose_fields_and_bytes(open_page, traced):
    trace = traced("rng")
    page = open_page(trace)
    assert page.locator("summary .name").all_inner_texts() == trace.names
    assert page.locator(".milestone").count() == 2
    (message,) = trace.named("FINISH")
    rung = page.locator(f"#message-{message.number}")
    expect(rung.locator(".purpose")).to_be_hidden()
    rung.locator("summary").click()
    expect(rung.get_by_text(PURPOSES["FINISH"])).to_be_visible()
    expect(rung.get_by_role("rowheader", name="HMAC of the transcript")).to_be_visible()
    assert bytes.fromhex(rung.locator(".clear").inner_text()) == message.packet.clear
    assert bytes.fromhex(rung.locator(".wire").inner_text()) == message.packet.wire


def test_the_keyboard_opens_and_closes_a_message(open_page, traced):
    page = open_page(traced("rng"))
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator(".purpose:visible")).to_have_text([PURPOSES["VERSION"]])
    page.keyboard.press("Space")
    expect(page.locator(".purpose:visible")).to_have_count(0)


@pytest.mark.parametrize("name", ["rng", "altered"])
def test_nothing_overflows_a_phone(open_page, traced, name):
    page = open_page(traced(name))
    page.set_viewport_size({"width": 320, "height": 640})
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_failure_is_stated_and_the_users_text_stays_text(open_page, traced, markup):
    trace = traced("altered")
    page = open_page(trace)
    expect(page.locator(".failure")).to_contain_text("attestation failed")
    rung = page.locator(f"#message-{trace.named('MEASUREMENTS')[-1].number}")
    rung.locator("summary").click()
    expect(rung.get_by_role("cell", name=markup)).to_be_visible()
    assert page.locator("img").count() == 0
