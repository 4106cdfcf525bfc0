"""See whose contacts a correction would change, without making it."""

from collections.abc import Sequence

from rayflow.contacts.effect import Effect, effect
from rayflow.record import corrections
from rayflow.record.state import State
from rayflow.store.audit import Auditor
from rayflow.store.changes import Change
from rayflow.turns import step_aside


class Preview:
    """Each method takes what the `Editor`'s does, and refuses what that would."""

    def __init__(self, state: State, auditor: Auditor) -> None:
        self._state, self._auditor = state, auditor

    def name_room(self, room: str, name: str) -> Effect:
        return self._effect(corrections.naming(self._state, room, name))

    def merge_rooms(self, rooms: Sequence[str]) -> Effect:
        return self._effect(corrections.merging(self._state, rooms))

    def split_room(self, room: str, places: Sequence[str], name: str | None = None) -> Effect:
        return self._effect(corrections.splitting(self._state, room, places, name))

    def undo(self, change: str) -> Effect:
        return self._effect(corrections.undoing(self._state, change))

    def _effect(self, change: Change) -> Effect:
        step_aside()
        found = effect(self._state.timeline, self._state.supposing(change).timeline)
        self._auditor.note(f"preview: {change.kind}", sorted({pair["case"] for pair in found["pairs"]}))
        return found
