"""How good the advice is: suspects and suggested keywords."""

import random
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import mean

import fenlei
from benchmarks.harness import corpora
from benchmarks.harness.tables import Rows, markdown, percent
from fenlei import Document
from fenlei.advice.keywords import suggest_keywords
from fenlei.advice.suspects import CUT, find_suspects
from fenlei.text.keywords import Keywords
from fenlei.text.scanning import scan
from fenlei.text.terms import Batch
from fenlei.training.knowledge import gather
from fenlei.training.settings import Settings

FLIPPED_CORPORA = ("thucnews", "fudan", "ynat", "20news", "banking77", "reuters90", "tnews")
RULED_CORPORA = ("thucnews", "ynat", "20news")
POOL, EXAMPLES_EACH = 3000, 2


def suspects(corpus: corpora.Corpus) -> dict[str, object]:
    """Change one label, to any other, in a tenth of the examples."""
    rng, examples = random.Random(0), list(corpus.train)
    categories = sorted({label for labels in corpora.labels(examples) for label in labels})
    flipped = set()
    for row in rng.sample(range(len(examples)), len(examples) // 10):
        labels = examples[row].labels or ()
        other = rng.choice([category for category in categories if category not in labels])
        examples[row] = replace(examples[row], labels=(other, *labels[1:]))
        flipped.add(examples[row].id)
    found = find_suspects(gather(examples, "", [], Settings()), Settings(), cut=0)
    shown = [suspect.example.id in flipped for suspect in found if suspect.score > CUT]
    top = sum(suspect.example.id in flipped for suspect in found[: len(flipped)])
    return {
        "flipped": len(flipped),
        "flipped among as many top suspects, %": percent(top / len(flipped)),
        "above the default cut": len(shown),
        "flipped among those, %": percent(sum(shown) / max(len(shown), 1)),
    }


def start(corpus: corpora.Corpus, draw: int) -> tuple[list[Document], list[Document]]:
    """A few examples of each category, and a pool in random order."""
    examples, pool, counts = list[Document](), list[Document](), Counter[object]()
    for document in random.Random(draw).sample(corpus.train, POOL):
        counts[document.labels] += 1
        (examples if counts[document.labels] <= EXAMPLES_EACH else pool).append(document)
    return examples, pool


def keywords(corpus: corpora.Corpus) -> dict[str, object]:
    """Each suggestion's estimate, beside its precision as a rule on the test split."""
    examples, pool = start(corpus, 0)
    model = fenlei.train(examples, rules=corpus.rules, pool=pool)
    knowledge = gather(examples, corpus.rules, pool, Settings())
    suggested = [(c, s) for c, found in suggest_keywords(knowledge, model).items() for s in found]
    words = Keywords([knowledge.folding.fold(s.keyword) for _, s in suggested], knowledge.folding)
    verdicts: dict[int, list[bool]] = {}
    for row, word, _ in scan(Batch(corpora.texts(corpus.test)), words).hits.tolist():
        verdicts.setdefault(word, []).append(suggested[word][0] in (corpus.test[row].labels or ()))
    return {
        "suggestions": len(suggested),
        "estimated precision": percent(mean(suggested[word][1].precision for word in verdicts)),
        "precision on the test split": percent(mean(map(mean, verdicts.values()))),
    }


def measure(data: Path) -> dict[str, Rows]:
    with warnings.catch_warnings(action="ignore", category=fenlei.FenleiWarning):
        return {
            table: {name: trial(corpora.load(data, name)) for name in names}
            for table, trial, names in (
                ("suspects", suspects, FLIPPED_CORPORA),
                ("suggestions", keywords, RULED_CORPORA),
            )
        }


def tables(results: dict[str, Rows]) -> dict[str, str]:
    return {name: markdown(rows) for name, rows in results.items()}
