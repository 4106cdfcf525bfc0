"""Cut a recording into pieces that are decoded side by side, and turn each into samples."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from rayflow.errors import FootageError
from rayflow.folders import Folder
from rayflow.footage import decode, photos
from rayflow.footage.decode import Sample, Span
from rayflow.footage.files import fingerprint, open_video
from rayflow.footage.pictures import LARGE_PIXELS, Pixels, Shaper
from rayflow.footage.recording import Recording, Reel

PHOTOS_AT_ONCE = 100
LEAD_SECONDS = 120  # before a part of a file, in which the key frame that it starts from is looked for
REACH_STEPS = 2.5  # the time up to a later sample than this is unknown


class Piece(NamedTuple):
    reel: Reel  # with only this piece's photos
    span: Span
    seconds: float  # of video that takes as long to decode
    nvdec: bool = False  # whether a GPU decodes it


def pieces(recording: Recording) -> list[Piece]:
    reel, seconds = recording.reel, recording.seconds or 0
    if reel.photos:
        chunks = (reel.photos[first : first + PHOTOS_AT_ONCE] for first in range(0, len(reel.photos), PHOTOS_AT_ONCE))
        return [Piece(reel._replace(photos=chunk), Span(), len(chunk)) for chunk in chunks]
    first, last = reel.start - LEAD_SECONDS if reel.start else -math.inf, reel.end
    if reel.sequential:
        return [Piece(reel, Span(first, last, recording.speed), seconds)]
    spans = decode.spans(seconds, decode.SPAN_SECONDS * reel.step)
    clipped = (Span(max(span.start, first), min(span.end, last), recording.speed) for span in spans)
    return [Piece(reel, span, seconds / len(spans) / reel.step) for span in clipped if span.start < span.end]


def samples(
    footage: Folder, piece: Piece, *, dense: bool, same_view: decode.SameView | None = None, side: int = 0
) -> Iterator[Sample]:
    """Damage after a video's start, or to one photo, shows only as missing samples."""
    reel = piece.reel
    for photo in reel.photos:
        with footage.open(photo.file) as file, suppress(FootageError):
            _check_unchanged(file, photo.content)
            frame = av.VideoFrame.from_ndarray(photos.read_pixels(file), "rgb24")
            yield Sample(photo.offset, Shaper(square=dense, side=side)(frame))
    if not reel.photos:
        with footage.open(reel.file) as file:
            _check_unchanged(file, reel.content)
            with open_video(file, nvdec=piece.nvdec) as container, suppress(av.FFmpegError):
                if dense or reel.step > 1 or piece.span.speed > 1:
                    rate = decode.DENSE_SAMPLES_PER_SECOND if dense else 1
                    found = decode.dense_samples(container, piece.span, rate=rate, square=dense, side=side)
                else:
                    found = decode.samples(container, piece.span, same_view, side=side)
                for number, sample in enumerate(each for each in found if reel.start <= each.offset < reel.end):
                    takes_over = reel.start and not number and sample.offset < reel.start + REACH_STEPS
                    yield sample._replace(offset=reel.start) if takes_over else sample


def frame_between(footage: Folder, recording: Recording, start: float, end: float) -> Pixels:
    """A large picture from between two offsets: the last sample there."""
    photos = tuple(each for each in recording.reel.photos if start - 0.001 <= each.offset < end)[-1:]
    reel = recording.reel._replace(photos=photos, start=start, end=end)
    for lead in (0, LEAD_SECONDS / 10, LEAD_SECONDS) if photos or not recording.reel.photos else ():
        piece = Piece(reel, Span(start - lead, end, recording.speed), end - start)
        if found := list(samples(footage, piece, dense=False, side=LARGE_PIXELS)):
            return found[-1].pixels
    raise FootageError("That moment of the footage can't be decoded.")


def sample_ends(starts: NDArray[np.float64], recording: Recording) -> NDArray[np.float64]:
    """A sample stands for the time up to the next, unless that is far off."""
    reel = recording.reel
    last = min(recording.seconds or 0, reel.end)
    if reel.photos:
        edges = np.append(np.unique([photo.offset for photo in reel.photos]), last)
        return np.asarray(edges[np.searchsorted(edges, starts, side="right")])
    following = np.append(starts[1:], last)
    near = (starts < following) & (following <= starts + min(REACH_STEPS * reel.step, photos.LONGEST_GAP_SECONDS))
    return np.where(near, following, (starts + min(reel.step, photos.LONGEST_GAP_SECONDS)).round(3))


def _check_unchanged(file: BinaryIO, content: str) -> None:
    if fingerprint(file) != content:  # or today's pictures would get yesterday's clock
        raise OSError("it changed during the run")
