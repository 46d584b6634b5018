"""The estimate, its cut, drift, what moved and boilerplate in the workbench."""

import pytest
from playwright.sync_api import expect

import fenlei
from tests.monitoring.samples import feed, project_in, texts
from tests.monitoring.test_boilerplate import FOOTER, footed
from tests.monitoring.test_draws import answer, probabilities
from tests.server.browsing import answered, opened, up_to_date, visit
from tests.server.serving import apart, eventually, in_process

NEW = footed(feed(400, 2) + feed(100, 2, "戊"))
MARKUP = "<img src=x>"
WORDS = {
    "en": ("Quality", "Use", "File at once", "is an estimate", "Drift in 500", "Read again"),
    "zh-CN": ("质量", "使用", "按估计立即归档", "是估计的", "这 500 篇文档出现了漂移", "不再忽略"),
}


def give(section, documents):
    rows = "\n".join(f'"{text}"' for text in ["正文", *texts(documents)]).encode()
    file = {"name": "day.csv", "mimeType": "text/csv", "buffer": rows}
    section.locator("input[type=file]").set_input_files(file)
    section.locator(".file button.primary").click()


@pytest.fixture
def project(tmp_path):
    project = fenlei.Project(tmp_path / "feed.fenlei")
    project.train(feed(100), pool=texts(feed(1200, 1)))
    return project


@pytest.mark.parametrize("locale", WORDS)
def test_a_day_of_monitoring(browser, project, tmp_path, locale):
    quality, use, at_once, estimate, drifted, restore = WORDS[locale]
    project.rename("甲", MARKUP)
    project.drift(feed(300, 3), day="2025-03-01")
    with apart(project.path) as url, opened(browser, url, locale) as page:
        visit(page, quality)
        target, drift, moved = (page.locator(f".card.{c}") for c in ("target", "drift", "moved"))
        target.locator("select").select_option("0.9")
        target.get_by_label(at_once).check()
        target.locator("form button").click()
        expect(target.locator(".note")).to_contain_text(estimate)
        expect(target.locator("details tbody tr")).to_have_count(4)

        expect(moved.locator("li")).to_have_count(50)
        with page.expect_download() as download:
            moved.locator(".row button").click()
        download.value.save_as(tmp_path / "moved.xlsx")
        assert len(list(fenlei.read(tmp_path / "moved.xlsx"))) == project.moved().moved
        give(moved, NEW)
        expect(moved.locator(".file")).to_contain_text("500")

        drift.locator("input[type=date]").fill("2025-03-02")
        give(drift, NEW)
        expect(drift.locator(".note.warning")).to_contain_text(drifted)
        assert "." not in "".join(drift.locator("td.figure").all_text_contents())
        expect(drift.locator("svg rect.drifted")).to_have_count(1)
        expect(drift.locator(".legend")).to_contain_text(MARKUP)
        drift.locator(".phrase button").click()
        expect(page.locator(".boilerplate del")).to_have_text(FOOTER)
        page.locator(".boilerplate").get_by_role("button", name=restore).click()
        up_to_date(page)

        visit(page, use)
        give(page, NEW)
        expect(page.locator(".file .note.warning")).to_have_count(2)
        expect(page.locator(".file")).to_contain_text(estimate)


@pytest.mark.slow
def test_bad_requests_are_refused_in_both_languages(project):
    with in_process(project.path) as client:
        assert client.get("/private/moved").json() is None
        refusals = [
            client.post("/private/files/drift?name=a.txt&day=soon", content="球队"),
            client.post("/private/files/moved?name=a.txt", content="球队"),
            client.post("/private/phrases", json={"add": ["长" * 3000]}),
        ]
    assert all(each.status_code == 422 and each.json()["error"]["zh"] for each in refusals)
    assert len(project.log()) == 1


def test_review_hides_a_guess_and_quality_gives_the_estimate(browser, tmp_path):
    project = project_in(tmp_path, examples=12, vectors="")
    answer(project, 40)
    project.train()
    project.rename("甲", MARKUP)
    estimate = project.status().estimate
    with apart(project.path) as url, opened(browser, url, "en") as page:
        visit(page, "Quality")
        tiles = page.locator(".tile")
        expect(tiles.first).to_contain_text(f"90% interval: {estimate.interval[0]:.0%} to")
        expect(tiles.nth(1)).to_contain_text(f"always answering {estimate.commonest}")
        expect(page.locator(".outlook")).to_contain_text("100 more answers")
        expect(page.locator(".outlook circle")).to_have_count(6)
        expect(page.locator(".scores .range")).to_have_count(8)
        page.get_by_role("button", name="中文").click()
        expect(page.locator(".outlook")).to_contain_text("再回答 100 篇")
        visit(page, "审阅")
        for _ in range(3):
            answered(page, "Enter")
        expect(page.locator(".document")).to_have_attribute("data-kind", "hidden")
        expect(page.locator(".verdict, .document mark, .choice[aria-pressed=true]")).to_have_count(
            0
        )
        answered(page, "1")
        eventually(lambda: len(probabilities(project)) == 44)
