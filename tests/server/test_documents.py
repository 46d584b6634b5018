"""The workbench's routes for search, taxonomies and a team, without a browser."""

import io

import pytest
from xlsxwriter import Workbook

import fenlei
from tests.samples import BASE
from tests.server.serving import in_process


def post(client, route, /, by="a", **body):
    reply = client.post(route, json=body, headers={"Fenlei-By": by})
    assert reply.status_code == 200, reply.text
    return reply.json()


def inspected(client, name, content):
    data = content.encode() if isinstance(content, str) else content
    query = {"name": name, "labels": True}
    return client.post("/private/files/inspect", params=query, content=data).json()


@pytest.fixture
def small(tmp_path):
    project = fenlei.Project(tmp_path / "small.fenlei")
    project.add(BASE, pool=["央行发布年报"])
    with in_process(project.path) as client:
        yield project, client


def workbook(rows):
    with Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return data.getvalue()


TREES = {
    "levels.csv": "一级分类,二级分类\n新闻,体育\n新闻,天气\n",
    "parents.csv": "category,parent,keywords\n新闻,,\n体育,新闻,比赛\n天气,新闻,\n",
    "described.xlsx": workbook(
        [["一级分类", "二级分类", "描述"], ["新闻", "体育", "赛事"], ["", "天气", "预报"]]
    ),
    "outline.txt": "新闻\n  体育：赛事，球队\n  天气\n",
}


@pytest.mark.parametrize("name", TREES)
def test_a_dropped_taxonomy_is_previewed_as_the_tree_that_it_makes(small, name):
    project, client = small
    tree = inspected(client, name, TREES[name])["tree"]
    shown = {row["name"]: (row["depth"], row["state"]) for row in tree["rows"]}
    assert shown == {"新闻": (0, "new"), "体育": (1, None), "天气": (1, "new"), "财经": (0, "kept")}
    assert len(project.log()) == 1
    client.post("/private/files/taxonomy", params={"name": name}, content=TREES[name])
    made = {each.name: len(each.path) - 1 for each in project.status().categories}
    assert made == {name: depth for name, (depth, _) in shown.items()}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "正文,一级分类,二级分类\n射门,新闻,体育\n降雨,新闻,天气\n"),
        ("a.csv", "描述,类别\n射门得分,体育\n扣篮得分,体育\n股票上涨,财经\n"),
        ("a.csv", "类别,关键词\n体育,比赛\n财经,股票\n"),
        ("a.txt", "通知\n\u3000\u3000明天停水，请储水。\n"),
    ],
)
def test_other_files_are_no_taxonomy(small, name, content):
    assert "tree" not in inspected(small[1], name, content)


def test_a_repeated_text_is_counted_once_in_both_places(small):
    found = inspected(small[1], "a.csv", "正文,类别\n射门,体育\n射门,体育\n降雨,\n降雨,\n")
    stored = found["stored"]
    assert (found["labelled"], found["unlabelled"]) == (
        stored["examples"]["new"],
        stored["pool"]["new"],
    )
    assert found["categories"] == [["体育", found["labelled"]]] == [["体育", 1]]


def test_a_librarys_english_stays_out_of_the_chinese(small):
    for name, content in (("a.xlsx", workbook([["正文"]])[:200]), ("a.json", '[{"text": ]')):
        found = inspected(small[1], name, content)
        said = (found["fault"] or found["errors"][0])["zh"]
        for word in (name, "JSON", "xlsx", "CSV"):
            said = said.replace(word, "")
        assert not any(letter.isalpha() and letter.isascii() for letter in said), said


def test_a_category_needs_no_keyword(small):
    project, client = small
    post(client, "/private/adopt", category="天气 ", keywords=[])
    assert [each.name for each in project.status().categories] == ["体育", "天气", "财经"]


def test_documents_stay_with_one_who_gives_a_name_and_others_are_told(small):
    client = small[1]
    item = post(client, "/v1/review/next", by="guest", client="page")["item"]
    post(client, "/private/handover", by="guest", client="page", name="a")
    assert post(client, "/v1/review/next", by="b") == {"item": None, "held": 1}
    assert post(client, "/v1/review/next", client="page")["item"]["key"] == item["key"]


def test_an_answer_seen_in_the_list_makes_no_agreement(small):
    project, client = small
    project.set_overlap(1)
    key = project.next_review(by="b").key
    project.answer(key, ["财经"], by="b")
    assert post(client, "/private/documents", match="央行")["rows"][0]["labels"] == ["财经"]
    post(client, "/v1/review/answer", key=key, labels=["财经"])
    assert project.team().agreements == ()


def test_the_samples_of_the_api_give_decisions(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    assert len(post(client, "/v1/classify", **schemas["Texts"]["examples"][0])["decisions"]) == 2
    assert post(client, "/v1/classify/one", **schemas["Text"]["examples"][0])["labels"]


def test_a_rule_for_all_matches_reaches_what_the_search_found(client):
    found = post(client, "/private/documents", match="银行，央行 not 下调")
    rule = post(
        client, "/private/rules/offer", condition=found["condition"], category="金融", forced=False
    )
    assert rule["rule"] == "银行 or 央行 and not 下调 -> 金融"
    assert rule["pool_matches"] + rule["example_matches"] == found["total"] > 0
    assert "还没有“金融”" in rule["warnings"][0]["zh"]
