"""An answer as it was given, with the visits to work it out again, and how today's differs."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from typing_extensions import TypedDict

from rayflow.contacts.answer import STANDINGS, Answer, Contact, Ranking, Standing
from rayflow.contacts.assessment import CaseCoverage, Gap
from rayflow.contacts.intervals import Presence
from rayflow.contacts.timeline import NOWHERE, Source, Timeline, Visits, doubts
from rayflow.names import fold
from rayflow.store.answers import REMOVED
from rayflow.store.changes import Log
from rayflow.store.rooms import Rooms
from rayflow.store.tables import EMPTY, ROOMS

FIGURES = ("direct_seconds", "after_seconds", "counted_seconds", "uncertain", "uncertain_seconds", "possible_seconds")


class Saved(TypedDict):
    id: str
    saved: str
    as_of: str  # when the record was read, which for a program that kept it open may be much earlier
    whole: bool  # false once an erasure or the retention period has taken some of its visits
    terms: dict[str, Any]
    rooms: list[dict[str, Any]]  # the id, name and privacy of each, as they were
    answer: Ranking
    not_assessed: list[Gap]


class Entry(Contact):
    standing: Standing


class Difference(TypedDict):
    person: str
    then: Entry | None
    now: Entry | None


class Comparison(TypedDict):
    id: str
    saved: str
    same: bool
    added: list[Difference]  # are contacts now, and were not
    removed: list[Difference]  # were contacts, and are not now
    changed: list[Difference]  # the rest whose standing or figures differ
    names_removed: int  # entries that can't be compared, because of an erasure or the retention period
    coverage_then: CaseCoverage
    coverage_now: CaseCoverage
    not_assessed_then: int
    not_assessed_now: int


def keep(answer: Answer, name: str, as_of: datetime) -> tuple[Saved, pa.Table]:
    """The document, and the visits that took part: the case's, and others' in those rooms at those times."""
    t, e = answer.timeline, answer.exposure
    v, stays, linger = t.visits, e.stays, e.linger[e.stays.room]
    start, end = (stays.start - linger, stays.end) if answer.terms.backward else (stays.start, stays.end + linger)
    near = Presence(stays.room, np.maximum(start, 0), end)
    rows = np.flatnonzero((v.end > start.min(initial=answer.terms.end)) & (v.start < end.max(initial=0)))
    rows = rows[e.worst.total[v.person[rows]] > 0]
    took_part = near.during(v.room[rows], v.start[rows], v.end[rows]) > 0
    at, rival = t.rivals_of(v.doubt[rows])
    took_part[at[near.during(rival, v.start[rows[at]], v.end[rows[at]]) > 0]] = True
    visits = t.table(rows := np.union1d(rows[took_part], e.rows))
    # A sheet's name may hold a person's, where an erasure would not find it. The log of changes has its id.
    path = pa.array([f"sheet {each.key}" if each.start is None else each.path for each in t.sources], pa.string())
    path, rivals = path.take(v.source[rows]), (t.choices[each] for each in np.unique(v.doubt[rows]))
    rooms = [t.rooms.all[each] for each in sorted({*v.room[rows], *stays.room}.union(*rivals))]
    document = Saved(
        id=name,
        saved=datetime.now(UTC).isoformat(),
        as_of=as_of.isoformat(),
        whole=True,
        terms=answer.terms.model_dump(),
        rooms=[{"id": room.id, "name": room.label, "private": room.private} for room in rooms],
        answer=answer.summary(),
        not_assessed=answer.assessment.gaps(None, answer.version)["not_assessed"],
    )
    return document, visits.set_column(visits.column_names.index("path"), "path", path)


def restore(document: Saved, visits: pa.Table) -> Timeline:
    """The part of the timeline that a saved answer was worked out from."""
    rooms = Rooms(pa.Table.from_pylist(document["rooms"], ROOMS), Log())
    for room, kept in zip(rooms.all, document["rooms"], strict=True):
        room.private = kept["private"]
    people = sorted({*visits["person"].to_pylist(), *filter(None, [document["answer"]["case"]])})
    labels, start = pa.array(rooms.labels, pa.string()), visits["start"].cast(pa.int64()).to_numpy()
    room, rivals = pc.index_in(visits["room"], labels).to_numpy(), visits["rivals"].combine_chunks()
    rivals = pa.ListArray.from_arrays(rivals.offsets, pc.index_in(rivals.values, labels))
    doubt, choices = doubts(room, rivals, still := visits["still"].to_numpy(), range(len(labels)))
    sources, source = dict[Source, int](), []
    for row, moment in zip(
        visits.select(["path", "offset", "clock", "clock_uncertainty"]).to_pylist(), start.tolist(), strict=True
    ):
        began = None if row["offset"] is None else moment - round(row["offset"] * 1000)
        source.append(
            sources.setdefault(Source("", row["path"], began, row["clock"], row["clock_uncertainty"]), len(sources))
        )
    columns = Visits(
        person=pc.index_in(visits["person"], pa.array(people, pa.string())).to_numpy(),
        start=start,
        end=visits["end"].cast(pa.int64()).to_numpy(),
        room=room,
        place=pc.utf8_slice_codeunits(visits["place"], len("place-")).cast(pa.int32()).fill_null(NOWHERE + 1).to_numpy()
        - 1,
        confidence=visits["confidence"].to_numpy().astype(np.float32),
        doubt=doubt,
        still=still,
        source=np.array(source, np.int32),
        position=visits["line"].fill_null(0).to_numpy(),
        follows=visits["line"].is_null().to_numpy() & (np.diff(source, prepend=-1) == 0),
    )
    return Timeline(columns, people, rooms, list(sources), choices, EMPTY.recordings)


def compare(document: Saved, today: Answer) -> Comparison:
    then, now = _entries(document["answer"]), _entries(answer := today.summary())
    found: dict[str, list[Difference]] = {"added": [], "removed": [], "changed": []}
    for person in dict.fromkeys([*now, *then]):
        was, is_now = then.get(person), now.get(person)
        before, after = (each["standing"] if each else None for each in (was, is_now))
        if before != after or (was and is_now and any(was.get(name) != is_now.get(name) for name in FIGURES)):
            kind = (
                "changed"
                if before == after or "contacts" not in (before, after)
                else "added"
                if after == "contacts"
                else "removed"
            )
            found[kind].append(Difference(person=(is_now or then[person])["person"], then=was, now=is_now))
    return Comparison(
        id=document["id"],
        saved=document["saved"],
        same=not any(found.values()),
        added=found["added"],
        removed=found["removed"],
        changed=found["changed"],
        names_removed=sum(each["person"] == REMOVED for standing in STANDINGS for each in document["answer"][standing]),
        coverage_then=document["answer"]["coverage"],
        coverage_now=answer["coverage"],
        not_assessed_then=document["answer"]["counts"]["not_assessed"],
        not_assessed_now=answer["counts"]["not_assessed"],
    )


def _entries(answer: Ranking) -> dict[str, Entry]:
    contacts = ((standing, each) for standing in STANDINGS for each in answer[standing] if each["person"] != REMOVED)
    return {fold(each["person"]): Entry(**each, standing=standing) for standing, each in contacts}
