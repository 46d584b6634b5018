"""The workbench in Chromium, against the real command."""

import io
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect
from xlsxwriter import Workbook

import fenlei
from tests.project.samples import starving, uneven
from tests.samples import bundled
from tests.server.browsing import answered, choose, opened, press, type_in, up_to_date, visit
from tests.server.serving import TOKEN, apart, eventually

MARKUP = "<img src=x onerror=alert(1)>"
CATEGORY = f'{MARKUP}"体育"'
DOCUMENT = f"😀𠮷{MARKUP}<script>alert(2)</script>马拉松比赛今晨鸣枪"


@pytest.fixture(scope="module")
def served(trained, tmp_path_factory):
    path = shutil.copy(trained, tmp_path_factory.mktemp("served"))
    with apart(path) as url:
        yield fenlei.Project(path), url


def test_from_a_spreadsheet_to_decisions(browser, tmp_path):
    project = fenlei.Project(tmp_path / "news.fenlei")
    with apart(project.path) as url, opened(browser, url, "zh-CN") as page:
        for step in (see_empty_views, start, review, write_rules, judge, use):
            step(page, project)


def see_empty_views(page, project):
    for view, words in (
        ("审阅", "没有可审阅"),
        ("规则", "还没有规则"),
        ("质量", "还没有模型"),
        ("使用", "还没有模型"),
    ):
        visit(page, view)
        expect(page.locator(".state.empty", has_text=words)).to_be_visible()
    page.keyboard.press("t")
    expect(page.locator("#banners")).to_contain_text("还没有类别")


def start(page, project):
    visit(page, "开始")
    pool = [DOCUMENT, *(text for text, _ in bundled("zh", "pool"))]
    choose(page, f"{MARKUP}.csv", [["稿件", "来源"], *([text, "本报"] for text in pool)])
    page.get_by_label("正文列").select_option(label="1: 稿件")
    expect(page.locator(".file td").first).to_have_text(DOCUMENT)
    press(page, "加入项目")

    topic = page.locator(".topic").first
    topic.wait_for()
    keywords = topic.locator(".chip").all_text_contents()
    topic.locator(".chip").first.click()
    topic.locator("input").fill("话题")
    topic.locator("input").press("Enter")
    expect(page.locator(".category")).to_have_count(1)
    assert project.rules == " or ".join(keywords[1:]) + " -> 话题\n"
    project.undo()  # as the command line would
    expect(page.locator(".category")).to_have_count(0)

    examples = bundled("zh", "examples") + bundled("zh", "test")
    choose(page, "样例.csv", [["标题", "类别"], *([text, labels[0]] for text, labels in examples)])
    expect(page.locator(".file")).to_contain_text(f"{len(examples)} 篇带类别")
    press(page, "加入项目")
    press(page, "改名")
    page.get_by_role("dialog").get_by_role("textbox").fill(CATEGORY)
    page.keyboard.press("Enter")
    page.locator(".category", has_text=CATEGORY).get_by_text("加关键词").click()
    page.keyboard.insert_text("比赛 联赛、蹴鞠")
    page.keyboard.press("Enter")
    expect(page.locator(".category .chip")).to_have_text(["比赛×", "联赛×", "蹴鞠×"])

    page.get_by_label("目标精确率").select_option("0.9")
    press(page, "训练")
    expect(page.locator("#banners")).to_contain_text("蹴鞠（第 1 行）")
    up_to_date(page)


def review(page, project):
    visit(page, "审阅")
    card, before = page.locator(".document"), project.status()
    guess = card.locator(".verdict strong").text_content()
    accepted = answered(page, "Enter")
    expect(card).to_have_attribute("data-kind", "audit")
    expect(page.locator(".verdict, .document mark, .choice[aria-pressed=true]")).to_have_count(0)
    answered(page, "2")
    changed = answered(page, "1")
    answered(page, "s")
    none = answered(page, "n")
    eventually(lambda: project.status().corrections == 3)
    assert [d.labels for d in project.classify([accepted, changed, none])] == [
        [guess],
        [CATEGORY],
        [],
    ]
    page.keyboard.press("u")
    expect(card.locator(".text")).to_have_text(none)
    assert (project.status().examples, project.status().audit) == (before.examples + 2, 1)

    card.locator(".text").evaluate("text => getSelection().selectAllChildren(text)")
    card.locator(".text").dispatch_event("mouseup")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("如果文中含有")).to_have_value(none)
    dialog.get_by_label("如果文中含有").fill("马拉松")
    dialog.get_by_label("则倾向于类别").fill(CATEGORY)
    expect(dialog.locator("li", has_text="<script>alert(2)").locator("mark")).to_have_text("马拉松")
    page.keyboard.press("Enter")
    expect(dialog).to_have_count(0)
    assert project.rules.splitlines()[-1].startswith("马拉松 -> ")


def write_rules(page, project):
    visit(page, "规则")
    editor = page.get_by_role("textbox")
    expect(editor).to_have_value(project.rules)
    editor.fill(project.rules + "𠮷银行 利率 -> 财经")
    expect(page.locator(".notes")).to_contain_text("第 3 行第 5 列 “𠮷银行”和“利率”之间缺少")
    expect(page.locator(".mirror u")).to_have_text("利率 -> 财经")
    expect(page.get_by_role("button", name="保存并训练")).to_be_disabled()

    editor.fill(project.rules + "国足 => 财经")
    (preview,) = project.preview("国足 => 财经")
    count = preview.pool_matches + preview.example_matches
    expect(page.locator("[data-current] .count")).to_have_text(str(count))
    expect(page.locator(".detail .bad strong")).to_have_text(str(len(preview.breaks)))
    expect(page.locator(".detail mark").first).to_have_text("国足")
    page.locator(".suggestions .chip").first.click()
    page.keyboard.press("Control+s")
    eventually(lambda: project.status().rules == 4 and not project.status().stale)
    up_to_date(page)


def judge(page, project):
    visit(page, "质量")
    expect(page.locator(".scores tbody th", has_text=CATEGORY)).to_have_count(1)
    expect(page.locator(".chart text.goal")).to_have_text("目标 90%")
    page.get_by_role("button", name=f"“{CATEGORY}”被分为“财经”").click()
    expect(page.get_by_role("dialog")).to_contain_text("国足")
    page.keyboard.press("Escape")

    entries = page.locator(".history li")
    expect(entries.first).to_contain_text("训练：")
    expect(
        entries.filter(has_text=re.compile("added|taught|trained|audited|renamed"))
    ).to_have_count(0)
    press(page, "撤销")
    expect(entries.first.locator("del")).to_have_count(1)
    assert project.status().stale
    press(page, "重做")
    up_to_date(page)


def use(page, project):
    visit(page, "使用")
    page.get_by_role("textbox").fill(DOCUMENT)
    expect(page.locator(".result .text")).to_have_text(DOCUMENT)
    expect(page.locator(".result .verdict strong")).to_have_text(CATEGORY)
    expect(page.locator(".result mark.rule")).to_have_text("马拉松比赛")
    press(page, "教育")
    expect(page.locator(".result .verdict")).to_have_text("教育按你的更正")

    choose(page, f"{MARKUP}.csv", [["正文"], [DOCUMENT], ["球队赢得联赛决赛"]])
    press(page, "开始分类")
    with page.expect_download() as download:
        page.get_by_role("link", name="下载").click()
    download.value.save_as(saved := project.path.with_name("decisions.xlsx"))
    rows = [(row.text, row.labels) for row in fenlei.read(saved)]
    assert rows == [(DOCUMENT, ("教育",)), ("球队赢得联赛决赛", (CATEGORY,))]
    assert next(fenlei.read(saved)).fields["fenlei_reason"].startswith("人工更正")
    visit(page, "开始")


def test_failures_are_shown_and_lose_nothing(browser, served):
    project, url = served
    with opened(browser, url, "en-GB") as page:
        for view, route in (
            ("Rules", "v1/rules"),
            ("Quality", "*/quality"),
            ("Review", "*/next"),
        ):
            page.route(f"**/{route}", lambda request: request.abort())
            visit(page, view)
            expect(page.locator(".state.failed")).to_contain_text("doesn't answer")
            page.unroute(f"**/{route}")
            # A view may try again by itself first.
            page.locator(".state.failed button").evaluate_all("all => all.map(b => b.click())")
            expect(page.locator(".state.failed, .state.busy")).to_have_count(0)
        page.route("**/answer", lambda request: request.abort())
        text, before = page.locator(".document .text").text_content(), project.log()
        page.keyboard.press("1")
        expect(page.locator(".toast.error")).to_contain_text("not saved")
        expect(page.locator(".document .text")).to_have_text(text)
        assert project.log() == before


def test_review_asks_no_more_after_a_failure(browser, served):
    with opened(browser, served[1], "en-GB") as page:
        refused = []
        page.route("**/*/next", lambda request: (refused.append(request), request.abort()))
        visit(page, "Review")
        expect(page.locator(".state.failed")).to_be_visible()
        with page.expect_response("**/pulse"):  # any queued request goes out before the next poll
            pass
        assert len(refused) == 1


def test_dropped_files_can_be_read_another_way(browser, served):
    drop = """(zone, [name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    with opened(browser, served[1], "en-GB") as page:
        for name, text, mend in (
            ("a.txt", "甲\n乙\n", lambda: page.get_by_label("Each line").click()),
            (
                "a.jsonl",
                '{"x": "甲", "y": 1}\n{"x": "乙"}',
                lambda: type_in(page, "Text column", "x"),
            ),
        ):
            page.locator(".drop").evaluate(drop, [name, text])
            mend()
            expect(page.locator(".file td")).to_have_text(["甲", "乙"])
            press(page, "Cancel")


def test_a_draft_survives_rules_changed_elsewhere(browser, served):
    project, url = served
    with opened(browser, url, "en-GB") as page:
        visit(page, "Rules")
        page.get_by_role("textbox").fill("mine -> 体育")
        visit(page, "Use")
        project.edit_rules(add="theirs -> 财经")
        visit(page, "Rules")
        expect(page.get_by_role("textbox")).to_have_value("mine -> 体育")
        expect(page.locator(".notes")).to_contain_text("changed elsewhere")
        press(page, "Discard")
        expect(page.get_by_role("textbox")).to_have_value(project.rules)
        page.get_by_role("textbox").fill(project.rules + "mine -> 体育\n")
        project.edit_rules(add="later -> 财经")
        press(page, "Save")
        eventually(lambda: "mine" in project.rules)
        assert "theirs" in project.rules and "later" in project.rules
        up_to_date(page)


def test_suspects_are_mended_and_several_labels_are_chosen(browser, served):
    project, url = served
    sport = [
        (f"{who}赢得足球联赛{what}", "体育")
        for who in "甲乙丙丁戊"
        for what in ("冠军", "首场", "决赛")
    ]
    slips = ["己赢得足球联赛冠军", "庚赢得足球联赛首场"]
    project.add([*sport, *zip(slips, ("财经", "科技"), strict=True)])
    with opened(browser, url, "en-GB") as page:
        visit(page, "Quality")
        first, second = (page.locator(".suspects li", has_text=text) for text in slips)
        before = len(project.log())
        first.get_by_text("Change to 体育").dblclick(delay=200)
        expect(first).to_contain_text("Taught: 体育")
        assert len(project.log()) == before + 1
        second.get_by_text("Other…").click()
        page.get_by_role("dialog").get_by_role("button", name="教育").click()
        expect(second).to_contain_text("Taught: 教育")
        assert [each.labels for each in project.classify(slips)] == [["体育"], ["教育"]]
        project.train(multi_label=True)
        page.reload()
        visit(page, "Review")
        press(page, "Audit")
        expect(page.locator(".document")).to_have_attribute("data-kind", "audit")
        for key in "1232":
            page.keyboard.press(key)
        answered(page, "Enter")
        eventually(lambda: project.log()[-1].summary.endswith("as 体育; 教育"))


def test_a_model_behind_a_token_and_the_api_page(browser, project, tmp_path):
    project.export(path := tmp_path / "news.model")
    with apart(path, "--token", TOKEN) as url, opened(browser, url, "en-GB") as page:
        for token, shown in (("wrong", "That token is wrong"), (TOKEN, "Read-only")):
            type_in(page, "Token", token)
            expect(page.locator("body")).to_contain_text(shown)
        page.get_by_role("button", name="中文").click()
        expect(page.locator("nav a")).to_have_text(["使用"])
        page.get_by_role("textbox").fill("央行下调利率")
        expect(page.locator(".verdict strong")).to_have_text("财经")

        page.goto(f"{url}docs")
        page.get_by_role("button", name="Authorize").first.click()
        page.locator(".modal-ux input").fill(TOKEN)
        page.locator(".modal-ux .authorize").click()
        page.locator(".modal-ux .btn-done").click()
        for name in ("set_rules", "teach", "classify_one"):
            route = page.locator(f"#operations-default-{name}")
            route.locator(".opblock-summary-control").click()
            if name != "classify_one":  # no sample may change the project
                expect(route.locator("textarea")).to_have_value("{}")
        route.get_by_role("button", name="Execute").click()
        expect(route.locator(".live-responses-table")).to_contain_text('"status": "filed"')


def test_the_api_page_as_it_opens_classifies_and_changes_nothing(browser, served):
    project, url = served
    project.answer(project.next_review().key, ["体育"])
    before = project.log()
    with opened(browser, url, "en-GB") as page:
        page.goto(f"{url}docs")
        for name, said in (
            ("set_rules", "text: Field required"),
            ("retract", "Extra inputs"),
            ("train", "Extra inputs"),
            ("classify", '"decisions"'),
        ):
            route = page.locator(f"#operations-default-{name}")
            route.locator(".opblock-summary-control").click()
            route.get_by_role("button", name="Execute").click()
            expect(route.locator(".live-responses-table")).to_contain_text(said)
    assert project.log() == before


def test_a_preview_shows_the_models_answer_before_and_after_saving(browser, project):
    with apart(project.path) as url, opened(browser, url, "zh-CN") as page:
        visit(page, "规则")
        page.locator("textarea").fill(f"{project.rules}国足 => not 体育")
        broken = page.locator(".detail li", has_text="体育 → ")
        expect(page.locator(".detail code")).to_have_text("国足 => not 体育")
        broken.first.wait_for()
        texts = broken.locator("span:first-child").all_text_contents()
        expect(broken.locator(".tag")).to_have_text(
            [re.compile("→ (财经|科技|教育)$")] * len(texts)
        )
        page.keyboard.press("Control+s")
        eventually(lambda: "国足 => not" in project.rules and not project.status().stale)
        page.reload()
        page.locator("textarea").press("Control+End")
        given = [f"体育 → {each.labels[0]}" for each in project.classify(texts)]
        expect(broken.locator(".tag")).to_have_text(given)


def test_quality_shows_no_old_figures_while_it_measures(browser, serving, tmp_path):
    project = fenlei.Project(tmp_path / "few.fenlei")
    project.train(uneven()[15:35])  # of more, a training has the figures at hand
    with serving(project.path) as url, opened(browser, url, "en-GB") as page:
        visit(page, "Quality")
        expect(page.locator(".tile")).to_have_count(4)
        page.route("**/private/quality", lambda _: None)  # it waits until the route is dropped
        project.train([("央行下调利率", "财经")])
        expect(page.locator("main")).to_contain_text("Measuring")
        expect(page.locator(".tile")).to_have_count(0)
        page.unroute("**/private/quality")
        expect(page.locator(".tile")).to_have_count(4)


@pytest.mark.parametrize(("locale", "words"), [("en-US", "财经 is weak"), ("zh-CN", "“财经”较弱")])
def test_quality_names_a_weak_category(browser, serving, tmp_path, locale, words):
    fenlei.Project(path := tmp_path / "uneven.fenlei").train(uneven())
    with serving(path) as url, opened(browser, url, locale) as page:
        page.locator("nav a[href='#quality']").click()
        expect(page.locator("main .panel .note.warning")).to_contain_text(words)


def test_what_a_training_used_and_a_starved_category(browser, tmp_path):
    knowledge, project = starving(MARKUP), fenlei.Project(tmp_path / "news.fenlei")
    project.add(knowledge["examples"], pool=knowledge["pool"])
    with apart(project.path) as url, opened(browser, url, "en-GB") as page:
        visit(page, "Use")
        page.keyboard.press("t")
        banner, report = page.locator("#banners .note.warning"), page.locator("main .learning")
        expect(banner).to_contain_text(f"filed under {MARKUP}")
        visit(page, "Start")
        expect(page.locator(".sources")).to_contain_text(
            re.compile("on 43 held-out examples.*The pool")
        )
        expect(banner).to_be_hidden()
        visit(page, "Rules")
        banner.get_by_role("button", name="Close").click()
        expect(banner).to_have_count(0)

        project.rename(MARKUP, "健康")
        visit(page, "Quality")
        page.reload()
        page.get_by_role("button", name="中文").click()
        expect(report.locator(".warning")).to_contain_text("几乎没有文档被分到：健康。")
        expect(page.locator(".sources")).to_contain_text(
            re.compile("不是同一批.*43 篇留出样例.*语料")
        )


def two_sheets():
    with Workbook(data := io.BytesIO()) as book:
        for name in ("一月", "二月"):
            book.add_worksheet(name).write_column(0, 0, ["正文", f"{name}的稿件"])
    return data.getvalue()


def test_faults_are_told_in_chinese_and_name_their_controls(browser, tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "fixtures" / "format-1.fenlei", tmp_path)
    with apart(path, "--token", TOKEN) as url, opened(browser, url, "zh-CN") as page:
        type_in(page, "令牌", TOKEN)
        for name, data, words in (
            ("a.pdf", b"%PDF-1.7", "a.pdf：不是文本（PDF 文件）"),
            ("a.txt", "一行\n".encode() * 60, "请勾选“每行是一篇文档”"),
            ("a.xlsx", two_sheets(), "'一月'、'二月'。请在“工作表”中"),
        ):
            file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
            page.locator("input[type=file]").set_input_files(file)
            expect(page.locator(".file").last).to_contain_text(words)
        page.get_by_label("工作表").select_option("二月")
        expect(page.locator(".file").last.locator("td")).to_have_text("二月的稿件")
        press(page, "2 个工作表都要")
        expect(page.locator(".file", has_text="a.xlsx").locator("td")).to_have_text(
            ["一月的稿件", "二月的稿件"]
        )
        page.locator(".file").nth(2).get_by_role("button", name="加入项目").click()
        expect(page.locator(".file")).to_have_count(3)
        page.locator(".file").last.get_by_role("button", name="加入项目").click()
        expect(page.locator(".file h3")).to_have_text(["a.pdf", "a.txt"])

        press(page, "改名")
        type_in(page, "新名称", " ")
        expect(page.locator("dialog .toast.error")).to_contain_text("类别名称不能是空白")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="English").click()
        expect(page.locator(".toast.error")).to_contain_text("name can't be blank")
        page.get_by_role("button", name="中文").click()

        visit(page, "质量")
        entries = page.locator(".history li")
        expect(entries.first).to_contain_text("添加了 0 篇样例、1 篇语料")
        expect(entries.nth(3)).to_contain_text("renamed 财经 to Finance改名")

        visit(page, "规则")
        page.locator("textarea").fill(draft := "球 -> 体育, Finance")
        expect(page.locator(".notes")).to_contain_text("勾选“一篇文档可以有多个类别”")
        page.evaluate("sessionStorage.setItem('token', 'the-token-before')")
        expect(page.locator("#banners")).to_contain_text("已被更换")
        type_in(page, "令牌", TOKEN)
        expect(page.locator("#banners .gate")).to_have_count(0)
        expect(page.locator("textarea")).to_have_value(draft)
