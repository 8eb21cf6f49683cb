import shutil

import pytest

from biorepro.evaluation import Design, Study, evaluate
from biorepro.report import write_report

CHROMIUM = shutil.which("chromium")
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
def test_reports_open_without_error_or_request_and_fit_a_phone(reports, build, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    name = "<script>console.error(1)</script>"
    data = build.dataset(["<script>", name], [15, 15])
    finished = [build.finish(data, Design("kfold", 3, 2), 0.9, method="knn")]
    write_report(evaluate(Study(title=name), data, finished), build.provenance, tmp_path)
    urls = [(folder / "index.html").as_uri() for folder in (reports / "spectra", tmp_path)]

    requests, errors = [], []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        page = browser.new_page(viewport={"width": 360, "height": 740})
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        for url in urls:
            page.goto(url)
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("h1").inner_text() == name
        assert "<script>" in page.locator("svg text").all_text_contents()
        assert page.locator("script").count() == 0
    assert (requests, errors) == (urls, [])
