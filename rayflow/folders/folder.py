"""What rayflow asks of a folder. It is no more than a bucket can do: no appending and no renaming."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import BinaryIO, NamedTuple, Protocol


class Entry(NamedTuple):
    name: str  # below the folder, with slashes
    size: int
    problem: str | None = None  # why it can't be read, if that is known already


class Folder(Protocol):
    """Names are relative. `str()` gives the location, and a folder can be pickled for another machine."""

    def exists(self) -> bool: ...

    def has(self, name: str) -> bool: ...

    def names(self, folder: str = "") -> list[str]:
        """What is directly in a folder, sorted and without hidden files. Empty if there is no such folder."""

    def walk(self) -> Iterator[Entry]:
        """Every file at any depth."""

    def get(self, name: str) -> bytes: ...

    def open(self, name: str) -> AbstractContextManager[BinaryIO]:
        """For reading parts of a large file."""

    def put(self, name: str, content: bytes) -> None:
        """The file appears whole or not at all."""

    def remove(self, name: str) -> None:
        """Remove a file, or a folder with all that is in it. It may have gone already."""

    def keep_private(self) -> None:
        """Close the folder to all but its owner. A bucket's policy is left alone."""

    def tidy(self) -> None:
        """Remove what killed writers left half written."""
