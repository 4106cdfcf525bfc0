"""Merge the map again, with today's corrections."""

from rayflow.store import erasure
from rayflow.store.changes import Log
from rayflow.store.policy import Policy
from rayflow.store.store import Store


def remerge(store: Store) -> None:
    """Needs no model and decodes nothing."""
    from rayflow.places.merge import merge

    erasure.sweep_if_due(store, Policy.read(store))
    store.revise(lambda snapshot: merge(snapshot, Log.read(store)))
