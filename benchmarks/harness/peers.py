"""fastText and scikit-learn, set up as a careful user would."""

import ctypes
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Protocol

from benchmarks.harness import corpora
from benchmarks.harness.cache import remembered
from benchmarks.harness.corpora import Corpus
from fenlei import Document

PACKAGES = ("fasttext", "scikit-learn", "rjieba")
CHOICE_DOCUMENTS = 10_000
SHORT_TEXT = 200
SUBWORD_BUCKETS = 200_000  # the default is ten times as many, which take 800 MB
_LABEL = "__label__"
_M_PERTURB = -6


class Peer(Protocol):
    """A frozen dataclass whose `repr` names all of its settings."""

    package: ClassVar[str]
    choice_characters: ClassVar[int]

    def answer(self, train: Sequence[Document], texts: Sequence[str]) -> list[list[str]]:
        """Learn from `train`, and give each text its categories."""


def least_preparation(text: str, chinese: bool) -> str:
    """One line of words: the least that fastText needs."""
    if chinese:
        import rjieba

        return " ".join(rjieba.cut(text)).replace("\n", " ")
    return text.lower().replace("\n", " ")


def _words(text: str, chinese: bool) -> str:
    """One line of lower-case words, with punctuation set apart."""
    spaced = text if chinese else re.sub(r"[^\w\s]", r" \g<0> ", text)
    return " ".join(least_preparation(spaced, chinese).lower().split())


@contextmanager
def _zeroed_memory() -> Iterator[None]:
    """MALLOC_PERTURB_=255, for training alone.

    With few threads fastText leaves most of its matrix unset, and meets NaN.
    """
    mallopt = getattr(ctypes.CDLL(None), "mallopt", lambda option, value: 0)
    mallopt(_M_PERTURB, 255)
    try:
        yield
    finally:
        mallopt(_M_PERTURB, 0)


def train_fasttext(lines: Sequence[str], labels: Sequence[Sequence[str]], **settings: Any) -> Any:
    """A fastText model from prepared lines, on one thread."""
    import fasttext

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "train.txt"
        with path.open("w", encoding="utf-8", errors="replace") as file:
            for line, names in zip(lines, labels, strict=True):
                print(*(_LABEL + name for name in names), line, file=file)
        with _zeroed_memory():
            return fasttext.train_supervised(str(path), lr=1.0, thread=1, verbose=0, **settings)


def _multi_label(train: Sequence[Document]) -> bool:
    return any(len(names) > 1 for names in corpora.labels(train))


@dataclass(frozen=True)
class FastText:
    package: ClassVar[str] = "fasttext"
    choice_characters: ClassVar[int] = 2_000_000
    chinese: bool
    word_ngrams: int = 1
    epochs: int = 50
    subwords: tuple[int, int] | None = None  # the shortest and the longest, in characters

    def answer(self, train: Sequence[Document], texts: Sequence[str]) -> list[list[str]]:
        several = _multi_label(train)
        train = corpora.sample(train, characters=2**62)  # fastText does not shuffle
        pieces = {}
        if self.subwords:
            pieces = {"minn": self.subwords[0], "maxn": self.subwords[1], "bucket": SUBWORD_BUCKETS}
        model = train_fasttext(
            [_words(text, self.chinese) for text in corpora.texts(train)],
            corpora.labels(train),
            epoch=self.epochs,
            wordNgrams=self.word_ngrams,
            loss="ova" if several else "softmax",
            **pieces,
        )
        answers = []
        for text in texts:
            # The Python wrapper's call for one text fails under NumPy 2.
            ranked = model.f.predict(f"{_words(text, self.chinese)}\n", -1, 0.0, "strict")
            chosen = ranked[:1] + [pair for pair in ranked[1:] if several and pair[0] > 0.5]
            answers.append([name.removeprefix(_LABEL) for _, name in chosen])
        return answers


@dataclass(frozen=True)
class ScikitLearn:
    """Sublinear tf-idf over `words`, `word pairs` or `characters`, and `LinearSVC`."""

    package: ClassVar[str] = "scikit-learn"
    choice_characters: ClassVar[int] = 12_000_000
    chinese: bool
    terms: str = "words"
    balanced: bool = False

    def pipeline(self, multi_label: bool = False) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.multiclass import OneVsRestClassifier
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        options: dict[str, Any] = {"ngram_range": (1, 2 if self.terms == "word pairs" else 1)}
        if self.terms == "characters":
            options = {"analyzer": "char_wb", "ngram_range": (1, 2 if self.chinese else 4)}
        elif self.chinese:
            options |= {"preprocessor": partial(_words, chinese=True), "token_pattern": r"\w+"}
        svm = LinearSVC(class_weight="balanced" if self.balanced else None, random_state=0)
        vectorizer = TfidfVectorizer(sublinear_tf=True, **options)
        return make_pipeline(vectorizer, OneVsRestClassifier(svm) if multi_label else svm)

    def answer(self, train: Sequence[Document], texts: Sequence[str]) -> list[list[str]]:
        from sklearn.preprocessing import MultiLabelBinarizer

        known, labels = corpora.texts(train), corpora.labels(train)
        if not _multi_label(train):
            model = self.pipeline().fit(known, [names[0] for names in labels])
            return [[str(name)] for name in model.predict(texts)]
        columns = MultiLabelBinarizer().fit(labels)
        model = self.pipeline(multi_label=True).fit(known, columns.transform(labels))
        return [
            list(columns.classes_[(margins > 0) | (margins == margins.max())])
            for margins in model.decision_function(texts)
        ]


def subwords(name: str) -> tuple[int, int]:
    """The lengths that suit a corpus's script."""
    return (1, 2) if name in corpora.CHINESE else (2, 3) if name in corpora.KOREAN else (3, 5)


def _short(corpus: Corpus) -> bool:
    return sum(map(len, corpora.texts(corpus.train))) < SHORT_TEXT * len(corpus.train)


def fasttext_variants(corpus: Corpus) -> list[Peer]:
    """Subwords are for short texts: on long ones they train several times as slowly."""
    pieces = (None, subwords(corpus.name)) if _short(corpus) else (None,)
    return [FastText(corpus.chinese, n, subwords=lengths) for lengths in pieces for n in (1, 2)]


def sklearn_variants(corpus: Corpus) -> list[Peer]:
    kinds = ("words", "word pairs", "characters") if _short(corpus) else ("words",)
    return [ScikitLearn(corpus.chinese, k, balanced) for k in kinds for balanced in (False, True)]


def choose(variants: Sequence[Peer], train: Sequence[Document]) -> Peer:
    """The variant with the best micro F1 on a held-out quarter of a sample of `train`."""
    drawn = corpora.sample(train, variants[0].choice_characters)[:CHOICE_DOCUMENTS]
    held, rest = drawn[: len(drawn) // 4], drawn[len(drawn) // 4 :]
    return max(variants, key=lambda v: corpora.f1(held, v.answer(rest, corpora.texts(held)))[0])


def accuracy(variants: Sequence[Peer], corpus: Corpus) -> tuple[float, float]:
    """Micro and macro F1 on the test split, of the variant that `choose` picks. Cached."""

    def compute() -> dict[str, Any]:
        peer = choose(variants, corpus.train)
        answers = peer.answer(corpus.train, corpora.texts(corpus.test))
        return {"corpus": corpus.name, "peer": repr(peer), "f1": corpora.f1(corpus.test, answers)}

    versions = [version(variants[0].package), version("rjieba")]
    limits = [variants[0].choice_characters, CHOICE_DOCUMENTS]
    key = [corpus.fingerprint, repr(variants), versions, *limits]
    micro, macro = remembered(key, compute)["f1"]
    return micro, macro
