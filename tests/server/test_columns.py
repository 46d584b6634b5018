"""Other columns, over REST and in the workbench."""

import pytest
from playwright.sync_api import expect

import fenlei
from tests.columns.samples import COMPLAINT, tickets
from tests.server.browsing import opened, press, up_to_date, visit
from tests.server.serving import apart, finished


@pytest.fixture
def project(tmp_path):
    project = fenlei.Project(tmp_path / "tickets.fenlei")
    project.train(tickets(), pool=[fenlei.Document("等待很久", fields={"渠道": "<b>门店</b>"})])
    return project


@pytest.mark.slow
def test_routes_take_fields_and_name_a_missing_column(client, project):
    client.post("/v1/train", json={"evidence_columns": ["渠道"]})
    finished(client)
    body = {"texts": [COMPLAINT] * 2, "fields": [{"渠道": "门店"}, {"渠道": ["热线"]}]}
    reply = client.post("/v1/classify", json=body).json()
    assert [each["labels"] for each in reply.pop("decisions")] == [["门店投诉"], ["热线投诉"]]
    assert not reply
    assert client.post("/v1/classify", json=body | {"fields": [{}]}).status_code == 422
    (warning,) = client.post("/v1/classify/one", json={"text": COMPLAINT}).json()["warnings"]
    assert "渠道" in warning
    example = {"text": "包裹丢了", "labels": ["物流"], "fields": {"渠道": "App"}}
    client.post("/v1/teach", json={"examples": [example]})
    assert project.labels(project.log()[-1].number)[0].document.fields == {"渠道": "App"}


@pytest.mark.parametrize(
    ("locale", "train", "use", "review", "typing"),
    [
        ("en", "Train", "Use", "Review", "Try a text"),
        ("zh-CN", "训练", "使用", "审阅", "试一段文本"),
    ],
)
def test_ticking_a_column_and_trying_it(browser, project, locale, train, use, review, typing):
    with apart(project.path) as url, opened(browser, url, locale) as page:
        visit(page, "开始" if "zh" in locale else "Start")
        page.locator(".evidence-columns").get_by_label("渠道").check()
        press(page, train)
        expect(page.locator(".sources")).to_contain_text("其他列" if "zh" in locale else "columns")
        up_to_date(page)
        visit(page, use)
        page.get_by_label(typing).fill(COMPLAINT)
        for channel in ("门店", "热线"):
            page.get_by_label("渠道").fill(channel)
            expect(page.locator(".verdict strong")).to_have_text(f"{channel}投诉")
        expect(page.locator(".reasons")).to_contain_text("渠道 = 热线")
        visit(page, review)
        expect(page.locator(".cells")).to_have_text("渠道: <b>门店</b>")
