"""The exported page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import robomem
from conftest import unavailable
from days import HOSTILE, live
from stage import open_memory

QUIET = ("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND")


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not found:
        unavailable("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=QUIET)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return live(tmp_path_factory.mktemp("days") / "home.db")


@pytest.fixture
def opened(browser, tmp_path):
    """No page may log an error, or ask for anything but itself."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda note: note.type == "error" and faults.append(note.text))
    page.on("request", lambda r: r.url.endswith("page.html") or faults.append(r.url))

    def open_page(path, at=None):
        with open_memory(path) as memory:
            page.goto(robomem.export(memory, tmp_path / "page.html", at).as_uri())
        return page

    yield open_page
    page.close()
    assert not faults


def row(page, name):
    return page.locator("#things li").filter(has=page.locator(".name", has_text=name))


def dot(page, name):
    thing = row(page, name).locator("button").get_attribute("data-id")
    return page.locator(f'#plan [data-id="{thing}"] circle')


def test_search_finds_names_kinds_and_places(opened, home):
    page = opened(home)
    names = page.locator("#things .name")
    expect(names).to_have_count(4)
    for text, found in {
        "MUG": ["mug"],
        "sideboard": ["sideboard", "mug"],
        "table": ["desk"],
        "missing": [f"{HOSTILE} (book)"],
        "books": [f"{HOSTILE} (book)"],
        "on the side": ["sideboard", "mug"],
        "board": [],
        "guitar": [],
    }.items():
        page.fill("#search", text)
        expect(names).to_have_text(found)
        expect(page.locator("#plan .thing:not(.dim)")).to_have_count(len(found))


def test_the_slider_goes_through_the_days(opened, home):
    page = opened(home)
    expect(page.locator("#clock")).to_contain_text("Wed 2026-03-04")
    expect(row(page, "book")).to_contain_text("missing from the desk")
    expect(row(page, "mug")).to_contain_text("on the sideboard")
    later = dot(page, "mug").bounding_box()["x"]

    page.click("#earlier")
    expect(page.locator("#clock")).to_contain_text("Tue 2026-03-03")
    expect(row(page, "book").locator(".where")).to_contain_text("on the desk")
    page.click("#earlier")
    expect(row(page, "mug")).to_contain_text("on the desk")
    assert dot(page, "mug").bounding_box()["x"] > later + 100

    page.locator("#slider").press("Home")
    expect(page.locator("#clock")).to_contain_text("Mon 2026-03-02 09:00:0")
    expect(row(page, "sideboard")).to_have_count(0)  # it was behind the camera


def test_a_thing_has_its_picture_and_a_history_that_leads_to_its_times(opened, home):
    page = opened(home)
    dot(page, "mug").click()
    expect(page.locator("#details h2")).to_have_text("mug")
    assert page.locator("#details img").evaluate("picture => picture.naturalWidth") > 0
    entries = page.locator("#history button")
    expect(entries).to_contain_text(["on the desk", "missing from the desk", "on the sideboard"])
    entries.first.click()
    expect(page.locator("#clock")).to_contain_text("Mon 2026-03-02")
    expect(row(page, "mug")).to_contain_text("on the desk")


def test_a_name_that_is_markup_shows_as_text(opened, home):
    page = opened(home)
    row(page, "book").click()
    expect(page.locator("#details h2")).to_have_text(f"{HOSTILE} (book)")
    expect(page.locator("#plan .chosen text")).to_have_text(f"{HOSTILE} (book)")
    assert page.locator("img:not([src^='data:'])").count() == 0
    assert page.title() == "home.db - robomem"


def test_it_opens_at_the_time_given_and_zooms(opened, home):
    page = opened(home, "2026-03-02T20:00")
    expect(row(page, "mug")).to_contain_text("on the desk")

    def gap():
        return abs(dot(page, "mug").bounding_box()["y"] - dot(page, "book").bounding_box()["y"])

    before, _ = gap(), dot(page, "mug").hover()
    page.mouse.wheel(0, -300)
    page.wait_for_timeout(500)
    assert gap() > 1.5 * before


def test_a_memory_that_keeps_no_pictures_shows_none(opened, tmp_path):
    page = opened(live(tmp_path / "bare.db", **{"privacy.pictures": "none"}))
    expect(page.locator("#things li")).to_have_count(4)
    assert page.locator("img").count() == 0
