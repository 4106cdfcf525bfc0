"""Who may ask what, and how much."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rayflow.errors import RayflowError
from rayflow.folders import Disk
from rayflow.jobs import metrics
from rayflow.record.archive import Archive
from rayflow.record.editor import Editor
from rayflow.serve.live import Live
from rayflow.serve.replies import refusal
from rayflow.store import tokens
from rayflow.store.audit import AuditLog, Auditor
from rayflow.store.tokens import Role

OPEN_PATHS = ("/healthz", "/docs")
STATIC = "/static/"
MOST_QUERY_BYTES = 16 << 10
MOST_BODY_BYTES = 256 << 10
MOST_SHEET_BYTES = 32 << 20


@dataclass
class Caller:
    live: Live
    auditor: Auditor
    role: Role

    @property
    def archive(self) -> Archive:
        return Archive(self.live.current(), self.auditor)

    @property
    def editor(self) -> Editor:
        return Editor(self.live.current, self.auditor)

    def require(self, role: Role, route: str) -> None:
        if not self.role.includes(role):
            self.auditor.note("denied", route=route)
            raise HTTPException(403, f"This needs the role {role}, and your token's is {self.role}.")


def needs(role: Role) -> Callable[[Request], Awaitable[Caller]]:
    async def caller(request: Request) -> Caller:
        found: Caller = request.scope["caller"]
        if not found.role.includes(role):
            await run_in_threadpool(found.require, role, request.scope["route"].path)
        return found

    return caller


class Gate:
    """Stands before every route, so that a new one can't be left open by mistake."""

    def __init__(self, app: ASGIApp, live: Live) -> None:
        self._app, self._live, self._log = app, live, AuditLog(live.store)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in OPEN_PATHS or scope["path"].startswith(STATIC):
            return await self._app(scope, receive, send)
        began, most = time.perf_counter(), MOST_SHEET_BYTES if scope["path"] == "/v1/imports" else MOST_BODY_BYTES
        try:
            scope["caller"] = await self._caller(headers := Headers(scope=scope))
            _check_size(int(headers.get("content-length", 0)), most)
            scope["query_string"] = _without_blanks(scope["query_string"])
        except (HTTPException, RayflowError, OSError) as error:
            return await refusal(error)(scope, receive, send)
        await self._app(scope, _limited(receive, most), send)
        if route := scope.get("route"):
            metrics.query_seconds().observe(time.perf_counter() - began, {"route": route.path})
        return None

    async def _caller(self, headers: Headers) -> Caller:
        (scheme, _, token), store = headers.get("authorization", "").partition(" "), self._live.store
        if isinstance(store.folder, Disk):  # quicker than going to a thread
            holder = tokens.holder_of(store, token.strip())
        else:
            holder = await run_in_threadpool(tokens.holder_of, store, token.strip())
        if not holder or scheme.lower() != "bearer":
            advice = "Send `Authorization: Bearer TOKEN`, with a token from `rayflow token create`."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        return Caller(self._live, Auditor(store, self._log, holder["id"]), Role(holder["role"]))


def _without_blanks(query: bytes) -> bytes:
    """A form sends a field that was left empty as `from=`."""
    if len(query) > MOST_QUERY_BYTES:
        raise HTTPException(414, f"The query is over the limit of {MOST_QUERY_BYTES >> 10} KB.")
    return b"&".join(field for field in query.split(b"&") if field.partition(b"=")[1:] != (b"=", b""))


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise HTTPException(
            413, f"The body is over the limit of {most >> 10} KB. The command line takes larger sheets."
        )


def _limited(receive: Receive, most: int) -> Receive:
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        _check_size(size := size + len(message.get("body", b"")), most)
        return message

    return counting
