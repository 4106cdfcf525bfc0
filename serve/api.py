"""The HTTP routes."""

import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, model_validator

from rayflow.contacts.question import DEFAULT_LINGER_MINUTES
from rayflow.errors import QueryError, RayflowError, UnknownPersonError
from rayflow.jobs import metrics
from rayflow.serve.live import LiveArchive
from rayflow.store import tokens
from rayflow.store.store import Store

PRIVATE = {"Cache-Control": "no-store"}


class ContactQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt parameter must not quietly change the question

    case: str
    start: str | None = Field(None, alias="from")
    end: str | None = Field(None, alias="to")
    linger: float = DEFAULT_LINGER_MINUTES

    @model_validator(mode="before")
    @classmethod
    def without_blanks(cls, query: dict[str, str]) -> dict[str, str]:
        """A form sends a field that was left empty as `from=`."""
        return {name: value for name, value in query.items() if value != ""}


async def _timed(request: Request) -> AsyncIterator[None]:
    began = time.perf_counter()
    try:
        yield
    finally:
        metrics.query_seconds().observe(time.perf_counter() - began, {"route": request.url.path})


def build_api(store: Store) -> FastAPI:
    archive = LiveArchive(store)

    def authorise(
        bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        if not (bearer and tokens.is_valid(store, bearer.credentials)):
            advice = "Send `Authorization: Bearer TOKEN`, with a token from `rayflow token create`."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})

    v1 = APIRouter(prefix="/v1", dependencies=[Depends(authorise), Depends(_timed)])

    @v1.get("/contacts")
    def contacts(query: Annotated[ContactQuery, Query()]) -> Response:
        """Who shared a room with the case, or came into one soon after."""
        answer = archive.current().contacts(query.case, start=query.start, end=query.end, linger_minutes=query.linger)
        return JSONResponse(answer, headers=PRIVATE)

    @v1.get("/map")
    def building_map() -> Response:
        """Rooms, places and transitions."""
        return JSONResponse(archive.current().map(), headers=PRIVATE)

    # FastAPI's documentation pages would load scripts from the internet.
    api = FastAPI(title="rayflow", docs_url=None, redoc_url=None, openapi_url=None)
    api.include_router(v1)

    @api.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @api.exception_handler(OSError)
    @api.exception_handler(RayflowError)
    async def explain(_: Request, error: Exception) -> Response:
        status = 404 if isinstance(error, UnknownPersonError) else 422 if isinstance(error, QueryError) else 503
        return JSONResponse({"detail": str(error)}, status, PRIVATE)

    return api
