"""The application: routes, pages and errors, behind the guard."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from urllib.parse import unquote

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from fenlei.errors import FenleiError
from fenlei.extras import require
from fenlei.messages import catalogue
from fenlei.project.store.authors import acting_as
from fenlei.server import api, asking, documents, monitoring, notices, reporting, uploads, workbench
from fenlei.server.access import Access
from fenlei.server.guard import BODY_BYTES, Guard
from fenlei.server.replies import Json, refusal
from fenlei.server.served import Served

_STATIC = Path(__file__).parent / "static"
CATALOGUES = (
    "estimate",
    "workbench",
    "report",
    "reports",
    "steps",
    "terms",
    "common",
)  # the pages word by these


async def _author(request: Request) -> AsyncIterator[None]:
    """The workbench sends its user's name with every request."""
    with acting_as(unquote(request.headers.get("fenlei-by", "")) or None):
        yield


def create_app(served: Served, access: Access) -> Guard:
    served.is_local = access.is_local
    return Guard(routed_app(served), access)


def routed_app(served: Served) -> FastAPI:
    require("fastapi_offline", "server", "`fenlei serve`")

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with notices.routed():
            yield
        served.trainer.close()

    app = FastAPI(
        title="fenlei",
        version=version("fenlei"),
        description=(
            f"A body may hold {BODY_BYTES // 1_000_000} MB. If the server has a token, send it as "
            "the header Authorization: Bearer TOKEN."
        ),
        docs_url=None,  # FastAPI's own pages load from a CDN
        redoc_url=None,
        lifespan=lifespan,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    refused = (HTTPException, RequestValidationError, FenleiError, ClientDisconnect, MemoryError)
    for kind in (*refused, Exception):
        app.add_exception_handler(kind, refusal)
    authored = [Depends(_author)]
    app.include_router(api.routes(served), dependencies=authored)
    for private in (asking, documents, workbench, uploads, monitoring, reporting):
        app.include_router(private.routes(served), dependencies=authored, include_in_schema=False)

    @app.get("/static/wording.json", include_in_schema=False)
    def wording() -> Json:
        return Json({f"{name}.{k}": e for name in CATALOGUES for k, e in catalogue(name).items()})

    @app.get("/", include_in_schema=False)
    async def workbench_page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def api_page() -> FileResponse:
        return FileResponse(_STATIC / "docs.html")

    @app.get("/docs/", include_in_schema=False)
    async def to_api_page() -> RedirectResponse:
        return RedirectResponse("../docs")

    # Windows' registry may call it text/plain, and browsers then refuse the modules.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app
