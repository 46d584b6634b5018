"""What a method must do inside a model, and how documents reach it."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, Protocol, Self, cast

from fenlei.arrays import Array, Flags, Floats, State
from fenlei.records import Document, TermShare
from fenlei.text.folding import Folding
from fenlei.text.keywords import Keywords
from fenlei.text.terms import FIELDS, Batch


class Scored(NamedTuple):
    """`margins` has a column for each category, then any that mean none of them."""

    margins: Floats
    known: Flags  # whether a document has any known term
    lengths: Array  # as in `Scan`
    hits: Array
    may_have_one_term: Callable[[], Flags]  # lazy, since most models never ask


class Evidence(NamedTuple):
    """`bias` and the shares of `terms` add up to the scorer's margin."""

    bias: float
    terms: list[TermShare]
    neighbours: tuple[str, ...] = ()


class Scorer(Protocol):
    kind: ClassVar[str]

    @property
    def width(self) -> int: ...

    def score(self, batch: Batch, keywords: Keywords) -> Scored: ...

    def explain(self, fields: Sequence[str], column: int) -> Evidence:
        """The evidence for one column, in one of a batch's documents."""

    def state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State, folding: Folding) -> Self: ...


def as_batch(documents: Sequence[str | Document]) -> Batch:
    """Each document's content and, if any is a page, the parts that are evidence of their own."""
    kinds = set(map(type, documents))
    if kinds <= {str}:
        return Batch(documents)  # type: ignore[arg-type]
    whole = cast(Sequence[Document], documents)
    if kinds != {Document}:
        whole = list(map(as_document, documents))
    texts = [d.text for d in whole if not (d.title or d.headings or d.url)]
    if len(texts) == len(whole):
        return Batch(texts, 1, whole)
    fields = [(d.content, d.title or "", ". ".join(d.headings), d.url or "") for d in whole]
    return Batch([field for document in fields for field in document], len(FIELDS), whole)


def as_document(given: str | Document) -> Document:
    if isinstance(given, str):
        return Document(given)
    if isinstance(given, Document):
        return given
    raise TypeError(f"A text must be a str or a Document, but one is {given!r:.40}.")


def has_meaning(text: str) -> bool:
    """To an encoder, a text without a letter means nothing, so that it can be none."""
    return any(map(str.isalpha, text))
