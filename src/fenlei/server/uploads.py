"""Files from the browser. Each is the body of its request, and none outlives that."""

from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryDirectory
from typing import IO, Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from fenlei.batch import classify_stream
from fenlei.errors import InputError
from fenlei.messages import message_of
from fenlei.project.sheets import result_cells
from fenlei.readers import ReadOptions, labelled, read_stream
from fenlei.readers.columns import UnclearColumns, spelling
from fenlei.readers.limits import MB
from fenlei.readers.streams import Unreadable
from fenlei.records import Decision, Document
from fenlei.server import notices
from fenlei.server.replies import Worded
from fenlei.server.served import Served
from fenlei.writers import Layout
from fenlei.writers.display import shortened

_SAMPLES, _SHOWN_ERRORS, _SHOWN_CATEGORIES, _HEADER_ROWS = 5, 3, 30, 30
_PIECE_ROWS = 1000
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True)
class Upload:
    """`name` only tells the format, and stands in messages."""

    file: IO[bytes]
    name: str
    options: ReadOptions
    labels: bool

    def read(self) -> Iterator[Document]:
        self.file.seek(0)
        for document in read_stream(self.file, self.name, self.options, self.labels):
            if not self.labels:
                document.labels = None
            yield document

    def holds_results(self, documents: list[Document]) -> bool:
        """Whether the labels are fenlei's own decisions, some of them perhaps corrected."""
        ours = (self.options.label_column or "fenlei_").lower().startswith("fenlei_")
        return bool(self.labels and ours and documents and result_cells(documents[0]))


async def _received(
    request: Request,
    name: Annotated[str, Query(min_length=1, max_length=1000)],
    labels: bool = False,
    text: Annotated[list[str] | None, Query()] = None,
    label: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    encoding: Literal["utf-8", "gb18030", "cp950", "cp932", "cp949", "cp1252"] | None = None,
    lines: bool = False,
) -> AsyncIterator[Upload]:
    options = ReadOptions(
        encoding,
        input_format="lines" if lines else None,
        text_columns=text or (),
        label_column=label or None,
        label_separator=separator or None,
        sheet=sheet or None,
    )
    with SpooledTemporaryFile(10 * MB) as file:
        async for block in request.stream():
            file.write(block)
        yield Upload(file, name, options, labels)


Received = Annotated[Upload, Depends(_received)]


def routes(served: Served) -> APIRouter:
    router = APIRouter(prefix="/private/files")

    @router.post("/inspect")
    def inspect(upload: Received) -> Worded:
        """How the file reads; nothing is stored. A fault comes with the columns to choose from."""
        with notices.collected() as warnings:
            try:
                found = _inspected(upload)
            except InputError as error:
                fault = message_of(error)
                choices = {
                    "unclear": isinstance(error, UnclearColumns),
                    "columns": _numbered_columns(upload),
                    "sheets": [] if isinstance(error, Unreadable) else _sheets(upload),
                    "needs_sheet": getattr(fault, "code", None) == "readers.several_sheets",
                }
                return Worded({"fault": fault, **choices})
        # A workbook that was refused for its size is not opened again.
        sheets = _sheets(upload) if found["samples"] or not found["unreadable"] else []
        return Worded(found | {"fault": None, "sheets": sheets, "warnings": warnings})

    @router.post("/add")
    def add(upload: Received) -> Worded:
        """Rows with labels become examples and the others pool. A sheet of results is taught."""
        with notices.collected() as reading:
            documents = [d for d in upload.read() if d.error is None and d.content.strip()]
            examples = [document for document in documents if document.labels is not None]
            if examples:
                labelled(examples, upload.name)  # warns of doubtful labels
        pool = [document for document in documents if document.labels is None]
        with served.changing() as (project, warnings):
            if upload.holds_results(documents):
                counts = {"examples": project.teach(documents).count, "pool": 0}
            else:
                project.add(examples, pool=pool)
                counts = {"examples": len(examples), "pool": len(pool)}
        return Worded(counts | {"warnings": reading + warnings})

    @router.post("/classify")
    def classify(upload: Received) -> Response:
        """A line of JSON that sums the decisions up, and then their workbook."""
        layout, tally = Layout("xlsx"), _Tally()
        results = classify_stream(served.model(), upload.read(), why=layout.needs_why)

        def pieces() -> Iterator[Any]:
            while piece := list(islice(results, _PIECE_ROWS)):
                tally.count(piece)
                yield layout.render(piece)

        with notices.collected() as warnings, TemporaryDirectory() as folder:
            path = Path(folder, "decisions.xlsx")
            layout.write(pieces(), path)
            summary = Worded(tally.summary() | {"warnings": warnings})
            body = b"".join([summary.body, b"\n", path.read_bytes()])
        return Response(body, media_type="application/octet-stream")

    return router


class _Tally:
    def __init__(self) -> None:
        self._statuses: Counter[str] = Counter()
        self._given: Counter[str] = Counter()

    def count(self, results: list[tuple[Document, Decision]]) -> None:
        for _, decision in results:
            self._statuses[decision.status] += 1
            self._given.update(decision.labels)

    def summary(self) -> dict[str, Any]:
        return {"statuses": self._statuses, "given": self._given.most_common(_SHOWN_CATEGORIES)}


def _inspected(upload: Upload) -> dict[str, Any]:
    samples: list[Document] = []
    errors: list[str] = []
    counts = {"labelled": 0, "unlabelled": 0, "unreadable": 0, "blank": 0}
    categories: Counter[str] = Counter()
    for document in upload.read():
        if document.error is not None:
            counts["unreadable"] += 1
            errors += [document.error] * (len(errors) < _SHOWN_ERRORS)
        elif not document.content.strip():
            counts["blank"] += 1
        else:
            counts["unlabelled" if document.labels is None else "labelled"] += 1
            categories.update(document.labels or ())
            samples += [document] * (len(samples) < _SAMPLES)
    return counts | {
        "samples": samples,
        "errors": errors,
        "categories": categories.most_common(_SHOWN_CATEGORIES),
        "category_count": len(categories),
        "columns": _columns(samples[0]) if samples else [],
        "results": upload.holds_results(samples),
    }


def _sheets(upload: Upload) -> list[str]:
    if not upload.name.lower().endswith(_WORKBOOKS):
        return []
    upload.file.seek(0)
    with suppress(CalamineError), CalamineWorkbook.from_filelike(upload.file) as book:
        return [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    return []


def _numbered_columns(upload: Upload) -> list[dict[str, Any]]:
    """Read a table as if its first column were the text, to see what columns it has."""
    options = replace(upload.options, text_columns=["1"], label_column=None)
    with suppress(InputError):
        rows = islice(replace(upload, options=options, labels=False).read(), _HEADER_ROWS)
        return max(map(_columns, rows), key=_fit_as_header, default=[])
    return []


def _fit_as_header(columns: list[dict[str, Any]]) -> int:
    """A title above the header fills only one cell."""
    return min(sum(bool(column["first"]) for column in columns), 2)


def _columns(row: Document) -> list[dict[str, Any]]:
    """`name` is None in a table whose header, if it has one, was not recognised."""
    return [
        {
            "name": None if name == f"column {place}" else name,
            "first": ""
            if isinstance(cell, list | dict)
            else shortened(spelling(cell).strip(), 200),
        }
        for place, (name, cell) in enumerate((row.fields or {}).items(), 1)
    ]
