"""Who may ask what, and how much. No response leaves before the audit log has its request."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rayflow import times, turns
from rayflow.errors import ConflictError, RayflowError
from rayflow.folders import Disk
from rayflow.jobs import metrics
from rayflow.record.archive import Archive
from rayflow.record.editor import Editor
from rayflow.serve.live import Live
from rayflow.serve.replies import refusal
from rayflow.store import tokens
from rayflow.store.audit import AuditLog, Auditor
from rayflow.store.tokens import Role

T = TypeVar("T")
OPEN_PATHS = ("/", "/healthz", "/docs")
STATIC = "/static/"
MOST_QUERY_BYTES = 16 << 10
MOST_BODY_BYTES = 256 << 10
MOST_SHEET_BYTES = 32 << 20


@dataclass
class Caller:
    live: Live
    auditor: Auditor
    name: str
    role: Role
    zone: str | None  # that the request assumes, where the site has none

    async def ask(self, question: Callable[[Archive], T], version: str | None = None, *, quick: bool = False) -> T:
        state = await _on_store(self.live, self.live.at_hand) or await run_in_threadpool(self.live.refresh)
        if version not in (None, state.version):
            raise ConflictError("The record has changed since that answer was given. Ask for it again, from its start.")
        archive = Archive(state, self.auditor, times.zone_called(self.zone) if self.zone else None)
        if quick:
            with suppress(turns.TooLargeForNow), turns.only_if_small():
                return question(archive)
        return await run_in_threadpool(turns.turn()(question), archive)

    @property
    def editor(self) -> Editor:
        return Editor(self.live.current, self.auditor)

    def require(self, role: Role) -> None:
        if not self.role.includes(role):
            raise HTTPException(403, f"This needs the role {role}, and your token's is {self.role}.")


def needs(role: Role) -> Callable[[Request], Awaitable[Caller]]:
    async def caller(request: Request) -> Caller:
        found: Caller = request.scope["caller"]
        found.require(role)
        return found

    return caller


class Gate:
    """Stands before every route, so that a new one can't be left open or unaudited by mistake."""

    def __init__(self, app: ASGIApp, live: Live) -> None:
        self._app, self._live = app, live
        self._log, self._writing = AuditLog(live.store), asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in OPEN_PATHS or scope["path"].startswith(STATIC):
            return await self._app(scope, receive, send)
        began = time.perf_counter()

        async def send_once_audited(message: Message) -> None:
            if message["type"] == "http.response.start":
                if not (auditor := scope["caller"].auditor).noted:
                    auditor.note("request", route=getattr(scope.get("route"), "path", None), status=message["status"])
                await self._audited()
            await send(message)

        try:
            scope["caller"] = await self._caller(Headers(scope=scope))
            scope["query_string"] = _without_blanks(scope["query_string"])
        except (HTTPException, RayflowError, OSError) as error:
            return await refusal(error)(scope, receive, send)
        try:
            await self._app(scope, receive, send_once_audited)
        except _UnauditedError as error:
            await refusal(error)(scope, receive, send)
        if route := scope.get("route"):
            metrics.query_seconds().observe(time.perf_counter() - began, {"route": route.path})
        return None

    async def _caller(self, headers: Headers) -> Caller:
        (scheme, _, token), store = headers.get("authorization", "").partition(" "), self._live.store
        holder = await _on_store(self._live, lambda: tokens.holder_of(store, token.strip()))
        if holder and holder["revoked"]:
            await _on_store(
                self._live, lambda: Auditor(store, self._log, holder["id"]).note("revoked token used", at_once=True)
            )
        if not holder or holder["revoked"] or scheme.lower() != "bearer":
            advice = "Send `Authorization: Bearer TOKEN`, with a token from `rayflow token create`."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        auditor = Auditor(store, self._log, holder["id"])
        return Caller(self._live, auditor, holder["name"], Role(holder["role"]), headers.get("time-zone"))

    async def _audited(self) -> None:
        """Requests that come together share one write."""
        added = self._log.added
        await asyncio.sleep(0)  # for those that are ready to add theirs
        async with self._writing:
            if self._log.written < added:
                try:
                    await _on_store(self._live, self._log.flush)
                except RayflowError as error:
                    raise _UnauditedError(str(error)) from error


class _UnauditedError(Exception):
    """Passes the routes' own handlers, which take the response for begun."""


async def _on_store(live: Live, access: Callable[[], T]) -> T:
    """A small read or write on a disk is quicker than going to a thread."""
    return access() if isinstance(live.store.folder, Disk) else await run_in_threadpool(access)


def _without_blanks(query: bytes) -> bytes:
    """A form sends a field that was left empty as `from=`."""
    if len(query) > MOST_QUERY_BYTES:
        raise HTTPException(414, f"The query is over the limit of {MOST_QUERY_BYTES >> 10} KB.")
    return b"&".join(field for field in query.split(b"&") if field.partition(b"=")[1:] != (b"=", b""))
