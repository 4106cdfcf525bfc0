"""Ask a store questions. The command line and the service answer through this class too."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from typing_extensions import TypedDict

from rayflow import times
from rayflow.contacts import holdings, occupancy, profiles, review, usage, whereabouts
from rayflow.contacts.answer import Answer
from rayflow.contacts.chain import Onward
from rayflow.contacts.common import Common, in_common
from rayflow.contacts.export import Format
from rayflow.contacts.glimpses import Glimpse, glimpses
from rayflow.contacts.handling import Handled, handled
from rayflow.contacts.profiles import Scene
from rayflow.contacts.question import (
    ChainQuestion,
    CommonQuestion,
    ExportQuestion,
    FileQuestion,
    OccupancyQuestion,
    Period,
    ProfileQuestion,
    Question,
    Terms,
    TouchQuestion,
)
from rayflow.errors import NotFoundError, QueryError
from rayflow.evaluation.annotate import annotate
from rayflow.evaluation.score import Evaluation, evaluate
from rayflow.folders import Location
from rayflow.folders.disk import create_private
from rayflow.footage import catalogue
from rayflow.footage.recording import IN_THE_MAP, Recording
from rayflow.names import fold
from rayflow.record import exports
from rayflow.record.preview import Preview
from rayflow.record.saved import SavedAnswers
from rayflow.record.state import State
from rayflow.sheets.stays import read_stays
from rayflow.store import shelves
from rayflow.store.audit import Auditor
from rayflow.store.rules import Rule
from rayflow.store.store import Store

if TYPE_CHECKING:
    import networkx as nx


class Outline(TypedDict):
    first: str | None  # the moments that the visits run from and to
    last: str | None
    people: list[str]
    rooms: list[str]
    rules: dict[str, Rule]
    enriched: bool  # whether `enrich` has been run


class Archive:
    """A store at one moment, in memory. Open it again to see later runs and changes. Each question is audited.

    Keyword arguments are the fields of the question that each method names, as in docs/questions.md.
    """

    def __init__(self, state: State, auditor: Auditor, zone: tzinfo | None = None) -> None:
        """`zone` is assumed if the site has none."""
        self._state, self._timeline, self._auditor = state, state.timeline, auditor
        self.version, self._site = state.version, state.site._replace(zone=state.site.zone or zone)
        self.saved = SavedAnswers(state, auditor)
        self.preview = Preview(state, auditor)

    @classmethod
    def open(cls, store: Location) -> "Archive":
        opened = Store.open(store)
        return cls(State(opened), Auditor(opened))

    def contacts(self, case: str | None = None, **question: object) -> Answer:
        """Who shared a room with a case, or came into one soon after; or who was in a `room`. See `Question`."""
        with self._asking("contacts", [case]) as details:
            return self._answer(Question.of(case=case, **question), details)

    def chain(self, case: str | None = None, **question: object) -> Onward:
        """Whom an infection could have reached, hop by hop. See `ChainQuestion`."""
        with self._asking("chain", [case]) as details:
            return self._chain(ChainQuestion.of(case=case, **question), details)

    def common(self, cases: Iterable[str], *, page: int | None = None, **question: object) -> Common:
        """The rooms and people that several cases share. See `CommonQuestion`."""
        asked = CommonQuestion.of(cases=cases, **question)
        with self._asking("common", asked.cases) as details:
            if len(distinct := {fold(case): case for case in asked.cases}.values()) < 2:
                raise QueryError("Give two or more different cases.")
            both_ways = (
                [
                    self._answer(Question.of(**asked.model_dump(exclude={"cases"}), case=case, backward=back), details)
                    for back in (False, True)
                ]
                for case in distinct
            )
            return in_common(((forward, backward) for forward, backward in both_ways), page)

    def touches(self, case: str, **question: object) -> Handled:
        """Who handled the same things after a case. See `TouchQuestion`."""
        with self._asking("touches", [case]) as details:
            terms = TouchQuestion.of(case=case, **question).terms(self._site)
            details |= terms.for_audit()
            return handled(self._state.happenings, terms, self._site.zone)

    def profiles(self, **question: object) -> pa.Table:
        """function, room, place, thing, touches, seconds, people. See `ProfileQuestion`."""
        with self._asking("profiles"):
            asked, rooms = ProfileQuestion.of(**question), self._state.rooms
            found = profiles.profiles(self._state.happenings)
            return profiles.narrowed(found, asked.room and rooms.labels[rooms.find(asked.room)], asked.like)

    def scenes(self) -> list[Scene]:
        """Each room's kind of area, and a name for it if it has none."""
        with self._asking("scenes"):
            return profiles.scenes(self._state.happenings)

    def occupancy(self, **question: object) -> pa.Table:
        """room, start, end, people, peak, person_seconds, pair_seconds. See `OccupancyQuestion`."""
        with self._asking("occupancy") as details:
            asked, rooms = OccupancyQuestion.of(**question), self._state.rooms
            (start, end), step = self._period(asked, details), asked.step_minutes * times.MINUTE
            zone = self._site.zone or UTC
            offset = (datetime.fromtimestamp(start / 1000, zone).utcoffset() or timedelta()) // times.MILLISECOND
            chosen = [rooms.find(asked.room)] if asked.room else range(len(rooms.all))
            return occupancy.occupancy(
                self._timeline, chosen, start if asked.start else start - (start + offset) % step, end, step
            )

    def hot_spots(self, **period: object) -> pa.Table:
        """room, people, peak, person_seconds, pair_seconds: the most shared first. See `Period`."""
        with self._asking("hot spots") as details:
            return occupancy.hot_spots(self._timeline, *self._period(Period.of(**period), details))

    def table(self, what: exports.What, **question: object) -> pa.Table:
        """Any export, as a table. See `ExportQuestion`."""
        with self._exporting(what, question) as export:
            return export.table(what)

    def export(
        self,
        what: exports.What,
        file: BinaryIO | Path,
        form: Format = "csv",
        *,
        most_rows: int | None = None,
        **question: object,
    ) -> list[str]:
        """Returns the warnings that go with the file."""
        with self._exporting(what, question, most_rows, format=form) as export:
            write = export.writer(what, form)
        with create_private(file) if isinstance(file, Path) else nullcontext(file) as opened:  # now that it is audited
            write(opened)
        return export.caveats(what)

    def visits(self) -> pa.Table:
        return self.table("visits")

    def recordings(self) -> pa.Table:
        return self.table("recordings")

    def graph(self) -> "nx.DiGraph[str]":
        """Places as nodes (room, visits, seconds, people) and transitions as edges (count)."""
        with self._exporting("graph", {}) as export:
            return cast("nx.DiGraph[str]", export.graph("graph"))

    def map(self, room: str | None = None) -> usage.Map:
        """Rooms, places and transitions as plain data: all, or those within one room."""
        with self._asking("map"):
            return usage.building_map(self._timeline, self._state.rooms.find(room) if room else None)

    def building(self) -> usage.Building:
        """Rooms, and the busiest passages between them."""
        with self._asking("building"):
            return usage.building(self._timeline)

    def stays(self, person: str, **period: object) -> list[whereabouts.Stay]:
        """The rooms that one person was in. See `Period`."""
        with self._asking("stays", [person]) as details:
            t, (start, end) = self._timeline, self._period(Period.of(**period), details)
            return whereabouts.stays(t, t.number(person), start, end, self._site.zone)

    def headcounts(self, **period: object) -> whereabouts.Headcounts:
        """How many people each room held, at up to 300 moments. See `Period`."""
        with self._asking("headcounts") as details:
            start, end = self._period(Period.of(**period), details)
            return whereabouts.headcounts(self._timeline, start, end, self._site.zone)

    def coverage(self, **period: object) -> holdings.Days:
        """The known seconds of each person on each day. See `Period`."""
        with self._asking("coverage") as details:
            return holdings.days(self._timeline, *self._period(Period.of(**period), details), self._site.zone)

    def files(self, page: int | None = None, **question: object) -> holdings.Files:
        """The recordings, with those that need attention first. See `FileQuestion`."""
        with self._asking("files"):
            asked = FileQuestion.of(**question)
            return holdings.files(self._timeline, asked, page, self.version, self._site.zone)

    def review(self) -> list[review.Doubt]:
        """The rooms that a curator should look at, the most pressing first."""
        with self._asking("review"):
            return review.queue(self._timeline)

    def glimpse(self, place: str, number: int) -> tuple[Recording, Glimpse]:
        """Where in the footage one of a place's pictures is, counting from 1. It is audited as seen."""
        wearers: list[str | None] = []
        with self._asking("picture", wearers) as details:
            details |= {"place": fold(place) if re.fullmatch(r"place-\d+", fold(place)) else None, "number": number}
            if not 1 <= number <= len(found := glimpses(self._timeline, place)):
                raise NotFoundError(f"There is no picture {number} of this place. It has {len(found)}.")
            wearers.append((glimpse := found[number - 1]).person)
            own = (pc.field("fingerprint") == glimpse.fingerprint) & pc.field("status").isin(IN_THE_MAP)
            return catalogue.from_table(self._state.recordings.filter(own))[0], glimpse

    def outline(self) -> Outline:
        """What a question can be about."""
        t, zone = self._timeline, self._site.zone
        first, last = (times.written(moment, zone) if t.span[1] else None for moment in (t.span[0], t.span[1] - 1))
        rooms = sorted(room.label for room in t.rooms.all if room.into is None)
        enriched = self._state.store.folder.has(shelves.SETTINGS)
        return Outline(first=first, last=last, people=self.people(), rooms=rooms, rules=self.rules(), enriched=enriched)

    def people(self) -> list[str]:
        with self._asking("people"):
            return list(self._timeline.people)

    def size(self) -> dict[str, int]:
        """How many people, visits, places and rooms there are."""
        v = self._timeline.visits
        people, places, rooms = (
            int(np.count_nonzero(np.bincount(each))) for each in (v.person, v.place[v.place >= 0], v.room)
        )
        return {"people": people, "visits": len(v.person), "places": places, "rooms": rooms}

    def rules(self) -> dict[str, Rule]:
        return dict(self._site.rules)

    def evaluate(self, labels: Location) -> Evaluation:
        """Score the visits against a CSV of where people really were: person, start, end, room."""
        with self._asking("evaluate"):
            return evaluate(self._timeline, read_stays(labels, self._site.zone))

    def annotate(self, actions: Location) -> pa.Table:
        """Draft labels by snapping stays to the actions of an EPIC-KITCHENS CSV: person, start, end, room, objects."""
        return annotate(self.visits(), actions)

    def _answer(self, question: Question, details: dict[str, Any]) -> Answer:
        site = self._site
        terms = Terms.asked(question, site)
        details |= terms.for_audit()
        return Answer(
            self._timeline, terms, site.zone, self.version, self._auditor.note, lambda: self._state.happenings
        )

    def _chain(self, question: ChainQuestion, details: dict[str, Any]) -> Onward:
        answer, site = self._answer(question, details), self._site
        latent = answer.terms.rule.latent_hours if question.latent_hours is None else question.latent_hours
        until = site.moment(question.until, whole_day=True) if question.until else times.LAST
        details |= {"hops": question.hops, "latent_hours": latent}
        return Onward(answer, question.hops, round(latent * times.HOUR), until)

    def _period(self, asked: Period, details: dict[str, Any]) -> tuple[int, int]:
        """An open end is that of the record."""
        (start, end), (first, last) = self._site.period(asked), self._timeline.span
        start, end = start if asked.start else first, end if asked.end else last
        details |= {"from": times.written(start), "to": times.written(end)}
        return start, max(start, end)

    @contextmanager
    def _exporting(
        self, what: str, question: dict[str, Any], most_rows: int | None = None, **details: str
    ) -> Iterator[exports.Export]:
        asked = ExportQuestion.of(**question)
        with self._asking("export", [asked.case]) as noted:
            exports.check(what, asked)
            noted |= {"what": what, **details}
            period = self._period(asked, noted) if asked.start or asked.end else (0, times.LAST)
            yield exports.Export(self._state, self._site, asked, period, lambda: self._chain(asked, noted), most_rows)

    @contextmanager
    def _asking(self, action: str, people: Iterable[str | None] = ()) -> Iterator[dict[str, Any]]:
        details: dict[str, Any] = {}
        try:
            yield details
        except Exception:
            self._auditor.note(action, people, **details, refused=True)
            raise
        self._auditor.note(action, people, **details)
