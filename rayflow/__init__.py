"""Turn body-camera video into a map of rooms and a record of who was where, and trace contacts in it."""

from rayflow.archive import Archive
from rayflow.contacts.trace import Answer, Contact, Gap
from rayflow.errors import (
    ClusterError,
    FootageError,
    ModelError,
    QueryError,
    RayflowError,
    ServerError,
    StoreError,
    UnknownPersonError,
)
from rayflow.jobs.report import Progress, Summary
from rayflow.jobs.run import run
from rayflow.jobs.submit import Cluster

__all__ = [
    "Answer",
    "Archive",
    "Cluster",
    "ClusterError",
    "Contact",
    "FootageError",
    "Gap",
    "ModelError",
    "Progress",
    "QueryError",
    "RayflowError",
    "ServerError",
    "StoreError",
    "Summary",
    "UnknownPersonError",
    "run",
]
