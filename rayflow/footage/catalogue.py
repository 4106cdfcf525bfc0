"""Keep the list of recordings up to date as files come, move, grow and go."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa

from rayflow.footage.recording import IN_THE_MAP, Recording, Status
from rayflow.store.tables import RECORDINGS

UNDECODED_SECONDS = 2.0  # that a whole recording may lack: a late first frame, or sound that outlasts the picture


def from_table(table: pa.Table) -> list[Recording]:
    return [Recording(**{**row, "status": Status(row["status"])}) for row in table.to_pylist()]


def to_table(recordings: Iterable[Recording]) -> pa.Table:
    return pa.Table.from_pylist([vars(recording) for recording in recordings], RECORDINGS)


def reconcile(old: list[Recording], found: list[Recording]) -> list[Recording]:
    """The catalogue after a run. Footage is often deleted once it is in, so a file that has gone keeps its entry."""
    found = mark_duplicates(old, found)
    here = {each.fingerprint for each in found if each.status in (*IN_THE_MAP, Status.HELD)}
    at_path = defaultdict(list)
    for each in found:
        at_path[each.path].append(each)
    kept = [
        each
        for each in old
        if each.status not in (Status.IGNORED, Status.DUPLICATE)
        and each.fingerprint not in here
        and not any(_supersedes(new, each) for new in at_path[each.path])
    ]
    return sorted(kept + found, key=lambda each: (each.path, str(each.start), each.status, str(each.fingerprint)))


def mark_duplicates(old: list[Recording], found: list[Recording]) -> list[Recording]:
    """Of files with one content, the one that is in the map already counts, or else the first."""
    established = {(each.path, each.fingerprint) for each in old if each.status in IN_THE_MAP}
    readable = (*IN_THE_MAP, Status.HELD)
    originals: dict[str | None, Recording] = {}
    for each in sorted(found, key=lambda each: (each.path, each.fingerprint) not in established):
        if each.status in readable:
            originals.setdefault(each.fingerprint, each)

    def marked(each: Recording) -> Recording:
        if each.status not in readable or (original := originals[each.fingerprint]) is each:
            return each
        doubt = "" if original.person == each.person else f", so it counts for {original.person} alone"
        return each.marked(Status.DUPLICATE, f"the same content as {original.path}{doubt}")

    return [marked(each) for each in found]


def assess(recording: Recording, graph: pa.Table) -> Recording:
    """Compare what was decoded with what the header promised."""
    starts, ends = graph["start_offset"].to_numpy(), graph["end_offset"].to_numpy()
    seconds = max(recording.seconds or 0, float(ends[-1]))
    recording = replace(recording, seconds=seconds)
    if (missing := seconds - (ends - starts).sum()) > UNDECODED_SECONDS:
        return recording.marked(Status.PARTIAL, f"{missing:.0f} of its {seconds:.0f} seconds have no readable picture")
    return recording


def _supersedes(new: Recording, old: Recording) -> bool:
    """Cameras reuse file names, so what is in the map yields only to as good a copy of the same recording."""
    return old.status not in IN_THE_MAP or (new.start == old.start and new.status in (Status.OK, old.status))
