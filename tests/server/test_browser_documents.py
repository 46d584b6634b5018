"""The Documents view, and typing through an input method."""

import re

from playwright.sync_api import expect

import fenlei
from tests.project.samples import headlines, standing
from tests.project.test_search import EXAMPLES, POOL, RARE
from tests.server.browsing import compose, opened, press, visit
from tests.server.serving import eventually


def made(folder, **more):
    project = fenlei.Project(folder / "news.fenlei")
    pool = [fenlei.Document(text, str(number)) for number, text in enumerate(POOL)]
    project.train(EXAMPLES, pool=pool, **more)
    return project


def test_search_tick_label_undo_and_make_a_rule(browser, serving, tmp_path):
    project = made(tmp_path)
    with serving(project.path) as url, opened(browser, url, "en-GB") as page:
        rows, count = page.locator(".found li"), page.locator(".found-head [role=status]")
        page.locator(".category", has_text="体育").get_by_text("20 examples").click()
        expect(count).to_have_text("20 documents")
        page.go_back()
        page.locator(".counts a", has_text="Pool").click()
        expect(count).to_have_text(f"{len(POOL)} documents")
        page.mouse.wheel(0, 1e5)
        expect(rows.last).to_contain_text(POOL[-1])
        assert rows.count() < 40

        asked = []
        page.on(
            "request", lambda sent: sent.url.endswith("documents") and asked.append(sent.post_data)
        )
        page.keyboard.press("/")
        compose(page, "shui", "水")
        page.keyboard.press("Enter")
        expect(rows.locator(".opening")).to_have_text(RARE)
        assert not [body for body in asked if "shui" in body]
        page.reload()
        expect(rows.locator("mark")).to_have_text(["水"] * 7)

        rows.first.click()
        rows.nth(2).click(modifiers=["Shift"])
        for key in "kxjjx":
            page.keyboard.press(key)
        with page.expect_download() as download:
            press(page, "Download these")
        download.value.save_as(sheet := tmp_path / "ticked.xlsx")
        assert [row.text for row in fenlei.read(sheet)] == (ticked := [RARE[0], *RARE[2:4]])
        page.get_by_role("combobox", name="Find a category").click()
        compose(page, "gongshui", "供水")
        for _ in range(2):
            page.keyboard.press("Enter")
        expect(count).to_have_text("2 documents")
        assert [match.text for match in project.find(label="供水")] == ticked

        project.teach([(POOL[0], "体育")], by="another")
        page.keyboard.press("u")
        expect(count).to_have_text("5 documents")
        assert standing(project).keys() & POOL == {POOL[0]}

        press(page, "Make a rule")
        dialog = page.get_by_role("dialog")
        expect(dialog.locator("code")).to_have_text("水 -> 供水")
        expect(dialog).to_contain_text(re.compile("no category 供水 yet.*5In the pool.*0Breaks"))
        dialog.get_by_role("button", name="Add the rule").click()
        expect(dialog).to_have_count(0)
        assert project.rules == "水 -> 供水\n"


def test_a_rare_category_on_a_phone(browser, serving, tmp_path):
    project, phone = made(tmp_path), {"width": 375, "height": 700}
    with serving(project.path) as url, opened(browser, url, "zh-CN", viewport=phone) as page:
        page.locator(".author").click()
        page.get_by_label("你的名字").fill("")
        compose(page, "jia", "甲")
        page.keyboard.press("Enter")
        expect(page.locator(".author")).to_have_text("甲")
        visit(page, "文档")
        press(page, "少见类别")
        compose(page, "baoxiu", "报修")
        page.get_by_role("searchbox").fill("小区")
        page.keyboard.press("Enter")
        first, met = page.locator(".found .opening").first, []
        expect(first).to_have_text(RARE[0])
        for number in (1, 2, 3):
            met.append(first.text_content())
            page.get_by_role("button", name="是", exact=True).first.click()
            expect(page.locator(".found-head")).to_contain_text(f"已有 {number} 篇")
        met.append(first.text_content())
        page.keyboard.press("s")
        expect(first).not_to_have_text(met[-1])
        assert sorted([*met, first.text_content()]) == sorted(RARE)
        page.keyboard.press("u")
        expect(first).to_have_text(met[-1])
        assert project.find(by="甲").labels == {"报修": 3}
        for view in ("开始", "审阅", "文档", "规则", "质量", "使用", "统计"):
            visit(page, view)
            expect(page.locator(".state.busy")).to_have_count(0)
            assert page.evaluate("document.documentElement.scrollWidth") <= phone["width"], view


def test_start_takes_a_taxonomy_with_undo_and_tells_of_an_uncovered_topic(
    browser, serving, tmp_path
):
    project = fenlei.Project(tmp_path / "news.fenlei")
    pool = [text for name in ("体育", "财经", "天气") for text, _ in headlines(name, 50)]
    project.train(rules="球队 or 足球 -> 体育\n股票 or 银行 -> 财经", pool=pool)
    with serving(project.path) as url, opened(browser, url, "en-GB") as page:
        expect(page.locator("main .uncovered")).to_contain_text(
            re.compile("33%.*降雨|台风|气温|寒潮|暴雪|雷电")
        )
        file = {
            "name": "t.txt",
            "mimeType": "text/plain",
            "buffer": "新闻\n  体育\n  财经".encode(),
        }
        page.locator("input[type=file]").set_input_files(file)
        expect(page.locator(".tree li")).to_have_text(["新闻New", "体育", "财经"])
        press(page, "Use this taxonomy")
        expect(page.locator(".category strong")).to_have_text(["新闻", "体育", "财经"])
        press(page, "Undo")
        expect(page.locator(".category strong")).to_have_text(["体育", "财经"])

        page.get_by_label("Word vectors").first.select_option("own")
        page.locator("h2").first.click()
        page.keyboard.press("t")
        expect(page.locator(".toast.error")).to_contain_text("name or path")
        page.get_by_label("Fine-tune an encoder").check()
        page.get_by_label("Word vectors").first.select_option("")
        page.route("**/private/train", lambda route: route.abort())
        with page.expect_request("**/private/train") as sent:
            press(page, "Leave them out")
        assert sent.value.post_data_json.items() >= {"other": True, "fine_tune": True}.items()


def test_a_draft_and_a_word_half_typed_outlast_a_rename(browser, serving, project):
    with serving(project.path) as url, opened(browser, url, "zh-CN") as page:
        visit(page, "规则")
        editor = page.get_by_role("textbox")
        editor.fill(f"{project.rules}蹴鞠 -> 体育\n")

        def meanwhile():
            project.rename("体育", "运动")
            project.set_rules(f"# 同事的说明\n{project.rules}")
            page.wait_for_event("response", lambda reply: reply.url.endswith("overview"))

        compose(page, "maqiu", "马球", meanwhile)
        expect(editor).to_have_value(re.compile("蹴鞠 -> 运动\n马球$"))
        page.keyboard.insert_text(" -> 运动")
        page.route("**/private/train", lambda route: route.abort())
        page.keyboard.press("Control+s")
        eventually(lambda: "马球" in project.rules)
    assert project.rules.startswith("# 同事的说明\n") and "-> 体育" not in project.rules
    assert project.rules.endswith("蹴鞠 -> 运动\n马球 -> 运动")
