"""Keep the list of recordings up to date as files come, move, grow and go."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa

from rayflow.footage.recording import IN_THE_MAP, Recording, Status
from rayflow.store.tables import RECORDINGS

ASSESSED = ("start_offset", "end_offset", "still")  # the columns of a graph that `assess` needs
READABLE = (*IN_THE_MAP, Status.HELD)
SHORTEST_CHAPTER_SECONDS = 60  # below which two files of one start and length are copies, or two lenses
UNDECODED_SECONDS = 2.0  # that a whole recording may lack: a late first frame, or sound that outlasts the picture


def from_table(table: pa.Table) -> list[Recording]:
    return [Recording(**{**row, "status": Status(row["status"])}) for row in table.to_pylist()]


def to_table(recordings: Iterable[Recording]) -> pa.Table:
    return pa.Table.from_pylist([vars(recording) for recording in recordings], RECORDINGS)


def reconcile(old: list[Recording], found: list[Recording]) -> list[Recording]:
    """The catalogue after a run. Footage is often deleted once it is in, so a file that has gone keeps its entry."""
    found = mark_duplicates(old, found)
    here = {each.content for each in found if each.status in READABLE}
    photos = _Photos(found)
    openings = {(each.person, each.opening) for each in found if each.opening and each.status in IN_THE_MAP}
    at_path = defaultdict(list)
    for each in found:
        at_path[each.path].append(each)

    def stays(each: Recording) -> bool:
        if each.status in (Status.IGNORED, Status.DUPLICATE) or each.content in here:
            return False
        if photos.has_all_of(each):
            return False
        if each.status in IN_THE_MAP:
            return not any(_replaces(new, each) for new in at_path[each.path])
        was_a_folder = each.path.endswith("/")
        return not (was_a_folder or at_path[each.path] or (each.person, each.opening) in openings)

    kept = filter(stays, old)
    return sorted([*kept, *found], key=lambda each: (each.path, str(each.start), each.status, str(each.fingerprint)))


def mark_duplicates(old: list[Recording], found: list[Recording]) -> list[Recording]:
    """Of files with one content, one with a time counts: that which is in the map already, or else the first."""
    established = {(each.path, each.content) for each in old if each.status in IN_THE_MAP}
    originals: dict[str | None, Recording] = {}
    for each in sorted(
        found, key=lambda each: (each.status == Status.HELD, (each.path, each.content) not in established)
    ):
        if each.status in READABLE:
            originals.setdefault(each.content, each)

    def marked(each: Recording) -> Recording:
        if each.status not in READABLE or (original := originals[each.content]).path == each.path:
            return each
        doubt = "" if original.person == each.person else f", so it counts for {original.person} alone"
        return each.marked(Status.DUPLICATE, f"the same content as {original.path}{doubt}")

    return [marked(each) for each in found]


def assess(recording: Recording, graph: pa.Table) -> Recording:
    """Compare what was decoded with what the header promised."""
    starts, ends = graph["start_offset"].to_numpy(), graph["end_offset"].to_numpy()
    promised, reel = recording.seconds or 0, recording.reel
    seconds = float(ends[-1]) if reel.sequential and promised > ends[-1] + reel.step else max(promised, float(ends[-1]))
    still = float((ends - starts)[graph["still"].to_numpy()].sum())
    recording = replace(recording, seconds=promised if reel.end < promised else seconds, still_seconds=still)
    length = min(seconds, reel.end) - reel.start
    if (missing := length - (ends - starts).sum()) > UNDECODED_SECONDS * (1 if reel.photos else reel.step):
        return recording.marked(Status.PARTIAL, f"{missing:.0f} of its {length:.0f} seconds have no readable picture")
    if still:
        return recording.marked(
            Status.OK, f"the camera lay still for {still / 60:.0f} minutes, so that time is in doubt"
        )
    return recording


def hold_shared_starts(old: list[Recording], found: list[Recording]) -> list[Recording]:
    """No camera starts two recordings at one instant. Those that split a recording give each part the first's time."""
    established = {each.fingerprint for each in old if each.status in IN_THE_MAP}
    firsts: dict[object, Recording] = {}
    for each in sorted(found, key=lambda each: each.fingerprint not in established):
        if each.status in IN_THE_MAP and not each.reel.photos:
            firsts.setdefault((each.folder, each.start), each)

    def checked(each: Recording) -> Recording:
        if each.status not in IN_THE_MAP or each.reel.photos or each.clock == "override":
            return each
        first = firsts[each.folder, each.start]
        lengths = first.seconds or 0, each.seconds or 0
        is_copy = first.opening == each.opening or min(lengths) + 1 > max(lengths) < SHORTEST_CHAPTER_SECONDS
        if is_copy or (each.clock == "name" and (each.clock_uncertainty or 0) >= 60):
            return each
        return each.marked(
            Status.HELD,
            f"it has the same start as {first.path}, as a later chapter of it would. Give its `start` in a site file",
        )

    return [checked(each) for each in found]


def reassignments(old: list[Recording], found: list[Recording]) -> list[tuple[Recording, Recording]]:
    """Recordings in the map that are now in another person's folder, as they were and as they are."""
    before = {each.fingerprint: each for each in old if each.status in IN_THE_MAP}
    now = (each for each in mark_duplicates(old, found) if each.status in IN_THE_MAP and each.fingerprint in before)
    return [(before[each.fingerprint], each) for each in now if before[each.fingerprint].person != each.person]


def _replaces(new: Recording, old: Recording) -> bool:
    """Cameras reuse file names, so what is in the map yields only to a whole copy of the same recording."""
    same = new.start == old.start or new.opening == old.opening
    return same and new.status == Status.OK and (new.seconds or 0) >= (old.seconds or 0) - UNDECODED_SECONDS


class _Photos:
    """Those that a run has found, to tell whether an older entry is only some of them, cut up or timed otherwise."""

    def __init__(self, found: list[Recording]) -> None:
        self._where: dict[str | None, tuple[str, float]] = {}
        self._moments = defaultdict[str, list[float]](list)
        for each in found:
            start = each.start.timestamp() if each.start else 0
            photos: list[tuple[str | None, float]] = [(photo.content, photo.offset) for photo in each.reel.photos]
            for content, offset in photos or [(each.content, 0)] * (each.status == Status.HELD):
                self._where[content] = each.folder, start + offset
                self._moments[each.folder].append(start + offset)
        for moments in self._moments.values():
            moments.sort()

    def has_all_of(self, old: Recording) -> bool:
        if not (where := self._where.get(old.opening or old.content)):
            return False
        moments, first = self._moments[where[0]], where[1]
        return bisect_right(moments, first + (old.seconds or 0)) - bisect_left(moments, first) >= old.files
