"""Stand-ins in the published layouts. Their texts and labels are model-written."""

import gzip
import json

import pytest

import fenlei
from benchmarks.harness import cache, corpora, shapes
from benchmarks.prepare.__main__ import main
from benchmarks.prepare.sources import FUDAN, PREPARERS, THUCNEWS


def article(number, part, topics, title):
    return (
        f'<REUTERS TOPICS="YES" LEWISSPLIT="{part}" CGISPLIT="TRAINING-SET" NEWID="{number}">'
        f"<TOPICS>{''.join(f'<D>{topic}</D>' for topic in topics)}</TOPICS>"
        f"<TEXT><TITLE>{title}</TITLE><BODY>It rose.</BODY></TEXT></REUTERS>\n"
    )


POST = "From: a@example.org\nSubject: {}\nOrganization: Club\n\nCafé talk.\n\nMore.\n"
CATALOGUE = "【 文献号 】1-1\r\n【原刊期号】1\r\n【分 类 号】G8\r\n【分 类 名】体育\r\n【 标  题 】"
PAGE = "MIME-Version: 1.0\nContent-Type: text/html\n\n<html><body><p>Lecture {}</p></body></html>"
SOURCES = {
    "thucnews/dev.txt": "球队夺冠\t7\n基金分红\t0\n",
    "thucnews/test.txt": "基金分红\t0\n",
    "tnews/train_few_all.json": '{"label": 103, "sentence": "球队夺冠", "keywords": ""}\n',
    "tnews/test_public.json": '{"label": 116, "sentence": "战队夺冠", "keywords": ""}\n',
    **{
        f"fudan/C39-Sports/C39-Sports{n}.txt": f"{CATALOGUE}比赛{n % 10}\r\n".encode("gbk")
        for n in range(11)
    },
    "fudan/C5-Education/C5-Education1.txt": "【 标  题 】比赛1".encode("gbk"),
    "ynat/ynat-v1.1_train.json": '[{"guid": "1", "title": "야구 개막", "label": "스포츠"}]',
    "ynat/ynat-v1.1_dev.json": '[{"guid": "2", "title": "금리 인상", "label": "경제"}]',
    "reuters21578/reut2-000.sgm": '<!DOCTYPE lewis SYSTEM "lewis.dtd">\n'
    + article(1, "TRAIN", ["wheat", "rye"], "CROP")
    + article(2, "TRAIN", ["rye"], "RYE")
    + article(3, "TEST", ["wheat"], "PRICE"),
    "20news/20news-bydate-train/rec.autos/1": POST.format("Tyres").encode("latin-1"),
    "20news/20news-bydate-train/rec.autos/.DS_Store": "",
    "20news/20news-bydate-test/rec.autos/2": POST.format("Oil").encode("latin-1"),
    "20news/seedwords.json": '{"rec.autos": ["tyre", "engine"]}',
    "banking77/train.csv": 'text,category\n"\nLost it, help",lost_card\n',
    "banking77/test.csv": "text,category\nCard gone,lost_card\n",
    "clinc150/data_full.json": json.dumps(
        {"train": [["hi", "greeting"]], "test": [["hey", "greeting"]], "oos_test": [["eh", "oos"]]}
    ),
    **{f"webkb/course/texas/http_^^example.org^{n}": PAGE.format(n) for n in range(10)},
    **{
        f"segmentation/zh_gsdsimp-ud-{part}.conllu": "# text = 好\n1\t好\t好\tADJ\n\n"
        for part in ("dev", "test")
    },
}


@pytest.fixture
def sources(tmp_path, monkeypatch):
    monkeypatch.setenv("FENLEI_BENCHMARK_CACHE", str(tmp_path / "cache"))
    for name, content in SOURCES.items():
        path = tmp_path / "sources" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / "sources"


@pytest.fixture
def data(sources, tmp_path):
    assert {folder.name for folder in sources.iterdir()} == set(PREPARERS)
    main([str(sources), str(tmp_path / "data")])
    return tmp_path / "data"


def test_published_splits_arrive_as_the_suites_read_them(data):
    expected = {
        "thucnews": [("球队夺冠", "体育"), ("基金分红", "财经")],
        "tnews": [("球队夺冠", "体育"), ("战队夺冠", "电竞")],
        "ynat": [("야구 개막", "스포츠"), ("금리 인상", "경제")],
        "reuters90": [("CROP\nIt rose.", "wheat"), ("PRICE\nIt rose.", "wheat")],
        "20news": [(f"{s}\nCafé talk.\n\nMore.", "rec.autos") for s in ("Tyres", "Oil")],
        "banking77": [("Lost it, help", "lost_card"), ("Card gone", "lost_card")],
        "clinc150": [("hi", "greeting"), ("hey", "greeting")],
    }
    for name, rows in expected.items():
        corpus = corpora.load(data, name)
        assert [(d.text, *d.labels) for d in corpus.train + corpus.test] == rows
        assert len(corpus.test) == 1
    assert corpora.labels(corpora.read_split(data, "clinc150", "off_topic")) == [()]
    assert len(list(fenlei.read(cache.unpacked(data / "reuters21578.tar.xz")))) == 3
    packed = (data / "segmentation" / "gsdsimp-dev.conllu.gz").read_bytes()
    assert gzip.decompress(packed).decode().startswith("# text = 好")


def test_our_splits_leak_no_label_and_no_text(data):
    fudan, webkb = corpora.load(data, "fudan"), corpora.load(data, "webkb")
    assert (len(fudan.train + fudan.test), len({d.text for d in fudan.test})) == (11, 3)
    assert (len(webkb.train), len(webkb.test)) == (7, 3)
    assert {d.text for d in fudan.train + fudan.test} == {f"【 标  题 】比赛{n}" for n in range(10)}
    assert {d.text for d in fudan.train}.isdisjoint(d.text for d in fudan.test)
    assert {d.text for d in webkb.train + webkb.test} == {f"Lecture {n}" for n in range(10)}
    assert set(corpora.labels(webkb.test)) == {("course",)}


def test_each_ruled_corpus_gets_its_rules(data, monkeypatch):
    monkeypatch.setattr(shapes, "_keywords", {})
    keywords = {name: shapes.keywords(corpora.load(data, name)) for name in corpora.RULED}
    assert keywords["20news"] == {"rec.autos": ["tyre", "engine"]}
    assert set(keywords["thucnews"]) == set(THUCNEWS)
    assert set(keywords["fudan"]) == set(FUDAN.values())
    assert len(keywords["ynat"]) == 7


def test_a_faulty_source_is_named_and_stops_no_other(sources, tmp_path, capsys):
    (sources / "thucnews" / "dev.txt").write_text("no label here\n")
    (sources / "tnews" / "test_public.json").write_text("")
    with pytest.raises(SystemExit, match="1"):
        main([str(sources), str(tmp_path / "data")])
    said = capsys.readouterr()
    assert [line.split()[0] for line in said.err.splitlines()] == ["thucnews", "tnews"]
    assert "banking77: 1 train, 1 test" in said.out
    assert not (tmp_path / "data" / "tnews").exists()
