"""Two people and the command line on one project. No screen may be older than a fresh load."""

import os
import random
import time

import pytest
from playwright.sync_api import expect

import fenlei
from tests.cli.running import run_here
from tests.project.samples import BASE, headlines, standing
from tests.server.browsing import answered, opened, press, type_in, visit
from tests.server.serving import PATIENCE, TOKEN, apart, eventually

SEEDS = os.environ.get("FENLEI_SEEDS", "0").split()
VIEWS = ("start", "review", "documents", "rules", "quality", "use", "report")
# A fresh Review has another document, so it is compared by its keys and its counts.
SCREEN = """() => {
    if (document.querySelector("main :is(.busy, .spinner, [aria-busy=true])")) return null;
    const parts = location.hash === "#review" ? ".choice :is(kbd, span), .tally a" : "main";
    const all = (selector) => [...document.querySelectorAll(selector)];
    const shown = all(`${parts}, .training`).map((each) => each.innerText);
    const typed = all("main :is(textarea, select)").map((each) => each.value);
    return [...shown, ...typed].join("\\n").replace(/(Undo|撤销)\\s+U\\n/, "");
}"""


def go(page, view):
    page.locator(f"nav a[href='#{view}']").click()
    expect(page.locator("nav [aria-current=page]")).to_have_attribute("href", f"#{view}")


def equals_a_fresh_load(page):
    page.mouse.move(0, 0)
    fresh, end = page.context.new_page(), time.monotonic() + PATIENCE
    fresh.add_init_script(f"sessionStorage.token = {TOKEN!r}")
    fresh.goto(page.url)
    fresh.locator("nav").wait_for()
    while time.monotonic() < end:
        kept, loaded = (each.evaluate(SCREEN) for each in (page, fresh))
        if kept and kept == loaded:
            break
        page.wait_for_timeout(100)
    assert kept and kept == loaded
    fresh.close(run_before_unload=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_in_any_order_behind_a_token(browser, project, capfd, seed):
    chance, names = random.Random(seed), (f"类{n}" for n in range(99))

    def category():
        return chance.choice([each.name for each in project.status().categories])

    def review(page):
        go(page, "review")
        page.locator(".choice").first.wait_for()
        answered(page, chance.choice(page.locator(".choice kbd").all_text_contents()))

    def label_in_bulk(page):
        go(page, "documents")
        page.locator(".found li").nth(chance.randrange(4)).click()
        page.keyboard.press("Shift+J")
        page.keyboard.press(page.locator(".ticked .choice kbd").first.text_content())

    def rename(page):
        go(page, "start")
        page.locator(".category").first.locator(".edits button").nth(1).click()
        page.locator("dialog input").fill(next(names))
        page.keyboard.press("Enter")

    def add_a_keyword(page):
        go(page, "start")
        page.locator(".category").last.locator(".edits button").first.click()
        page.keyboard.insert_text(chance.choice(["银行", "学校", "手机"]) + next(names))
        page.keyboard.press("Enter")

    commands = [
        lambda: ("rename", category(), next(names)),
        lambda: ("merge", category(), "--into", category()),
        lambda: ("teach", "--text", f"{next(names)}的消息", "--label", category()),
        lambda: ("rules", "--add", f"比赛 -> {category()}"),
        lambda: ("find", "--match", "发布", "--label-as", category()),
        lambda: ("undo",),
        lambda: ("train",),
    ]
    with (
        apart(project.path, "--token", TOKEN) as url,
        opened(browser, url, "en-GB", "甲") as first,
        opened(browser, url, "zh-CN", "乙") as second,
    ):
        for page, label in ((first, "Token"), (second, "令牌")):
            type_in(page, label, TOKEN)
        actions = [review, label_in_bulk, rename, add_a_keyword] * 2
        chance.shuffle(actions)
        for view, action in zip(chance.sample(VIEWS, len(VIEWS)), actions, strict=False):
            acting, watching = chance.sample([first, second], 2)
            go(watching, view)
            eventually(lambda page=watching: page.evaluate(SCREEN))
            changes = len(project.log())
            action(acting)
            eventually(lambda before=changes: len(project.log()) > before)
            command, *arguments = chance.choice(commands)()
            done = run_here(capfd, command, project.path, *arguments)
            assert done.code == 0, done.err
            equals_a_fresh_load(watching)
        equals_a_fresh_load(acting)
    assert {"甲", "乙"} <= {change.by for change in project.log()}


def test_review_keeps_keys_through_a_rename_and_an_undo(browser, serving, project):
    with serving(project.path) as url, opened(browser, url, "en-GB") as page:
        visit(page, "Review")
        choices, text = page.locator(".choices span"), page.locator(".document .text")
        expect(choices).to_have_text(names := list(project.model.categories))
        guess, first = page.locator(".verdict strong").text_content(), text.text_content()
        project.rename(guess, "龘")
        expect(choices).to_have_text(names := [name.replace(guess, "龘") for name in names])
        expect(page.locator(".verdict strong")).to_have_text("龘")
        expect(page.locator(".stage")).not_to_contain_text(guess)
        shares = page.locator(".choice small").all_text_contents()
        assert sum(int(share.strip(">%")) for share in shares) <= 100

        answered(page, "1")
        held = []
        page.route("**/review/undo", lambda route: held.append(route))
        with page.expect_request("**/review/undo"):
            page.keyboard.press("u")
        page.keyboard.press("2")
        eventually(lambda: page.wait_for_timeout(10) or held)[0].continue_()
        eventually(lambda: page.wait_for_timeout(10) or standing(project).get(first) == (names[1],))

        rounded = """import("/static/js/wording.js").then(({ apportioned, percent }) =>
            apportioned([0.505, 0.335, 0.16]).map((share) => percent(share)))"""
        assert page.evaluate(rounded) == ["51%", "33%", "16%"]


def test_several_labels_store_nothing_unmeant_and_waiting_is_told(browser, serving, tmp_path):
    project = fenlei.Project(tmp_path / "bank.fenlei")
    examples = [("my card is late", "card"), ("no refund shows", "refund_missing")]
    project.train(
        examples,
        pool=["card late again", "the card is lost"],
        multi_label=True,
        rules="card => card, not refund_missing",
    )
    other = project.next_review(by="another")
    with serving(project.path) as url, opened(browser, url, "en-GB") as page:
        visit(page, "Review")
        ticked, box = page.locator(".choice[aria-pressed=true] span"), page.get_by_role("combobox")
        expect(ticked).to_have_text(["card"])
        box.fill("card")
        box.press("Enter")
        box.fill("refund")
        for _ in range(2):
            page.keyboard.press("Enter")
        expect(ticked).to_have_text(["card", "refund_missing"])
        expect(page.locator(".recent li")).to_have_count(0)
        page.keyboard.press("Enter")
        expect(page.locator(".stage")).to_contain_text("1 document is still with other reviewers")
        project.release(by="another")
        expect(page.locator(".document .text")).to_have_text(other.document.text)


@pytest.mark.filterwarnings("ignore::fenlei.FenleiWarning")
def test_quality_shows_a_whole_disagreement_and_the_last_trainings_moves(
    browser, serving, tmp_path
):
    project, long = fenlei.Project(tmp_path / "news.fenlei"), "长文" * 400 + "结尾"
    project.train(BASE, pool=[long])
    project.train(headlines("天气", 5))
    for name, label in (("甲", "体育"), ("乙", "财经")):
        project.answer(fenlei.Document(long).key.hex(), [label], by=name)
    with serving(project.path) as url, opened(browser, url, "en-GB") as page:
        visit(page, "Quality")
        dispute, moved = page.locator(".disputes li"), page.locator(".moved .file")
        expect(dispute).to_contain_text(long)
        file = {
            "name": "a.csv",
            "mimeType": "text/csv",
            "buffer": "正文\n台风寒潮\n医院疫苗".encode(),
        }
        page.locator(".moved input[type=file]").set_input_files(file)
        press(page, "Compare")
        expect(moved.locator("li")).to_contain_text(["台风寒潮"])
        page.route("**/private/pulse", lambda _: None)
        project.settle(project.team().disagreements[0].key, ["天气"], by="丙")
        dispute.get_by_role("button", name="甲: 体育").click()
        expect(dispute).to_contain_text("丙 has settled this as 天气")
        project.train(headlines("医疗", 5))
        page.unroute_all(behavior="ignoreErrors")
        expect(moved.locator("li")).to_contain_text(["医院疫苗"])
