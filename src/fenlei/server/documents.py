"""The routes of the Documents view."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from fenlei.messages import Language
from fenlei.project.review.answers import document_of
from fenlei.project.review.leases import note_seen
from fenlei.project.search.finding import Among, Found, Match, Query
from fenlei.project.search.labelling import label_found, take_back
from fenlei.project.store.authors import author
from fenlei.project.store.database import transaction
from fenlei.project.store.facts import OVERLAP, Draft
from fenlei.server import notices, review
from fenlei.server.replies import Json, edited
from fenlei.server.served import Served
from fenlei.server.shapes import MOST_TEXTS, Body

_EXCERPT, _SHOWN_VALUES, _SHOWN_COLUMNS = 240, 50, 30

Key = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
Keys = Annotated[list[Key], Field(max_length=MOST_TEXTS)]


class Search(Body):
    """As `Query`. Those `measured` are the documents of Quality's figures."""

    match: str = ""
    like: str = ""
    like_key: Key | None = None
    category: str | None = None
    status: str | None = None
    low: float = 0
    high: float = 1
    label: str | None = None
    by: str | None = None
    among: Among | Literal["measured"] | None = None
    column: str | None = None
    value: str = ""
    seek: str | None = None
    passed: Keys = Field([])
    keys: Keys | None = None


class Page(Search):
    start: int = Field(0, ge=0)
    count: int = Field(100, ge=1, le=1000)


class Sheet(Search):
    language: Language = "en"


class Labelling(Body):
    keys: Keys
    labels: list[str]
    since: int | None = Field(None, ge=0, lt=1 << 62)


class Taken(Body):
    change: int = Field(ge=1, lt=1 << 62)


class Named(Body):
    key: Key


def routes(served: Served) -> APIRouter:
    router = APIRouter(prefix="/private/documents")

    def search(body: Search) -> Found:
        project, like = served.project, body.like
        keys = None if body.keys is None else _keys(body.keys)
        if body.like_key:
            with transaction(project.path) as own:
                like = document_of(own, bytes.fromhex(body.like_key)).content
        if body.among == "measured":
            quality = project.quality()
            keys = [document.key for document in quality.documents] if quality else []
        columns = {body.column: body.value} if body.column and body.value.strip() else {}
        query = Query(body.match, like, body.category, body.status, (body.low, body.high))
        among = None if body.among == "measured" else body.among
        query = replace(query, label=body.label, by=body.by, among=among, columns=columns)
        return project.search(replace(query, seek=body.seek, passed=_keys(body.passed), keys=keys))

    @router.post("")
    def page(body: Page) -> Json:
        with notices.collected() as warnings:
            found = search(body)
        matches = found[body.start : body.start + body.count]
        _note_answers(served, matches)
        counted = ("categories", "labels", "statuses", "authors")
        shown: dict[str, Any] = {name: [*getattr(found, name).items()] for name in counted}
        shown["values"] = (
            [*found.values(body.column).items()][:_SHOWN_VALUES] if body.column else []
        )
        about = {"total": len(found), "change": found.change, "condition": found.condition}
        return Json(shown | about | {"rows": list(map(_row, matches)), "warnings": warnings})

    @router.post("/sheet")
    def sheet(body: Sheet) -> Response:
        with notices.collected(), TemporaryDirectory() as folder:
            search(body).write(path := Path(folder, "found.xlsx"), language=body.language)
            return Response(path.read_bytes(), media_type="application/octet-stream")

    @router.post("/one")
    def one(body: Named) -> Json:
        """Whole, with the model's evidence."""
        with transaction(served.project.path) as project:
            document = document_of(project, bytes.fromhex(body.key))
        fields = [*(document.fields or {}).items()][:_SHOWN_COLUMNS]
        shown = {"text": document.content, "labels": document.labels, "fields": fields}
        if not served.project.status().has_model:
            return Json(shown | {"ranking": []})
        decision = served.model().classify([document], why=True)[0]
        said = {"decision": decision.to_dict() | {"why": None}}
        said |= {"evidence": review.evidence(document, decision)}
        return Json(shown | said | {"ranking": review.ranking(served.model(), document)})

    @router.post("/label")
    def label(body: Labelling) -> Json:
        with served.changing() as (project, warnings), transaction(project.path, write=True) as own:
            taught = label_found(own, _keys(body.keys), body.labels, body.since)
        return edited(taught.change, [*warnings, *taught.stored.notes], count=taught.count)

    @router.post("/take-back")
    def undo(body: Taken) -> Json:
        with served.changing() as (project, warnings), transaction(project.path, write=True) as own:
            return edited(take_back(own, body.change), warnings)

    return router


def _keys(written: list[str]) -> list[bytes]:
    return list(map(bytes.fromhex, written))


def _note_answers(served: Served, matches: list[Match]) -> None:
    """Whoever has seen an answer here can't give an independent second one."""
    with transaction(served.path) as project:
        share = Draft(project).get(OVERLAP, default=0)
        waiting = set(project.answered_once(share, not_by=author()))
        shown = waiting.intersection(_keys([match.key for match in matches]))
    if shown:
        with served.changing(), transaction(served.path, write=True) as project:
            note_seen(project, "answer", sorted(shown))


def _row(match: Match) -> dict[str, Any]:
    (text, offsets), decision = match.excerpt(_EXCERPT), match.decision
    names = ("labels", "status", "confidence", "source")
    return {
        "key": match.key,
        "text": text,
        "offsets": offsets,
        "labels": match.document.labels,
        "by": match.by,
        "audit": match.audit,
        "decision": decision and {name: getattr(decision, name) for name in names},
    }
