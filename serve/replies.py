"""Answers and refusals as HTTP responses."""

import json

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from typing_extensions import TypedDict

from rayflow.errors import ConflictError, NotFoundError, PrivateError, QueryError, SheetError
from rayflow.forms import explain

PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
# The first that fits.
STATUSES = {PrivateError: 403, NotFoundError: 404, ConflictError: 409, QueryError: 422, SheetError: 422}


class Refusal(TypedDict):
    detail: str


def reply(content: object, status: int = 200) -> Response:
    return Response(to_json(content), status, PRIVATE, "application/json")


def refusal(error: Exception) -> Response:
    status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 503)
    detail, headers = str(error), PRIVATE
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, {**PRIVATE, **(error.headers or {})}
    elif isinstance(error, RequestValidationError):
        status, detail = 422, explain(error.errors())
    return Response(json.dumps(Refusal(detail=detail)), status, headers, "application/json")
