"""Search: the reading that a rare category takes, and the time of a search in a large project."""

import random
import statistics
import time
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import fenlei
from benchmarks.harness import corpora
from benchmarks.harness.tables import Table, markdown
from benchmarks.harness.word_vectors import table_for
from fenlei import Document, Project
from fenlei.project.search.finding import Found

RARE, WANTED, FEWEST = 0.03, 20, 25
SKEWED = ("qic", "labour", "fudan")
NAMELESS = ("labour",)  # its categories are numbered
LARGE = 200_000


def reading(project: Project, truth: Mapping[str, tuple[str, ...]], name: str, like: str) -> int:
    """The documents read until `WANTED` more are found. The project is left as it was."""
    sought, passed, found = "?" if like else name, list[str](), 0
    given = project.label_found([Document(like).key.hex()] * bool(like), [sought]).count
    while found < WANTED:
        (match,) = project.seek(sought, passed=passed, count=1)
        if name in truth[match.text]:
            found += project.label_found([match], [sought]).count
        else:
            passed.append(match.key)
    for _ in range(given + found):
        project.undo()
    return found + len(passed)


def rare_categories(data: Path, name: str, folder: Path) -> dict[str, str]:
    corpus = corpora.load(data, name)
    truth = {each.content: each.labels or () for each in [*corpus.train, *corpus.test]}
    sizes = Counter(label for labels in truth.values() for label in labels)
    rare = {n: size for n, size in sorted(sizes.items()) if FEWEST <= size < RARE * len(truth)}
    at_random = {n: WANTED * (len(truth) + 1) / (size + 1) for n, size in rare.items()}
    row = {"categories": str(len(rare)), "at random": f"{statistics.mean(at_random.values()):,.0f}"}
    for vectors in ("", table_for(name)):
        project = Project(folder / f"{name}-{bool(vectors)}.fenlei")
        project.train(pool=list(truth), vectors=vectors)
        for start in ("one example", "the name")[: 1 if name in NAMELESS else 2]:
            read = {}
            for category in rare:
                own = [text for text, labels in truth.items() if category in labels]
                like = random.Random(0).choice(own) if start == "one example" else ""
                read[category] = reading(project, truth, category, like)
            worst = max(read[each] / at_random[each] for each in rare)
            column = f"from {start}" + ", with vectors" * bool(vectors)
            row[column] = f"{statistics.mean(read.values()):.0f} ({worst:.0%})"
    return row


def search_seconds(data: Path, folder: Path) -> Table:
    corpus, chance = corpora.load(data, "thucnews"), random.Random(0)
    headlines = corpora.texts([*corpus.train, *corpus.test])
    pool = [
        Document("，".join(chance.sample(headlines, 2)), str(n), fields={"source": n % 7})
        for n in range(LARGE)
    ]
    Project(path := folder / "large.fenlei").train(corpus.train[::30], pool=pool, vectors="")
    project = Project(path)

    searches: dict[str, Callable[[], Found]] = {
        "the first, which reads and classifies all": project.find,
        "the first for a word": lambda: project.find("银行"),
        "a word": lambda: project.find("基金"),
        "a condition and a category": lambda: project.find(
            "高考 or 考研 not 北京", category="教育"
        ),
        "the first on a column": lambda: project.find("source = 3"),
        "the first by likeness": lambda: project.find(like="房价下跌"),
        "by likeness": lambda: project.find(like="高考志愿填报"),
        "a rare category's next": lambda: project.seek("彩票"),
        "a word, after 40 labels": lambda: project.find("楼市"),
    }
    rows: Table = {}
    for name, search in searches.items():
        if name.endswith("labels"):
            project.label_found(project.find("房价")[:40], ["房产"])
        start = time.process_time()
        found = search()
        _ = found[:100], found.categories
        rows[name] = {"seconds": f"{time.process_time() - start:.2f}"}
    return rows


def measure(data: Path) -> dict[str, Table]:
    ignoring = warnings.catch_warnings(action="ignore", category=fenlei.FenleiWarning)
    with ignoring, TemporaryDirectory() as folder:
        rare = {name: rare_categories(data, name, Path(folder)) for name in SKEWED}
        return {"rare_categories": rare, "search_speed": search_seconds(data, Path(folder))}


def tables(results: Mapping[str, Table]) -> dict[str, str]:
    return {name: markdown(table) for name, table in results.items()}
