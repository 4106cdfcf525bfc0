"""The HTTP application: the routes, behind the gate, and their documentation."""

import gc
import warnings
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi.telemetry import TelemetryConfig
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.exceptions import HTTPException

from rayflow.errors import RayflowError
from rayflow.serve import changes, questions
from rayflow.serve.access import MOST_BODY_BYTES, Gate
from rayflow.serve.live import Live
from rayflow.serve.replies import Refusal, refusal
from rayflow.store.store import Store

REFUSALS = {
    400: "The body is not JSON.",
    401: "No valid token.",
    403: "The token's role may not do this.",
    404: "No such person, room, rule, change or saved answer.",
    409: "The request doesn't fit the record as it stands.",
    413: "The body is too large.",
    414: "The query is too long.",
    422: "A bad or unknown field, a bad sheet, or a question past a limit.",
    503: "The store is damaged or out of reach.",
}
NO_TELEMETRY: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False}  # its URLs would name cases
NOTHING_FROM_OUTSIDE = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'"
}


def build_api(store: Store) -> FastAPI:
    # FastAPI silences this while it builds its validators, but those of forms are built later.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    api = FastAPI(
        title="rayflow",
        version=version("rayflow"),
        docs_url=None,
        redoc_url=None,
        max_body_size=MOST_BODY_BYTES,
        telemetry=NO_TELEMETRY,
    )
    api.add_middleware(Gate, live=Live(store))
    responses: Any = {status: {"model": Refusal, "description": text} for status, text in REFUSALS.items()}
    for router in (questions.router, changes.curating, changes.administering):
        api.include_router(router, responses=responses, dependencies=[Security(HTTPBearer(auto_error=False))])
    api.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    api.mount("/static", StaticFiles(packages=[("rayflow.serve", "static")]))

    @api.get("/healthz", tags=["anyone"])
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @api.get("/docs", include_in_schema=False)
    async def documentation() -> Response:
        return FileResponse(str(files("rayflow.serve") / "static/docs.html"), headers=NOTHING_FROM_OUTSIDE)

    async def refuse(_: Request, error: Exception) -> Response:
        return refusal(error)

    for kind in (HTTPException, RequestValidationError, RayflowError, OSError):
        api.add_exception_handler(kind, refuse)
    gc.freeze()  # or a full collection would stall a request for tens of milliseconds
    return api
