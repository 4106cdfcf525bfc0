"""The routes that change the record, and the audit log's."""

import asyncio
from datetime import date
from itertools import islice
from typing import Annotated

import ray
from fastapi import APIRouter, Body, Depends, Path, Query, Request, Response
from pydantic import Field
from ray.exceptions import RayError, RayTaskError
from starlette.concurrency import run_in_threadpool
from typing_extensions import TypedDict

from rayflow.contacts.pages import PAGE_SIZE
from rayflow.errors import ConflictError, RayflowError
from rayflow.forms import Form, Name, Time
from rayflow.jobs.remerge import remerge
from rayflow.record import auditing
from rayflow.record.editor import Made
from rayflow.record.importing import ImportOptions, ImportReport
from rayflow.serve.access import MOST_SHEET_BYTES, Caller, needs
from rayflow.serve.replies import reply
from rayflow.sheets.cells import Upload
from rayflow.store.audit import Event
from rayflow.store.changes import RetentionDays, SetTimezone
from rayflow.store.rules import Minutes, Rule
from rayflow.store.tokens import Role

curating, administering = APIRouter(prefix="/v1", tags=["curator"]), APIRouter(prefix="/v1", tags=["admin"])
Curator = Annotated[Caller, Depends(needs(Role.CURATOR))]
Admin = Annotated[Caller, Depends(needs(Role.ADMIN))]
SHEET = {"requestBody": {"required": True, "content": {"text/csv": {"schema": {"type": "string"}}}}}
_merging = asyncio.Lock()


class Naming(Form):
    room: Name
    name: Name


class Merging(Form):
    rooms: list[Name] = Field(min_length=2, max_length=500)


class Confirming(Form):
    rooms: list[Name] = Field(min_length=1, max_length=2)


class Splitting(Form):
    room: Name
    places: list[Name] = Field(min_length=1)
    name: Name | None = None


class Lingering(Form):
    room: Name
    minutes: Minutes | None


class Hiding(Form):
    room: Name
    private: bool = True


class Reassigning(Form):
    person: Name
    room: Name
    start: Time = Field(alias="from")
    end: Time | None = Field(None, alias="to")


class Retaining(Form):
    days: RetentionDays | None


class ImportQuery(ImportOptions):
    name: Name = Field("upload.csv", description="What evidence calls this sheet.")


class AuditQuery(Form):
    day: date | None = Field(None, description="In UTC.")
    person: Name | None = None
    page: int = Field(1, ge=1, le=1000)


class Merged(TypedDict):
    version: str


@curating.post("/rooms/name", response_model=Made)
def name_room(form: Naming, caller: Curator) -> Response:
    return reply(caller.editor.name_room(form.room, form.name))


@curating.post("/rooms/merge", response_model=Made)
def merge_rooms(form: Merging, caller: Curator) -> Response:
    """The first keeps its id and name."""
    return reply(caller.editor.merge_rooms(form.rooms))


@curating.post("/rooms/split", response_model=Made)
def split_room(form: Splitting, caller: Curator) -> Response:
    """Make a new room of some of a room's places."""
    return reply(caller.editor.split_room(form.room, form.places, form.name))


@curating.post("/rooms/confirm", response_model=Made)
def confirm_rooms(form: Confirming, caller: Curator) -> Response:
    """Take a doubt off the review queue: two rooms are not one, or one is right as it is."""
    return reply(caller.editor.confirm(form.rooms))


@curating.post("/rooms/linger", response_model=Made)
def set_linger(form: Lingering, caller: Curator) -> Response:
    """Give a room its own linger time, or with null take it away."""
    return reply(caller.editor.set_linger(form.room, form.minutes))


@curating.post("/rooms/private", response_model=Made)
def set_private(form: Hiding, caller: Curator) -> Response:
    """A private room counts for contacts, but no picture of it may be shown."""
    return reply(caller.editor.set_private(form.room, form.private))


@curating.post("/visits/reassign", response_model=Made)
def reassign(form: Reassigning, caller: Curator) -> Response:
    """Put in a room the person's visits that lie mostly in a period or, with no end, the visit at a moment."""
    return reply(caller.editor.reassign(form.person, form.room, form.start, form.end))


@curating.patch("/rules/{name}", response_model=Made)
def set_rule(name: Annotated[Name, Path()], rule: Rule, caller: Curator) -> Response:
    """Change some of a rule's fields, or make a new rule."""
    return reply(caller.editor.set_rule(name, **rule.model_dump(exclude_unset=True)))


@curating.post("/imports", response_model=ImportReport, openapi_extra=SHEET, max_body_size=MOST_SHEET_BYTES)
async def import_visits(query: Annotated[ImportQuery, Query()], request: Request, caller: Curator) -> Response:
    """The body is a CSV file of person, start, end and room. All of it goes in, or none."""
    sheet, options = Upload(query.name, await request.body()), query.model_dump(exclude={"name"})
    return reply(await run_in_threadpool(caller.editor.import_visits, sheet, **options))


@curating.get("/changes", response_model=list[Made])
def history(caller: Curator) -> Response:
    return reply(caller.editor.history())


@curating.post("/changes/{change}/undo", response_model=Made)
def undo(change: str, caller: Curator) -> Response:
    if isinstance(caller.editor.entry(change).change, SetTimezone):
        caller.require(Role.ADMIN)
    return reply(caller.editor.undo(change))


@curating.post("/merges", response_model=Merged)
async def merge_again(caller: Curator) -> Response:
    """Merge the map again, while queries go on. Once this answers, every replica uses the new map."""
    if _merging.locked():
        raise ConflictError("A merge is under way.")
    async with _merging:
        await run_in_threadpool(caller.auditor.note, "merge", at_once=True)
        here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}  # the store may be on this node's disk
        try:
            await ray.remote(num_cpus=0, max_calls=1, label_selector=here)(remerge).remote(caller.live.store)
        except RayError as error:
            raise RayflowError(
                f"The merge failed: {error.cause if isinstance(error, RayTaskError) else error}"
            ) from error
        state = await run_in_threadpool(caller.live.refresh)
        await run_in_threadpool(caller.live.store.touch)
    return reply(Merged(version=state.version))


@administering.post("/erasures", response_model=Made)
def erase(person: Annotated[Name, Body(embed=True)], caller: Admin) -> Response:
    """Remove a person's data for good."""
    return reply(caller.editor.erase(person))


@administering.put("/settings/timezone", response_model=Made)
def set_timezone(timezone: Annotated[Name, Body(embed=True)], caller: Admin) -> Response:
    return reply(caller.editor.set_timezone(timezone))


@administering.put("/settings/retention", response_model=Made)
def set_retention(form: Retaining, caller: Admin) -> Response:
    """Remove for good, now and from now on, whatever ended more than so many days ago. Null keeps everything."""
    return reply(caller.editor.set_retention(form.days))


@administering.get("/audit", response_model=list[Event])
def audit(query: Annotated[AuditQuery, Query()], caller: Admin) -> Response:
    """Newest first, in pages of 100."""
    events = auditing.events(caller.live.current(), caller.auditor, query.day, query.person)
    return reply(list(islice(events, (query.page - 1) * PAGE_SIZE, query.page * PAGE_SIZE)))
