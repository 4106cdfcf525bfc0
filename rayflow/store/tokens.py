"""Bearer tokens for the service. Each is one object, named by its hash, so the store never holds a token itself."""

import hashlib
import json
import secrets
from datetime import UTC, datetime
from enum import StrEnum

from typing_extensions import TypedDict

from rayflow.errors import NotFoundError
from rayflow.store.audit import Auditor
from rayflow.store.store import Store


class Role(StrEnum):
    """Each may do all that those above it may."""

    TRACER = "tracer"
    CURATOR = "curator"
    ADMIN = "admin"

    def includes(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class Holder(TypedDict):
    id: str
    name: str
    role: Role
    created: str
    revoked: str | None  # a revoked token stays listed, so that the audit log can still be read


def create(store: Store, name: str, role: Role) -> str:
    token = f"rayflow_{secrets.token_urlsafe(32)}"
    holder = Holder(id=secrets.token_hex(5), name=name, role=role, created=_now(), revoked=None)
    Auditor(store).note("create token", token=holder["id"], role=role, at_once=True)
    store.folder.put(_object(token), json.dumps(holder).encode())
    return token


def holder_of(store: Store, token: str) -> Holder | None:
    """Even if it has been revoked."""
    try:
        holder: Holder = json.loads(store.folder.get(_object(token)))
    except FileNotFoundError:
        Store(store.folder)  # a store that has gone away must not read as a bad token
        return None
    return holder


def holders(store: Store) -> dict[str, Holder]:
    """Who holds or held each token, by the name of its object."""
    return {f"tokens/{name}": json.loads(store.folder.get(f"tokens/{name}")) for name in store.folder.names("tokens")}


def revoke(store: Store, name: str) -> None:
    """End every token that was made under this name."""
    held = {key: holder for key, holder in holders(store).items() if holder["name"] == name and not holder["revoked"]}
    if not held:
        raise NotFoundError(f"No token is named {name!r}.")
    for key, holder in held.items():
        store.folder.put(key, json.dumps({**holder, "revoked": _now()}).encode())
        Auditor(store).note("revoke token", token=holder["id"], at_once=True)


def _object(token: str) -> str:
    return f"tokens/{hashlib.sha256(token.encode()).hexdigest()}.json"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
