"""Turn body-camera video into a map of rooms and a record of who was where, and trace contacts in it."""

from rayflow.archive import Archive
from rayflow.contacts.trace import Answer, Contact, Gap
from rayflow.errors import FootageError, ModelError, QueryError, RayflowError, StoreError, UnknownPersonError
from rayflow.jobs.report import Progress, Summary
from rayflow.jobs.run import run

__all__ = [
    "Answer",
    "Archive",
    "Contact",
    "FootageError",
    "Gap",
    "ModelError",
    "Progress",
    "QueryError",
    "RayflowError",
    "StoreError",
    "Summary",
    "UnknownPersonError",
    "run",
]
