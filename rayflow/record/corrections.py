"""Check a correction against the record as it stands, and put it as a change. Rooms go by name or id."""

import re
import secrets
from collections.abc import Sequence
from datetime import date

import numpy as np

from rayflow.contacts.question import Period
from rayflow.contacts.timeline import NOWHERE
from rayflow.errors import ConflictError, NotFoundError, QueryError
from rayflow.names import fold
from rayflow.record.state import State
from rayflow.store import changes
from rayflow.store.changes import Entry

MOST_REASSIGNED = 50_000


def naming(state: State, room: str, name: str) -> changes.NameRoom:
    change = changes.NameRoom.of(room=room_id(state, room), name=name)
    _check_name(state, change.name, state.rooms.find(room))
    return change


def merging(state: State, rooms: Sequence[str]) -> changes.MergeRooms:
    if len(ids := list(dict.fromkeys(room_id(state, room) for room in rooms))) < 2:
        raise QueryError("Give two or more different rooms.")
    return changes.MergeRooms(rooms=ids)


def splitting(state: State, room: str, places: Sequence[str], name: str | None) -> changes.SplitRoom:
    v, rooms = state.timeline.visits, state.rooms
    own = np.unique(v.place[(v.room == (number := rooms.find(room))) & (v.place != NOWHERE)]).tolist()
    numbers, chosen = {f"place-{place + 1}": place for place in own}, {fold(place) for place in places}
    if strangers := sorted(chosen - numbers.keys()):
        raise NotFoundError(
            f"{rooms.labels[number]} has no {strangers[0]!r}. `rayflow export places` lists its places."
        )
    if not 0 < len(chosen) < len(own):
        raise QueryError("Give some of the room's places, and not all of them.")
    moved, new_room = sorted(numbers[place] for place in chosen), f"room-s{secrets.token_hex(4)}"
    change = changes.SplitRoom.of(room=room_id(state, room), places=moved, new_room=new_room, name=name)
    if change.name:
        _check_name(state, change.name, None)
    return change


def reassigning(state: State, person: str, room: str, start: str | date, end: str | date | None) -> changes.Reassign:
    t, (first, last) = state.timeline, state.site.period(Period.of(start=start, end=end))
    if not start:
        raise QueryError("Give the time of the visit.")
    rows, v = t.rows_of(t.number(person), first, last if end else first + 1), t.visits
    if end:
        inside = np.minimum(v.end[rows], last) - np.maximum(v.start[rows], first)
        rows = rows[2 * inside >= v.end[rows] - v.start[rows]]
    if not 0 < len(rows) <= MOST_REASSIGNED:
        raise QueryError(
            f"{len(rows)} of {person}'s visits lie mostly in that time. "
            f"From 1 to {MOST_REASSIGNED} can be moved at once. `rayflow export visits` lists them."
        )
    visits = {
        t.sources[each].key: v.position[rows[v.source[rows] == each]].tolist() for each in np.unique(v.source[rows])
    }
    files = state.recordings.select(["fingerprint", "opening"]).drop_null().to_pylist()
    openings = {each["fingerprint"]: each["opening"] for each in files if each["fingerprint"] in visits}
    return changes.Reassign(room=room_id(state, room), visits=visits, openings=openings)


def undoing(state: State, change: str) -> changes.Undo:
    target = entry(state, change).change
    if change in state.log.undone:
        raise ConflictError(f"Change {change} has been undone already.")
    if isinstance(target, changes.Erase | changes.SetRetention | changes.Undo):
        raise ConflictError(f"A change of the kind {target.kind!r} can't be undone.")
    if isinstance(target, changes.SplitRoom):
        mentions = (each for each in state.log.entries if target.new_room in each.change.model_dump_json())
        if later := [each.id for each in mentions if each.id != change and each.id not in state.log.undone]:
            raise ConflictError(
                f"Later changes refer to the room that this one made. Undo them first: {', '.join(later)}."
            )
    return changes.Undo(change=change)


def entry(state: State, change: str) -> Entry:
    if found := next((each for each in state.log.entries if each.id == change), None):
        return found
    raise NotFoundError(f"There is no change {change!r}. `rayflow changes` lists them.")


def room_id(state: State, room: str) -> str:
    return state.rooms.all[state.rooms.find(room)].id


def _check_name(state: State, name: str, room: int | None) -> None:
    other = state.rooms.get(name)
    if other is None and re.fullmatch(r"room-\d+", fold(name)):
        raise ConflictError(f"{name} looks like a room's id. Choose another name.")
    if other is None or other == room:
        return
    holder = state.rooms.all[other]
    if fold(name) in (fold(holder.label), holder.id) and (
        holder.on_map or (room is not None and not state.rooms.all[room].on_map)
    ):
        raise ConflictError(f"{holder.id} is already called {name}. If they are one room, merge them.")
