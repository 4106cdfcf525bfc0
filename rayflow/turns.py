"""How questions share a replica.

Threads that call NumPy in short bursts spend more on handing over the interpreter lock than on the work. So the service
tries a usual question right on its event loop. One that turns out large is asked again in a thread, and only one
such thread at a time goes on, which bounds memory.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Semaphore, local

_ORDINARY, _LARGE = Semaphore(2), Semaphore(1)
_thread = local()


class TooLargeForNow(BaseException):
    """Not an error: nothing is to be refused or audited."""


@contextmanager
def only_if_small() -> Iterator[None]:
    _thread.hurried = True
    try:
        yield
    finally:
        _thread.hurried = False


@contextmanager
def turn() -> Iterator[None]:
    _enter(_ORDINARY)
    try:
        yield
    finally:
        _thread.lane.release()
        _thread.lane = None


def step_aside() -> None:
    """Call before work that takes much time and memory. Outside the service, it does nothing."""
    if getattr(_thread, "hurried", False):
        raise TooLargeForNow
    if getattr(_thread, "lane", None) is _ORDINARY:
        _ORDINARY.release()
        _enter(_LARGE)


def _enter(lane: Semaphore) -> None:
    lane.acquire()
    _thread.lane = lane
