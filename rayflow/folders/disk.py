"""A folder on a disk."""

import os
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from rayflow.folders.folder import Entry

DRAFTS = "." + "[0-9a-f]" * 32
DRAFT_SECONDS = 60  # after which a half-written file has no live writer


class Disk:
    def __init__(self, path: str) -> None:
        self.root = Path(path).expanduser().absolute()

    def __str__(self) -> str:
        return str(self.root)

    def exists(self) -> bool:
        return self.root.is_dir()

    def has(self, name: str) -> bool:
        return (self.root / name).exists()

    def names(self, folder: str = "") -> list[str]:
        if not self.has(folder):
            return []
        return sorted(path.name for path in (self.root / folder).iterdir() if not path.name.startswith("."))

    def walk(self) -> Iterator[Entry]:
        """Follows links, but not round in a circle. A folder that can't be listed comes as an entry with a problem."""
        unlisted: list[OSError] = []
        for folder, folders, names in os.walk(self.root, onerror=unlisted.append, followlinks=True):
            here = Path(folder)
            above = {each.resolve() for each in (here, *here.parents)}
            folders[:] = [name for name in folders if (here / name).resolve() not in above]
            yield from (self._entry(here / name) for name in names)
        for error in unlisted:
            if Path(error.filename) == self.root:
                raise error
            yield Entry(f"{Path(error.filename).relative_to(self.root)}/", 0, f"can't be listed: {error.strerror}")

    def _entry(self, path: Path) -> Entry:
        name = path.relative_to(self.root).as_posix()
        try:
            status = path.stat()
        except OSError as error:
            return Entry(name, 0, f"can't be read: {error.strerror}")
        return Entry(name, status.st_size if stat.S_ISREG(status.st_mode) else 0)  # opening a pipe would hang

    def get(self, name: str) -> bytes:
        return (self.root / name).read_bytes()

    def open(self, name: str) -> BinaryIO:
        return (self.root / name).open("rb", buffering=1024)  # a header is read in small bits, far apart

    def put(self, name: str, content: bytes) -> None:
        path = self.root / name
        draft = path.with_name(f".{uuid4().hex}")
        try:
            self._make(path.parent)
            with create_private(draft) as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        except OSError as error:
            draft.unlink(missing_ok=True)
            raise OSError(error.errno, error.strerror, str(path)) from error

    def remove(self, name: str) -> None:
        if (path := self.root / name).is_dir():
            shutil.rmtree(path, ignore_errors=True)  # another run may be removing it too
        else:
            path.unlink(missing_ok=True)

    def keep_private(self) -> None:
        self.root.chmod(0o700)

    def tidy(self) -> None:
        for draft in self.root.rglob(DRAFTS):
            with suppress(FileNotFoundError):
                if draft.stat().st_mtime < time.time() - DRAFT_SECONDS:
                    draft.unlink()

    def _make(self, folder: Path) -> None:
        if not folder.is_dir():
            if folder != self.root:
                self._make(folder.parent)
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def create_private(path: Path) -> BinaryIO:
    """Who was where is for the owner alone."""
    return open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600))
