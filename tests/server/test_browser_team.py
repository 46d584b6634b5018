"""Several people, and files that come again, in the workbench."""

import re

import pytest
from playwright.sync_api import expect

import fenlei
from tests.samples import BASE
from tests.server.browsing import answered, choose, opened, press, type_in, visit
from tests.server.serving import apart, eventually

HEADER = ("内容", "类别", "渠道")


def standing(project, text):
    found = (each for each in project.labels() if each.document.text == text)
    return [(each.by, *each.document.labels) for each in found if each.state == "stands"]


def shown(page):
    return page.locator(".document .text").text_content()


@pytest.mark.parametrize(
    ("locale", "name", "add", "nothing", "quality"),
    [
        ("en", "Your name", "Add", "Nothing changes", "Quality"),
        ("zh-CN", "你的名字", "加入项目", "没有任何改动", "质量"),
    ],
)
def test_a_sheet_is_previewed_and_stored_under_a_name(
    browser, tmp_path, locale, name, add, nothing, quality
):
    project, rows = fenlei.Project(tmp_path / "p.fenlei"), [(*row, "热线") for row in BASE]
    with apart(project.path) as url, opened(browser, url, locale, name=None) as page:
        type_in(page, name, "<i>甲</i>")
        expect(page.locator(".naming")).to_have_count(0)
        choose(page, "a.csv", [HEADER, *rows, rows[0]])
        expect(page.locator(".stored")).to_contain_text(["4"])
        assert not project.path.exists() or not project.labels()
        press(page, add)
        eventually(lambda: standing(project, BASE[0][0]) == [("<i>甲</i>", "体育")])
        expect(page.locator(".file")).to_have_count(0)

        project.teach([(BASE[0][0], "财经")], by="乙")
        project.rename("体育", "运动")
        choose(page, "a.csv", [HEADER, *rows])
        expect(page.locator(".stored")).to_contain_text(nothing)
        page.locator(".file .heading button").last.click()

        choose(page, "b.csv", [HEADER, (BASE[0][0], "运动", ""), ("基金净值", "財經", "")])
        expect(page.locator(".replaced tbody td")).to_have_text([BASE[0][0], "乙", "财经 → 运动"])
        warning = page.locator(".file .note", has_text=re.compile("looks like|很像"))
        expect(warning).to_have_count(1)
        page.locator(".check", has_text="財經 → 财经").click()
        expect(warning).to_have_count(0)
        press(page, add)
        eventually(lambda: standing(project, "基金净值") == [("<i>甲</i>", "财经")])

        page.reload()
        expect(page.locator(".author")).to_have_text("<i>甲</i>")
        expect(page.locator(".naming")).to_have_count(0)
        visit(page, quality)
        page.locator(".history").get_by_role("button", name="b.csv").click()
        row = page.get_by_role("dialog").locator("tr", has_text="乙")
        expect(row).to_contain_text("渠道: 热线")
        expect(row.locator("del")).to_have_text("财经")


def test_two_reviewers(browser, serving, project):
    with (
        serving(project.path) as url,
        opened(browser, url, "en", "甲") as first,
        opened(browser, url, "zh-CN", "乙") as second,
    ):
        visit(first, "Review")
        visit(second, "审阅")
        assert shown(first) != shown(second)

        # U takes back one's own answer, whatever came after it.
        own, other = answered(first, "n"), answered(second, "n")
        eventually(lambda: standing(project, own) and standing(project, other))
        project.teach([("命令行加的一条", "体育")], by="丙")
        project.edit_rules(add="蹴鞠 -> 体育")
        first.keyboard.press("u")
        expect(first.locator(".document .text")).to_have_text(own)
        assert (standing(project, own), standing(project, other)) == ([], [("乙",)])
        assert standing(project, "命令行加的一条") and "蹴鞠" in project.rules

        # A button that still bears the old name stores the new one.
        held = []
        first.route("**/private/pulse", lambda route: held.append(route))
        eventually(lambda: first.wait_for_timeout(10) or held)  # so no poll is still under way
        project.rename("体育", "运动")
        first.locator(".choice", has_text="体育").click()
        eventually(lambda: standing(project, own) == [("甲", "运动")])
        first.unroute_all(behavior="ignoreErrors")

        # A clash is kept, shown and settled.
        text = shown(second)
        project.teach([(text, "运动")], by="丙")
        answered(second, "n")
        expect(second.locator(".toast.warning")).to_contain_text("丙")
        assert standing(project, text) == [("丙", "运动")]
        visit(second, "质量")
        expect(second.locator(".team")).to_contain_text("甲")
        second.locator(".disputes").get_by_role("button", name="乙: 都不是").click()
        eventually(lambda: standing(project, text) == [("乙",)])
        assert not project.team().disagreements


def test_a_typed_twin_is_asked_about_first(browser, serving, project):
    with serving(project.path) as url, opened(browser, url, "zh-CN") as page:
        visit(page, "审阅")
        text = shown(page)
        page.locator(".answers input").fill("財經")
        page.keyboard.press("Enter")
        page.keyboard.press("Enter")
        page.get_by_role("dialog").locator("button.primary", has_text="财经").click()
        eventually(lambda: standing(project, text) == [("tester", "财经")])


@pytest.mark.parametrize(
    ("locale", "quality", "start", "confirm", "unknown"),
    [
        ("en", "Quality", "Erase a text", "Erase for good", "holds no text"),
        ("zh-CN", "质量", "彻底删除文本", "确认彻底删除", "没有删除任何内容"),
    ],
)
def test_a_text_is_erased(browser, serving, project, locale, quality, start, confirm, unknown):
    project.teach([(secret := "龘靐的电话\n请回拨", "体育")])
    with serving(project.path) as url, opened(browser, url, locale) as page:
        visit(page, quality)
        expect(page.locator(".history")).to_contain_text("1")
        press(page, start)
        for text in ("龘靐", secret):
            page.locator("dialog textarea").fill(text)
            page.get_by_role("button", name=confirm).click()
            if text != secret:
                expect(page.locator("dialog")).to_contain_text(unknown)
        expect(page.locator("dialog")).to_have_count(0)
        expect(page.locator("main")).not_to_contain_text("龘靐")
    assert "龘靐".encode() not in project.path.read_bytes()
