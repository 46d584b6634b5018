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

from fenlei.batch.stream import classify_stream
from fenlei.display import shortened
from fenlei.errors import FenleiError, InputError, StorageError, warn
from fenlei.messages import Language, Message, message_of
from fenlei.model.model import falling_back, parts_of, reading_for
from fenlei.model.monitor import DriftMonitor
from fenlei.project.editing.rules import checked_rules
from fenlei.project.editing.taxonomy import TreeChange, set_taxonomy
from fenlei.project.labels.teaching import Choices, categories_at, reading_at, take_in
from fenlei.project.llm.cascade import outcome_messages
from fenlei.project.results import Stored
from fenlei.project.store.database import transaction
from fenlei.readers import ReadOptions, read_stream
from fenlei.readers.annotations import joined
from fenlei.readers.cells import spelling
from fenlei.readers.columns import KeywordTable, UnclearColumns, columns_read
from fenlei.readers.examples import offered_labels
from fenlei.readers.limits import MB
from fenlei.readers.results import SUMMARY_SHEET, is_result
from fenlei.readers.rule_files import rules_in
from fenlei.readers.sources import piped
from fenlei.readers.streams import Source, Unreadable, readable, refuse_lost
from fenlei.readers.taxonomies import is_taxonomy, taxonomy_in
from fenlei.records import Decision, Document
from fenlei.server import notices
from fenlei.server.replies import Json, edited
from fenlei.server.served import Served
from fenlei.training.label_checks import is_keyword_table
from fenlei.training.settings import checked
from fenlei.writers import Layout

_SAMPLES, _SHOWN_ERRORS, _SHOWN_CATEGORIES, _HEADER_ROWS = 5, 3, 30, 30
_PIECE_ROWS, _SHOWN_REPLACED = 1000, 30
_SHOWN_BRANCHES = 300
_MOST_TOP = 5  # as many scores as a decision has
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

# Keywords may be by `row` or by `column`; with `keywords`, the table must show which.
Holds = Literal["documents", "keywords", "row", "column", "taxonomy"]


@dataclass(frozen=True)
class Upload:
    """`name` only tells the format, and stands in messages."""

    file: IO[bytes]
    name: str
    options: ReadOptions
    labels: bool
    machine: bool
    overwrite: bool
    join_similar: bool
    holds: Holds | None

    def source(self) -> Source:
        self.file.seek(0)
        return piped(self.file, self.name, self.options, False)

    def holds_taxonomy(self) -> bool:
        if self.holds or not self.labels or self.options.text_columns:
            return self.holds == "taxonomy"
        with notices.collected(), suppress(InputError):  # reading it as documents will say why
            return is_taxonomy(self.source())
        return False

    def set_taxonomy(self, path: Path, dry: bool) -> TreeChange:
        changes = checked({"taxonomy": taxonomy_in(self.source())})
        with transaction(path, write=not dry) as project:
            return set_taxonomy(project, changes, dry)

    def rules(self, path: Path) -> str:
        by = self.holds if self.holds in ("row", "column") else None
        text = rules_in(self.source(), by, categories_at(path))
        if not text.strip():
            raise InputError(Message("keywords.none", name=self.name))
        return text

    def known_to(self, served: Served) -> "Upload":
        """To be read as the project's, or the model's, other tables were."""
        if served.read_only:
            return replace(self, options=reading_for(served.model(), self.options))
        return replace(self, options=reading_at(served.path, self.options))

    def read(self) -> Iterator[Document]:
        self.file.seek(0)
        for document in read_stream(self.file, self.name, self.options, self.labels):
            if not self.labels:
                document.labels = None
            yield document

    def take_in(self, path: Path, documents: list[Document], dry: bool) -> Stored:
        """Rows with labels become examples and the others pool. A sheet of results is taught."""
        choices = Choices(overwrite=self.overwrite, dry=True)
        examples = [document for document in documents if document.labels is not None]
        pool = [document for document in documents if document.labels is None]

        def run(choices: Choices) -> Stored:
            if self.machine:
                return take_in(path, "add", (), choices, pool, examples).stored
            if self.holds_results(documents):
                return take_in(path, "teach", documents, choices).stored
            return take_in(path, "add", examples, choices, pool).stored

        if self.join_similar:
            with notices.collected():
                choices = replace(choices, names=run(choices).twins)
        return run(replace(choices, dry=dry))

    def holds_results(self, documents: list[Document]) -> bool:
        """Whether the labels are fenlei's own decisions, some of them perhaps corrected."""
        return bool(self.labels and not self.machine and documents and is_result(documents[0]))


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
    machine: bool = False,
    overwrite: bool = False,
    join_similar: bool = False,
    missing: Annotated[list[str] | None, Query()] = None,
    holds: Holds | None = None,
) -> AsyncIterator[Upload]:
    options = ReadOptions(
        encoding,
        input_format="lines" if lines else None,
        text_columns=text or (),
        label_column=label or None,
        label_separator=separator or None,
        sheet=sheet or None,
        missing_labels=missing or (),
    )
    with SpooledTemporaryFile(10 * MB) as file:
        async for block in request.stream():
            file.write(block)
        yield Upload(file, name, options, labels, machine, overwrite, join_similar, holds)


Received = Annotated[Upload, Depends(_received)]


def routes(served: Served) -> APIRouter:
    router = APIRouter(prefix="/private/files")

    @router.post("/inspect")
    def inspect(upload: Received) -> Json:
        """How the file reads; nothing is stored. A fault comes with the columns to choose from."""
        with notices.collected() as warnings:
            try:
                found = _inspected(upload.known_to(served), served)
            except StorageError:
                raise
            except FenleiError as error:
                fault = message_of(error)
                choices = {
                    "unclear": isinstance(error, UnclearColumns),
                    "columns": _numbered_columns(upload),
                    "sheets": [] if isinstance(error, Unreadable) else _sheets(upload),
                    "needs_sheet": getattr(fault, "code", None) == "readers.several_sheets",
                }
                return Json({"fault": fault, **choices})
        # A workbook that was refused for its size is not opened again.
        sheets = [] if found.get("unreadable") and not found["samples"] else _sheets(upload)
        return Json(found | {"fault": None, "sheets": sheets, "warnings": warnings})

    @router.post("/add")
    def add(upload: Received) -> Json:
        with notices.collected() as reading:
            rows = upload.known_to(served).read()
            documents = joined(d for d in readable(rows) if d.content.strip())
        with served.changing() as (project, warnings):
            stored = upload.take_in(project.path, documents, dry=False)
        return Json({"stored": _shown(stored), "warnings": reading + warnings})

    @router.post("/keywords")
    def add_keywords(upload: Received) -> Json:
        with served.changing() as (project, warnings):
            change = project.edit_rules(add=upload.rules(project.path))
        return edited(change, warnings)

    @router.post("/taxonomy")
    def add_taxonomy(upload: Received) -> Json:
        with served.changing() as (project, warnings):
            made = upload.set_taxonomy(project.path, dry=False)
        return edited(made.change, warnings, categories=len(made.tree.parents))

    @router.post("/classify")
    def classify(
        upload: Received,
        fall_back: Annotated[float | None, Query(ge=0, le=1)] = None,
        top: Annotated[int, Query(ge=0, le=_MOST_TOP)] = 0,
        ask_below: float | None = None,
        max_questions: int = 0,
        language: Language = "en",
    ) -> Response:
        """A line of JSON that sums the decisions up, and then their workbook."""
        model, tally = falling_back(served.model(), fall_back), _Tally()
        parts = parts_of(model)
        layout = Layout("xlsx", top=top, tree=parts.tree, language=language)
        layout = replace(layout, mark=parts.mark, owner=parts.owner)
        rows = map(refuse_lost, upload.known_to(served).read())
        results = classify_stream(model, rows, _MOST_TOP, why=True)
        cascade = None if ask_below is None else served.cascade(ask_below, max_questions)
        monitor = DriftMonitor(parts)

        def pieces() -> Iterator[Any]:
            while piece := list(islice(results, _PIECE_ROWS)):
                piece = cascade.revised_pairs(piece) if cascade else piece
                tally.count(piece)
                monitor.add(monitor.look_at(piece))
                yield layout.render(piece)

        with notices.collected() as warnings, TemporaryDirectory() as folder:
            path = Path(folder, "decisions.xlsx")
            layout.write(pieces(), path)
            asked = outcome_messages(cascade) if cascade else []
            said = {"warnings": warnings, "asked": asked, "notes": monitor.notes()}
            summary = Json(tally.summary() | said)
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


def _inspected(upload: Upload, served: Served) -> dict[str, Any]:
    """Unless the user has said what the file holds, what looks like keywords is taken so."""
    if upload.holds_taxonomy():
        return _inspected_tree(upload.set_taxonomy(served.project.path, dry=True))
    if upload.holds in (None, "documents"):
        try:
            return _inspected_documents(upload, served)
        except KeywordTable:
            if upload.holds:
                raise
    text = upload.rules(served.project.path)
    with transaction(served.project.path) as project:
        rules = [rule.text for rule in checked_rules(project, text)]
    return {"rules": rules[:_SHOWN_CATEGORIES], "rule_count": len(rules), "columns": []}


def _inspected_tree(made: TreeChange) -> dict[str, Any]:
    tree, states = made.tree, dict.fromkeys(made.new, "new") | dict.fromkeys(made.kept, "kept")
    rows = [
        {"name": tree.short(name), "depth": len(tree.path(name)) - 1, "state": states.get(name)}
        for name in tree.branch("")[1 : _SHOWN_BRANCHES + 1]
    ]
    counts = {"count": len(tree.parents), "new": len(made.new), "kept": len(made.kept)}
    return {"tree": {"rows": rows, "gone": made.gone, **counts}, "columns": []}


def _inspected_documents(upload: Upload, served: Served) -> dict[str, Any]:
    documents: list[Document] = []
    errors: list[str] = []
    counts = {"labelled": 0, "unlabelled": 0, "unreadable": 0, "blank": 0}
    categories: Counter[str] = Counter()
    for document in joined(upload.read()) if upload.labels else upload.read():
        if refuse_lost(document).error is not None:
            counts["unreadable"] += 1
            errors += [document.error or ""] * (len(errors) < _SHOWN_ERRORS)
        elif not document.content.strip():
            counts["blank"] += 1
        else:
            counts["unlabelled" if document.labels is None else "labelled"] += 1
            categories.update(document.labels or ())
            documents += [document] * (upload.labels or len(documents) < _SAMPLES)
    samples = documents[:_SAMPLES]
    if not (upload.holds or upload.options.text_columns) and is_keyword_table(documents):
        raise KeywordTable
    stored = upload.take_in(served.project.path, documents, dry=True) if upload.labels else None
    if stored and stored.categories:  # as they will be, and not as they are written
        categories = Counter(stored.categories)
    if stored and not upload.holds_results(samples):  # a repeated text is stored once
        labelled = {each.key for each in documents if each.labels is not None}
        counts["labelled"] = len(labelled)
        counts["unlabelled"] = len({each.key for each in documents} - labelled)
    # Once there are categories, the import itself names a column that holds them.
    is_first_pool = stored and documents and not (categories or categories_at(served.path))
    if is_first_pool and (offer := offered_labels(documents)):
        warn(offer)
    return counts | {
        "read": columns_read(documents, upload.labels),
        "stored": stored and _shown(stored),
        "samples": samples,
        "errors": errors,
        "categories": categories.most_common(_SHOWN_CATEGORIES),
        "category_count": len(categories),
        "columns": _columns(samples[0]) if samples else [],
        "results": upload.holds_results(samples),
    }


def _shown(stored: Stored) -> dict[str, Any]:
    return vars(stored) | {"replaced": stored.replaced[:_SHOWN_REPLACED], "notes": ()}


def _sheets(upload: Upload) -> list[str]:
    if not upload.name.lower().endswith(_WORKBOOKS):
        return []
    upload.file.seek(0)
    with suppress(CalamineError), CalamineWorkbook.from_filelike(upload.file) as book:
        shown = (s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
        return [name for name in shown if name != SUMMARY_SHEET]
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
