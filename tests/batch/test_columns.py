"""Columns from reader to writer give the bytes that documents and decisions give."""

import csv
import json
import random
import warnings
from collections import Counter, defaultdict
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fenlei
from fenlei.batch import Options, inputs
from fenlei.batch.job import Job
from fenlei.batch.selection import Selection
from fenlei.json_io import json_line
from fenlei.model import Model, classifying
from fenlei.model.model import parts_of, tree_of
from fenlei.readers import Block, ReadOptions, limits, read_raw, streams, tables
from fenlei.text import compiling
from fenlei.writers import split
from tests.batch.models import KINDS, PIECES, TAUGHT, model_of
from tests.taxonomy.samples import examples
from tests.writers.samples import read_sheet

IDS = [7, -3, 0, 1.5, None, "", "a", "12", 'é"\\\x01😀', "\ud800", 10**25, True, [1]]
EXTRAS = [None, True, -0.5, 1e300, "x\ty", [], {}, [1, [2, {"a": [False, "]"]}]], {"a": {"b": 1}}]
BAD = [b"", b" \r", b"{", b"[]", b'"plain"', b"7", b'{"text": 5}', b'{"title": "NBA"}', b"9" * 700]
SPOILERS = [
    b"",
    b'"',
    b"\\",
    b",",
    b"}",
    b"]",
    b"0",
    b" ",
    b"\xff",
    b"\xe4",
    b"\xed\xa0\x80",
    b"\xe0\x80\x80",
    b"\\udc00",
    b"\t",
]


def random_lines(rng, count, spoiled):
    """`spoiled` is from 0 to 1: where few lines are, most runs of them go by columns."""
    keys = rng.sample(["id", "labels", "渠道", "额外", "标题", "url"], rng.randint(0, 6))
    keys.insert(rng.randint(0, len(keys)), rng.choice(["text", "正文"]))
    extras = [each for each in EXTRAS if spoiled or each != 1e300]
    usual, as_id = rng.choice(extras), rng.choice([int, str, 'é"{}'.format])
    for number in range(count):
        text = "".join(rng.choices(PIECES, k=rng.choice([0, 1, 3, 8, 40 if spoiled else 20])))
        text = rng.choice(list(TAUGHT)) if rng.random() < 0.05 else text
        values = {"text": text, "正文": text, "labels": ["a"]}
        values["额外"] = rng.choice(extras) if rng.random() < 0.2 * spoiled else usual
        values["id"] = rng.choice(IDS) if rng.random() < 0.2 * spoiled else as_id(number)
        values["渠道"] = rng.choice(["门店", "热线", "App"])
        values["标题"] = rng.choice(
            ["", " ", " 涨停 ", text[:2], "NBA", *[None] * (rng.random() < 0.1 * spoiled)]
        )
        values["url"] = rng.choice(["", "http://example.org/足球"])
        separators = rng.choice([(",", ":"), (" , ", " : ")])
        row = {key: values[key] for key in keys}
        line = json.dumps(row, ensure_ascii=rng.random() < 0.3, separators=separators)
        line = line.encode("utf-8", "surrogatepass") + rng.choice([b"", b"", b"\r"])
        if number and rng.random() < 0.15 * spoiled:
            at = rng.randrange(len(line))
            line = line[:at] + rng.choice(SPOILERS) + line[at + rng.randint(0, 1) :]
        yield rng.choice(BAD) if number and rng.random() < 0.05 * spoiled else line


def written(job, source, target):
    found = ((source.name, each) for each in read_raw(source, ReadOptions("utf-8")))
    target.unlink(missing_ok=True)
    with warnings.catch_warnings(action="ignore"):
        summary = job.write(map(job, inputs.batches(found)), target)
    return target.is_file() and target.read_bytes(), summary


class PlainJob(Job):
    """Each row becomes a document, and each decision an object."""

    def __call__(self, batch):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Block, "contents", lambda *_: None)
            return Job(self.model, self.options, self.several, lambda _, own: own)(batch)


def plainly(job):
    return PlainJob(job.model, job.options, job.several)


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(compiling, "_WORTH_LOADING", 0)
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 600)
    monkeypatch.setattr(streams, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(streams, "RUN_BYTES", 2000)
    monkeypatch.setattr(inputs, "_BATCH_BYTES", 2000)
    monkeypatch.setattr(tables, "SAMPLE_ROWS", 30)
    monkeypatch.setattr(classifying, "_CELLS", 400)

    def write(rng, count, spoiled=1, kind="jsonl"):
        path, lines = tmp_path / f"in.{kind}", random_lines(rng, count, spoiled * (kind == "jsonl"))
        if kind == "jsonl":
            path.write_bytes(b"\n".join(lines))
            return path
        rows = [
            row | {"额外": str(row.get("额外") or "") or None} for row in map(json.loads, lines)
        ]
        if kind == "parquet":
            pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=70)
            return path
        with path.open("w", encoding="utf-8", newline="") as file:
            cells = ([*row.values(), *["stray"] * (rng.random() < spoiled / 50)] for row in rows)
            csv.writer(file).writerows([list(rows[0]), *cells])
        return path

    return write


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_json_lines(kind, source, tmp_path):
    model, seen = model_of(kind), Counter()
    for seed in range(6):
        rng = random.Random(f"{kind} {seed}")
        keep = rng.sample([*model.categories, *model.parents.values()], rng.choice([0, 0, 2]))
        least = rng.choice([None, None, 0.7])
        options = Options(top=rng.choice([1, 2, 9]), keep=keep, min_confidence=least)
        job = Job(model, options, several=rng.random() < 0.5)
        path = source(rng, 200, [1, 0.1, 0.1][seed // 2], [*["jsonl"] * 4, "csv", "parquet"][seed])
        plain = written(plainly(job), path, tmp_path / "plain")
        assert written(job, path, tmp_path / "fast") == plain
        seen += plain[1].statuses
    assert len(seen) == 4


@pytest.mark.slow
@pytest.mark.parametrize("given", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize("kind", KINDS)
def test_sheets(kind, given, source, tmp_path):
    rng = random.Random(f"{kind} {given}")
    options = Options(
        format=rng.choice(["csv", "csv", "parquet", "xlsx"]),
        top=rng.choice([1, 2, 9]),
        top_columns=rng.random() < 0.7,
        min_confidence=rng.choice([None, 0.3]),
        language=rng.choice(["en", "zh"]),
    )
    job = Job(model_of(kind), options, rng.random() < 0.5)
    path, target = source(rng, 150, 0.2, given), tmp_path / f"out.{options.format}"
    plain = written(plainly(job), path, target)[1], read_sheet(target)
    assert written(job, path, target)[1] == plain[0]
    for row, expected in zip(read_sheet(target), plain[1], strict=True):
        assert row == expected
    assert {"en": "for ", "zh": "支持"}[options.language] in str(plain)


def test_many_rules_on_one_text(source, tmp_path):
    words = [piece for piece in PIECES if len(piece) == 2 and piece.isalpha()]
    pairs = [f"{a} or {b} -> 足球" for a in words[:4] for b in words[4:]]
    job = Job(fenlei.train(examples(), rules="\n".join(pairs)), Options(format="csv"))
    path, target = source(random.Random(1), 60, 0, "csv"), tmp_path / "out.csv"
    found = written(job, path, target)
    assert found == written(plainly(job), path, target) and "…".encode() in found[0]


@pytest.mark.parametrize("kind", ["flat", "labels", "tree falling", "merged"])
def test_split(kind, source, tmp_path):
    model, rng = model_of(kind), random.Random(kind)
    for keep in ([], [next(iter(model.parents.values()), "足球")]):
        path, expected = source(rng, 150, 0.1), defaultdict(bytes)
        options, folder = Options(split=True, keep=keep), tmp_path / f"out{len(keep)}"
        written(Job(model, options), path, folder)
        selection = Selection(model.categories, tree_of(model), keep, None)
        names = split.file_names([*{*model.categories, *model.parents.values()}])
        for lines in read_raw(path, ReadOptions("utf-8")):
            documents = lines.documents()
            for line, document, decision in zip(
                lines.originals(), documents, model.classify(documents), strict=True
            ):
                own = [names[label] for label in selection.labels(decision)]
                for name in own or [split.status_file(decision.status)] * (not keep):
                    expected[name] += line or json_line(split.document_row(document))
        assert {own.name: own.read_bytes() for own in folder.iterdir()} == expected != {}


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_plain_rows_become_no_objects(kind, source, tmp_path, monkeypatch):
    unwatched = Model(replace(parts_of(model_of("flat")), profile=None))  # drift takes a sample
    path, job = source(random.Random(0), 0), Job(unwatched, Options(format=kind))
    row = {
        "id": "é",
        "title": " 射门",
        "url": "http://example.org",
        "text": "射门😀",
        "more": {"a": [-0.5], "b": None, "c": True},
    }
    path.write_text(f"{json.dumps(row)}\n{json.dumps(row, ensure_ascii=False)}\r\n" * 50, "utf-8")
    monkeypatch.setattr(fenlei.Document, "__init__", None)
    monkeypatch.setattr(fenlei.Decision, "__init__", None)
    assert written(job, path, tmp_path / "out")[0].count("足球".encode()) == 200


@pytest.mark.parametrize("kind", ["labels", "tree falling", "merged"])
def test_drift_sees_the_same_sample(kind, source):
    job, path = Job(model_of(kind), Options()), source(random.Random(kind), 200)

    def sample(job):
        found = ((path.name, each) for each in read_raw(path, ReadOptions("utf-8")))
        outcomes = map(job, inputs.batches(found))
        return [each for own in outcomes for seen in own.samples for _, each in seen.drawn]

    assert sample(job) == sample(plainly(job)) != []
