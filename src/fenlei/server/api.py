"""The public routes, under /v1."""

from collections.abc import Callable, Coroutine, Sequence
from typing import Annotated, Any, cast

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from pydantic import ValidationError

from fenlei.project.labels.teaching import columns_at
from fenlei.readers import read_html
from fenlei.records import Document
from fenlei.server import notices, review, shapes, tree
from fenlei.server.replies import Json, edited
from fenlei.server.served import Served
from fenlei.server.training import TrainingRun

_Answer = tuple[list[dict[str, Any]], dict[str, list[str]]]  # decisions, and any warnings
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": shapes.Problem, "description": "The request was refused."},
    503: {"model": shapes.Problem, "description": "The project's file can't be used."},
}
_SMALL_TEXTS, _SMALL_CHARACTERS = 16, 20_000
_PAGE = {"type": "string", "examples": ["<title>球队赢得比赛</title><p>足球联赛开幕</p>"]}
_HTML_BODY = {"requestBody": {"required": True, "content": {"text/html": {"schema": _PAGE}}}}


class _QuickRoute(APIRoute):
    """For a route that takes only `shapes.Texts`: a sound body skips FastAPI's general parsing."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        general = super().get_route_handler()

        async def handle(request: Request) -> Response:
            if not request.headers.get("content-type", "").startswith("application/json"):
                return await general(request)
            try:
                body = shapes.Texts.model_validate_json(await request.body())
            except ValidationError:
                return await general(request)
            return cast(Response, await self.endpoint(body))

        return handle


def routes(served: Served) -> APIRouter:
    router = APIRouter(prefix="/v1", responses=_PROBLEMS)

    @router.get("/health", response_model=shapes.Health)
    async def health() -> Json:
        """Whether the server is up. It needs no token."""
        return Json({"status": "ok"})

    def answer(documents: Sequence[str | Document], **asked: Any) -> _Answer:
        with notices.collected() as warnings:
            decisions = served.model().classify(documents, **asked)
            return [each.to_dict() for each in decisions], {
                "warnings": warnings
            } if warnings else {}

    async def decide(
        texts: list[str], fields: list[shapes.Fields] | None, body: shapes.Texts | shapes.Text
    ) -> _Answer:
        """A few texts take less time than handing them to a thread."""
        asked: dict[str, Any] = {"why": body.why, "top": body.top, "fall_back": body.fall_back}
        small = len(texts) <= _SMALL_TEXTS and sum(map(len, texts)) <= _SMALL_CHARACTERS
        model = served.model_at_hand()
        if small and model and not (fields or body.why or model.columns):
            return [each.to_dict() for each in model.classify(texts, **asked)], {}
        documents = texts if fields is None else list(map(shapes.document, texts, fields))
        return await run_in_threadpool(answer, documents, **asked)

    async def classify(body: shapes.Texts) -> Json:
        """A decision for each text, in order."""
        decisions, noted = await decide(body.texts, body.fields, body)
        return Json({"decisions": decisions} | noted)

    quick: dict[str, Any] = {"methods": ["POST"], "route_class_override": _QuickRoute}
    router.add_api_route("/classify", classify, response_model=shapes.Decisions, **quick)

    @router.post("/classify/one", response_model=shapes.Decision)
    async def classify_one(body: shapes.Text) -> Json:
        """The decision for one text."""
        decisions, noted = await decide([body.text], [body.fields] if body.fields else None, body)
        return Json(decisions[0] | noted)

    @router.post("/classify/html", response_model=shapes.Decision, openapi_extra=_HTML_BODY)
    async def classify_html(
        request: Request,
        url: Annotated[str, Query(description="Where it came from; never fetched.")] = "",
        why: Annotated[bool, Query(description=shapes.WHY)] = False,
        top: Annotated[int, Query(ge=1, le=shapes.MOST_SCORES, description=shapes.TOP)] = 5,
        fall_back: Annotated[float | None, Query(ge=0, le=1, description=shapes.FALL_BACK)] = None,
    ) -> Json:
        """The decision for the web page in the body, in any encoding."""

        page = await run_in_threadpool(read_html, await request.body(), url=url or None)
        decisions, noted = await run_in_threadpool(
            answer, [page], why=why, top=top, fall_back=fall_back
        )
        return Json(decisions[0] | noted)

    @router.post("/teach", response_model=shapes.Taught)
    def teach(body: shapes.Examples) -> Json:
        """Correct answers at once, for these texts and near-duplicates. Training learns too."""
        with served.changing() as (project, warnings):
            examples = [shapes.document(e.text, e.fields, e.labels) for e in body.examples]
            taught = project.teach(examples, by=body.by)
        counts = {"taught": taught.count, "stored": taught.stored.examples}
        return Json(counts | {"new_categories": taught.new_categories, "warnings": warnings})

    @router.get("/rules", response_model=shapes.Rules)
    def get_rules() -> Json:
        """The text of the rules."""
        return Json({"text": served.project.rules})

    @router.put("/rules", response_model=shapes.Edited)
    def set_rules(body: shapes.EditedRules) -> Json:
        """Replace the rules. The next answer waits for a model that has them."""
        with served.changing() as (project, warnings):
            change = project.set_rules(body.text, base=body.base)
        return edited(change, warnings)

    @router.post("/train", response_model=shapes.Training, status_code=202)
    async def train(body: shapes.TrainingRequest | None = None) -> Json:
        """Start training. The old model answers until the new one is whole."""
        settings = body.model_dump(exclude_none=True) if body else {}
        return Json(_public(served.trainer.start(served.project, settings)), 202)

    @router.get("/train", response_model=shapes.Training)
    async def get_training() -> Json:
        """How this server's latest training is going."""
        return Json(_public(served.trainer.run))

    @router.get("/status", response_model=shapes.Status)
    def status() -> Json:
        """What the project or model holds."""
        return Json(public_status(served))

    router.include_router(review.routes(served))
    router.include_router(tree.routes(served))
    return router


def public_status(served: Served) -> dict[str, Any]:
    counts = ("examples", "rules", "pool", "corrections")
    if served.read_only:
        model = served.model()
        held = {"categories": model.categories, "multi_label": model.multi_label}
        held |= {"text_columns": model.text_columns}
        return {"read_only": True, "has_model": True, "stale": False} | held | dict.fromkeys(counts)
    status = served.project.status()
    return {
        "read_only": False,
        "has_model": status.has_model,
        "stale": status.stale,
        "categories": [category.name for category in status.categories if category.is_leaf],
        "multi_label": bool(status.settings["multi_label"]),
        "text_columns": columns_at(served.path).latest,
    } | {name: getattr(status, name) for name in counts}


def _public(run: TrainingRun) -> dict[str, Any]:
    return {name: getattr(run, name) for name in shapes.Training.model_fields}
