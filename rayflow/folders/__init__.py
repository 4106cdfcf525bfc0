"""Folders of footage, results or model files, on a disk or in a bucket."""

import os
from contextlib import AbstractContextManager
from typing import BinaryIO

from rayflow.folders.disk import Disk
from rayflow.folders.folder import Entry, Folder
from rayflow.folders.remote import Remote

__all__ = ["OUTAGE_SECONDS", "Disk", "Entry", "Folder", "Location", "absolute", "open_file", "open_folder"]

OUTAGE_SECONDS = 600  # for which a job waits for a server that has stopped answering
Location = str | os.PathLike[str]


def open_folder(location: Location, patience_seconds: float = 0) -> Folder:
    """A path, or a URL that pyarrow knows. Once a server has answered, an outage is waited out for this long."""
    text = os.fspath(location)
    return Remote(text, patience_seconds) if "://" in text else Disk(text)


def open_file(location: Location) -> AbstractContextManager[BinaryIO]:
    path, mark, options = (
        os.fspath(location).partition("?") if "://" in os.fspath(location) else (os.fspath(location), "", "")
    )
    folder, slash, name = path.rpartition("/")
    return open_folder((folder or slash or ".") + mark + options).open(name)


def absolute(location: Location) -> str:
    return text if "://" in (text := os.fspath(location)) else str(Disk(text))
