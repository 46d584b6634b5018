"""The tree of categories, over REST and in the workbench."""

import pytest
from playwright.sync_api import expect

import fenlei
from tests.server.browsing import choose, opened, press, up_to_date, visit
from tests.server.serving import apart, eventually, finished, in_process
from tests.taxonomy.samples import PARENTS, as_paths, examples

SPORT = "球队，教练，冠军"


@pytest.fixture
def project(tmp_path):
    project = fenlei.Project(tmp_path / "tree.fenlei")
    project.train(examples(), taxonomy=PARENTS)
    return project


def parents(client):
    return {
        each["name"]: each["parent"] for each in client.get("/v1/taxonomy").json()["categories"]
    }


def test_each_route_falls_back(client):
    one = client.post("/v1/classify/one", json={"text": SPORT, "fall_back": 0.9}).json()
    many = client.post(
        "/v1/classify", json={"texts": [SPORT], "fall_back": 0.9, "why": True}
    ).json()
    page = client.post("/v1/classify/html?fall_back=0.9", content=f"<p>{SPORT}</p>".encode()).json()
    assert one["paths"] == many["decisions"][0]["paths"] == page["paths"] == [["体育"]]
    assert len(client.post("/v1/classify/one", json={"text": SPORT}).json()["paths"][0]) == 2
    assert client.post("/v1/classify/one", json={"text": SPORT, "fall_back": 2}).status_code == 422


@pytest.mark.slow
def test_edits_and_their_undo(client):
    before = parents(client)
    assert before == {**PARENTS, "体育": None, "财经": None}
    into = [{"name": "雨", "keywords": ["降雨"]}, {"name": "风", "keywords": ["台风"]}]
    for verb, body, changed in (
        ("move", {"category": "足球", "under": None}, {"足球": None}),
        ("delete", {"category": "体育"}, {"足球": None, "篮球": None}),
        ("split", {"category": "天气", "into": into}, {"雨": "天气", "风": "天气"}),
    ):
        change = client.post(f"/v1/taxonomy/{verb}", json=body).json()["change"]
        assert changed.items() <= parents(client).items()
        assert client.post("/v1/taxonomy/undo", json={"change": change}).json()["changed"]
        assert parents(client) == before
    refused = client.post("/v1/taxonomy/move", json={"category": "体育", "under": "足球"})
    assert refused.is_client_error
    assert "under itself" in refused.json()["error"]


@pytest.mark.slow
def test_a_taxonomy_is_put_as_it_was_got(client, project, tmp_path):
    taxonomy = client.get("/v1/taxonomy").json()
    assert not client.put("/v1/taxonomy", json=taxonomy).json()["changed"]
    taxonomy["categories"].append({"name": "网球", "parent": "体育", "keywords": ["温网"]})
    assert client.put("/v1/taxonomy", json=taxonomy).json()["changed"]
    client.post("/v1/train", json={"fall_back": True})
    finished(client)
    assert project.classify(["温网"])[0].paths == [["体育", "网球"]]
    project.export(tmp_path / "tree.model")
    with in_process(tmp_path / "tree.model") as exported:
        assert parents(exported) == parents(client)


def test_a_tree_is_imported_edited_and_used(browser, tmp_path):
    project = fenlei.Project(tmp_path / "new.fenlei")
    outline = "体育\n  足球\n  篮球\n财经\n  股票\n  基金\n天气\n<img src=x>\n"
    with apart(project.path) as url, opened(browser, url, "zh-CN") as page:
        with page.expect_file_chooser() as chooser:
            press(page, "导入分类体系")
        chooser.value.set_files({"name": "t.txt", "mimeType": "", "buffer": outline.encode()})
        expect(page.locator(".tree li")).to_have_count(8)
        assert not project.status().categories
        press(page, "采用这个分类体系")
        names = page.locator(".category strong")
        expect(names).to_have_text(
            ["<img src=x>", "体育", "篮球", "足球", "天气", "财经", "基金", "股票"]
        )
        press(page, "“财经”的下级")
        expect(names).to_have_count(6)
        project.add(as_paths(examples(), "/"))

        def edit(name, verb):
            page.locator(".category", has_text=name).get_by_role("button", name=verb).click()
            return page.locator("dialog")

        edit("<img", "删除").get_by_role("button", name="删除").click()
        edit("天气", "移动").get_by_label("新的上级").fill("生活")
        page.keyboard.press("Enter")
        expect(names).to_have_text(["体育", "篮球", "足球", "生活", "天气", "财经"])
        box = edit("天气", "拆分")
        for place, (name, words) in enumerate((("雨", "降雨"), ("风", "台风"))):
            box.get_by_label(f"第 {place + 1} 部分").fill(name)
            box.get_by_label("关键词").nth(place).fill(words)
        page.keyboard.press("Tab")
        expect(box.locator(".chip")).to_have_text(["降雨", "台风"])
        box.get_by_role("button", name="拆分").click()
        expect(names).to_have_count(8)
        page.get_by_label("末级类别的置信度不够时").check()
        page.keyboard.press("Enter")
        up_to_date(page)
        assert project.status().settings["fall_back"]

        visit(page, "审阅")
        waiting = project.status().rechecks
        expect(page.locator(".guess")).to_contain_text("你曾标为“天气”，它已被拆分")
        page.keyboard.press("c")
        page.keyboard.type("shtqy")
        expect(page.get_by_role("option").first).to_have_text("生活 › 天气 › 雨")
        page.keyboard.press("Enter")
        eventually(lambda: project.status().rechecks == waiting - 1)

        visit(page, "质量")
        expect(page.locator(".levels tbody tr")).to_have_count(4)
        page.get_by_role("button", name="English").click()
        visit(page, "Use")
        page.locator("textarea").fill(SPORT)
        expect(page.locator(".verdict strong")).to_contain_text("体育 › ")
        page.get_by_label("Give a parent instead").select_option("0.9")
        expect(page.locator(".verdict strong")).to_have_text("体育")
        page.get_by_label("likeliest categories").check()
        choose(page, "new.csv", [["text"], [SPORT], ["射门"]])
        press(page, "Classify")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        download.value.save_as(tmp_path / "out.xlsx")
        row = next(fenlei.read(tmp_path / "out.xlsx")).fields
        assert (row["fenlei_path"], row["fenlei_top3"] != "") == ("体育", True)


def test_a_few_keys_find_one_of_a_thousand(browser, tmp_path):
    project = fenlei.Project(tmp_path / "many.fenlei")
    parents = {f"item {n} of group {n % 40}": f"group {n % 40}" for n in range(1000)}
    project.set_taxonomy(parents | {"lost_credit_card": "group 7", "乒乓球": "group 8"})
    project.add(pool=["a text"])
    with apart(project.path) as url, opened(browser, url, "en-GB") as page:
        visit(page, "Start")
        expect(page.locator(".category")).to_have_count(40)
        page.get_by_label("Search the categories").fill("credit")
        expect(page.locator(".category strong")).to_have_text(["group 7 › lost_credit_card"])
        visit(page, "Review")
        for keys, path in (
            ("lcc", "group 7 › lost_credit_card"),
            ("ppq", "group 8 › 乒乓球"),
            ("873", "group 33 › item 873 of group 33"),
            ("p 7 card", "group 7 › lost_credit_card"),
        ):
            page.get_by_role("combobox").fill(keys)
            expect(page.get_by_role("option").first).to_have_text(path)
