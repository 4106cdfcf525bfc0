"""Read the audit log with names put back, for the people and token holders that the store still knows."""

from collections.abc import Iterator
from datetime import date

from rayflow.names import fold
from rayflow.record.state import State
from rayflow.store import audit, tokens
from rayflow.store.audit import Auditor, Event


def events(state: State, auditor: Auditor, day: date | None = None, person: str | None = None) -> Iterator[Event]:
    """Newest first. An erased person's events can still be found by their name."""
    store = state.store
    auditor.note("read audit log", [person])
    people = {store.opaque(fold(name)): name for name in state.timeline.people}
    holders = {f"token:{each['id']}": f"{each['name']} (token {each['id']})" for each in tokens.holders(store).values()}
    wanted = store.opaque(fold(person)) if person else None
    for event in audit.read(store, day):
        if not wanted or wanted in event["people"]:
            names = [people.get(each, each) for each in event["people"]]
            yield {**event, "by": holders.get(event["by"], event["by"]), "people": names}
