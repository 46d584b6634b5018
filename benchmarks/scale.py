"""File to file from the command line: against fastText, on two cores, and at larger sizes."""

import gzip
import random
import subprocess
import sys
import tempfile
from collections import Counter, deque
from collections.abc import Callable, Iterable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple, cast

import fenlei
from benchmarks.harness import corpora, peers
from benchmarks.harness.cache import unpacked, work_folder
from benchmarks.harness.tables import Rows, markdown, times
from benchmarks.harness.timing import best_seconds, timed
from benchmarks.memory import Cost, classify, json_lines, warc_record
from fenlei import Document, Model
from fenlei.batch import Options
from fenlei.batch.crew import collect_seldom
from fenlei.batch.inputs import batches, read_input
from fenlei.batch.job import Job
from fenlei.files import replacing
from fenlei.readers import Lines, ReadOptions

PACKAGES = ("fasttext", "rjieba", "orjson", "numba", "resiliparse", "warcio")
MEGABYTES = 500
HEADLINE_MEGABYTES = 20
PAGES = 8_000
RULES = CATEGORIES = 1_000
ROUNDS, WARM_ROUNDS = 3, 5
COMMON_WORDS = 10_000
PEER_CHARACTERS = 4_000_000
PEER = "orjson, rjieba and fastText"

PEER_SCRIPT = """
import sys, fasttext, orjson, rjieba

predict = fasttext.load_model(sys.argv[1]).f.predict
with open(sys.argv[2], "rb", 1 << 20) as lines, open(sys.argv[3], "wb") as out:
    for row in map(orjson.loads, lines):
        words = " ".join(rjieba.cut(row["text"])).replace("\\n", " ")
        [(confidence, label)] = predict(words + "\\n", 1, 0.0, "strict")
        decision = {"id": row["id"], "labels": [label[9:]], "confidence": confidence}
        out.write(orjson.dumps(decision, option=orjson.OPT_APPEND_NEWLINE))
"""


class Input(NamedTuple):
    path: Path
    documents: int

    @property
    def megabytes(self) -> float:
        return self.path.stat().st_size / 1e6


def _json_input(name: str, texts: list[str], megabytes: float) -> Input:
    """`texts`, over and over, in the cache folder."""
    path, documents = work_folder() / f"scale-{name}.jsonl", 0
    with replacing(path) as draft, draft.open("wb") as file:
        for line in json_lines(cycle(texts)):
            file.write(line)
            documents += 1
            if file.tell() >= megabytes * 1e6:
                break
    return Input(path, documents)


def _warc_input(data: Path) -> Input:
    """Saved pages, over and over, each compressed by itself as crawlers do."""
    paths = sorted(unpacked(data / "pages.tar.xz").rglob("*.htm*"))
    records = [gzip.compress(warc_record(n, p.read_bytes()), 6) for n, p in enumerate(paths)]
    path = work_folder() / "scale-pages.warc.gz"
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(islice(cycle(records), PAGES))
    return Input(path, PAGES)


def _many_rules(lines: list[str], categories: Iterable[str], skipped: int = 0) -> str:
    """Each has two keywords, from the commonest words that are not one character, but `skipped`."""
    words = Counter(word for line in lines for word in line.split() if word[1:] and word.isalpha())
    common = [word for word, _ in words.most_common(COMMON_WORDS)]
    drawn = random.Random(0).sample(common[skipped:], 2 * RULES)
    rules = zip(drawn[::2], cycle(["or", "and"]), drawn[1::2], cycle(categories))
    return "\n".join(f'"{one}" {word} "{other}" -> "{name}"' for one, word, other, name in rules)


def _many_categories(train: list[Document]) -> list[tuple[str, str]]:
    """Each of so many articles is a category, and its first three stretches are the examples."""
    long = (document.content for document in train if len(document.content) >= 900)
    articles = zip(range(CATEGORIES), long, strict=False)
    return [(text[at : at + 300], f"c{n}") for n, text in articles for at in (0, 300, 600)]


def _peer_model(train: list[Document], path: Path) -> list[str]:
    """Gives the lines that it learned from. Few epochs do: they don't change its speed."""
    drawn = corpora.sample(train, PEER_CHARACTERS)
    lines = [peers.least_preparation(text, chinese=True) for text in corpora.texts(drawn)]
    peers.train_fasttext(lines, corpora.labels(drawn), epoch=2).save_model(str(path))
    return lines


def _peer_seconds(model: Path, source: Input, output: Path) -> float:
    command = [sys.executable, "-c", PEER_SCRIPT, str(model), str(source.path), str(output)]
    return timed(lambda: subprocess.run(command, check=True))[1]


def _warm_seconds(source: Input, models: dict[str, Model]) -> dict[str, float]:
    """Each further step of the work with the first model, then all of it with each model."""
    first = next(iter(models.values()))

    def with_lines(step: Callable[[bytes], object]) -> None:
        with source.path.open("rb", 1 << 20) as file:
            deque(map(step, file), maxlen=0)

    def with_documents(step: Callable[[list[Document]], object]) -> None:
        for batch in batches(read_input(str(source.path), ReadOptions())):
            step([document for _, lines in batch for document in cast(Lines, lines).documents()])

    def whole(job: Job) -> None:
        outcomes = map(job, batches(read_input(str(source.path), ReadOptions())))
        with tempfile.TemporaryDirectory(dir=work_folder()) as folder:
            job.write(outcomes, Path(folder, "out"))

    works: dict[str, Callable[[], object]] = {
        "floor": partial(with_lines, bytes.decode),
        "parsed": partial(with_documents, len),
        "scored": partial(with_documents, first.scores),
        "decided": partial(with_documents, first.classify),
    }
    works |= {name: partial(whole, Job(model, Options())) for name, model in models.items()}
    with collect_seldom():
        return best_seconds(works, WARM_ROUNDS)


def _steps(seconds: dict[str, float], source: Input) -> dict[str, str]:
    spent = {
        "reading and parsing": seconds["parsed"],
        "scoring": seconds["scored"] - seconds["parsed"],
        "making decisions": seconds["decided"] - seconds["scored"],
        "writing": seconds["plain"] - seconds["decided"],
        "all of it": seconds["plain"],
        "just reading lines and decoding them": seconds["floor"],
    }
    steps = {name: f"{max(s, 0) * 1e3 / source.megabytes:.1f}" for name, s in spent.items()}
    return steps | {"all of it ÷ that": times(seconds["plain"] / seconds["floor"])}


def _row(source: Input, cost: Cost) -> dict[str, str]:
    return {
        "seconds": f"{cost.seconds:.1f}",
        "MB/s": f"{source.megabytes / cost.seconds:.0f}",
        "documents/s": f"{source.documents / cost.seconds:,.0f}",
        "peak MB": f"{cost.megabytes:.0f}" if cost.megabytes else "",
    }


def measure(data: Path) -> dict[str, Rows]:
    fudan, thucnews = corpora.load(data, "fudan"), corpora.load(data, "thucnews")
    articles = corpora.texts(fudan.test)
    inputs = {
        "articles": _json_input("articles", articles, MEGABYTES),
        "tenth": _json_input("tenth", articles, MEGABYTES / 10),
        "headlines": _json_input("headlines", corpora.texts(thucnews.test), HEADLINE_MEGABYTES),
        "pages": _warc_input(data),
    }
    with tempfile.TemporaryDirectory(dir=work_folder()) as temporary:
        folder = Path(temporary)
        lines = _peer_model(fudan.train, folder / "articles.bin")
        _peer_model(thucnews.train, folder / "headlines.bin")
        models = {"plain": fenlei.train(fudan.train)}
        for name, skipped in (("rules", 0), ("rarer rules", COMMON_WORDS // 10)):
            rules = _many_rules(lines, models["plain"].categories, skipped)
            models[name] = fenlei.train(fudan.train, rules=rules)
        models["categories"] = fenlei.train(_many_categories(fudan.train))
        short = fenlei.train(thucnews.train)
        for name, model in (models | {"short": short}).items():
            model.save(folder / name)
        warm = {
            "articles": _warm_seconds(inputs["tenth"], models),
            "headlines": _warm_seconds(inputs["headlines"], {"plain": short}),
        }
        runs = [(source, "plain", jobs) for source in ("articles", "pages") for jobs in (1, 2)]
        runs += [("tenth", "plain", 1), ("tenth", "categories", 1), ("headlines", "short", 1)]
        laps = [
            [
                classify(folder / model, inputs[source].path, folder / "out", "--jobs", str(jobs))
                for source, model, jobs in runs
            ]
            for _ in range(ROUNDS)
        ]
        costs = dict(zip(runs, map(min, zip(*laps, strict=True)), strict=True))
        peer = {
            name: _peer_seconds(folder / f"{name}.bin", inputs[name], folder / "out")
            for name in ("articles", "headlines")
        }
        sizes = {name: (folder / name).stat().st_size / 1e6 for name in models}
    return {
        "scale": _runs_table(inputs, costs, peer),
        "scale-steps": _steps_table(inputs, warm),
        "scale-models": _models_table(inputs["tenth"], warm["articles"], sizes),
        "scale-billion": _billion_table(inputs, costs),
    }


Costs = dict[tuple[str, str, int], Cost]


def _runs_table(inputs: dict[str, Input], costs: Costs, peer: dict[str, float]) -> Rows:
    rows: Rows = {}
    titles = {
        "articles": f"{MEGABYTES:g} MB of articles",
        "tenth": f"{MEGABYTES / 10:g} MB of articles",
        "headlines": f"{HEADLINE_MEGABYTES:g} MB of headlines",
        "pages": f"{PAGES:,} pages in WARC",
    }
    for (source, model, jobs), cost in costs.items():
        title, row = titles[source], _row(inputs[source], cost)
        if jobs == 2:
            ratio = costs[source, model, 1].seconds / cost.seconds
            rows[f"{title}, two jobs"] = row | {"ratio": f"{ratio:.2f}× one job"}
        elif model == "categories":
            rows[f"{title}, {CATEGORIES:,} categories"] = row
        elif source == "tenth":
            full = costs["articles", "plain", 1]
            longer, larger = full.seconds / cost.seconds, full.megabytes / cost.megabytes
            ratio_of = f"10× the input: {times(longer)} the time, {larger:.2f}× the memory"
            rows[title] = row | {"ratio": ratio_of}
        elif source in peer:
            rows[f"{title}, {PEER}"] = _row(inputs[source], Cost(peer[source], 0))
            rows[title] = row | {"ratio": f"{times(peer[source] / cost.seconds)} fastText"}
        else:
            rows[title] = row
    return rows


def _steps_table(inputs: dict[str, Input], warm: dict[str, dict[str, float]]) -> Rows:
    sources = {"articles": inputs["tenth"], "headlines": inputs["headlines"]}
    steps = {f"{name}, s/GB": _steps(warm[name], source) for name, source in sources.items()}
    names = next(iter(steps.values()))
    return {step: {column: found[step] for column, found in steps.items()} for step in names}


def _models_table(source: Input, seconds: dict[str, float], sizes: dict[str, float]) -> Rows:
    titles = {
        "plain": "20 categories",
        "rules": f"the same, with {RULES:,} rules",
        "rarer rules": f"the same, with {RULES:,} rules of rarer words",
        "categories": f"{CATEGORIES:,} categories",
    }
    return {
        title: {
            "file, MB": f"{sizes[name]:.0f}",
            "MB/s": f"{source.megabytes / seconds[name]:.0f}",
            "speed lost": "" if name == "plain" else f"{1 - seconds['plain'] / seconds[name]:.0%}",
        }
        for name, title in titles.items()
    }


def _billion_table(inputs: dict[str, Input], costs: Costs) -> Rows:
    kinds = {"pages": "HTML pages in compressed WARC", "articles": "long articles in JSON Lines"}
    return {
        title: {
            "kB each, as stored": f"{inputs[name].megabytes * 1e3 / inputs[name].documents:.0f}",
            "core-hours for a billion (estimate)": (
                f"{costs[name, 'plain', 1].seconds / inputs[name].documents * 1e9 / 3600:,.0f}"
            ),
        }
        for name, title in kinds.items()
    }


def tables(results: dict[str, Rows]) -> dict[str, str]:
    return {name: markdown(rows) for name, rows in results.items()}
