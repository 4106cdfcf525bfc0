"""The routes that show the building and the archive as a whole."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from rayflow.contacts import holdings, usage, whereabouts
from rayflow.contacts.question import FileQuestion, Period
from rayflow.forms import Form, Name
from rayflow.record.archive import Archive, Outline
from rayflow.serve.questions import Paging, Tracer
from rayflow.serve.replies import reply
from rayflow.store.tokens import Role

router = APIRouter(prefix="/v1", tags=["tracer"])


class Site(Outline):
    timezone: str | None
    holder: str  # of the token
    role: Role


class MapQuery(Form):
    room: Name | None = None


class StayQuery(Period):
    person: Name


class FileQuery(Paging, FileQuestion): ...


@router.get("/site", response_model=Site)
async def site(caller: Tracer) -> Response:
    """All that a form needs to offer: the people, the rooms, the rules and the period of the record."""
    about = await caller.ask(lambda it: {**it.outline(), "timezone": caller.editor.settings()["timezone"]})
    return reply({**about, "holder": caller.name, "role": caller.role})


@router.get("/map", response_model=usage.Map)
async def building_map(query: Annotated[MapQuery, Query()], caller: Tracer) -> Response:
    """Rooms, places and transitions: all, or those within one room."""
    return reply(await caller.ask(lambda it: it.map(query.room)))


@router.get("/rooms", response_model=usage.Building)
async def rooms(caller: Tracer) -> Response:
    """Rooms, and the three busiest passages of each."""
    return reply(await caller.ask(Archive.building))


@router.get("/stays", response_model=list[whereabouts.Stay])
async def stays(query: Annotated[StayQuery, Query()], caller: Tracer) -> Response:
    """The rooms that one person was in."""
    return reply(await caller.ask(lambda it: it.stays(**query.model_dump())))


@router.get("/headcounts", response_model=whereabouts.Headcounts)
async def headcounts(query: Annotated[Period, Query()], caller: Tracer) -> Response:
    """How many people each room held, at up to 300 moments."""
    return reply(await caller.ask(lambda it: it.headcounts(**query.model_dump())))


@router.get("/coverage", response_model=holdings.Days)
async def coverage(query: Annotated[Period, Query()], caller: Tracer) -> Response:
    """For how long each person's whereabouts are known, day by day."""
    return reply(await caller.ask(lambda it: it.coverage(**query.model_dump())))


@router.get("/recordings", response_model=holdings.Files)
async def recordings(query: Annotated[FileQuery, Query()], caller: Tracer) -> Response:
    """Each file's status and its reason, with those that need attention first."""
    return reply(await caller.ask(lambda it: it.files(query.page, **query.question()), query.version))
