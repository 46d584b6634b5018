"""Every interface against a script of Polars, rjieba and fastText, in CPU time on one core."""

import asyncio
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, cast

import fenlei
from benchmarks.harness import corpora, peers
from benchmarks.harness.cache import unpacked, work_folder
from benchmarks.harness.command import Cost, classify, run, warc_record
from benchmarks.harness.corpora import Corpus
from benchmarks.harness.serving import Client, serving
from benchmarks.harness.tables import Table, markdown
from benchmarks.harness.timing import as_installed, best_seconds, in_child, timed
from fenlei.readers import RawPage, ReadOptions, read_raw
from fenlei.readers.decoding import decode_page
from fenlei.text.words import HAN_RUN

PACKAGES = ("fasttext", "polars", "rjieba", "numba", "pyarrow", "resiliparse")
CORPORA = ("thucnews", "fudan", "banking77", "20news")
MEGABYTES = float(os.environ.get("FENLEI_BENCHMARK_MEGABYTES", 200))
"""Of text in a file. Workbooks get a twentieth, and calls a fiftieth."""

ROUTES = {
    "JSON Lines to JSON Lines": ("jsonl", "jsonl"),
    "CSV to JSON Lines": ("csv", "jsonl"),
    "Parquet to JSON Lines": ("parquet", "jsonl"),
    "CSV to CSV, with reasons": ("csv", "csv"),
    "Parquet to Parquet, with reasons": ("parquet", "parquet"),
    "CSV to xlsx, with reasons": ("small.csv", "xlsx"),
}
PEER_CHARACTERS = 4_000_000
RULES, PAGES_IN_A_MEGABYTE, REQUESTS = 1000, 10, 2000

# It classifies each input once, and adds that time to the reading and writing of each route.
PEER_SCRIPT = """
import json, sys, time
import fasttext, polars as pl

folder, chinese, routes = json.loads(sys.argv[1])
if chinese:
    from rjieba import cut
model = fasttext.load_model(f"{folder}/peer.bin")
words = (lambda text: " ".join(cut(text))) if chinese else str.lower
readers = {"jsonl": pl.read_ndjson, "csv": pl.read_csv, "parquet": pl.read_parquet}
writers = {"jsonl": "write_ndjson", "csv": "write_csv", "parquet": "write_parquet"}
start_up, decided, seconds = time.process_time(), {}, []

def timed(work, *given):
    start = time.process_time()
    return work(*given), time.process_time() - start

def decide(frame):
    labels, chances = model.predict([words(t).replace("\\n", " ") for t in frame["text"].to_list()])
    labels, chances = [own[0][9:] for own in labels], [float(own[0]) for own in chances]
    return pl.Series("label", labels), pl.Series("confidence", chances)

for source, target in routes:
    frame, reading = timed(readers[source.split(".")[-1]], f"{folder}/in.{source}")
    if len(frame) not in decided:
        decided[len(frame)] = timed(decide, frame)
    columns, deciding = decided[len(frame)]
    frame = (frame.drop("text") if target == "jsonl" else frame).with_columns(*columns)
    write = getattr(frame, writers.get(target, "write_excel"))
    _, writing = timed(write, f"{folder}/peer.{target}")
    seconds.append([start_up + reading + deciding + writing, reading + writing])
print(json.dumps(seconds))
"""


def repeated(texts: Sequence[str], megabytes: float) -> list[str]:
    sizes, found, left = cycle([len(text.encode()) for text in texts]), [], megabytes * 1e6
    for text in cycle(texts):
        found.append(text)
        if (left := left - next(sizes)) <= 0:
            break
    return found


def write_input(texts: Sequence[str], *paths: Path, **more: Sequence[str]) -> None:
    import polars as pl

    frame = pl.DataFrame({"id": [f"d{n}" for n in range(len(texts))], "text": texts, **more})
    for path in paths:
        getattr(frame, f"write_{path.suffix[1:].replace('jsonl', 'ndjson')}")(path)


def ratio(value: float) -> str:
    return f"{value:.2f}×" if value < 1 else f"{value:.1f}×"


def prepare(corpus: Corpus, folder: Path) -> None:
    """Few epochs do for fastText: they don't change its speed."""
    fenlei.train(corpus.train, vectors="").save(folder / "model")
    drawn, texts = corpora.sample(corpus.train, PEER_CHARACTERS), corpora.texts(corpus.test)
    lines = [peers.least_preparation(text, corpus.chinese) for text in corpora.texts(drawn)]
    peers.train_fasttext(lines, corpora.labels(drawn), epoch=2).save_model(str(folder / "peer.bin"))
    whole = (folder / f"in.{kind}" for kind in ("jsonl", "csv", "parquet"))
    write_input(repeated(texts, MEGABYTES), *whole)
    write_input(repeated(texts, MEGABYTES / 20), folder / "in.small.csv", folder / "in.small.jsonl")


def files(corpus: Corpus, folder: Path) -> dict[str, dict[str, str]]:
    def ours(source: str, target: str, jobs: int = 1) -> Cost:
        return classify(folder / "model", folder / f"in.{source}", folder / f"out.{target}", jobs)

    ours("small.jsonl", "csv")  # so that nothing is left to compile
    ours("small.jsonl", "jsonl")
    small, given = ours("small.csv", "csv"), [str(folder), corpus.chinese, [*ROUTES.values()]]
    script = [sys.executable, "-c", PEER_SCRIPT, json.dumps(given)]
    peer = json.loads(subprocess.check_output(script, env=os.environ | {"POLARS_MAX_THREADS": "1"}))
    ratios, costs, two = {}, {}, {}
    for (name, route), (theirs, floor) in zip(ROUTES.items(), peer, strict=True):
        cost = ours(*route)
        ratios[name] = ratio(theirs / cost.cpu_seconds)
        costs[name] = f"{cost.cpu_seconds:.1f} / {floor:.1f} s, {cost.megabytes:.0f} MB"
        if route in (("jsonl", "jsonl"), ("csv", "csv")):
            two[name] = ratio(cost.seconds / ours(*route, jobs=2).seconds)
    costs["CSV to CSV, on a twentieth"] = f"{small.cpu_seconds:.1f} s, {small.megabytes:.0f} MB"
    return {"files": ratios, "costs": costs, "jobs": two}


def calls(folder: Path, texts: list[str], chinese: bool) -> dict[str, str]:
    """Those that are slow get a tenth of the texts."""
    import fasttext
    import pandas as pd

    model, peer = fenlei.load(folder / "model"), fasttext.load_model(str(folder / "peer.bin"))
    words, few = partial(peers.least_preparation, chinese=chinese), texts[::10]
    works: dict[str, Callable[[], object]] = {
        "many": lambda: peer.predict(list(map(words, texts))),
        "one": lambda: [peer.predict([words(text)]) for text in few],
        "`scores`": partial(model.scores, texts),
        "`classify`": lambda: [decision.labels for decision in model.classify(texts)],
        "`classify_frame`, pandas": partial(model.classify_frame, pd.DataFrame({"text": texts})),
        (why := "`classify(why=True)`, then `to_dict`"): lambda: [
            decision.to_dict() for decision in model.classify(few, why=True)
        ],
        (one := "one text a call"): lambda: [model.classify([text])[0].labels for text in few],
    }
    seconds = best_seconds(works, 3, time.process_time)
    seconds[why] *= sum(map(len, texts)) / sum(map(len, few))
    many, single = seconds.pop("many"), seconds.pop("one")
    found = {name: ratio((single if name == one else many) / own) for name, own in seconds.items()}
    return found | {"`scores`, texts a second": f"{len(texts) / seconds['`scores`']:,.0f}"}


def other_models(data: Path, corpus: Corpus, folder: Path) -> Table:
    names = sorted({name for own in corpora.labels(corpus.train) for name in own})
    tree = {name: f"group {place % 3}" for place, name in enumerate(names)}
    met = Counter(
        (word, document.labels[0])
        for document in corpus.train
        for word in peers.least_preparation(document.text, chinese=True).split()
        if len(word) > 1 and HAN_RUN.fullmatch(word) and document.labels
    )
    keywords: dict[str, str] = {}  # the commonest words, each for its commonest category
    for (word, name), _ in met.most_common():
        keywords.setdefault(word, name)
    rules = "\n".join(f"{word} -> {name}" for word, name in islice(keywords.items(), RULES))
    reuters, rows = corpora.load(data, "reuters90"), Table()
    for name, own, settings in (
        ("a flat list", corpus, {}),
        ("a tree", corpus, {"taxonomy": dict.fromkeys(tree.values()) | tree}),
        (f"{RULES:,} rules", corpus, {"rules": rules}),
        ("several labels, `reuters90`", reuters, {}),
    ):
        model, source = (
            folder / ("other" if settings or own is reuters else "model"),
            folder / "b.csv",
        )
        if model.name == "other":
            fenlei.train(own.train, vectors="", **cast(Any, settings)).save(model)
        write_input(texts := repeated(corpora.texts(own.test), MEGABYTES / 5), source)
        for kind, shown in (("jsonl", "JSON Lines"), ("csv", "CSV, with reasons")):
            cost = classify(model, source, folder / f"out.{kind}")
            rows[f"{name}, to {shown}"] = _row(len(texts), cost)
    return rows


def evaluation(corpus: Corpus, folder: Path) -> Table:
    texts = repeated(corpora.texts(corpus.test), MEGABYTES / 40)
    labels = [own[0] for own in islice(cycle(corpora.labels(corpus.test)), len(texts))]
    write_input(texts, folder / "labelled.csv", label=labels)
    return {
        "`evaluate`": _row(len(texts), run("evaluate", folder / "model", folder / "labelled.csv"))
    }


def rest(corpus: Corpus, folder: Path) -> Table:
    async def ask(port: int, size: int, count: int) -> None:
        texts = cycle(corpora.texts(corpus.test))
        async with Client(port) as client:
            for _ in range(count):
                await client.ask("/v1/classify", {"texts": list(islice(texts, size))})

    with serving(folder / "model") as port:
        counts = {1: REQUESTS, 1000: REQUESTS // 40}
        works = {size: partial(ask, port, size, count) for size, count in counts.items()}
        seconds = best_seconds({str(n): lambda w=w: asyncio.run(w()) for n, w in works.items()}, 2)
    return {
        f"REST, {size:,} a request": {"documents a second": f"{size * n / seconds[str(size)]:,.0f}"}
        for size, n in counts.items()
    }


def pages(data: Path, folder: Path) -> Table:
    """Saved pages, over and over, each compressed by itself as crawlers do."""
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.html import HTMLTree

    paths, count = (
        sorted(unpacked(data / "pages.tar.xz").rglob("*.htm*")),
        int(MEGABYTES * PAGES_IN_A_MEGABYTE),
    )
    records = [gzip.compress(warc_record(n, p.read_bytes()), 6) for n, p in enumerate(paths)]
    (source := folder / "pages.warc.gz").write_bytes(b"".join(islice(cycle(records), count)))

    def extract() -> None:
        for page in read_raw(source, ReadOptions()):
            tree = HTMLTree.parse(decode_page(cast(RawPage, page).data))
            extract_plain_text(tree, main_content=True)

    one, two = (classify(folder / "model", source, folder / "out.jsonl", jobs) for jobs in (1, 2))
    return {
        "WARC pages, reading and Resiliparse alone": {
            "documents a second": f"{count / timed(extract, time.process_time)[1]:,.0f}"
        },
        "WARC pages, to JSON Lines": _row(count, one)
        | {"two jobs": ratio(one.seconds / two.seconds)},
    }


def _row(documents: int, cost: Cost) -> dict[str, str]:
    speed = f"{documents / cost.cpu_seconds:,.0f}"
    return {"documents a second": speed, "peak MB": f"{cost.megabytes:.0f}"}


def measure(data: Path) -> dict[str, Table]:
    as_installed()
    found: dict[str, Table] = {"files": {}, "costs": {}, "jobs": {}, "calls": {}, "others": {}}
    for name in CORPORA:
        with tempfile.TemporaryDirectory(dir=work_folder()) as temporary:
            prepare(corpus := corpora.load(data, name), folder := Path(temporary))
            texts = repeated(corpora.texts(corpus.test), MEGABYTES / 50)
            own = files(corpus, folder) | {
                "calls": in_child(calls, folder, texts, corpus.chinese)[0]
            }
            print(name, own, file=sys.stderr, flush=True)
            for table, cells in own.items():
                for row, cell in cells.items():
                    found[table].setdefault(row, {})[name] = cell
            if name == "thucnews":
                found["others"] |= other_models(data, corpus, folder)
                found["others"] |= evaluation(corpus, folder) | rest(corpus, folder)
            elif name == "fudan":
                found["others"] |= pages(data, folder)
    return found


def tables(results: Mapping[str, Table]) -> dict[str, str]:
    return {f"speed_{name}": markdown(table) for name, table in results.items()}
