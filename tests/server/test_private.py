import io
import json

import pytest
from python_calamine import CalamineWorkbook
from xlsxwriter import Workbook

TABLE = "本周稿件\n稿件,频道,日期\n女排夺冠,体育,周一\n股价大涨,财经,周二\n还没分的,,周三\n"


def send(client, action, data, name="a.csv", **reading):
    return client.post(f"/private/files/{action}", params={"name": name, **reading}, content=data)


def answer_next(client):
    item = client.post("/v1/review/next", json={}).json()["item"]
    answer = {"key": item["key"], "labels": ["体育"], "audit": item["audit"]}
    return client.post("/v1/review/answer", json=answer).json()["change"]


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_unknown_columns_are_offered_and_then_read(client, project, encoding):
    data, before = TABLE.encode(encoding), project.status()
    found = send(client, "inspect", data, labels=True).json()
    assert found["fault"]
    assert [column["first"] for column in found["columns"]] == ["稿件", "频道", "日期"]
    chosen = {"labels": True, "text": "稿件", "label": "频道"}
    found = send(client, "inspect", data, **chosen).json()
    assert (found["labelled"], found["unlabelled"], found["fault"]) == (2, 1, None)
    assert project.status() == before
    send(client, "add", data, **chosen)
    assert (project.status().examples, project.status().pool) == (
        before.examples + 2,
        before.pool + 1,
    )


def test_the_visible_sheets_are_offered(client):
    with Workbook(data := io.BytesIO()) as book:
        for name in ("2", "1", "旧稿"):
            book.add_worksheet(name).write_column(0, 0, ["正文", f"第{name}批"])
        book.get_worksheet_by_name("旧稿").hide()
    found = send(client, "inspect", data.getvalue(), "a.XLSX").json()
    assert (found["sheets"], found["needs_sheet"]) == (["2", "1"], True)
    for name in found["sheets"]:
        chosen = send(client, "inspect", data.getvalue(), "a.XLSX", sheet=name).json()
        assert [sample["text"] for sample in chosen["samples"]] == [f"第{name}批"]
    for damaged in (b"", data.getvalue()[:500]):
        assert send(client, "inspect", damaged, "a.xlsx").json()["sheets"] == []


def test_bad_rows_are_counted_and_labels_can_be_ignored(client):
    data = '{"text": "女排夺冠", "label": "体育"}\n{oops\n{"text": " "}\n'
    found = send(client, "inspect", data, "a.jsonl").json()
    counts = [found[name] for name in ("labelled", "unlabelled", "unreadable", "blank")]
    assert (counts, "line 2" in found["errors"][0]["en"]) == ([0, 1, 1, 1], True)
    assert send(client, "add", data, "a.jsonl").json()["stored"]["pool"]["new"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("reading", [{}, {"label": "fenlei_labels"}])
def test_decisions_go_out_as_a_sheet_and_only_its_corrections_come_back(client, project, reading):
    reply = send(client, "classify", "text,来源\n球队赢得比赛,=1+1\n银行下调利率,乙\n")
    summary, _, workbook = reply.content.partition(b"\n")
    assert json.loads(summary)["statuses"] == {"filed": 2}
    rows = CalamineWorkbook.from_filelike(io.BytesIO(workbook)).get_sheet_by_index(0).to_python()
    place = rows[0].index("fenlei_labels")
    assert [(row[1], row[place]) for row in rows[1:]] == [("=1+1", "体育"), ("乙", "财经")]
    rows[2][place], corrected = "科技", io.BytesIO()
    with Workbook(corrected, {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    taught = send(client, "add", corrected.getvalue(), "a.xlsx", labels=True, **reading).json()
    assert (taught["stored"]["examples"]["new"], taught["stored"]["unedited"]) == (1, 1)
    assert project.classify(["银行下调利率"])[0].labels == ["科技"]


def test_an_audit_document_has_no_guess(client):
    audit, teach = (
        client.post("/v1/review/next", json={"only": only, "ranking": True}).json()["item"]
        for only in ("audit", "teach")
    )
    assert audit["audit"] and audit["suggestion"] is audit["evidence"] is audit["ranking"] is None
    assert teach["ranking"][0] == teach["evidence"]["category"] in teach["suggestion"]["labels"]


@pytest.mark.slow
def test_undo_passes_trainings_but_no_other_change(client, project):
    before = project.status()
    first, second = answer_next(client), answer_next(client)
    project.train()
    assert client.post("/private/undo", json={"change": first}).status_code == 409
    assert not client.get("/private/history").json()["can_redo"]
    for change, code in ((second, 200), (second, 409), (first, 200)):
        assert client.post("/private/undo", json={"change": change}).status_code == code
    assert project.status() == before
    for _ in range(3):
        assert client.get("/private/history").json()["can_redo"]
        client.post("/private/redo")
    assert not client.get("/private/history").json()["can_redo"]


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["\u00ad -> 体育", "球 -> 体育, 财经"])
def test_a_preview_refuses_what_saving_would(client, rule):
    draft = {"text": f"\n{rule}"}
    fault = client.post("/private/rules/preview", json=draft).json()["fault"]
    public = client.put("/v1/rules", json=draft).json()
    private = client.put("/v1/rules", json=draft, headers={"Fenlei-Workbench": "1"}).json()
    assert fault["line"] == public["line"] == private["line"] == 2
    assert public["error"].startswith(f"line 2: {fault['error']['en'][:20]}")
    assert private["error"]["zh"].startswith(f"第 2 行：{fault['error']['zh']}")


def test_a_preview_counts_what_a_rule_breaks(client):
    draft = {"text": "国足 => 财经", "effects": True}
    (rule,) = client.post("/private/rules/preview", json=draft).json()["rules"]
    assert rule["breaks"]["count"] == rule["example_matches"] > 0
    assert rule["breaks"]["shown"][0]["document"]["labels"] == ["体育"]
