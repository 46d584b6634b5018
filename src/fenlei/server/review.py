"""The public routes of Review, under /v1/review."""

from typing import Any

from fastapi import APIRouter

from fenlei.project.results import ReviewItem, Taught
from fenlei.server import shapes
from fenlei.server.replies import Json
from fenlei.server.served import Served


def routes(served: Served) -> APIRouter:
    router = APIRouter(prefix="/review")

    @router.post("/next", response_model=shapes.NextItem)
    def next_review(body: shapes.Wanted) -> Json:
        """The document to label next. No other reviewer gets it for ten minutes."""
        item = served.project.next_review(
            skip=body.skip, only=body.only, by=body.by, client=body.client
        )
        return Json({"item": item and _item(item)})

    @router.post("/answer", response_model=shapes.Answered)
    def answer(body: shapes.Answer) -> Json:
        """Label it. If someone else has, that label stays and this one is kept beside it."""
        with served.changing() as (project, warnings):
            taught = project.answer(
                body.key, body.labels, audit=body.audit, by=body.by, client=body.client
            )
        return _answered(taught, warnings)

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
                "answers": [
                    {"by": a.by, "time": a.time, "labels": a.document.labels} for a in each.answers
                ],
            }
            for each in found.disagreements
        ]
        return Json(vars(found) | {"disagreements": disagreements})

    @router.post("/settle", response_model=shapes.Answered)
    def settle(body: shapes.Settlement) -> Json:
        """End a disagreement with these labels."""
        with served.changing() as (project, warnings):
            taught = project.settle(body.key, body.labels, by=body.by)
        return _answered(taught, warnings)

    @router.put("/overlap", response_model=shapes.Saved)
    def set_overlap(body: shapes.Overlap) -> Json:
        """Give a share of the documents to two people."""
        with served.changing() as (project, warnings):
            change = project.set_overlap(body.share)
        return Json({"changed": change is not None, "warnings": warnings})

    return router


def _item(item: ReviewItem) -> dict[str, Any]:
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
    }


def _answered(taught: Taught, warnings: list[str]) -> Json:
    changed = taught.change is not None
    return Json({"changed": changed, "disputed": taught.disputed, "warnings": warnings})
