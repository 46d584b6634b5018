"""The lines that `classify` ends with."""

import json

import pytest

import fenlei
from fenlei.batch import classify_files
from fenlei.text import compiling
from tests.batch.samples import in_small_batches
from tests.cli.running import run_here
from tests.monitoring.samples import feed, project_in, texts


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("feed")
    fenlei.train(feed(200), pool=texts(feed(1500, 1))).save(folder / "feed.model")
    for name, documents in {"usual": feed(2500, 2), "new": feed(600, 2, "戊")}.items():
        rows = (json.dumps({"text": text}) + "\n" for text in texts(documents))
        (folder / f"{name}.jsonl").write_text("".join(rows))
    return folder


@pytest.fixture
def last_line(capfd, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(compiling, "_WORTH_LOADING", 0)
    return lambda *given: run_here(capfd, "classify", *given).err.splitlines()[-1]


@pytest.mark.slow
def test_every_path_ends_with_the_same_line_of_drift(last_line, tmp_path, monkeypatch):
    both = ("feed.model", "usual.jsonl", "new.jsonl")
    line = last_line(*both)
    assert line.startswith("Drift: ") and "used to be rare" in line
    for flags in (["--fields"], ["--keep", "甲"], ["-o", tmp_path / "out.csv"]):
        assert last_line(*both, *flags) == line
    assert "used to be rare" in last_line(*both, "-o", f"{tmp_path}/parts/")
    in_small_batches(monkeypatch)
    assert "used to be rare" in last_line(*both, "--jobs", 2)


def test_a_usual_feed_ends_with_its_tally(last_line, folder, tmp_path):
    assert last_line("feed.model", "usual.jsonl").startswith("2,500 documents: ")
    model = fenlei.load(folder / "feed.model")
    assert classify_files(model, ["usual.jsonl"], tmp_path / "usual").notes == []
    assert len(classify_files(model, ["new.jsonl"], tmp_path / "new").notes) == 1


@pytest.mark.slow
def test_an_estimated_cut_is_named_even_for_one_text(last_line, tmp_path):
    project_in(tmp_path, estimated_precision=0.8)
    assert "80% is an estimate" in last_line(tmp_path / "feed.fenlei", "--text", "甲")
