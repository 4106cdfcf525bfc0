"""Who was where, by the wall clock: stored visits joined with the map and with their recordings' clocks."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rayflow.contacts.intervals import SPAN_BITS, trim_overlaps
from rayflow.footage.recording import IN_THE_MAP
from rayflow.store.tables import TIME, Snapshot

NEEDS = ("recordings", "visits", "map", "rooms")


class Timeline:
    """Visits as arrays, by person and then by time. Times are milliseconds since 1970."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.recordings = snapshot.recordings
        self.people: list[str] = sorted(self.recordings["person"].drop_null().unique().to_pylist())
        used = self.recordings.filter(pc.field("status").isin(IN_THE_MAP))
        index = pc.index_in(snapshot.visits["fingerprint"], used["fingerprint"])
        visits, mapped = snapshot.visits.filter(index.is_valid()), snapshot.map.filter(index.is_valid())
        recording, room = index.drop_null().to_numpy(), mapped["room"].to_numpy()

        person = pc.index_in(used["person"], pa.array(self.people, pa.string())).to_numpy().astype(np.int64)[recording]
        clock = used["start"].cast(pa.int64()).to_numpy()[recording]
        start, end = (
            clock + np.rint(visits[edge].to_numpy() * 1000).astype(np.int64) for edge in ("start_offset", "end_offset")
        )

        # A short look at a bare wall between two visits to one room was in that room too.
        bridged = np.flatnonzero(visits["follows"].to_numpy()[1:] & (room[1:] == room[:-1]))
        end[bridged] = start[bridged + 1]

        # Where two of a person's recordings overlap, the visit that began first has the time.
        order = np.lexsort((start, person))
        lane = person[order] << SPAN_BITS
        start, end = (edge - lane for edge in trim_overlaps(start[order] + lane, end[order] + lane))
        order, self.start, self.end = order[start < end], start[start < end], end[start < end]

        self.person, self.place, self.room = person[order], mapped["place"].to_numpy()[order], room[order]
        self.confidence, self.rivals = mapped["confidence"].to_numpy()[order], mapped["rivals"].take(order)
        self.follows = visits["follows"].to_numpy()[order] & (np.diff(order, prepend=-2) == 1)
        self._room_names = snapshot.rooms["name"]
        self._paths, self._recording, self._clock = used["path"], recording[order], clock[order]

    def table(self) -> pa.Table:
        return pa.table(
            {
                "person": pa.array(self.people, pa.string()).take(self.person),
                "start": pa.array(self.start, TIME),
                "end": pa.array(self.end, TIME),
                "place": self.names("place", self.place),
                "room": self.names("room", self.room),
                "seconds": (self.end - self.start) / 1000,
                "path": self._paths.take(self._recording),
                "offset": (self.start - self._clock) / 1000,
                "confidence": self.confidence,
                "rivals": self._rival_names(),
            }
        )

    def names(self, level: str, numbers: NDArray[np.int64]) -> pa.Array:
        """What users see of rooms and places: `place-1` is number 0."""
        if level == "room":
            return self._room_names.take(numbers).combine_chunks()
        return pc.binary_join_element_wise(level, pa.array(numbers + 1).cast(pa.string()), "-")

    def _rival_names(self) -> pa.Array:
        rivals = self.rivals.combine_chunks()
        return pa.ListArray.from_arrays(rivals.offsets, self.names("room", rivals.values.to_numpy()))
