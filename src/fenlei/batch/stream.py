"""Documents to decisions as one stream: in order, and in constant memory."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import cast

from fenlei.batch.executor import in_order
from fenlei.batch.inputs import Item, batches, first_row, is_pipe, live_batches, read_input
from fenlei.batch.job import Job, Outcome
from fenlei.model import Model
from fenlei.readers.streams import Lost
from fenlei.records import Decision, Document


def outcomes(
    job: Job,
    jobs: int | None,
    sources: Sequence[str],
    texts: Sequence[str],
    losses: list[str],
    firsts: list[Document] | None = None,
) -> Iterator[Outcome]:
    """The work on `texts` and then on all that `sources` hold, a batch at a time.

    `losses` gets the cause wherever the rest of a file could not be read, and `firsts` the first
    row of each source.
    """

    def read() -> Iterator[Item]:
        for source in sources:
            for place, item in enumerate(read_input(source, job.reading)):
                if not place and firsts is not None:
                    firsts.extend(first_row(item[1]))
                if isinstance(item[1], Lost):
                    losses.append(item[1].error or "")
                yield item

    items = chain(_numbered(map(Document, texts)), read())
    return in_order(job, (live_batches if any(map(is_pipe, sources)) else batches)(items), jobs)


def classify_stream(
    model: Model, documents: Iterable[Document], top: int = 5, why: bool = False
) -> Iterator[tuple[Document, Decision]]:
    """Each document with its decision, in this thread."""
    for batch in batches(_numbered(documents)):
        held = [cast(Document, document) for _, document in batch]
        yield from zip(held, model.classify(held, why=why, top=top), strict=True)


def _numbered(documents: Iterable[Document]) -> Iterator[Item]:
    for place, document in enumerate(documents, 1):
        if document.id is None:
            document.id = str(place)
        yield "", document
