"""What frames, reasons, rules and many categories cost, in a warm process."""

import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import cycle
from pathlib import Path

import fenlei
from benchmarks.harness import corpora, peers
from benchmarks.harness.cache import work_folder
from benchmarks.harness.corpora import Corpus
from benchmarks.harness.tables import Rows, markdown
from benchmarks.harness.timing import best_seconds
from benchmarks.scale import json_input
from fenlei import Document, Model
from fenlei.batch import Options
from fenlei.batch.crew import collect_seldom
from fenlei.batch.inputs import batches, read_input
from fenlei.batch.job import Job
from fenlei.model.model import model_bytes
from fenlei.readers import ReadOptions

PACKAGES = ("numba", "pandas", "polars", "pyarrow")
MEGABYTES = 50
RULES = CATEGORIES = 1_000
COMMON_WORDS, COUNTED_CHARACTERS = 10_000, 4_000_000
CHARACTERS, EXPLAINED = 2_000_000, 10  # one text in so many gets the full `why`


def _many_rules(train: list[Document], categories: Iterable[str], skipped: int) -> str:
    """Each has two keywords, from the commonest words that are not one character, but `skipped`."""
    texts = corpora.texts(corpora.sample(train, COUNTED_CHARACTERS))
    lines = [peers.least_preparation(text, chinese=True) for text in texts]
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


def _file_to_file(job: Job, source: Path) -> None:
    outcomes = map(job, batches(read_input(str(source), ReadOptions())))
    with tempfile.TemporaryDirectory(dir=work_folder()) as folder:
        job.write(outcomes, Path(folder, "out"))


def _models(corpus: Corpus, plain: Model) -> Rows:
    models = {f"{len(plain.categories)} categories": plain}
    for words, skipped in (("", 0), (" of rarer words", COMMON_WORDS // 10)):
        rules = _many_rules(corpus.train, plain.categories, skipped)
        models[f"the same, with {RULES:,} rules{words}"] = fenlei.train(corpus.train, rules=rules)
    models[f"{CATEGORIES:,} categories"] = fenlei.train(_many_categories(corpus.train))
    source = json_input("overheads", corpora.texts(corpus.test), MEGABYTES)
    jobs = {name: Job(model, Options()) for name, model in models.items()}
    with collect_seldom():
        seconds = best_seconds({n: partial(_file_to_file, j, source.path) for n, j in jobs.items()})
    least = next(iter(seconds.values()))
    return {
        name: {
            "file, MB": f"{len(model_bytes(model)) / 1e6:.0f}",
            "MB/s": f"{source.megabytes / seconds[name]:.0f}",
            "speed lost": "" if model is plain else f"{1 - least / seconds[name]:.0%}",
        }
        for name, model in models.items()
    }


def _calls(corpus: Corpus, model: Model) -> dict[str, str]:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    texts = corpora.texts(corpora.sample(corpus.test * 10, CHARACTERS))
    frames = {"pandas": pd.DataFrame, "Polars": pl.DataFrame, "Arrow": pa.table}
    works: dict[str, Callable[[], object]] = {
        "`scores`": partial(model.scores, texts),
        **{
            f"`classify_frame`, {name}": partial(model.classify_frame, frame({"text": texts}))
            for name, frame in frames.items()
        },
        "`classify`": partial(model.classify, texts),
        "`classify_frame` with `why`": partial(model.classify_frame, texts, why=True),
        (full := "`classify` with `why`"): partial(model.classify, texts[::EXPLAINED], why=True),
    }
    seconds = best_seconds(works, 3)
    seconds[full] *= sum(map(len, texts)) / sum(map(len, texts[::EXPLAINED]))
    return {
        name: f"{len(texts) / own:,.0f} texts/s, {seconds['`scores`'] / own:.2g}×"
        for name, own in seconds.items()
    }


def measure(data: Path) -> dict[str, Rows]:
    loaded = {name: corpora.load(data, name) for name in ("thucnews", "fudan")}
    models = {name: fenlei.train(corpus.train) for name, corpus in loaded.items()}
    calls = {name: _calls(loaded[name], model) for name, model in models.items()}
    return {
        "calls": {
            call: {name: own[call] for name, own in calls.items()} for call in calls["fudan"]
        },
        "scale-models": _models(loaded["fudan"], models["fudan"]),
    }


def tables(results: dict[str, Rows]) -> dict[str, str]:
    return {name: markdown(rows) for name, rows in results.items()}
