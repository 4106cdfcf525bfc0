"""Tell when the view has changed. Only then is a sample described, and only then does a visit end."""

from rayflow.footage.pictures import Pixels
from rayflow.places.thresholds import SAME_VISIT
from rayflow.vision.blank import is_usable
from rayflow.vision.features import Features, extract, verify


def same_view(one: Pixels, other: Pixels) -> bool:
    view = View()
    return is_usable(one) and is_usable(other) and view.changes(extract(one)) and not view.changes(extract(other))


class View:
    """A view's first sample stands for it, and it ends with the first sample that doesn't match that one."""

    def __init__(self) -> None:
        self._first: Features | None = None

    def changes(self, stored: bytes | None, *, broken: bool = False) -> bool:
        """Is given each sample's features in turn, or None for a blank one."""
        first, now = self._first, None if stored is None else Features.unpack(stored)
        same = not broken and (verify(first, now) >= SAME_VISIT if first and now else first is now)
        self._first = first if same else now
        return not same
