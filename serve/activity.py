"""The routes for what `rayflow enrich` found."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from rayflow.contacts.handling import Handled
from rayflow.contacts.profiles import Profile, Scene
from rayflow.contacts.question import ProfileQuestion, TouchQuestion
from rayflow.record.archive import Archive
from rayflow.serve.questions import Following, Tracer
from rayflow.serve.replies import reply

router = APIRouter(prefix="/v1", tags=["tracer"])


class TouchQuery(Following, TouchQuestion): ...


@router.get("/touches", response_model=Handled)
async def touches(query: Annotated[TouchQuery, Query()], caller: Tracer) -> Response:
    """Who handled the same keyboard, tap or handle after a case."""
    return reply(await caller.ask(lambda it: it.touches(**query.model_dump(exclude={"version"})), query.version))


@router.get("/profiles", response_model=list[Profile])
async def profiles(query: Annotated[ProfileQuestion, Query()], caller: Tracer) -> Response:
    """What is handled at each place, with places of one function together."""
    return reply(await caller.ask(lambda it: it.profiles(**query.model_dump()).to_pylist()))


@router.get("/scenes", response_model=list[Scene])
async def scenes(caller: Tracer) -> Response:
    """Each room's kind of area, and a name for it if it has none."""
    return reply(await caller.ask(Archive.scenes))
