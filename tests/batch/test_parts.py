import gzip
import shutil
from pathlib import Path

import fsspec
import pytest

import fenlei
from fenlei.batch import Options, classify_files
from fenlei.batch.folder import Folder
from fenlei.batch.job import Job
from fenlei.batch.part_maker import PartMaker
from fenlei.batch.shards import shards_of
from fenlei.errors import StorageError
from fenlei.readers import ReadOptions
from tests.batch.samples import in_small_batches, read_rows, write_rows
from tests.cli.running import run_here
from tests.readers.samples import zipped
from tests.samples import BASE


@pytest.fixture
def crawl(tmp_path):
    """Two of the files have the same name."""
    (tmp_path / "in").mkdir()
    names = ("a.jsonl", "b.jsonl", "more/a.jsonl")
    return [write_rows(tmp_path / "in" / name, 10) for name in names]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_part_for_each_file_however_they_are_named(model, crawl, out, tmp_path, monkeypatch):
    summary = classify_files(model, crawl, out)
    assert (summary.parts, summary.statuses) == (3, {"filed": 24, "none": 6})
    ids = [row["id"] for row in read_rows(*out.glob("*.jsonl"))]
    assert sorted(ids) == sorted(f"{path}:{n}" for path in crawl for n in range(1, 11))
    monkeypatch.chdir(tmp_path)
    for inputs in (["in"], ["in/**/*.jsonl"], [f"file://{tmp_path}/in", "in/a.jsonl"]):
        again = classify_files(model, inputs, "out")
        assert (again.parts, again.skipped, again.statuses) == (3, 3, summary.statuses)


@pytest.mark.slow
def test_threads_make_the_same_folder(model, crawl, out, tmp_path, monkeypatch):
    classify_files(model, crawl, out, jobs=1)
    in_small_batches(monkeypatch)
    steps = []
    classify_files(model, crawl, tmp_path / "2", jobs=2, progress=lambda *s: steps.append(s[1:]))
    assert contents(tmp_path / "2") == contents(out)
    assert steps[:3] == [(0, 3), (1, 3), (2, 3)]


@pytest.mark.parametrize("options", [Options(), Options(split=True), Options(format="csv")])
def test_a_rerun_makes_only_what_is_missing(model, crawl, out, options):
    classify_files(model, crawl, out, options)
    before = contents(out)
    lost, *others = sorted(path for path in out.glob("[ab]-*"))
    shutil.rmtree(lost) if options.split else lost.unlink()
    (out / ".fenlei/drafts/left").mkdir(parents=True)
    (out / ".fenlei/drafts/left/half").write_text("by a killed worker")
    stamps = [path.stat().st_mtime_ns for path in others]
    assert classify_files(model, crawl, out, options).skipped == 2
    assert contents(out) == before and [path.stat().st_mtime_ns for path in others] == stamps


def test_a_rerun_refuses_any_change(model, crawl, out):
    classify_files(model, crawl[:2], out)
    before = contents(out)
    with pytest.raises(StorageError, match="another model"):
        classify_files(fenlei.train(BASE[1:]), crawl, out)
    with pytest.raises(StorageError, match="top 5, not 2"):
        classify_files(model, crawl, out, Options(top=2))
    with pytest.raises(StorageError, match="encoding None, not 'gbk'"):
        classify_files(model, crawl, out, Options(reading=ReadOptions(encoding="gbk")))
    write_rows(crawl[1], 11)
    with pytest.raises(StorageError, match=r"b\.jsonl has changed.*delete b-"):
        classify_files(model, crawl, out)
    assert contents(out) == before
    next(out.glob("b-*")).unlink()
    assert classify_files(model, crawl, out).statuses.total() == 31


def test_a_folder_in_use_is_refused(model, crawl, out, tmp_path):
    write_rows(out / "mine.jsonl", 1)
    with pytest.raises(StorageError, match="not parts of an earlier run"):
        classify_files(model, crawl, out)
    with pytest.raises(StorageError, match="inside the input folder"):
        classify_files(model, [tmp_path / "in"], tmp_path / "in/out")
    with pytest.raises(StorageError, match="holds the input"):
        classify_files(model, [f"{tmp_path}/*/*.jsonl"], out)


def test_bad_files_are_reported_and_tried_again(capfd, model_file, crawl, out, tmp_path):
    packed = gzip.compress(crawl[0].read_bytes())
    (tmp_path / "in/cut.jsonl.gz").write_bytes(packed[:-4])
    (tmp_path / "in/textless.jsonl").write_text('{"x": 1}\n')
    arguments = ("classify", model_file, tmp_path / "in", tmp_path / "missing", "-o", f"{out}/")
    run = run_here(capfd, *arguments)
    assert run.code == 1 and run.err.count("Failed: ") == 3 and "3 parts finished" in run.err
    assert "cut short" in run.err and "no column is called" in run.err
    assert read_rows(*out.glob("cut-*"))[-1]["status"] == "unreadable"
    (tmp_path / "in/cut.jsonl.gz").write_bytes(packed)
    write_rows(tmp_path / "in/textless.jsonl", 10)
    write_rows(tmp_path / "missing", 10)
    run = run_here(capfd, *arguments)
    assert run.code == 0 and "3 from an earlier run. 60 documents" in run.err
    assert len(read_rows(*out.glob("*.jsonl"))) == 60


@pytest.mark.parametrize("split", [False, True])
def test_urls_in_and_out(model, crawl, tmp_path, split):
    memory, root = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    for name in ("a", "b", ".hidden"):
        memory.pipe(f"{root}/in/{name}.jsonl.gz", gzip.compress(crawl[0].read_bytes()))
    options = Options(keep=["体育"], split=split)
    summary = classify_files(model, [f"{root}/in/*.gz", f"{root}/no"], f"{root}/out", options)
    assert (summary.parts, summary.kept, list(summary.failed)) == (2, 8, [f"{root}/no"])
    parts = [name for name in memory.find(f"{root}/out") if name.endswith(".jsonl")]
    assert [memory.cat(name).count(b"\n") for name in parts] == [4, 4]
    assert classify_files(model, [f"{root}/in"], f"{root}/out", options).skipped == 2
    memory.pipe(f"{root}/in/a.jsonl.gz", b"")
    with pytest.raises(StorageError, match="has changed"):
        classify_files(model, [f"{root}/in/a.jsonl.gz"], f"{root}/out", options)


def test_a_worker_without_the_folder_makes_none_of_its_own(model, crawl, out):
    report = PartMaker(Job(model, Options()), Folder(str(out)))(shards_of(str(crawl[0]))[0])
    assert "all hosts share" in report.fault and not out.exists()


@pytest.mark.parametrize("pattern", ["zip://d/*.csv::{}", "simplecache::zip://d/*.csv::{}"])
def test_a_chain_of_file_systems_keeps_the_name_of_the_file(model, out, tmp_path, pattern):
    archive = tmp_path / "in.zip"
    archive.write_bytes(zipped({"d/a.csv": "text\n球队赢得比赛\n股票市场上涨\n"}))
    assert not classify_files(model, [pattern.format(archive)], out).failed
    ids = [row["id"] for row in read_rows(*out.glob("a-*.jsonl"))]
    assert ids == ["zip://d/a.csv:1", "zip://d/a.csv:2"]


def test_an_upload_that_breaks_off_leaves_no_part(model, crawl, tmp_path, monkeypatch):
    memory, root = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"

    def broken(self, local, path):
        if b'"confidence"' not in Path(local).read_bytes():
            return put_file(self, local, path)
        self.pipe(path, b'{"id"')
        raise ConnectionError("broken")

    put_file = type(memory).put_file
    monkeypatch.setattr(type(memory), "put_file", broken)
    assert "broken" in str(classify_files(model, [crawl[0]], root, Options()).failed)
    assert not [name for name in memory.find(root) if name.endswith(".jsonl")]
