"""The report's page, in a browser that has no network."""

import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from helpers import NASTY, load, write
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import blindcap
from blindcap.rendering import packing

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH"),
]

expect.set_options(timeout=60_000)  # A busy machine must not fail a test.

MARKUP = "a dog <img src='x' onerror='document.title=1'> </script> on a couch"


@pytest.fixture(scope="module")
def report(sample, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    captions = {row["image_id"]: row["caption"] for row in load(sample.predictions)}
    odd = {440: MARKUP, 441: "A catcher and a Zebra.", 442: "a zebras herd"}
    odd[443] = "A man (tall) doesn’t run."
    (folder / "pictures").mkdir()
    Image.new("RGB", (64, 48), "red").save(folder / "pictures/COCO_val2014_000000000441.jpg")
    systems = {"plain": captions, NASTY: captions | odd}
    blindcap.report(
        sample.references, systems, folder / "out", model=model, images=folder / "pictures"
    )
    return folder / "out"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Open a page. Afterwards it must have had no fault and have asked no server."""
    faults, pages = [], []

    def open_page(path, address="", width=1280, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent.url))
        page.goto(Path(path).resolve().as_uri() + address)
        expect(page.locator("#shown")).not_to_contain_text("Unpacking")
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def test_the_answer_comes_first_and_the_contents_reach_the_rest(visit, report):
    page = visit(report / "index.html")
    ranking = page.locator("#findings [data-stem=scores] table")
    assert "Survives blind" in ranking.inner_text() and f"2. {NASTY}" in ranking.inner_text()
    expect(ranking).to_be_in_viewport(ratio=1)
    expect(page.locator("[data-stem=floor]")).to_be_hidden()
    page.click("nav a:text('From the nouns alone')")
    expect(page.locator("[data-stem=floor]")).to_be_visible()
    links = page.eval_on_selector_all(
        ":not(.pair) > * > .files a", "all => all.map(a => a.getAttribute('href'))"
    )
    assert len(links) > 30 and all((report / link).is_file() for link in links)


def test_tables_can_be_saved_from_the_page_alone(visit, report):
    page = visit(shutil.copy(report / "index.html", "alone.html"))
    with page.expect_download() as download:
        page.click("[data-stem=scores] [data-save=tex]")
    assert Path(download.value.path()).read_text() == (report / "tables/scores.tex").read_text()


def odd_caption(page):
    return page.inner_text("article .chosen .caption")


def test_search_is_by_parts_of_words_and_captions_stay_text(visit, report):
    page = visit(report / "index.html")
    page.fill("#search", "onerror")
    expect(page.locator("#shown")).to_contain_text("No image of plain matches")
    page.select_option("#system", index=1)
    for typed, image in (
        ("ATCHER!", 441),
        ("000000000442.jpg", 442),
        ('"and a zebr"', 441),
        ("onerror", 440),
        ("doesn't", 443),
    ):
        page.fill("#search", typed)
        expect(page.locator("article h3")).to_have_count(1)
        expect(page.locator("article h3")).to_contain_text(f"Image {image}")
    assert odd_caption(page) == "A man (tall) doesn’t run."
    page.fill("#search", "onerror")
    assert "</script>" in page.inner_text("article") and page.title() == "Caption audit"
    assert page.locator("article img").count() == 0
    page.fill("#search", "441")
    assert "A catcher and a Zebra." in page.inner_text("article")
    assert "Zebra" in page.locator("mark[title='accord: unsupported']").all_inner_texts()
    expect(page.locator("article img")).to_have_js_property("naturalWidth", 64)
    assert "plain" in page.inner_text("article") and NASTY in page.inner_text("article")


def test_a_word_in_a_table_leads_to_as_many_examples_as_it_says(visit, report):
    page = visit(report / "index.html", "#words")
    nouns = load(report / "results.json")["systems"]["plain"]["categories"]["noun"]
    word, images = nouns["missed"][0]
    page.locator(f"[data-stem=categories] [data-system=plain] a[href*='missed={word}&']").click()
    expect(page.locator("#shown")).to_contain_text(f"of {images} images")


def test_state_lives_in_the_address_and_focus_survives(visit, report):
    page = visit(report / "index.html")
    page.select_option("#system", index=1)
    page.select_option("#sort", "worst")
    page.focus("#next")
    page.keyboard.press("Enter")
    expect(page.locator("#shown")).to_contain_text("11 to 20")
    expect(page.locator("#shown")).to_be_focused()  # So that Space scrolls, and turns no page.
    listed = page.inner_text("#list")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#shown")).to_contain_text("11 to 20")
    assert page.inner_text("#list") == listed and page.input_value("#sort") == "worst"
    assert page.input_value("#system") == NASTY
    page.go_back()
    page.go_back()
    expect(page.locator("#sort")).to_have_value("id")


def test_back_returns_to_each_search_and_to_the_readers_place(visit, report):
    page = visit(report / "index.html", "#words")
    link = page.locator("[data-stem=categories] [data-system=plain] a[href*='missed=']").first
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    expect(page.locator("#examples h2")).to_be_focused()
    page.go_back()
    page.wait_for_function(f"() => scrollY === {place}")
    expect(link).to_be_focused()
    for word in ("dog", "cat"):
        page.locator("#search").fill("")
        page.locator("#search").press_sequentially(word)
        page.keyboard.press("Enter")
    assert set(page.locator(".hit").all_inner_texts()) == {"cat", "catch"}
    page.go_back()
    expect(page.locator("#search")).to_have_value("dog")


def test_figures_can_be_saved_from_the_page_alone(visit, report):
    page = visit(shutil.copy(report / "index.html", "alone.html"), "#scores")
    for form, start in (("pdf", b"%PDF"), ("png", b"\x89PNG")):
        with page.expect_download() as download:
            page.click(f"figure[data-stem=systems] [data-save={form}]")
        assert Path(download.value.path()).read_bytes().startswith(start)


def test_paging_works_in_a_frame_without_an_address(browser, report):
    page = browser.new_page(offline=True)
    page.set_content("<iframe width=1000 height=700></iframe>")
    source = (report / "index.html").read_text("utf-8")
    page.locator("iframe").evaluate("(frame, source) => frame.srcdoc = source", source)
    frame = page.frame_locator("iframe")
    expect(frame.locator("#shown")).to_contain_text("1 to 10")
    frame.locator("#next").click()
    expect(frame.locator("#shown")).to_contain_text("11 to 20")
    page.close()


def test_baseline_marks_and_names_in_other_scripts(visit, sample):
    captions = {row["image_id"]: row["caption"] for row in load(sample.predictions)}
    systems = {"基线": {image: text[:12] for image, text in captions.items()}, "نظام": captions}
    blindcap.report(
        sample.references, systems, "out", model="none", metrics="bleu", baseline="基线"
    )
    page = visit("out/index.html")
    assert "نظام" in page.inner_text("#findings") and "基线" in page.inner_text("[data-stem=key]")
    rows = page.locator("[data-stem=paper] tbody tr").all_text_contents()
    assert ["†" in row for row in rows] == [True, False]


@pytest.mark.skipif(not shutil.which("firefox-esr"), reason="firefox-esr is not on the PATH")
def test_firefox_unpacks_and_searches_the_examples(report):
    """Playwright cannot drive a stock Firefox, so the page is asked by a script of its own."""
    ask = """<script>new MutationObserver(() => dump(byId("shown").textContent + "\\n"))
        .observe(byId("shown"), { childList: true });</script></body>"""
    write("page.html", (report / "index.html").read_text("utf-8").replace("</body>", ask))
    settings = ("browser.dom.window.dump.enabled", "network.dns.disabled")
    write("profile/user.js", "\n".join(f'user_pref("{name}", true);' for name in settings))
    address = Path("page.html").resolve().as_uri() + "#examples&search=441"
    command = ["firefox-esr", "--headless", "--offline", "--profile", "profile", address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as firefox:
        watchdog = threading.Timer(300, firefox.kill)
        watchdog.start()
        shown = next((line for line in firefox.stdout if "image" in line), "")
        watchdog.cancel()
        firefox.kill()
    assert shown.strip() == "Showing 1 to 1 of 1 images."


def test_on_a_phone_in_the_dark_and_on_paper(visit, report):
    page = visit(report / "index.html", width=390, color_scheme="dark")
    table = page.locator("[data-stem=scores]")
    expect(table.locator(".more")).to_be_visible()
    table.locator(".scroll").evaluate("node => node.scrollLeft = 1000")
    assert table.locator("tbody th").first.bounding_box()["x"] >= 0
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(22, 24, 27)"
    page.emulate_media(media="print")
    assert page.evaluate(background) == "rgb(255, 255, 255)"
    assert page.locator("[data-stem=floor]").evaluate("node => node.checkVisibility()")
    page.emulate_media(media="screen")
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_past_its_size_the_page_says_what_it_leaves_out(visit, sample, monkeypatch):
    monkeypatch.setattr(packing, "MOST_BYTES", 10_000)
    blindcap.report(sample.references, sample.predictions, "out", model="none", metrics="bleu")
    assert "leaves out the other" in visit("out/index.html").inner_text("#examples")


def test_the_reader_chooses_two_systems_and_back_closes_what_a_link_opened(visit, report):
    page = visit(report / "index.html", "#systems")
    expect(page.locator(".pair")).to_be_visible()
    page.select_option("#one", index=1)
    page.select_option("#two", "")
    expect(page.locator(".pair")).to_be_hidden()
    assert [title.strip() for title in page.locator("#chosen h3:visible").all_inner_texts()] == [
        NASTY
    ]
    page.mouse.wheel(0, 600)
    page.wait_for_function("() => history.state.scroll === scrollY && scrollY > 600")
    place = page.evaluate("scrollY")
    link = page.locator("nav a:text('For a paper')").bounding_box()
    page.mouse.click(link["x"] + 5, link["y"] + 5)  # Playwright's own click would scroll first.
    page.go_back()
    page.wait_for_function(f"() => scrollY === {place} && !byId('scores').open")
    assert page.input_value("#one") == NASTY


def test_a_search_that_was_cleared_key_by_key_stays_in_the_history(visit, report):
    page = visit(report / "index.html", "#examples")
    page.locator("#search").press_sequentially("dog")
    for _ in "dog":
        page.keyboard.press("Backspace")
    page.go_back()
    expect(page.locator("#search")).to_have_value("dog")


def test_a_report_on_sound_speaks_of_clips(visit):
    sounds = ["a dog barks loudly", "a man speaks", "birds are chirping", "an engine hums"]
    references = {n: [text, f"{text} nearby"] for n, text in enumerate(sounds)}
    systems = {"my image model": dict(enumerate(sounds)), "b": dict.fromkeys(references, "a hum")}
    blindcap.report(references, systems, "out", model="none", metrics="bleu", item="clip")
    page = visit("out/index.html")
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    text = page.inner_text("main")
    assert "4 clips" in text and "my image model" in text
    assert "image" not in text.replace("my image model", "").lower()
