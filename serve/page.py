"""The files of the web page and of the API's documentation. They hold no data, so they need no token."""

from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

# A browser asks each time whether a file has changed, or an upgrade would leave it with scripts of two versions.
HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
DOCS_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"


class _Static(StaticFiles):
    def file_response(self, *args: Any, **options: Any) -> Response:
        response = super().file_response(*args, **options)
        response.headers.update({**HEADERS, "Content-Security-Policy": "default-src 'none'"})
        return response


def add_pages(api: FastAPI) -> None:
    api.mount("/static/swagger", _Static(packages=[("fastapi_offline", "static")]))
    api.mount("/static", _Static(packages=[("rayflow.serve", "static")]))

    @api.get("/", include_in_schema=False)
    async def page() -> Response:
        return _html("index.html", PAGE_POLICY)

    @api.get("/docs", include_in_schema=False)
    async def documentation() -> Response:
        return _html("docs.html", DOCS_POLICY)


def _html(name: str, policy: str) -> Response:
    path = files("rayflow.serve") / "static" / name
    return FileResponse(str(path), headers={**HEADERS, "Content-Security-Policy": policy})
