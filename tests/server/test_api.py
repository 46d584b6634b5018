import json
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest

import fenlei
from fenlei.server import shapes
from tests.project.samples import starving
from tests.samples import BASE, bundled
from tests.server.serving import eventually, finished, in_process

TEXTS = [text for text, _ in bundled("zh", "new")]


def labels(client, text):
    return client.post("/v1/classify/one", json={"text": text}).json()["labels"]


@pytest.mark.slow
def test_the_public_routes_stay(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert {f"{method} {path}" for path in paths for method in paths[path]} == {
        "get /v1/health",
        "get /v1/status",
        "get /v1/taxonomy",
        "put /v1/taxonomy",
        *(f"post /v1/taxonomy/{verb}" for verb in ("move", "delete", "split", "undo")),
        "post /v1/classify",
        "post /v1/classify/one",
        "post /v1/classify/html",
        "post /v1/teach",
        "get /v1/rules",
        "put /v1/rules",
        "post /v1/train",
        "get /v1/train",
        *(f"post /v1/review/{name}" for name in ("next", "answer", "undo", "release", "settle")),
        "get /v1/review/team",
        "put /v1/review/overlap",
    }


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"why": True}, {"top": 2}])
@pytest.mark.parametrize("texts", [[], ["", "😀球队\ud800比赛"], TEXTS, TEXTS * 3])
def test_decisions_are_the_librarys(client, project, texts, options):
    body = json.dumps({"texts": texts, **options})
    reply = client.post("/v1/classify", content=body, headers={"Content-Type": "application/json"})
    expected = [decision.to_dict() for decision in project.classify(texts, **options)]
    assert reply.json() == json.loads(json.dumps({"decisions": expected}))
    assert all(set(each) <= set(shapes.Decision.model_fields) for each in expected)


def test_a_few_texts_are_answered_as_many_are(client, project):
    for texts in (TEXTS[:0], TEXTS[:2], TEXTS[:2], TEXTS * 9):
        decisions = client.post("/v1/classify", json={"texts": texts, "top": 2}).json()["decisions"]
        assert decisions == [decision.to_dict() for decision in project.classify(texts, top=2)]


def test_a_page_in_gbk(client):
    page = "<title>央行下调利率</title><script>比赛 联赛</script><p>银行股价上涨</p>".encode("gbk")
    decision = client.post("/v1/classify/html?why=true", content=page).json()
    assert (decision["labels"], decision["why"]["category"]) == (["财经"], "财经")
    binary = client.post("/v1/classify/html", content=b"\x89PNG\r\n\x1a\n" + bytes(99)).json()
    assert binary["status"] == "unreadable"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"json": {"text": "球"}}, "texts: Field required"),
        ({"json": {"texts": "球"}}, "texts: Input should be a valid list"),
        ({"json": {"texts": ["球", 1]}}, "texts.1"),
        ({"json": {"texts": [], "wy": True}}, "wy"),
        ({"json": {"texts": [""] * 10_001}}, "at most 10000"),
        ({"content": "{", "headers": {"Content-Type": "application/json"}}, "not JSON"),
        ({"content": '{"texts": []}', "headers": {"Content-Type": "text/plain"}}, "text/plain"),
    ],
)
def test_a_bad_body_is_told_why(client, request_, cause):
    reply = client.post("/v1/classify", **request_)
    assert reply.status_code == 422
    assert cause in reply.json()["error"]


def test_teaching_answers_at_once_and_warns(client):
    examples = [{"text": "球队赢得比赛", "labels": ["<b>"]}, {"text": "股价大涨", "labels": []}]
    taught = client.post("/v1/teach", json={"examples": examples}).json()
    assert taught.pop("stored") == {"new": 2, "changed": 0, "unchanged": 0, "repeated": 0}
    assert taught == {"taught": 2, "new_categories": ["<b>"], "warnings": []}
    assert [labels(client, example["text"]) for example in examples] == [["<b>"], []]
    torn = [{"text": "两可", "labels": [name]} for name in ("体育", "财经")]
    for _ in range(2):
        (warning,) = client.post("/v1/teach", json={"examples": torn}).json()["warnings"]
        assert "disagree" in warning


def test_a_faulty_rule_has_a_place_and_changes_nothing(client, project):
    before = project.rules
    refused = client.put("/v1/rules", json={"text": "球 -> 体育\n股票 基金 -> 财经"})
    assert (refused.status_code, refused.json()["line"], refused.json()["column"]) == (422, 2, 4)
    assert client.get("/v1/rules").json() == {"text": before}
    saved = client.put("/v1/rules", json={"text": "球 -> 体育\n球 -> 财经"}).json()
    assert saved["changed"]
    assert "contradict" in saved["warnings"][0]


def test_other_programs_changes_show_without_a_restart(client, project, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1e12)  # so that the file counts as settled
    assert labels(client, "球队赢得比赛") == labels(client, "球队赢得比赛") == ["体育"]
    project.teach([("球队赢得比赛", "娱乐")])
    assert labels(client, "球队赢得比赛") == ["娱乐"]
    assert client.get("/v1/status").json()["corrections"] == 1


@pytest.mark.slow
def test_a_training_says_what_it_used(tmp_path):
    learning = fenlei.Project(path := tmp_path / "news.fenlei").train(**starving()).learning
    with in_process(path) as client:
        assert client.post("/v1/train").json()["learning"] is None
        run = finished(client)
    sources = [vars(source) for source in learning.sources]
    expected = {"held_out": 43, "sources": sources, "starved": ["医疗"], "wants_vectors": True}
    expected |= {"missing_vectors": "zh", "wants_tuning": False}
    assert run["learning"] == expected
    assert shapes.Training(**run).model_dump() == run


@pytest.mark.slow
def test_training_in_the_background(tmp_path):
    path = tmp_path / "new.fenlei"
    with in_process(path) as client:
        assert path.exists()
        assert client.post("/v1/classify", json={"texts": ["球"]}).status_code == 409
        assert client.get("/v1/train").json()["state"] == "idle"

        others = set(multiprocessing.active_children())
        started = client.post("/v1/train")
        assert (started.status_code, started.json()["state"]) == (202, "running")
        (worker,) = eventually(lambda: set(multiprocessing.active_children()) - others)
        worker.kill()
        assert "ended early" in finished(client)["error"]
        client.post("/v1/train")
        assert "no category" in finished(client)["error"]

        fenlei.Project(path).add(BASE, pool=TEXTS)
        client.put("/v1/rules", json={"text": "蹴鞠 -> 体育"})
        client.post("/v1/train", json={"precision": 0.9})
        run = finished(client)
        assert run["state"] == "done"
        assert any("蹴鞠" in warning for warning in run["warnings"])
        assert fenlei.Project(path).status().settings["precision"] == 0.9

        def teach_and_train(text):
            client.post("/v1/teach", json={"examples": [{"text": text, "labels": ["其他"]}]})
            client.post("/v1/train")
            return labels(client, "股票市场上涨")

        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(teach_and_train, TEXTS)) == [["财经"]] * len(TEXTS)
        assert finished(client)["state"] == "done"
        status = client.get("/v1/status").json()
        assert (status["examples"], status["stale"]) == (len(BASE) + len(TEXTS), False)
        assert set(status) == set(shapes.Status.model_fields)


def test_an_exported_model_is_read_only_and_followed(project, tmp_path):
    path = tmp_path / "news.model"
    project.export(path)
    with in_process(path) as client:
        assert labels(client, "球队赢得比赛") == ["体育"]
        assert client.get("/v1/status").json()["read_only"]
        for refused in (
            client.post("/v1/teach", json={"examples": []}),
            client.put("/v1/rules", json={"text": ""}),
            client.post("/v1/train"),
            client.post("/private/redo"),
            client.post("/private/files/add?name=a.txt", content="球"),
        ):
            assert (refused.status_code, "read-only" in refused.text) == (403, True)
        project.rename("体育", "运动")
        project.export(path)
        assert labels(client, "球队赢得比赛") == ["运动"]
