"""The trained model."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np

from fenlei.arrays import Floats
from fenlei.errors import FenleiError
from fenlei.files import PathLike
from fenlei.messages import Message
from fenlei.model import file
from fenlei.model.classifying import Decided, check_top, chunks, decide, score
from fenlei.model.columns import warn_of_missing
from fenlei.model.parts import Parts
from fenlei.model.scorer import as_batch
from fenlei.readers import ReadOptions, frames
from fenlei.records import Decision, Document, uncollected
from fenlei.text.terms import Batch
from fenlei.tree import Tree
from fenlei.writers import OverwritePolicy
from fenlei.writers.evidence import check_language


class Model:
    """Files texts and says why. It is immutable and thread-safe, and it pickles.

    Get one from `fenlei.train` or `fenlei.load`.
    """

    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    @property
    def categories(self) -> tuple[str, ...]:
        return self._parts.present_categories

    @property
    def parents(self) -> dict[str, str]:
        """The parent of each category that has one. `categories` are the tree's leaves."""
        return {name: parent for name, parent in self._parts.tree.parents.items() if parent}

    @property
    def columns(self) -> tuple[str, ...]:
        """Those of a Document's `fields` that it reads, as evidence or in rules."""
        return self._parts.columns

    @property
    def text_columns(self) -> tuple[str, ...]:
        """Those of its last table, which it reads in others too. Empty if their names tell."""
        return self._parts.known_columns.latest

    @property
    def multi_label(self) -> bool:
        return self._parts.calibration.multi_label

    @property
    def calibrated(self) -> bool:
        """Whether there were examples enough to check the probabilities against."""
        return self._parts.calibration.calibrated

    def classify(
        self,
        texts: Iterable[str | Document],
        *,
        why: bool = False,
        top: int = 5,
        fall_back: float | None = None,
    ) -> list[Decision]:
        """A decision for each text, in order, with the `top` best scores.

        A text without an id is known by its place, counting from 1. With `fall_back`, a label is
        the deepest category that is at least so probable; where none is, the guess is for review.
        """
        decisions: list[Decision] = []
        for ids, decided in decided_chunks(falling_back(self, fall_back), texts, top, why):
            with uncollected():
                decisions += decided.explained(ids) if why else decided.decisions(ids)
        return decisions

    def classify_frame(
        self,
        data: Any,
        *,
        text_columns: Sequence[str] = (),
        why: bool = False,
        top: int = 0,
        fall_back: float | None = None,
        language: str = "en",
    ) -> Any:
        """For a pandas, Polars or Arrow frame or column, a frame of that kind with the same index.

        It has the columns that a sheet gets, with a reason in `en` or `zh` only for `why`. A dict
        of lists gives another. The text is found as in a file, and a row without one is `none`.
        """
        from fenlei.model.frames import frame_of

        if top < 0:
            raise ValueError(f"top must be at least 0, but it is {top}.")
        check_language(language)
        named = (text_columns,) if isinstance(text_columns, str) else tuple(text_columns)
        options = reading_for(self, ReadOptions(text_columns=named))
        parts = falling_back(self, fall_back)._parts
        texts = None if self.columns else frames.plain_texts(data, options)
        rows = batch_for(self, frames.read_frame(data, options) if texts is None else texts)
        top = min(top, len(self.categories))
        decided = (own for _, own in decide(parts, rows, max(top, 1), why))
        return frame_of(data, parts, decided, why, top, language)

    def scores(self, texts: Iterable[str | Document]) -> Floats:
        """Probabilities (texts, categories), in the order of `categories`."""
        listed = self._listed(texts)
        scores = np.empty((len(listed), len(self.categories)), np.float32)
        for rows in chunks(self._parts, len(listed)):
            scores[rows] = score(self._parts, listed[rows])
        return scores

    def save(self, path: PathLike) -> None:
        """Write the model file, whole or not at all."""
        with OverwritePolicy().writing(path) as draft:
            draft.write_bytes(model_bytes(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return model_from_bytes, (model_bytes(self), "The pickled model")

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<fenlei.Model: {self._parts.method}, {len(self.categories)} categories>"

    def _listed(self, texts: Iterable[str | Document]) -> Sequence[str | Document]:
        if isinstance(texts, (str, bytes, Document)):
            raise TypeError("Give a list of texts, even for one: [text].")
        given = frames.texts_in(texts, self._parts.known_columns)
        listed = given if isinstance(given, list) else list(given)
        if self._parts.columns:
            warn_of_missing(self.columns, listed, self._parts.folding)
        return listed


def decided_chunks(
    model: Model, texts: Iterable[str | Document], top: int, why: bool = False
) -> Iterator[tuple[Iterable[str], Decided]]:
    """The decisions by columns, after their ids."""
    check_top(top)
    for rows, decided in decide(model._parts, batch_for(model, texts), top, why):
        ids: Iterable[str] = map(str, range(rows.start + 1, rows.stop + 1))
        if documents := cast("Sequence[Document]", decided.whole.documents):
            ids = [n if own.id is None else own.id for n, own in zip(ids, documents, strict=True)]
        yield ids, decided


def batch_for(model: Model, texts: Iterable[str | Document]) -> Batch:
    return as_batch(model._listed(texts))


def parts_of(model: Model) -> Parts:
    """For fenlei's own packages: a model's insides are not public."""
    return model._parts


def reading_for(model: Model, options: ReadOptions) -> ReadOptions:
    """The options for reading a table as the model's own were read."""
    return replace(options, known=model._parts.known_columns, categories=model.categories)


def tree_of(model: Model) -> Tree:
    return parts_of(model).tree


def falling_back(model: Model, probability: float | None) -> Model:
    """The model with that setting; None keeps its own."""
    if probability is None:
        return model
    if not 0 <= probability <= 1:
        raise FenleiError(Message("taxonomy.bad_fall_back", probability=probability))
    return Model(parts_of(model).falling_back(probability))


def without_audit(model: Model) -> Model:
    """For measuring: an audited text then gets the model's own guess, not the person's answer."""
    parts = parts_of(model)
    if not parts.corrections:
        return model
    return Model(replace(parts, corrections=parts.corrections.without_audit() or None))


def model_bytes(model: Model) -> bytes:
    return file.pack(parts_of(model).state())


def model_digest(model: Model) -> str:
    return hashlib.sha256(model_bytes(model)).hexdigest()


def model_from_bytes(data: bytes, name: str) -> Model:
    """`name` is for messages."""
    return Model(Parts.from_state(file.unpack(data, name)))
