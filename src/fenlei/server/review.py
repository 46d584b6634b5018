"""The routes of Review, under /v1/review."""

from typing import Any

from fastapi import APIRouter

from fenlei.model import Model
from fenlei.project.results import Label, ReviewItem
from fenlei.project.review.queue import held_by_others
from fenlei.project.store.authors import acting_as
from fenlei.records import Decision, Document, Why
from fenlei.server import shapes
from fenlei.server.replies import Json, edited
from fenlei.server.served import Served
from fenlei.writers.evidence import quoted_sentence, strongest_terms

_SHOWN_COLUMNS = 30


def routes(served: Served) -> APIRouter:
    router = APIRouter(prefix="/review")

    @router.post("/next", response_model=shapes.NextItem)
    def next_review(body: shapes.Wanted) -> Json:
        """The document to label next. No other reviewer gets it for ten minutes."""
        item = served.project.next_review(
            skip=body.skip, only=body.only, by=body.by, client=body.client
        )
        ranked = item and item.suggestion and body.ranking
        order = ranking(served.model(), item.document) if item and ranked else None
        with acting_as(body.by):
            held = 0 if item else held_by_others(served.path, body.client)
        return Json({"item": item and _item(item, order), "held": held})

    @router.post("/answer", response_model=shapes.Answered)
    def answer(body: shapes.Answer) -> Json:
        """Label it. If someone else has, that label stays and this one is kept beside it."""
        with served.changing() as (project, warnings):
            taught = project.answer(
                body.key, body.labels, audit=body.audit, by=body.by, client=body.client
            )
        return edited(taught.change, warnings, disputed=taught.disputed)

    @router.post("/undo", response_model=shapes.NextItem)
    def retract(body: shapes.Retraction) -> Json:
        """Take back your own last answer and nothing else. Its document is yours again."""
        with served.changing() as (project, _):
            return Json({"item": _item(project.retract(body.key, by=body.by, client=body.client))})

    @router.post("/release", response_model=shapes.Health)
    def release(body: shapes.Reviewer) -> Json:
        """Let others have the documents that you were given and did not answer."""
        served.project.release(by=body.by, client=body.client)
        return Json({"status": "ok"})

    @router.get("/team", response_model=shapes.Team)
    def team() -> Json:
        """Each author's count, their agreement, and the disagreements left to settle."""
        found = served.project.team()
        disagreements = [
            {
                "key": each.key,
                "text": each.document.content,
                "answers": list(map(_answer, each.answers)),
            }
            for each in found.disagreements
        ]
        return Json(vars(found) | {"disagreements": disagreements})

    @router.post("/settle", response_model=shapes.Answered)
    def settle(body: shapes.Settlement) -> Json:
        """End a disagreement with these labels. If another has ended it, theirs stand: 409."""
        with served.changing() as (project, warnings):
            taught = project.settle(body.key, body.labels, by=body.by)
        return edited(taught.change, warnings, disputed=taught.disputed)

    @router.put("/overlap", response_model=shapes.Edited)
    def set_overlap(body: shapes.Overlap) -> Json:
        """Give a share of the documents to two people."""
        with served.changing() as (project, warnings):
            return edited(project.set_overlap(body.share), warnings)

    return router


def _item(item: ReviewItem, ranking: list[str] | None = None) -> dict[str, Any]:
    document, suggestion = item.document, item.suggestion
    return {
        "key": item.key,
        "text": document.content,
        "id": document.id,
        "url": document.url,
        "audit": item.audit,
        "second": item.second,
        "recheck": item.recheck,
        "suggestion": suggestion and suggestion.to_dict(),
        "probability": item.probability,
        "hidden": item.hidden,
        "evidence": suggestion and evidence(document, suggestion),
        "ranking": ranking,
        "was": document.labels if item.recheck else None,
        "machine": item.machine and _answer(item.machine),
        "fields": list((document.fields or {}).items())[:_SHOWN_COLUMNS],
    }


def _answer(label: Label) -> dict[str, Any]:
    return {"by": label.by, "time": label.time, "labels": label.document.labels}


def ranking(model: Model, document: Document) -> list[str]:
    return list(model.classify([document], top=len(model.categories))[0].scores)


def evidence(document: Document, decision: Decision) -> dict[str, Any]:
    why = decision.why or Why()
    helping, hurting = strongest_terms(why)
    shown = {"terms": helping + hurting, "sentence": quoted_sentence(why, document.content)}
    return shown | {"category": why.category, "rules": why.rules}
