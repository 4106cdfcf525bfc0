"""Saved answers: each is a JSON document, and the visits that it was worked out from."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from rayflow.errors import NotFoundError
from rayflow.store.parquet import get_table, put_table
from rayflow.store.store import Store
from rayflow.store.tables import SAVED_VISITS

Document = dict[str, Any]
REMOVED = "(removed)"  # in place of a name
NAMING = ("person", "case")  # the fields of a document, at any depth, that hold a person's name


def ids(store: Store) -> list[str]:
    """Oldest first."""
    return [name for name in store.folder.names("answers") if store.folder.has(f"answers/{name}/visits.parquet")]


def read(store: Store, answer: str) -> Document:
    if not re.fullmatch(r"[0-9a-f-]{1,40}", answer) or not store.folder.has(f"answers/{answer}/visits.parquet"):
        raise NotFoundError(f"There is no saved answer {answer!r}.")
    return document(store, answer)


def document(store: Store, answer: str) -> Document:
    """Even of an answer whose saving has not finished. Empty if it has not begun."""
    name = f"answers/{answer}/answer.json"
    return dict(json.loads(store.folder.get(name))) if store.folder.has(name) else {}


def visits(store: Store, answer: str) -> pa.Table:
    return get_table(store.folder, f"answers/{answer}/visits.parquet", SAVED_VISITS)


def write(store: Store, answer: str, document: Document, its_visits: pa.Table | None) -> None:
    """The document goes first, so that a sweep which is cut short leaves visits to show what it has yet to do."""
    store.folder.put(f"answers/{answer}/answer.json", json.dumps(document).encode())
    if its_visits is not None:
        put_table(store.folder, f"answers/{answer}/visits.parquet", its_visits)


def renamed(part: Any, rename: Callable[[str], str]) -> Any:
    if isinstance(part, dict):
        return {
            key: rename(value) if key in NAMING and isinstance(value, str) else renamed(value, rename)
            for key, value in part.items()
        }
    return [renamed(each, rename) for each in part] if isinstance(part, list) else part


def names(part: Any) -> Iterator[str]:
    for key, value in part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ():
        yield from [value] if key in NAMING and isinstance(value, str) else names(value)
