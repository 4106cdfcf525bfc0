"""The HTTP application: the routes, behind the gate, and their documentation."""

import gc
import warnings
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi.telemetry import TelemetryConfig
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.exceptions import HTTPException

from rayflow.errors import RayflowError
from rayflow.serve import activity, building, changes, questions, review
from rayflow.serve.access import MOST_BODY_BYTES, Gate
from rayflow.serve.live import Live
from rayflow.serve.page import add_pages
from rayflow.serve.pictures import Pictures
from rayflow.serve.replies import Refusal, refusal
from rayflow.store.store import Store

REFUSALS = {
    400: "The body is not JSON.",
    401: "No valid token.",
    403: "The token's role may not do this, or the picture is of a private room.",
    404: "No such person, room, rule, change or saved answer.",
    409: "The request doesn't fit the record as it stands.",
    413: "The body is too large.",
    414: "The query is too long.",
    422: "A bad or unknown field, a bad sheet, or a question past a limit.",
    503: "The store is damaged or out of reach.",
}
NO_TELEMETRY: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False}  # its URLs would name cases


def build_api(store: Store, models: str | None) -> FastAPI:
    """`models` is the Hugging Face cache, if it is not where the replica's own settings say."""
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
    api.state.pictures = Pictures(store, models)
    api.add_middleware(Gate, live=Live(store))
    responses: Any = {status: {"model": Refusal, "description": text} for status, text in REFUSALS.items()}
    for router in (
        questions.router,
        building.router,
        activity.router,
        review.router,
        changes.curating,
        changes.administering,
    ):
        api.include_router(router, responses=responses, dependencies=[Security(HTTPBearer(auto_error=False))])
    add_pages(api)

    @api.get("/healthz", tags=["anyone"])
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    async def refuse(_: Request, error: Exception) -> Response:
        return refusal(error)

    for kind in (HTTPException, RequestValidationError, RayflowError, OSError):
        api.add_exception_handler(kind, refuse)
    gc.freeze()  # or a full collection would stall a request for tens of milliseconds
    return api
