"""Keep the list of recordings up to date as files come, move, grow and go."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa

from rayflow.footage.recording import IN_THE_MAP, Recording, Status
from rayflow.store.tables import RECORDINGS

READABLE = (*IN_THE_MAP, Status.HELD)
UNDECODED_SECONDS = 2.0  # that a whole recording may lack: a late first frame, or sound that outlasts the picture


def from_table(table: pa.Table) -> list[Recording]:
    return [Recording(**{**row, "status": Status(row["status"])}) for row in table.to_pylist()]


def to_table(recordings: Iterable[Recording]) -> pa.Table:
    return pa.Table.from_pylist([vars(recording) for recording in recordings], RECORDINGS)


def reconcile(old: list[Recording], found: list[Recording]) -> list[Recording]:
    """The catalogue after a run. Footage is often deleted once it is in, so a file that has gone keeps its entry."""
    found = mark_duplicates(old, found)
    here = {each.content for each in found if each.status in READABLE}
    photos = {photo.content for each in found for photo in each.reel.photos} | here
    in_folder = Counter[str]()
    for each in found:
        in_folder[_folder(each)] += each.files
    openings = {(each.person, each.opening) for each in found if each.opening and each.status in IN_THE_MAP}
    at_path = defaultdict(list)
    for each in found:
        at_path[each.path].append(each)

    def stays(each: Recording) -> bool:
        if each.status in (Status.IGNORED, Status.DUPLICATE) or each.content in here:
            return False
        if each.opening in photos and in_folder[_folder(each)] >= each.files:  # a series that is now cut up otherwise
            return False
        if each.status in IN_THE_MAP:
            return not any(_replaces(new, each) for new in at_path[each.path])
        if each.content in photos:
            return False
        was_a_folder = each.path.endswith("/")
        return not (was_a_folder or at_path[each.path] or (each.person, each.opening) in openings)

    kept = filter(stays, old)
    return sorted([*kept, *found], key=lambda each: (each.path, str(each.start), each.status, str(each.fingerprint)))


def mark_duplicates(old: list[Recording], found: list[Recording]) -> list[Recording]:
    """Of files with one content, one with a time counts: that which is in the map already, or else the first."""
    established = {(each.path, each.fingerprint) for each in old if each.status in IN_THE_MAP}
    originals: dict[str | None, Recording] = {}
    for each in sorted(
        found, key=lambda each: (each.status == Status.HELD, (each.path, each.fingerprint) not in established)
    ):
        if each.status in READABLE:
            originals.setdefault(each.fingerprint, each)

    def marked(each: Recording) -> Recording:
        if each.status not in READABLE or (original := originals[each.fingerprint]) is each:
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
            firsts.setdefault((_folder(each), each.start), each)

    def checked(each: Recording) -> Recording:
        if each.status not in IN_THE_MAP or each.reel.photos or each.clock == "override":
            return each
        if (first := firsts[_folder(each), each.start]).opening == each.opening:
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


def _folder(recording: Recording) -> str:
    return recording.path.rpartition("/")[0]
