"""The routes that help a curator to decide. None changes the record."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from rayflow.contacts.effect import Effect
from rayflow.contacts.glimpses import PICTURES
from rayflow.contacts.review import Doubt
from rayflow.record.archive import Archive
from rayflow.serve.changes import Curator, Merging, Naming, Splitting
from rayflow.serve.replies import PRIVATE, reply

router = APIRouter(prefix="/v1", tags=["curator"])


@router.get("/review", response_model=list[Doubt])
async def review(caller: Curator) -> Response:
    """The rooms to look at, with the doubtful merges first."""
    return reply(await caller.ask(Archive.review))


@router.get(
    "/places/{place}/pictures/{number}", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}
)
async def picture(
    place: str, number: Annotated[int, Path(ge=1, le=PICTURES)], request: Request, caller: Curator
) -> Response:
    """Decoded now, with people blurred. The header `Blurred` is `people`, or `all` if the detector is not installed."""
    recording, glimpse = await caller.ask(lambda it: it.glimpse(place, number))
    jpeg, whole = await request.app.state.pictures.get(recording, glimpse)
    return Response(jpeg, headers={**PRIVATE, "Blurred": "all" if whole else "people"}, media_type="image/jpeg")


@router.post("/rooms/name/preview", response_model=Effect)
async def preview_name(form: Naming, caller: Curator) -> Response:
    """Whose contacts it would change. A room that takes a name from a sheet gets that room's rows."""
    return reply(await caller.ask(lambda it: it.preview.name_room(form.room, form.name)))


@router.post("/rooms/merge/preview", response_model=Effect)
async def preview_merge(form: Merging, caller: Curator) -> Response:
    return reply(await caller.ask(lambda it: it.preview.merge_rooms(form.rooms)))


@router.post("/rooms/split/preview", response_model=Effect)
async def preview_split(form: Splitting, caller: Curator) -> Response:
    return reply(await caller.ask(lambda it: it.preview.split_room(form.room, form.places, form.name)))


@router.post("/changes/{change}/undo/preview", response_model=Effect)
async def preview_undo(change: str, caller: Curator) -> Response:
    return reply(await caller.ask(lambda it: it.preview.undo(change)))
