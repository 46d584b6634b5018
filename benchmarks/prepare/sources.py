"""A function for each corpus: it reads the published files, writes ours, and gives the sizes."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import fenlei
from benchmarks.prepare.writing import Row, split, write_archive, write_corpus, write_file
from fenlei.readers.reuters import split as reuters_split

RULES = Path(__file__).parent / "rules"
THUCNEWS = ("财经", "房产", "股票", "教育", "科技", "社会", "时政", "体育", "游戏", "娱乐")
TNEWS = {
    100: "故事", 101: "文化", 102: "娱乐", 103: "体育", 104: "财经", 106: "房产", 107: "汽车",
    108: "教育", 109: "科技", 110: "军事", 112: "旅游", 113: "国际", 114: "股票", 115: "农业",
    116: "电竞",
}  # fmt: skip
FUDAN = {
    "C3": "艺术", "C4": "文学", "C5": "教育", "C6": "哲学", "C7": "历史", "C11": "航天",
    "C15": "能源", "C16": "电子", "C17": "通信", "C19": "计算机", "C23": "矿业", "C29": "交通",
    "C31": "环境", "C32": "农业", "C34": "经济", "C35": "法律", "C36": "医疗", "C37": "军事",
    "C38": "政治", "C39": "体育",
}  # fmt: skip
# These lines of an article's catalogue entry give its category away.
_CATALOGUE = re.compile(r"^【( 文献号 |原文出处|原刊..|分 类 . ?|复印期号)】.*\n", re.MULTILINE)
_HTTP_HEADERS = re.compile(rb"\A([\w-]+:.*\n)+\r?\n")


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8", "replace").split("\n") if line.strip()]


def _rules(name: str) -> str:
    return (RULES / f"{name}.txt").read_text("utf-8")


def _files(folder: Path, pattern: str) -> list[Path]:
    return [p for p in sorted(folder.glob(pattern)) if p.is_file() and not p.name.startswith(".")]


def thucnews(source: Path, data: Path) -> str:
    def rows(name: str) -> list[Row]:
        cells = (line.rsplit("\t", 1) for line in _lines(source / name))
        return [(text.strip(), [THUCNEWS[int(number)]]) for text, number in cells]

    test = rows("test.txt")
    tested = {text for text, _ in test}
    train = [row for row in rows("dev.txt") if row[0] not in tested]
    return write_corpus(data / "thucnews", _rules("thucnews"), train=train, test=test)


def tnews(source: Path, data: Path) -> str:
    train, test = (
        [(r["sentence"], [TNEWS[int(r["label"])]]) for r in map(json.loads, _lines(source / name))]
        for name in ("train_few_all.json", "test_public.json")
    )
    return write_corpus(data / "tnews", train=train, test=test)


def fudan_text(content: bytes) -> str:
    return _CATALOGUE.sub("", re.sub(r"\r+\n", "\n", content.decode("gb18030", "replace"))).strip()


def fudan(source: Path, data: Path) -> str:
    """An article that two categories hold is a row in each, and on one side of the split."""
    filed: dict[str, set[str]] = defaultdict(set)
    for path in _files(source, "C*-*/*.txt"):
        if text := fudan_text(path.read_bytes()):
            filed[text].add(FUDAN[path.parent.name.partition("-")[0]])
    train, test = (
        [(text, [category]) for text in part for category in sorted(filed[text])]
        for part in split({text: min(categories) for text, categories in filed.items()})
    )
    return write_corpus(data / "fudan", _rules("fudan"), train=train, test=test)


def ynat(source: Path, data: Path) -> str:
    train, test = (
        [(row["title"], [row["label"]]) for row in json.loads((source / name).read_bytes())]
        for name in ("ynat-v1.1_train.json", "ynat-v1.1_dev.json")
    )
    return write_corpus(data / "ynat", _rules("ynat"), train=train, test=test)


def reuters(source: Path, data: Path) -> str:
    """ModApte, cut to the topics that both of its parts hold; and the files, for the study."""
    paths = _files(source, "reut2-*.sgm")
    parts = reuters_split((article for path in paths for article in fenlei.read(path)), "ModApte")
    topics = set.intersection(*({t for a in part for t in a.labels or ()} for part in parts))
    train, test = (
        [(a.text, own) for a in part if (own := sorted(topics.intersection(a.labels or ())))]
        for part in parts
    )
    write_archive(data, "reuters21578", {path.name: path.read_bytes() for path in paths})
    return write_corpus(data / "reuters90", train=train, test=test)


def newsgroups(source: Path, data: Path) -> str:
    """The subject and the body: other headers name the group."""

    def row(path: Path) -> Row:
        headers, _, body = path.read_text("latin-1").partition("\n\n")
        subject = re.search(r"^Subject: *(.*)", headers, re.MULTILINE)
        return f"{subject[1] if subject else ''}\n{body}".strip(), [path.parent.name]

    seeds = json.loads((source / "seedwords.json").read_bytes())
    rules = "# Seed words of Mekala and Shang (ConWea, ACL 2020).\n"
    rules += "".join(f"{' or '.join(words)} -> {group}\n" for group, words in seeds.items())
    train, test = (
        list(map(row, _files(source, f"20news-bydate-{part}/*/*"))) for part in ("train", "test")
    )
    return write_corpus(data / "20news", rules, train=train, test=test)


def banking77(source: Path, data: Path) -> str:
    def rows(name: str) -> list[Row]:
        with (source / name).open(encoding="utf-8", newline="") as file:
            return [(row["text"].strip(), [row["category"]]) for row in csv.DictReader(file)]

    return write_corpus(data / "banking77", train=rows("train.csv"), test=rows("test.csv"))


def clinc150(source: Path, data: Path) -> str:
    parts = json.loads((source / "data_full.json").read_bytes())
    train, test = ([(text, [label]) for text, label in parts[name]] for name in ("train", "test"))
    off_topic: list[Row] = [(text, []) for text, _ in parts["oos_test"]]
    written = write_corpus(data / "clinc150", train=train, test=test, off_topic=off_topic)
    if (source / "domains.json").exists():
        domains = json.loads((source / "domains.json").read_bytes())
        lines = [f"{domain}\t{intent}\n" for domain, own in domains.items() for intent in own]
        (data / "clinc150" / "domains.tsv").write_text("".join(lines), "utf-8")
    return written


def webkb(source: Path, data: Path) -> str:
    """A file's name is its address, which gives its category away; so pages get numbers."""
    paths = _files(source, "*/*/*")
    train, test = split({path: path.parent.parent.name for path in paths})
    parts = dict.fromkeys(train, "train") | dict.fromkeys(test, "test")
    pages = {
        f"{parts[path]}/{path.parent.parent.name}/{path.parent.name}-{number:04}.html": (
            _HTTP_HEADERS.sub(b"", path.read_bytes())
        )
        for number, path in enumerate(paths)
    }
    write_archive(data, "webkb", pages)
    return f"{len(train):,} train, {len(test):,} test"


def segmentation(source: Path, data: Path) -> str:
    parts = {n: (source / f"zh_gsdsimp-ud-{n}.conllu").read_bytes() for n in ("dev", "test")}
    for name, content in parts.items():
        write_file(data / "segmentation" / f"gsdsimp-{name}.conllu.gz", content)
    return ", ".join(f"{content.count(b'# text = '):,} {name}" for name, content in parts.items())


PREPARERS: dict[str, Callable[[Path, Path], str]] = {
    "thucnews": thucnews,
    "tnews": tnews,
    "fudan": fudan,
    "ynat": ynat,
    "reuters21578": reuters,
    "20news": newsgroups,
    "banking77": banking77,
    "clinc150": clinc150,
    "webkb": webkb,
    "segmentation": segmentation,
}
