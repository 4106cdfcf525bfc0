"""A folder on S3, or on any other filesystem that pyarrow opens from a URL."""

import errno
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import BinaryIO, TypeVar, cast
from unittest.mock import patch
from urllib.parse import quote, unquote, urlsplit
from uuid import uuid4

import pyarrow as pa
from pyarrow import fs

from rayflow.errors import ServerError
from rayflow.folders.disk import Disk
from rayflow.folders.folder import Entry
from rayflow.folders.ranges import RangeReader

T = TypeVar("T")
OBJECT_STORES = ("s3", "gcs", "abfs")  # where a written file appears whole, and folders need not be made
LONGEST_PAUSE_SECONDS = 10

# pyarrow tells its servers' errors apart in their text alone.
OUTAGE = re.compile(
    r"NETWORK_CONNECTION|SERVICE_UNAVAILABLE|INTERNAL_FAILURE|SLOW_DOWN|THROTTLING|REQUEST_TIMEOUT|HTTP status 5"
    r"|UNAVAILABLE|Connection (refused|reset)"
)
REFUSAL = re.compile(r"ACCESS_DENIED|INVALID_ACCESS_KEY|SIGNATURE_DOES_NOT_MATCH|HTTP status 40[13]|PERMISSION_DENIED")
CREDENTIALS = (
    "For S3, credentials come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or from ~/.aws, on every machine that "
    "takes part. To use an EC2 instance's role, set AWS_EC2_METADATA_DISABLED=false."
)


class Remote:
    def __init__(self, url: str, patience_seconds: float) -> None:
        self._url, self._patience_seconds = checked_url(url), 0.0
        filesystem, self._root = self._call(lambda: _connect(self._url))
        if filesystem.type_name in OBJECT_STORES:
            bucket = self._root.partition("/")[0]
            if self._call(lambda: filesystem.get_file_info(bucket)).type == fs.FileType.NotFound:
                raise ServerError(f"There is no bucket {bucket!r}, which {self} needs. rayflow makes no buckets.")
        self._patience_seconds = patience_seconds

    def __str__(self) -> str:
        return unquote(self._url.partition("?")[0]).rstrip("/")

    @property
    def _fs(self) -> fs.FileSystem:
        return _connect(self._url)[0]

    def exists(self) -> bool:
        return self.has("")

    def has(self, name: str) -> bool:
        return bool(self._call(lambda: self._fs.get_file_info(self._path(name))).type != fs.FileType.NotFound)

    def names(self, folder: str = "") -> list[str]:
        return sorted(info.base_name for info in self._list(folder, False) if not info.base_name.startswith("."))

    def walk(self) -> Iterator[Entry]:
        return (Entry(info.path[len(self._root) + 1 :], info.size) for info in self._list("", True) if info.is_file)

    def get(self, name: str) -> bytes:
        def read() -> bytes:
            with self._fs.open_input_file(self._path(name)) as file:
                return bytes(file.read())

        return self._call(read)

    @contextmanager
    def open(self, name: str) -> Iterator[BinaryIO]:
        with self._on_file(lambda: self._fs.open_input_file(self._path(name))) as file:
            reader = RangeReader(file.size(), lambda start, count: self._on_file(lambda: file.read_at(count, start)))
            try:
                yield cast(BinaryIO, reader)
            finally:
                if reader.failure:  # to FFmpeg, a failed read is the end of the file
                    raise reader.failure

    def put(self, name: str, content: bytes) -> None:
        path = target = self._path(name)
        if self._fs.type_name not in OBJECT_STORES:
            parent = path.rpartition("/")[0]
            self._call(lambda: self._fs.create_dir(parent))
            target = f"{parent}/.{uuid4().hex}"

        def write() -> None:
            with self._fs.open_output_stream(target, compression=None) as file:
                file.write(content)

        self._call(write)
        if target != path:
            self._call(lambda: self._fs.move(target, path))

    def remove(self, name: str) -> None:
        path = self._path(name)
        with suppress(FileNotFoundError):
            is_file = self._call(lambda: self._fs.get_file_info(path)).is_file
            self._call(lambda: self._fs.delete_file(path) if is_file else self._fs.delete_dir(path))

    def keep_private(self) -> None:
        if self._fs.type_name == "local":
            Disk(self._root).keep_private()

    def tidy(self) -> None:
        if self._fs.type_name == "local":
            Disk(self._root).tidy()

    def _path(self, name: str) -> str:
        return f"{self._root}/{name}".rstrip("/")

    def _list(self, folder: str, recursive: bool) -> list[fs.FileInfo]:
        selector = fs.FileSelector(self._path(folder), allow_not_found=True, recursive=recursive)
        return list(self._call(lambda: self._fs.get_file_info(selector)))

    def _on_file(self, request: Callable[[], T]) -> T:
        """One file that is locked away is that file's problem, as long as the folder can still be read."""
        try:
            return self._call(request)
        except ServerError as error:
            if REFUSAL.search(str(error)) and self.exists():
                raise PermissionError(errno.EACCES, "access denied") from error
            raise

    def _call(self, request: Callable[[], T]) -> T:
        """Make a request, waiting out an outage. Errors of the server as a whole become `ServerError`."""
        deadline, pause = time.monotonic() + self._patience_seconds, 0.5
        while True:
            try:
                return request()
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise ServerError(f"{self} can't be opened: {error}") from error
            except OSError as error:
                if REFUSAL.search(str(error)):
                    raise ServerError(f"Access to {self} was denied. {CREDENTIALS} ({error})") from error
                if not OUTAGE.search(str(error)):
                    raise
                if time.monotonic() >= deadline:
                    raise ServerError(f"{self} can't be reached ({error})") from error
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


def checked_url(url: str) -> str:
    """Spaces and accents may be typed as they are."""
    if urlsplit(url).password:
        raise ServerError(f"A password in a URL would end up in logs and process lists. {CREDENTIALS}")
    return quote(url, safe=":/?=&%@+")


@cache
def _connect(url: str) -> tuple[fs.FileSystem, str]:
    # Unless told not to, AWS's client asks the cloud metadata address for credentials, on any machine.
    with patch.dict(os.environ, AWS_EC2_METADATA_DISABLED=os.environ.get("AWS_EC2_METADATA_DISABLED", "true")):
        filesystem, root = fs.FileSystem.from_uri(url)
    return filesystem, root.rstrip("/")
