"""Turn body-camera video into a map of rooms and a record of who was where, and trace contacts in it."""

from rayflow.archive import Archive
from rayflow.contacts.exposure import Contact
from rayflow.contacts.trace import Answer, Gap
from rayflow.errors import (
    ClusterError,
    FootageError,
    ModelError,
    QueryError,
    RayflowError,
    ServerError,
    SheetError,
    StoreError,
    UnknownPersonError,
)
from rayflow.jobs.report import Progress, Summary
from rayflow.jobs.run import run
from rayflow.jobs.submit import Cluster
from rayflow.jobs.train import train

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
    "SheetError",
    "StoreError",
    "Summary",
    "UnknownPersonError",
    "run",
    "train",
]
