import gzip
import json
import os
import select
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

import fenlei
from tests.batch.samples import (
    EAGER_COMMAND,
    TEXTS,
    in_small_batches,
    read_rows,
    until,
    warc_record,
    write_rows,
)
from tests.cli.running import COMMAND, run_here

UNTIDY = (
    '\ufeff{"text": "股票上涨"}\r\n\n  \n{"text": \n"球队比赛"\n[1]\n{"other": 1}\n'
    '{"id": 7, "text": "银行利率", "n": 123456789012345678901234567890}\n'
) * 40


@pytest.fixture
def classify(capfd, model_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, model=model_file: run_here(capfd, "classify", model, *arguments)


@pytest.fixture
def mixed(tmp_path):
    (tmp_path / "a.jsonl").write_text(UNTIDY, "utf-8")
    (tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(UNTIDY.encode())[:-9])
    (tmp_path / "b.csv").write_text("text,city\n" + "足球联赛,上海\n" * 30, "gbk")
    pages = [f"<title>{text}</title><p>{text}".encode() for text in TEXTS * 4]
    records = [warc_record(f"http://example.org/{n}", page) for n, page in enumerate(pages)]
    records.append(warc_record("http://example.org/t", "股票上涨".encode(), "text/plain"))
    (tmp_path / "c.warc").write_bytes(b"".join(records))
    return ["a.jsonl", "cut.jsonl.gz", "b.csv", "c.warc"]


@pytest.mark.slow
@pytest.mark.parametrize("flags", [("out.jsonl.gz", "--why", "--fields"), ("out.xlsx",)])
def test_threads_give_the_bytes_of_one_job(classify, mixed, monkeypatch, tmp_path, flags):
    mixed.remove("cut.jsonl.gz")
    alone = classify(*mixed, "--jobs", 1, "-o", *flags)
    expected = (tmp_path / flags[0]).read_bytes()
    in_small_batches(monkeypatch)
    assert classify(*mixed, "--jobs", 2, "-o", *flags) == alone
    assert alone.code == 0 and (tmp_path / flags[0]).read_bytes() == expected


def test_row_numbers_name_their_input_only_among_several(classify, mixed):
    assert [row["id"] for row in classify("a.jsonl").rows[:7]] == list("1234577")
    rows = classify("--text", "股票", *mixed).rows
    assert [row["id"] for row in rows[:8]] == [
        *("1", "a.jsonl:1", "a.jsonl:2", "a.jsonl:3", "a.jsonl:4", "a.jsonl:5", "7", "a.jsonl:7")
    ]
    assert "a.jsonl, line 316:" in rows[236]["error"]
    assert {"b.csv:30", "cut.jsonl.gz", "http://example.org/3"} <= {row["id"] for row in rows}
    sheet = classify("b.csv", "b.csv", "--format", "csv").out.splitlines()
    assert sheet[0].startswith("\ufefffenlei_id,text,city,") and sheet[1].startswith("b.csv:1,")


def test_fields(classify, mixed):
    assert "fields" not in classify("b.csv").rows[0]
    assert classify("b.csv", "--fields").rows[0]["fields"] == {"text": "足球联赛", "city": "上海"}


def test_decisions_before_a_missing_input_still_come(classify, mixed):
    run = classify("b.csv", "missing.csv")
    assert (run.code, len(run.rows)) == (1, 30) and "missing.csv was not found" in run.err


def test_keeping(classify, tmp_path):
    write_rows(tmp_path / "in.jsonl", 5)
    everything = classify("in.jsonl").rows
    kept = classify("in.jsonl", "--keep", "财经")
    assert kept.rows == everything[2:4] and "5 documents" in kept.err and "Kept 2." in kept.err
    surest = max(row["confidence"] for row in everything)
    expected = [row for row in everything if row["confidence"] == surest]
    assert classify("in.jsonl", "--min-confidence", surest).rows == expected
    assert classify("in.jsonl", "--min-confidence", 0).rows == everything[:4]
    unknown = classify("in.jsonl", "--keep", "财")
    assert unknown.code == 1 and "no category '财'. It has '体育', '财经'" in unknown.err


def test_each_label_has_its_own_confidence(classify, tmp_path):
    pairs = [("球队比赛", ["体育"]), ("股票上涨", ["财经"]), ("球队股票", ["体育", "财经"])]
    fenlei.train(pairs, rules="转会 => 财经").save(tmp_path / "multi.model")
    flags = ("--text", "球队比赛转会", "--split", "-o")
    assert classify(*flags, "all", model="multi.model").code == 0
    assert classify(*flags, "sure", "--min-confidence", 1, model="multi.model").code == 0
    assert {path.stem for path in (tmp_path / "all").iterdir()} == {"体育", "财经"}
    assert {path.stem for path in (tmp_path / "sure").iterdir()} == {"财经"}


def test_splitting_writes_every_document_as_it_was(classify, mixed, tmp_path):
    run = classify(*mixed, "--split", "-o", "out")
    files = {path.stem: path.read_text("utf-8") for path in (tmp_path / "out").iterdir()}
    assert set(files) == {"体育", "财经", "_none", "_unreadable"}
    assert f"\n{sum(text.count(chr(10)) for text in files.values())} documents" in run.err
    assert files["财经"].splitlines()[:2] == ['{"text": "股票上涨"}', UNTIDY.split("\n")[7]]
    assert {"text": "足球联赛", "city": "上海"} in read_rows(tmp_path / "out/体育.jsonl")
    page = next(fenlei.read("c.warc"))
    again = next(d for d in fenlei.read("out/体育.jsonl") if d.id == page.id)
    assert (again.content, again.url) == (page.content, page.url)
    refused = classify("b.csv", "--split", "-o", "out")
    assert refused.code == 1 and "isn't empty" in refused.err


@pytest.mark.parametrize(
    "flags", ["--split", "--parts", "--split -o x --why", "--parts -o x -", "-o memory://x.jsonl"]
)
def test_wrong_usage(classify, mixed, flags):
    assert classify("b.csv", *flags.split()).code == 2


@pytest.fixture
def start(model_file):
    started = []

    def start(command, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        line = [*command, "classify", model_file, *arguments]
        started.append(subprocess.Popen(line, bufsize=0, start_new_session=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("format", "line"), [("jsonl", '{"text": "股票上涨"}\n'), ("table", "股票上涨\n")]
)
def test_a_slow_pipe_is_answered_at_once_and_ctrl_c_ends_it(start, format, line):
    process = start(COMMAND, "--format", format)
    for _ in range(2):
        process.stdin.write(line.encode())
        answer = b""
        while "财经".encode() not in answer:
            assert select.select([process.stdout], [], [], 60)[0]
            answer = process.stdout.readline()
            assert answer
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) == 130 and process.stderr.read().strip() == b""


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["ctrl-c", "closed pipe", "dead worker", "killed parent"])
def test_no_ending_leaves_a_worker_or_a_traceback(start, tmp_path, ending):
    pages = (warc_record(f"http://example.org/{n}", "<p>股票上涨".encode()) for n in range(3000))
    (tmp_path / "in.warc").write_bytes(b"".join(pages))
    process = start(EAGER_COMMAND, tmp_path / "in.warc", "--jobs", "2")
    assert json.loads(process.stdout.readline())["id"] == "http://example.org/0"
    workers = psutil.Process(process.pid).children()
    if ending == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    elif ending == "closed pipe":
        process.stdout.close()
    else:
        (workers[0] if ending == "dead worker" else process).kill()

    def gone(worker):
        with suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    if not process.stdout.closed:
        process.stdout.read()
    said = process.stderr.read().decode().strip()
    until(lambda: all(map(gone, workers)))
    code = {"ctrl-c": 130, "closed pipe": 0, "dead worker": 1, "killed parent": -9}[ending]
    assert process.wait(60) == code
    assert said.startswith("Error: A worker process ended") if code == 1 else not said
