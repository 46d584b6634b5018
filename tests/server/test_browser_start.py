"""Start: work in progress stays, messages go when they are over, and word vectors."""

from playwright.sync_api import expect

import fenlei
from tests.samples import bundled
from tests.server.browsing import choose, opened, press, type_in, up_to_date, visit
from tests.server.serving import apart
from tests.vectors import tables


def test_work_stays_and_old_messages_go(browser, tmp_path):
    project = fenlei.Project(tmp_path / "news.fenlei")
    project.add(pool=[text for text, _ in bundled("zh", "pool")])
    with apart(project.path) as url, opened(browser, url, "en-GB") as page:
        name, banners = page.locator(".topic input").first, page.locator("#banners")
        name.wait_for()
        page.keyboard.press("t")
        expect(banners).to_contain_text("no category yet")
        choose(
            page, "a.csv", [["text", "label"], ["球队赢得比赛", "体育"], ["球队上市", "体育/财经"]]
        )
        page.get_by_text("Change how it is read").click()
        page.get_by_label("separated by").press_sequentially("/")
        page.get_by_role("button", name="Add to the project").click(delay=600)
        expect(page.locator(".category strong")).to_have_text(["体育", "财经"])
        expect(banners).not_to_contain_text("no category yet")

        project.set_rules("比赛 or 联赛 -> 体育\n高考 -> 教育\n")
        press(page, "Remove the keyword 联赛")
        expect(page.locator(".category .chip")).to_have_count(2)
        name.fill("Typed")
        page.get_by_label("Keywords", exact=True).fill("half")
        choose(page, "b.csv", [["text"], ["球队赢得比赛"], ["银行下调利率"]])
        page.locator(".category", has_text="教育").get_by_text("Remove").click()
        page.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(page.locator(".category")).to_have_count(2)
        assert project.rules == "比赛 -> 体育\n"
        press(page, "Train")
        up_to_date(page)

        visit(page, "Use")
        choose(page, "c.csv", [["text"], ["球队"], ["上市"]])
        press(page, "Classify")
        page.get_by_role("link", name="Download").wait_for()
        page.get_by_role("button", name="中文").click()
        page.keyboard.press("?")
        page.go_back()
        expect(name).to_have_value("Typed")
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page.get_by_label("关键词", exact=True)).to_have_value("half")
        expect(page.locator(".file td")).to_have_text(["球队赢得比赛", "银行下调利率"])
        page.go_forward()
        with page.expect_download() as download:
            page.get_by_role("link", name="下载").click()
        assert download.value.failure() is None

        page.route("**/private/**", lambda request: request.abort())
        visit(page, "规则")
        page.keyboard.press("t")
        for place in ("#banners", "main", "#toasts"):
            expect(page.locator(place)).to_contain_text("连不上服务器")
        page.unroute("**/private/**")
        expect(page.locator("body")).not_to_contain_text("连不上服务器")


def test_many_warnings_leave_the_train_buttons_clear(browser, project):
    warnings = [{"en": f"Warning {n}. " * 12, "zh": f"警告 {n}。"} for n in range(9)]
    project.teach([("芯片发布", "科技")])
    with apart(project.path) as url, opened(browser, url, "en-GB") as page:
        page.route("**/adopt", lambda asked: asked.fulfill(json={"warnings": [warnings.pop()]}))
        for count in range(1, 10):
            page.locator(".new-category input").first.fill("体育")
            page.get_by_label("Keywords", exact=True).fill("球队")
            page.keyboard.press("Enter")
            expect(page.locator(".toast.warning p")).to_have_count(count)
        expect(page.locator(".toast.warning")).to_have_count(1)
        toasts = page.locator("#toasts").bounding_box()
        below, above = (
            page.locator(place).get_by_role("button", name="Train").bounding_box()
            for place in ("main", "#bar")
        )
        assert toasts["x"] + toasts["width"] < below["x"]
        assert toasts["y"] > above["y"] + above["height"]


def test_word_vectors(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("FENLEI_CACHE", str(tmp_path / "cache"))
    table = tables.write_spacy(tmp_path / "table", tables.vectors())
    project = fenlei.Project(tmp_path / "news.fenlei")
    project.train(tables.EXAMPLES)
    with apart(project.path) as url, opened(browser, url, "zh-CN") as page:
        report = page.locator(".sources")
        expect(report).to_contain_text("未使用词向量")
        page.locator(".vectors select").select_option(label="其他词向量")
        type_in(page, "本机路径", str(tmp_path / "missing"))
        expect(page.locator("#banners")).to_contain_text("找不到词向量")
        type_in(page, "本机路径", str(table))
        expect(report).to_contain_text("用到了词向量")
        expect(report).not_to_contain_text("未使用词向量")
        expect(page.locator("#banners .error")).to_have_count(0)
        text, label = tables.UNSEEN[0]
        assert project.classify([text])[0].labels == [label]
