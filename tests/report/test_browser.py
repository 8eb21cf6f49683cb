import shutil
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from biorepro.evaluation import Design, Study, evaluate
from biorepro.report import PRIVATE_FILES, write_report

CHROMIUM = shutil.which("chromium")
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
LAPTOP = {"width": 1280, "height": 720}

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def page(browser):
    with browser.new_page(viewport=LAPTOP) as page:
        yield page


def first_screen(page):
    """Give the text of the paragraphs and rows that can be read whole without scrolling."""
    return page.evaluate(
        """[...document.querySelectorAll("h2, p, li, tr")]
        .filter(e => e.checkVisibility() && e.getBoundingClientRect().bottom <= innerHeight)
        .map(e => e.innerText).join("\\n")"""
    )


def dead_links(page):
    links = page.locator("a").evaluate_all("links => links.map(link => link.href)")
    return [link for link in links if not Path(url2pathname(urlsplit(link).path)).exists()]


def test_reports_open_without_error_or_request_and_fit_a_phone(page, reports, build, tmp_path):
    name = "<script>console.error(1)</script>"
    data = build.dataset(["<script>", name], [15, 15])
    finished = [build.finish(data, Design("kfold", 3, 2), 0.9, method="knn")]
    write_report(evaluate(Study(title=name), data, finished), build.provenance, tmp_path)
    urls = [(folder / "index.html").as_uri() for folder in (reports / "spectra", tmp_path)]

    requests, errors = [], []
    page.set_viewport_size({"width": 360, "height": 740})
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    for url in urls:
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("h1").inner_text() == name
    assert "<script>" in page.locator("svg text").all_text_contents()
    assert page.locator("script").count() == 0
    assert (requests, errors) == (urls, [])


def test_the_first_screen_of_an_imbalanced_study_names_the_missed_class(page, workspace_reports):
    page.goto((workspace_reports / "clinic/index.html").as_uri())
    text = first_screen(page)
    assert "balanced accuracy of 52.5%" in text
    assert 'worst on "cancer", where it recognises 1 of 20 samples' in text
    assert '"ward" nearly tells the class' in text
    assert "clinic.xlsx" in text
    assert "accuracy of 90.5%" not in text  # the plain accuracy, which hides the missed class
    page.get_by_role("link", name="All studies").click()
    assert page.locator("h1").inner_text() == "Studies"
    assert dead_links(page) == []


def test_a_clone_has_an_index_of_the_papers_and_no_dead_link(page, workspace_reports, tmp_path):
    ignored = shutil.ignore_patterns(*PRIVATE_FILES)
    shutil.copytree(workspace_reports / "spectra", tmp_path / "spectra", ignore=ignored)
    page.goto(Path(shutil.copy(workspace_reports / "papers.html", tmp_path)).as_uri())
    text = first_screen(page)
    for words in ("A paper on spectra", "Not reproduced", "97.8%", "Replicated", "Leak-free"):
        assert words in text
    assert dead_links(page) == []
    page.get_by_role("link", name="Ovarian spectra").click()
    assert page.locator(".lead").inner_text().startswith("Not reproduced")
    assert "the published accuracy of 97.8% is not reached" in first_screen(page)
    assert dead_links(page) == []
    page.get_by_role("link", name="All papers").click()
    assert page.url.endswith("papers.html")


def test_folded_sections_open_on_a_click_and_always_print(page, reports):
    path = reports / "clinic/index.html"
    assert "details-content" not in path.read_text(encoding="utf-8")
    page.goto(path.as_uri())
    folded = page.get_by_text("marker 2, missing")
    assert not folded.is_visible()
    page.emulate_media(media="print")
    assert folded.is_visible()
    page.emulate_media(media="screen")
    page.get_by_text("The cohort by class").click()
    assert folded.is_visible()
