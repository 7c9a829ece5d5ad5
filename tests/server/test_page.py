"""The page, in headless Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import entlink

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
MARKUP = "<img src=x onerror=alert(1)>"
NAME = f"Zorbex 🚀 {MARKUP} 火箭"
CATALOGUE = [
    {
        "name": NAME,
        "aliases": ["Zorbex"],
        "description": f"Maker of rockets {MARKUP}",
        "types": ["<b>firm</b>"],
    }
    | {"url": "javascript:alert(1)", "links": ["Quill Labs", "Baltia"]},
    {"name": "Zorbex River", "aliases": ["Zorbex"], "description": "River with salmon", "types": ["river"]},
    {
        "name": "Quill Labs",
        "labels": {"zh": ["羽毛实验室"]},
        "types": ["laboratory"],
        "links": [NAME, "Baltia"],
    },
    {"name": "Baltia", "url": "https://example.org/baltia", "types": ["city"], "links": [NAME, "Quill Labs"]},
]
TEXT = f"👨‍👩‍👧 𝒳 {MARKUP} &amp; Zorbex builds rockets 😀 和羽毛实验室"

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH, so the page is not tested")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def server(start, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "catalogue.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in CATALOGUE))
    entlink.build(path, path.with_name("kb"), jobs=1)
    return start(entlink.load(path.with_name("kb"), min_score=0.1), max_body=100_000)


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS).new_page()


@pytest.fixture
def page(tab, server):
    """The page with TEXT linked. No script may fail, open a dialog or ask another host for anything."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "dialog": lambda dialog: faults.append(dialog),
        "request": lambda request: request.url.startswith(server.address) or faults.append(request),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.goto(server.address)
    expect(tab.locator("mark").first).to_be_visible()  # the example
    tab.get_by_label("Text to link").fill(TEXT)
    expect(tab.locator("mark")).to_have_text(["Zorbex", "羽毛实验室"])
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


def test_text_and_names_stay_text(page):
    assert page.locator("#marked").text_content() == TEXT
    expect(page.locator("#entity h3")).to_have_text(NAME)
    expect(page.locator("#entity")).to_contain_text(f"Maker of rockets {MARKUP}")
    expect(page.locator("#candidates .name")).to_have_text([NAME, "Zorbex River"])
    expect(page.locator("#reasons h2")).to_have_text("Why not Zorbex River?")
    expect(page.locator("#reasons .figure").first).to_contain_text("+")
    expect(page.locator("#concepts")).to_contain_text("laboratory")
    expect(page.locator("#related a")).to_have_attribute("href", "https://example.org/baltia")
    assert page.locator("main img, main b, #entity a").count() == 0


def test_it_works_by_keyboard(page):
    for _ in range(5):  # past the example, the method, the threshold and the checkbox
        page.keyboard.press("Tab")
    expect(page.locator("mark").first).to_be_focused()
    page.keyboard.press("ArrowRight")
    expect(page.locator("mark").last).to_be_focused()
    expect(page.locator("#entity h3")).to_have_text("Quill Labs")
    page.get_by_label("Threshold").first.press("End")
    expect(page.locator("#least")).to_have_text("1.00")
    expect(page.locator("mark", has_text="Zorbex")).to_have_count(0)
    with page.expect_request(lambda request: '"method":"prior"' in (request.post_data or "")):
        page.get_by_label("Method").select_option("prior")
    page.locator("#examples button").press("Enter")
    expect(page.locator("#marked")).to_contain_text("Baltia")


def test_a_refusal_is_shown_until_the_text_is_mended(page):
    page.get_by_label("Text to link").fill("Baltia " * 20_000)
    expect(page.get_by_role("alert")).to_contain_text("100,000 bytes")
    page.get_by_label("Text to link").fill("so " * 20_000 + "Baltia")
    expect(page.locator("#inspector")).to_contain_text("too long to list candidates")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_it_fits_a_phone_in_light_and_dark(page):
    page.set_viewport_size({"width": 320, "height": 640})
    page.locator("mark").last.click()
    expect(page.locator("#entity h3")).to_have_text("Quill Labs")
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert len(backgrounds) == 2
