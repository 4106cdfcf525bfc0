"""Folders of footage, results or model files, on a disk or in a bucket."""

import os

from rayflow.folders.disk import Disk
from rayflow.folders.folder import Entry, Folder
from rayflow.folders.remote import Remote

__all__ = ["Disk", "Entry", "Folder", "Location", "open_folder"]

Location = str | os.PathLike[str]


def open_folder(location: Location, patience_seconds: float = 0) -> Folder:
    """A path, or a URL that pyarrow knows. Once a server has answered, an outage is waited out for this long."""
    text = os.fspath(location)
    return Remote(text, patience_seconds) if "://" in text else Disk(text)
