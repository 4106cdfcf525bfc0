"""What can be exported, and what each export takes."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, BinaryIO, Literal, get_args, get_type_hints

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rayflow.contacts import network, occupancy, profiles, usage
from rayflow.contacts.chain import Onward
from rayflow.contacts.export import Format, in_zone, to_networkx, write_csv, write_graphml
from rayflow.contacts.handling import Handled, Handling, handled
from rayflow.contacts.happenings import KINDS
from rayflow.contacts.question import ExportQuestion, Site, TouchQuestion
from rayflow.errors import QueryError
from rayflow.record.state import State

if TYPE_CHECKING:
    import networkx as nx

What = Literal[
    "visits",
    "recordings",
    "rooms",
    "places",
    "graph",
    "contacts",
    "linelist",
    "edges",
    "sociopatterns",
    "activity",
    "touches",
    "profiles",
    "scenes",
]
PERIOD = {"start", "end"}
OPTIONS = {
    "visits": {*PERIOD, "case", "room"},
    "activity": {*PERIOD, "case", "room"},
    "touches": set(TouchQuestion.model_fields),
    "sociopatterns": PERIOD,
}
MOST_SOCIOPATTERNS_ROWS = 50_000_000


def check(what: str, asked: ExportQuestion) -> None:
    """An option that would be ignored is refused, lest the file be taken for what it isn't."""
    if what not in get_args(What):
        raise QueryError(f"There is no export called {what!r}. There are {', '.join(get_args(What))}.")
    given = set(asked.model_dump(exclude_defaults=True))
    if what == "contacts":
        unused = given & {"hops", "latent_hours", "until"}
    elif what in ("linelist", "edges"):
        unused = set() if asked.case or asked.room else given - PERIOD
    else:
        unused = given - OPTIONS.get(what, set())
    if unused:
        names = sorted(ExportQuestion.model_fields[name].alias or name for name in unused)
        raise QueryError(f"This export of {what} has no use for: {', '.join(names)}.")


class Export:
    def __init__(
        self,
        state: State,
        site: Site,
        asked: ExportQuestion,
        period: tuple[int, int],
        chain: Callable[[], Onward],
        most_rows: int | None,
    ) -> None:
        self._timeline, self._asked, self._period, self._most_rows = state.timeline, asked, period, most_rows
        self._state, self._site = state, site
        self._make_chain, self._of_case = chain, bool(asked.case or asked.room)

    def table(self, what: What) -> pa.Table:
        t = self._timeline
        match what:
            case "visits":
                return self._visits()
            case "recordings":
                return t.recordings.drop_columns("opening")
            case "rooms":
                return usage.rooms(t)
            case "places":
                return usage.time_per_place(t)
            case "graph":
                return usage.transitions(t)
            case "contacts":
                return self._chain.answer.table()
            case "linelist":
                return network.case_line_list(self._chain) if self._of_case else network.line_list(t, *self._period)
            case "edges":
                return network.case_edges(self._chain) if self._of_case else self._edges()
            case "activity":
                return self._activity()
            case "touches":
                return self._touches()
            case "profiles":
                return profiles.profiles(self._state.happenings)
            case "scenes":
                return _records(profiles.scenes(self._state.happenings), profiles.Scene)
            case "sociopatterns":
                pair_seconds = pc.sum(occupancy.hot_spots(t, *self._period)["pair_seconds"]).as_py() or 0
                self._limit(pair_seconds * 1000 / network.SLOT, MOST_SOCIOPATTERNS_ROWS)
                return network.sociopatterns(t, *self._period)

    def graph(self, what: What) -> "nx.Graph[str]":
        if what == "graph":
            places = usage.places(self._timeline)
            return to_networkx(places, self.table("graph").select(["source", "target", "count"]), directed=True)
        if what != "edges":
            raise QueryError(f"GraphML is for the exports `graph` and `edges`; {what} come as csv or parquet.")
        self._limit(len(edges := self.table("edges")))
        return to_networkx(self.table("linelist"), edges, directed=self._of_case)

    def writer(self, what: What, form: Format) -> Callable[[BinaryIO], None]:
        match form:
            case "graphml":
                return partial(write_graphml, self.graph(what))
            case "parquet":
                return partial(pq.write_table, self.table(what))
            case "csv":
                table = self.table(what)
                if self._of_case and what not in ("visits", "activity"):  # quarantine is counted from these dates
                    table = in_zone(table, self._site.zone)
                return partial(write_csv, table, bare=what == "sociopatterns")
        raise QueryError(f"There is no format {form!r}. There are {', '.join(get_args(Format))}.")

    def caveats(self, what: What) -> list[str]:
        """What the file of an answer can't say."""
        if what == "touches":
            return self._handled["warnings"]
        if what in ("visits", "activity") or not self._of_case:
            return []
        lacking = int(self._chain.lacking.sum())
        return self._chain.answer.heading()["warnings"] + [f"People not fully assessed: {lacking}."] * bool(lacking)

    @cached_property
    def _chain(self) -> Onward:
        return self._make_chain()

    @cached_property
    def _handled(self) -> Handled:
        asked = TouchQuestion.of(**self._asked.model_dump(include=OPTIONS["touches"], exclude_none=True))
        return handled(self._state.happenings, asked.terms(self._site), self._site.zone)

    def _touches(self) -> pa.Table:
        """With those of whom it can't be told, so that the file clears nobody by leaving them out."""
        found = self._handled
        rows = [{**each, "standing": "handled"} for each in found["handlings"]]
        rows += [{"person": each, "standing": "unwatched"} for each in found["unwatched"]]
        rows += [{"person": each, "standing": "not_assessed"} for each in found["not_assessed"]]
        table = _records(rows, Handling)
        return table.append_column("standing", pa.array([row["standing"] for row in rows], pa.string()))

    def _activity(self) -> pa.Table:
        t, happenings, asked = self._timeline, self._state.happenings, self._asked
        events = happenings.of(KINDS, *self._period, [t.number(asked.case)] if asked.case else [])
        if asked.room:
            events = events.placed()
            events = events.where(t.visits.room[events.visit] == t.rooms.find(asked.room))
        self._limit(len(events.start))
        return happenings.table(events)

    def _visits(self) -> pa.Table:
        t, (start, end) = self._timeline, self._period
        wanted = (t.visits.end > start) & (t.visits.start < end)
        if self._asked.case:
            wanted &= t.visits.person == t.number(self._asked.case)
        if self._asked.room:
            wanted &= t.visits.room == t.rooms.find(self._asked.room)
        self._limit(int(wanted.sum()))
        return t.table(np.flatnonzero(wanted))

    def _edges(self) -> pa.Table:
        visits, (start, end) = self._timeline.visits, self._period
        self._limit(int(((visits.end > start) & (visits.start < end)).sum()))
        return network.edges(self._timeline, start, end)

    def _limit(self, rows: float, most: float = np.inf) -> None:
        if rows > (most := min(most, self._most_rows or most)):
            raise QueryError(
                f"This export would go through {rows:,.0f} rows; the limit here is {most:,.0f}. Give a shorter period."
            )


def _records(rows: Sequence[Mapping[str, object]], kind: type) -> pa.Table:
    """With its columns and their types even if there are no rows."""
    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    fields = {name: types[(get_args(hint) or [hint])[0]] for name, hint in get_type_hints(kind).items()}
    return pa.Table.from_pylist(rows, pa.schema(fields))
