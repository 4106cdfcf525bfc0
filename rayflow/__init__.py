"""Turn body-camera video into a map of rooms and a record of who was where, and trace contacts in it."""

from rayflow.contacts.answer import Answer
from rayflow.contacts.chain import Onward
from rayflow.errors import (
    ClusterError,
    ConflictError,
    FootageError,
    ModelError,
    NotFoundError,
    PrivateError,
    QueryError,
    RayflowError,
    ServerError,
    SheetError,
    StoreError,
    UnknownPersonError,
)
from rayflow.jobs.check import check
from rayflow.jobs.detecting import finetune, rescore, watch
from rayflow.jobs.enrich import Enrichment, enrich
from rayflow.jobs.report import Progress, Summary
from rayflow.jobs.run import run
from rayflow.jobs.submit import Cluster
from rayflow.jobs.train import train
from rayflow.record.archive import Archive
from rayflow.record.editor import Editor

__all__ = [
    "Answer",
    "Archive",
    "Cluster",
    "ClusterError",
    "ConflictError",
    "Editor",
    "Enrichment",
    "FootageError",
    "ModelError",
    "NotFoundError",
    "Onward",
    "PrivateError",
    "Progress",
    "QueryError",
    "RayflowError",
    "ServerError",
    "SheetError",
    "StoreError",
    "Summary",
    "UnknownPersonError",
    "check",
    "enrich",
    "finetune",
    "rescore",
    "run",
    "train",
    "watch",
]
