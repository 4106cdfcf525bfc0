"""Turn a span of a video into about one small picture a second, decoding as few packets as possible."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple, TypeAlias

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

SAMPLE_SECONDS = 1.0
KEY_WAIT_SECONDS = 1.5  # a key frame that comes this soon serves as the next sample
LONGEST_SAMPLE_SECONDS = 2.5  # the time up to a later sample than this is unknown
SPAN_SECONDS = 120.0  # of footage per decoding task
PATCH_PIXELS = 14  # the descriptor model sees a picture as squares of this side
PATCHES = 144  # per picture: 224 x 126 pixels at 16:9
DENSE_SAMPLES_PER_SECOND = 6  # for the published methods, which see the middle square of a picture
SHORT_SIDE_PIXELS, CROP_PIXELS = 256, 224

Pixels = NDArray[np.uint8]  # RGB, with height, width and colour as the last axes
VideoPacket: TypeAlias = "av.Packet[av.VideoStream]"


class Sample(NamedTuple):
    offset: float  # seconds into the recording
    pixels: Pixels


@dataclass(frozen=True)
class Span:
    """The key frames in `[start, end)` seconds, and the frames that depend on them."""

    start: float = -math.inf
    end: float = math.inf


def spans(seconds: float) -> list[Span]:
    """Split a recording into equal spans. The outer two are open, because a header's duration can be wrong."""
    count = max(1, math.ceil(seconds / SPAN_SECONDS))
    cuts = [float(round(seconds * i / count)) for i in range(1, count)]
    return [Span(start, end) for start, end in pairwise([-math.inf, *cuts, math.inf])]


def samples(container: InputContainer, span: Span) -> Iterator[Sample]:
    """Yield the span's samples, upright. Damaged frames are skipped, so damage shows as a gap in the offsets."""
    stream = container.streams.video[0]
    decoder = stream.codec_context
    decoder.thread_count = 1  # the parallelism is between spans
    scaler = VideoReformatter()
    wanted: set[int | None] = set()
    for packet, is_sample in _needed(_packets(container, stream, span), stream):
        if packet is not None:
            decoder.skip_frame = "DEFAULT" if is_sample else "NONREF"
            if is_sample:
                wanted.add(packet.pts)
        for frame in _decode(packet, stream):
            if frame.pts in wanted:
                yield Sample(_offset(frame.pts, stream), _shrink(frame, stream, scaler))
        if packet is None:
            decoder.flush_buffers()
            wanted.clear()


def dense_samples(container: InputContainer, span: Span) -> Iterator[Sample]:
    """Yield six samples a second, or every frame where there are fewer. This decodes all frames."""
    stream, scaler, last = container.streams.video[0], VideoReformatter(), -1.0
    stream.codec_context.thread_count = 1
    for packet in chain(_packets(container, stream, span), [None]):
        for frame in _decode(packet, stream):
            offset = _offset(frame.pts, stream)
            if offset >= 0 and (period := _second(offset * DENSE_SAMPLES_PER_SECOND)) > last:
                last = period
                yield Sample(offset, _middle_square(frame, stream, scaler))


def sample_ends(starts: NDArray[np.float64], seconds: float) -> NDArray[np.float64]:
    """A sample stands for the time up to the next, unless that is far off."""
    following = np.append(starts[1:], seconds)
    near = (starts < following) & (following <= starts + LONGEST_SAMPLE_SECONDS)
    return np.where(near, following, (starts + SAMPLE_SECONDS).round(3))


def to_grey(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_RGB2GRAY), np.uint8)


def _decode(packet: "VideoPacket | None", stream: av.VideoStream) -> list[av.VideoFrame]:
    try:
        return [frame for frame in stream.codec_context.decode(packet) if not frame.is_corrupt]
    except av.FFmpegError:
        return []


def _packets(container: InputContainer, stream: av.VideoStream, span: Span) -> Iterator[VideoPacket]:
    """The span's packets in decoding order, starting with a key frame."""

    def from_key_before(offset: float) -> Iterator[VideoPacket]:
        if offset > 0:
            container.seek(round(offset / _tick(stream)) + (stream.start_time or 0), stream=stream)
        return (packet for packet in container.demux(stream) if packet.pts is not None)

    if span.start > 0 and span.end < math.inf:
        # Without this look-ahead, every span of a file with a single key frame would read from its beginning.
        last_key = next(from_key_before(span.end), None)
        if last_key is not None and _offset(last_key.pts, stream) < span.start:
            return
    inside = False
    for packet in from_key_before(span.start):
        if packet.is_keyframe:
            offset = _offset(packet.pts, stream)
            if offset >= span.end:
                return
            inside = offset >= span.start
        if inside:
            yield packet


def _needed(packets: Iterable[VideoPacket], stream: av.VideoStream) -> Iterator["tuple[VideoPacket | None, bool]"]:
    """Choose the samples, and pass on only the packets that they need. `None` tells the decoder to drain and reset.

    Packets wait in `pending` until it is clear that no key frame is coming in time. So a file with a key frame
    every second has nothing else decoded, and a sparser one has each group decoded only up to its last sample.
    """
    pending: list[tuple[float, VideoPacket]] = []
    sampled = latest = -math.inf  # offsets of the last sample, and of that or the last key frame
    for packet in packets:
        offset = _offset(packet.pts, stream)
        if packet.is_keyframe:
            yield None, False
            pending, latest = [], offset
        pending.append((offset, packet))
        if packet.is_keyframe and offset >= 0 and _second(offset) > _second(sampled):
            chosen = 0
        elif offset >= 0 and (offset - latest >= KEY_WAIT_SECONDS or latest < 0):
            due = max(latest + SAMPLE_SECONDS, 0) if latest >= 0 else 0  # an edit list hides frames before 0
            chosen = min(range(len(pending)), key=lambda i: (pending[i][0] < max(latest, 0), abs(pending[i][0] - due)))
        else:
            continue
        yield from ((earlier, False) for _, earlier in pending[:chosen])
        yield pending[chosen][1], True
        sampled = latest = pending[chosen][0]
        del pending[: chosen + 1]
    yield None, False


def _second(offset: float) -> float:
    """Which sampling period an offset is in, forgiving timestamps that come a few milliseconds early."""
    return float(np.floor(offset / SAMPLE_SECONDS + 0.02))


def _tick(stream: av.VideoStream) -> float:
    return float(stream.time_base or 0)


def _offset(pts: int | None, stream: av.VideoStream) -> float:
    return round(((pts or 0) - (stream.start_time or 0)) * _tick(stream), 3)


def _shrink(frame: av.VideoFrame, stream: av.VideoStream, scaler: VideoReformatter) -> Pixels:
    """Scale to about `PATCHES` whole patches in the picture's own proportions."""
    aspect = _aspect(frame, stream)
    across, down = (max(1, round(math.sqrt(PATCHES * ratio))) for ratio in (aspect, 1 / aspect))
    return _upright(frame, across * PATCH_PIXELS, down * PATCH_PIXELS, scaler)


def _middle_square(frame: av.VideoFrame, stream: av.VideoStream, scaler: VideoReformatter) -> Pixels:
    aspect = _aspect(frame, stream)
    width, height = (round(SHORT_SIDE_PIXELS * max(1, ratio)) for ratio in (aspect, 1 / aspect))
    pixels = _upright(frame, width, height, scaler)
    top, left = ((side - CROP_PIXELS) // 2 for side in pixels.shape[:2])
    return pixels[top : top + CROP_PIXELS, left : left + CROP_PIXELS]


def _aspect(frame: av.VideoFrame, stream: av.VideoStream) -> float:
    return frame.width / frame.height * float(stream.sample_aspect_ratio or 1)


def _upright(frame: av.VideoFrame, width: int, height: int, scaler: VideoReformatter) -> Pixels:
    small = scaler.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
    return np.rot90(small.to_ndarray().astype(np.uint8, copy=False), round(frame.rotation / 90))
