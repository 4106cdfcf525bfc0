"""Whose footage each run is decoding. An erasure can then find what a live or killed run has not yet published."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from uuid import uuid4

from rayflow.store.policy import Trace
from rayflow.store.store import Store


def write(store: Store, traces: Iterable[Trace]) -> None:
    store.folder.put(f"plans/{uuid4().hex}.json", json.dumps(list(traces)).encode())


def read(store: Store) -> Iterator[tuple[str, list[Trace]]]:
    for name in store.folder.names("plans"):
        with suppress(FileNotFoundError):
            yield f"plans/{name}", [Trace(*each) for each in json.loads(store.folder.get(f"plans/{name}"))]


def close(store: Store, published: Collection[str | None]) -> None:
    """Remove the plans of which nothing is left to publish."""
    for name, traces in read(store):
        if all(each.fingerprint in published for each in traces):
            store.folder.remove(name)
