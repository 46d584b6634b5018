"""The language model in the workbench, and its disputes in Review."""

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from fenlei.server.access import Access
from fenlei.server.app import create_app
from fenlei.server.served import Served
from tests.asking.stand_in import failure, labelled, rightly
from tests.project.samples import WORDS, headlines
from tests.server.browsing import choose, opened, press, visit
from tests.server.conftest import browser  # noqa: F401
from tests.server.serving import apart, eventually, in_process


def test_a_request_cannot_name_an_address(server, taught):
    with in_process(taught.path) as client:
        assert client.get("/private/overview").json()["language_model"] is None
        assert client.post("/private/ask/label", json={"documents": 1}).status_code == 409
        named = {"documents": 1, "url": server.url}
        assert client.post("/private/ask/label", json=named).status_code == 422
    assert not server.requests


@pytest.mark.slow
def test_a_run_can_fail_or_be_stopped_and_only_one_goes_on(server, taught):
    def ended():
        run = client.get("/private/ask/runs").json()["propose"]
        return not run["running"] and run

    app = create_app(Served(taught.path, server.model(parallel=1)), Access())
    with TestClient(app, "http://127.0.0.1:8000") as client:
        server.queued = [failure(401, "no")]
        client.post("/private/ask/propose", json={})
        assert "不接受这个密钥" in eventually(ended)["error"]["zh"]

        server.reply = lambda request: server.closing.wait() and rightly(request)
        client.post("/private/ask/propose", json={})
        assert client.post("/private/ask/label", json={"documents": 1}).status_code == 409
        eventually(lambda: len(server.requests) == 2)
        client.post("/private/ask/stop")
        server.closing.set()
        run = eventually(ended)
    assert "stopped" in run["error"]["en"] and "Used 1 question" in run["messages"][0]["en"]


def mislabel(project):
    """A machine labels the pool rightly, but for one document; gives its text."""
    pool = [example for name in WORDS for example in headlines(name, 25, 1)]
    project.train(machine_labels=[(pool[0][0], "财经"), *pool[1:]], by="teacher")
    return pool[0][0]


@pytest.mark.slow
def test_a_firm_disagreement_is_reviewed_first(taught):
    text = mislabel(taught)
    item = taught.next_review()
    assert (item.document.text, item.suggestion.labels) == (text, ["体育"])
    assert (item.machine.by, item.machine.document.labels) == ("teacher", ("财经",))
    taught.answer(item.key, ["体育"])
    assert taught.next_review().machine is None


def test_it_teaches_proposes_and_settles(browser, server, taught):  # noqa: F811
    def send():
        expect(page.locator("dialog")).to_contain_text(server.url)
        page.locator("dialog").get_by_role("button", name="发送").click()

    with apart(taught.path, *server.flags) as url, opened(browser, url, "zh-CN") as page:
        visit(page, "大模型")
        page.get_by_label("补充说明").fill("<img src=x>彩票算财经")
        press(page, "保存说明")
        expect(page.locator(".turns")).to_contain_text("<img src=x>彩票算财经")
        page.get_by_label("要问的文档数").fill("20")
        press(page, "估算并询问")
        expect(page.locator("dialog")).to_contain_text("提问 36 次")
        assert not server.requests
        send()
        expect(page.locator(".label .outcome")).to_contain_text("标注了 20 篇文档中的 20 篇")

        press(page, "获取建议")
        send()
        press(page, "+ 球队")
        expect(page.locator(".proposals .chip")).to_have_count(7)
        assert taught.rules.strip() == "球队 -> 体育"

        server.reply = lambda _: labelled("天气")
        visit(page, "使用")
        page.get_by_label("置信度低于此值时").select_option("0.5")
        choose(page, "new.csv", [["内容"], ["今日要闻"], ["球队比赛足球联赛冠军"]])
        press(page, "分类")
        send()
        expect(page.locator(".file")).to_contain_text(
            "在 1 篇置信度低的文档中，teacher 判定了 1 篇"
        )


def test_it_names_topics_for_the_user_to_adopt(browser, server, pooled):  # noqa: F811
    with apart(pooled.path, *server.flags) as url, opened(browser, url, "en") as page:
        press(page, "Have the language model name them")
        page.locator("dialog").get_by_role("button", name="Send").click()
        name = page.locator(".topic input").first
        expect(name).not_to_have_value("")
        proposed = name.input_value()
        assert proposed in WORDS and not pooled.rules
        press(page, "Adopt")
        assert eventually(lambda: pooled.rules).strip().endswith(f"-> {proposed}")


@pytest.mark.slow
def test_stop_ends_a_run_whose_server_hangs(server, taught):
    app = create_app(Served(taught.path, server.model(timeout=0.5)), Access())
    with TestClient(app, "http://127.0.0.1:8000") as client:
        server.reply = server.hang
        client.post("/private/ask/propose", json={})
        eventually(lambda: server.requests)
        client.post("/private/ask/stop")
        sent = len(server.requests)
        eventually(lambda: not client.get("/private/ask/runs").json()["propose"]["running"])
        assert not server.closing.wait(0.7)  # by now, past the timeout and the pause after it
        assert len(server.requests) == sent
