"""Read a remote file by byte range, fetching little that is not used."""

import io
from collections import deque
from collections.abc import Callable

LEAST_FETCH_BYTES = 4 << 10
SKIP_BYTES = 64 << 10  # that a reader may step over, and still be reading in a row
MOST_FETCH_BYTES = 8 << 20
READ_AHEAD_SHARE = 0.25  # of what has been read in a row; so a header costs one small fetch, and a video few large ones
KEPT_BYTES = 4 * MOST_FETCH_BYTES
KEPT_FETCHES = 32  # demuxers step back a little, between sound and picture, and headers are read to and fro


class RangeReader(io.RawIOBase):
    """After a failed fetch the file reads as ended, and `failure` holds the error for whoever opened it."""

    def __init__(self, size: int, fetch: Callable[[int, int], bytes]) -> None:
        self.failure: Exception | None = None
        self._size, self._fetch = size, fetch
        self._kept: deque[tuple[int, bytes]] = deque(maxlen=KEPT_FETCHES)
        self._position = self._run_start = self._run_end = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, count: int = -1) -> bytes:
        stop = self._size if count < 0 else min(self._position + count, self._size)
        parts = []
        while self._position < stop and not self.failure:
            try:
                parts.append(self._read_up_to(stop))
            except Exception as error:
                self.failure = error
            else:
                self._position += len(parts[-1])
        return b"".join(parts)

    def _read_up_to(self, stop: int) -> bytes:
        at = self._position
        for start, content in self._kept:
            if start <= at < start + len(content):
                return content[at - start : stop - start]
        if not self._run_end <= at <= self._run_end + SKIP_BYTES:
            self._run_start = at
        ahead = min(max(int((at - self._run_start) * READ_AHEAD_SHARE), LEAST_FETCH_BYTES), MOST_FETCH_BYTES)
        content = self._fetch(at, min(max(ahead, stop - at), self._size - at))
        if not content:
            raise OSError("the file shrank while it was being read")
        self._kept.append((at, content))
        while sum(len(kept) for _, kept in self._kept) > KEPT_BYTES:
            self._kept.popleft()
        self._run_end = at + len(content)
        return content[: stop - at]
