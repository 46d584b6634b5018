"""The knowledge as rows of terms."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from fenlei.arrays import Array, Flags, Floats
from fenlei.model.scorer import as_batch
from fenlei.pretrained.vectors import VectorTable
from fenlei.progress import Progress
from fenlei.records import Document
from fenlei.text.counting import TermCounts, count_terms
from fenlei.training.fitted import widened
from fenlei.training.knowledge import Knowledge
from fenlei.training.parameters import Parameters
from fenlei.training.svm import Features, LinearTask

MOST_TERMS = 400_000
_JOINTS = re.compile(r"[_./-]+|(?<=[a-z])(?=[A-Z][a-z])")


@dataclass(frozen=True)
class Dataset:
    """Rows are the examples, then the pool, then the phrases.

    A phrase is a category's keywords, or its name and description, as one document. Terms are the
    commonest `MOST_TERMS`, commonest first, and always those of the phrases.
    """

    knowledge: Knowledge
    terms: TermCounts
    rows: csr_array  # 1 + ln tf
    phrase_sources: Array  # "rules" or "names"
    phrase_columns: Array
    short: bool  # short texts have pairs of words among their terms
    table: VectorTable | None
    places: Array  # of the terms in the table, or -1
    vectors: Floats  # each row's sum of word vectors; without a table, no columns

    @property
    def examples(self) -> int:
        return len(self.knowledge.examples)

    @property
    def documents(self) -> int:
        return self.examples + len(self.knowledge.pool)

    @cached_property
    def classes(self) -> Flags:
        """The examples' categories, and a column for none if any example or machine label is so."""
        targets, categories = self.knowledge.targets, len(self.knowledge.categories)
        has_none = not targets[:, :categories].any(axis=1).all()
        has_none |= not all(each.labels for each in self.knowledge.machine_labels.values())
        return widened(targets, categories, categories + has_none)

    @property
    def coverage(self) -> float:
        """How far the examples can judge other knowledge: 0 if a third of the classes have none."""
        return max(3 * float(self.classes[self.knowledge.uncorrected].any(axis=0).mean()) - 2, 0)

    @cached_property
    def frequencies(self) -> Array:
        """The number of documents that hold each term."""
        held = self.rows.indices[: self.rows.indptr[self.documents]]
        return np.bincount(held, minlength=self.rows.shape[1])

    def idf(self) -> Floats:
        return np.asarray(1 + np.log((1 + self.documents) / (1 + self.frequencies)), np.float32)

    def phrases(self, source: str) -> tuple[csr_array, Array]:
        """One source's phrases, and the column of each."""
        chosen = np.flatnonzero(self.phrase_sources == source)
        return self.rows[self.documents + chosen], self.phrase_columns[chosen]

    def task(self, phrase_weights: Floats | None = None) -> LinearTask:
        """The examples, in their order, then the phrases that have any weight."""
        if phrase_weights is None:
            phrase_weights = np.zeros(0, np.float32)
        targets, kept = self.knowledge.targets, np.flatnonzero(phrase_weights)
        return self.task_of(
            np.append(np.arange(self.examples), self.documents + kept),
            np.vstack([targets, self.phrase_columns[kept, None] == np.arange(targets.shape[1])]),
            np.append(np.ones(self.examples), phrase_weights[kept]),
        )

    def task_of(self, rows: Array, targets: Flags, weights: Array) -> LinearTask:
        vectors = (self.vectors[rows], np.flatnonzero(self.places >= 0))
        multi_label = self.knowledge.multi_label
        return LinearTask(self.rows[rows], targets, weights.astype("f4"), multi_label, *vectors)

    def features(self, rows: Array, scales: Floats) -> Features:
        return Features.of(self.rows[rows], self.vectors[rows], scales)


def build_dataset(
    knowledge: Knowledge,
    names: Mapping[str, str],
    parameters: Parameters,
    progress: Progress,
    table: VectorTable | None = None,
) -> Dataset:
    """`names` are categories, each with its description or ""."""
    documents = knowledge.examples + knowledge.pool
    phrases = [("rules", name, ", ".join(words)) for name, words in knowledge.keywords.items()]
    phrases += [("names", name, f"{name_words(name)}, {names[name]}") for name in sorted(names)]
    short = knowledge.median_length <= parameters.short_text
    batch = as_batch([*documents, *(Document(text) for _, _, text in phrases)])
    terms = count_terms(batch, knowledge.folding, short, progress)
    frequencies = terms.frequencies()
    rarest = np.sort(frequencies)[-MOST_TERMS - 1] if len(frequencies) > MOST_TERMS else 0
    kept = frequencies > rarest
    kept[terms.counts[len(documents) :].indices] = True
    terms = terms.select(np.flatnonzero(kept)[np.argsort(-frequencies[kept], kind="stable")])
    rows = csr_array(terms.counts)
    rows.data = 1 + np.log(rows.data)
    sources = np.array([source for source, _, _ in phrases], str)
    columns = np.array([knowledge.categories.index(name) for _, name, _ in phrases], int)
    places, vectors = np.full(rows.shape[1], -1), np.zeros((rows.shape[0], 0), np.float32)
    if table:
        places = table.find(terms.hashes)
        vectors = table.sums(rows, places)
    return Dataset(knowledge, terms, rows, sources, columns, short, table, places, vectors)


def name_words(name: str) -> str:
    """
    >>> [name_words(name) for name in ("card_arrival", "rec.autos", "RealEstate", "科技/AI")]
    ['card arrival', 'rec autos', 'Real Estate', '科技 AI']
    """
    return _JOINTS.sub(" ", name).strip()
