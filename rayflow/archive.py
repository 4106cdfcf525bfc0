"""Read a store. The command line and the service answer through this class too."""

from datetime import datetime
from typing import TYPE_CHECKING

import pyarrow as pa

from rayflow.contacts import timeline, usage
from rayflow.contacts.question import DEFAULT_LINGER_MINUTES, Question
from rayflow.contacts.trace import Answer, trace
from rayflow.evaluation.annotate import annotate
from rayflow.evaluation.score import Evaluation, evaluate
from rayflow.folders import Location
from rayflow.sheets import read_stays
from rayflow.store.store import Store
from rayflow.store.tables import Snapshot

if TYPE_CHECKING:
    import networkx as nx


class Archive:
    """One snapshot of a store, in memory. Open the store again to see later runs."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._timeline = timeline.Timeline(snapshot)

    @classmethod
    def open(cls, store: Location) -> "Archive":
        return cls(Store.open(store).newest(timeline.NEEDS))

    def contacts(
        self,
        case: str,
        *,
        start: datetime | str | None = None,
        end: datetime | str | None = None,
        linger_minutes: float = DEFAULT_LINGER_MINUTES,
    ) -> Answer:
        """Who shared a room with `case`, or came into one soon after. `start` and `end` clip the case's visits."""
        return trace(self._timeline, Question.of(case, start, end, linger_minutes))

    def evaluate(self, labels: Location) -> Evaluation:
        """Score the visits against a CSV of where people really were: person, start, end, room."""
        return evaluate(self._timeline, read_stays(labels))

    def annotate(self, actions: Location) -> pa.Table:
        """Draft labels by snapping stays to the actions of an EPIC-KITCHENS CSV: person, start, end, room, objects."""
        return annotate(self.visits(), actions)

    def visits(self) -> pa.Table:
        """person, start, end, place, room, seconds, path, offset, confidence, rivals"""
        return self._timeline.table()

    def recordings(self) -> pa.Table:
        """path, person, status, start, seconds, clock, reason, fingerprint"""
        return self._timeline.recordings.drop_columns("opening")

    def time_per_place(self) -> pa.Table:
        """person, room, place, visits, seconds"""
        return usage.time_per_place(self._timeline)

    def transitions(self) -> pa.Table:
        """source, target, source_room, target_room, count"""
        return usage.transitions(self._timeline)

    def map(self) -> usage.Map:
        """Rooms, places and transitions as plain data."""
        return usage.building_map(self._timeline)

    def graph(self) -> "nx.DiGraph[str]":
        """Places as nodes (room, visits, seconds, people) and transitions as edges (count)."""
        return usage.to_networkx(self.map())
