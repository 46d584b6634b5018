"""The category picker, in Review and in Use, and the name box under Start."""

import pytest
from playwright.sync_api import expect

import fenlei
from tests.server.browsing import answered, opened, press, visit
from tests.server.serving import eventually

NAMES = ["card_arrival", "verify_top_up", *(f"top_up_by_bank_transfer_{n}" for n in range(75))]
TEXT = "my card arrival is late"


def test_many_categories_and_several_labels(browser, serving, tmp_path):
    project = fenlei.Project(tmp_path / "bank.fenlei")
    examples = [(f"{name.replace('_', ' ')} {end}", name) for name in NAMES for end in ("a", "b")]
    project.train(examples, pool=[TEXT, "verify my top up"], multi_label=True)
    with serving(project.path) as url, opened(browser, url, "en-GB") as page:
        visit(page, "Review")
        text = page.locator(".document .text").text_content()
        numbered, picked = page.locator(".choices span"), page.locator(".choice[aria-pressed=true]")
        (guess,) = project.classify([text], top=10)
        order = list(guess.scores)[:10]
        expect(numbered).to_have_text(order)
        for key in "53":
            page.keyboard.press(key)
        wanted = {order[4], order[2]} ^ set(guess.labels)
        page.get_by_role("button", name="中文").click()
        expect(numbered).to_have_text(order)
        expect(picked).to_have_count(len(wanted))
        press(page, "显示全部 77 个")
        expect(page.locator(".choice")).to_have_count(77)
        assert numbered.evaluate_all("all => all.every(n => n.scrollWidth <= n.clientWidth)")
        answered(page, "Enter")
        eventually(lambda: set(project.classify([text])[0].labels) == wanted)

        visit(page, "使用")
        page.locator("textarea").fill("something else")
        box, options = page.get_by_role("combobox"), page.get_by_role("option")
        box.fill("Card Arrival")
        expect(options).to_have_text(["card_arrival"])
        wanted = {"verify_top_up", "refund"} | set(project.classify(["something else"])[0].labels)
        box.fill("verify_top")
        box.press("Enter")
        expect(box).to_have_value("verify_top_up")
        box.press("Enter")
        box.fill("refund")
        box.press("Enter")
        expect(options).to_have_text(["新建类别“refund”"])
        box.press("Enter")
        expect(box).to_have_value("")
        press(page, "更正")
        expect(page.locator(".verdict")).to_contain_text("按你的更正")
        assert set(project.classify(["something else"])[0].labels) == wanted


def test_few_categories_keep_their_digits_and_a_double_click_answers_once(
    browser, serving, project
):
    with serving(project.path) as url, opened(browser, url, "en-GB") as page:
        visit(page, "Review")
        names, before = list(project.model.categories), project.status().examples
        expect(page.locator(".choices span")).to_have_text(names)
        page.get_by_role("combobox").fill("AI")
        page.get_by_role("option", name="Create").click()
        expect(page.locator(".choices span")).to_have_text([*names, "AI"])
        page.locator(".choice").first.dblclick()
        expect(page.locator(".recent li")).to_have_count(2)
        eventually(lambda: project.status().examples == before + 2)
        page.wait_for_event("response", lambda reply: reply.url.endswith("pulse"))
        page.reload()
        expect(page.locator(".choices span")).to_have_text([*names, "AI"])


@pytest.mark.parametrize(("locale", "new"), [("en-GB", "New"), ("zh-CN", "新类别")])
def test_a_name_typed_under_start_is_an_old_one_or_said_to_be_new(
    browser, serving, tmp_path, locale, new
):
    project = fenlei.Project(tmp_path / "bank.fenlei")
    project.add([(TEXT, "card_arrival"), ("verify my top up", "verify_top_up")])
    with serving(project.path) as url, opened(browser, url, locale) as page:
        name, keywords = (page.locator(".new-category input").nth(place) for place in (0, 1))
        tag = page.locator(".new-category").get_by_text(new, exact=True)
        name.fill("verify_top")
        expect(tag).to_be_visible()
        name.fill("card arrival")
        expect(tag).to_be_hidden()
        keywords.fill("late")
        keywords.press("Enter")
        assert eventually(lambda: project.rules) == "late -> card_arrival\n"


def test_with_several_labels_few_categories_keep_their_digits(browser, serving, project):
    project.train(multi_label=True)
    names = list(project.model.categories)
    with serving(project.path) as url, opened(browser, url, "en-GB") as page:
        visit(page, "Review")
        for _ in range(2):
            expect(page.locator(".choices span")).to_have_text(names)
            page.keyboard.press("3")
            expect(page.locator(".choices span")).to_have_text(names)
            answered(page, "Enter")
