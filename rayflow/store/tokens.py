"""Bearer tokens for the service. Each is one object, named by its hash, so the store never holds a token itself."""

import hashlib
import json
import secrets
from datetime import UTC, datetime
from enum import StrEnum
from typing import TypedDict

from rayflow.errors import StoreError
from rayflow.store.store import Store


class Role(StrEnum):
    TRACER = "tracer"
    CURATOR = "curator"
    ADMIN = "admin"


class Holder(TypedDict):
    name: str
    role: Role
    created: str


def create(store: Store, name: str, role: Role) -> str:
    token = f"rayflow_{secrets.token_urlsafe(32)}"
    holder = Holder(name=name, role=role, created=datetime.now(UTC).isoformat(timespec="seconds"))
    store.folder.put(_object(token), json.dumps(holder).encode())
    return token


def is_valid(store: Store, token: str) -> bool:
    if store.folder.has(_object(token)):
        return True
    Store(store.folder)  # a store that has gone away must not read as a bad token
    return False


def holders(store: Store) -> dict[str, Holder]:
    """Who holds each token, by the name of its object."""
    return {f"tokens/{name}": json.loads(store.folder.get(f"tokens/{name}")) for name in store.folder.names("tokens")}


def revoke(store: Store, name: str) -> None:
    """Remove every token that was made under this name."""
    objects = [key for key, holder in holders(store).items() if holder["name"] == name]
    if not objects:
        raise StoreError(f"No token is named {name!r}.")
    for key in objects:
        store.folder.remove(key)


def _object(token: str) -> str:
    return f"tokens/{hashlib.sha256(token.encode()).hexdigest()}.json"
