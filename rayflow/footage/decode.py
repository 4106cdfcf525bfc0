"""Turn a span of a video into about one small picture a second, decoding as few packets as possible."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple, TypeAlias, cast

import av
import numpy as np
from av.container import InputContainer

from rayflow.footage.files import MOST_PIXELS, SEQUENTIAL_FORMATS, main_stream
from rayflow.footage.pictures import Pixels, Shaper

SAMPLE_SECONDS = 1.0
KEY_WAIT_SECONDS = 1.5  # a key frame that comes this soon serves as the next sample
MOST_SKIPPED_SECONDS = 2.25  # between two key frames of one view: too short to go anywhere and come back
SPAN_SECONDS = 120.0  # of footage per decoding task
DENSE_SAMPLES_PER_SECOND = 6  # for the published methods
LONGEST_PAUSE_SECONDS = 3600  # a stream's clock that leaps further has been restarted

VideoPacket: TypeAlias = "av.Packet[av.VideoStream]"
SameView = Callable[[Pixels, Pixels], bool]


class Sample(NamedTuple):
    offset: float  # seconds into the recording
    pixels: Pixels


@dataclass(frozen=True)
class Span:
    """The key frames in `[start, end)` seconds, and the frames that depend on them."""

    start: float = -math.inf
    end: float = math.inf
    speed: float = 1.0  # real seconds, which these and all offsets are in, for each of the file's


def spans(seconds: float, each: float = SPAN_SECONDS) -> list[Span]:
    """Split a recording into equal spans. The outer two are open, because a header's duration can be wrong."""
    count = max(1, math.ceil(seconds / each))
    cuts = [float(round(seconds * i / count)) for i in range(1, count)]
    return [Span(start, end) for start, end in pairwise([-math.inf, *cuts, math.inf])]


class _Video:
    """A container's main stream, on a clock that starts at 0 and never goes back."""

    def __init__(self, container: InputContainer, speed: float) -> None:
        self._container, self.stream = container, main_stream(container)
        self._tick, self._origin = float(self.stream.time_base or 0) * speed, self.stream.start_time or 0
        self._may_restart = container.format.name in SEQUENTIAL_FORMATS
        self.decoder = self.stream.codec_context
        self.decoder.thread_count = 1  # the parallelism is between spans
        self.decoder.options = {"max_pixels": str(MOST_PIXELS)}

    def offset(self, pts: int | None) -> float:
        return round(((pts or 0) - self._origin) * self._tick, 3)

    def decode(self, packet: "VideoPacket | None") -> list[av.VideoFrame]:
        try:
            return [frame for frame in self.decoder.decode(packet) if not frame.is_corrupt]
        except av.FFmpegError:
            return []

    def packets(self, span: Span) -> Iterator[VideoPacket]:
        """The span's, in decoding order, starting with a key frame."""
        if span.start > 0 and span.end < math.inf and not self._may_restart:
            # Without this look-ahead, every span of a file with a single key frame would read from its beginning.
            last_key = next(self._from_key_before(span.end), None)
            if last_key is not None and self.offset(last_key.pts) < span.start:
                return
        inside = False
        for packet in self._from_key_before(span.start):
            if packet.is_keyframe:
                if (offset := self.offset(packet.pts)) >= span.end:
                    return
                inside = offset >= span.start
            if inside:
                yield packet

    def _from_key_before(self, offset: float) -> Iterator[VideoPacket]:
        if offset > 0 and not self._may_restart:
            self._container.seek(round(offset / self._tick) + self._origin, stream=self.stream)
        shift, last, step = 0, None, 0
        for packet in self._container.demux(self.stream):
            if (pts := packet.dts if packet.pts is None else packet.pts) is None:
                continue
            if self._may_restart and (dts := packet.dts) is not None:
                if last is not None and not 0 <= (dts - last) * self._tick <= LONGEST_PAUSE_SECONDS:
                    shift += last + step - dts
                elif last is not None:
                    step = packet.duration or dts - last
                last, packet.dts = dts, dts + shift
            packet.pts = pts + shift
            yield packet


def samples(
    container: InputContainer, span: Span, same_view: SameView | None = None, *, side: int = 0
) -> Iterator[Sample]:
    """Yield the span's samples. Damaged frames are skipped, so damage shows as a gap in the offsets."""
    video, wanted = _Video(container, span.speed), set[int | None]()
    shape, packets = Shaper(video.stream, side=side), video.packets(span)
    for packet, is_sample in _needed(_changing(packets, video, same_view) if same_view else packets, video):
        if packet is not None:
            video.decoder.skip_frame = "DEFAULT" if is_sample else "NONREF"
            if is_sample:
                wanted.add(packet.pts)
        for frame in video.decode(packet):
            if frame.pts in wanted:
                yield Sample(video.offset(frame.pts), shape(frame))
        if packet is None:
            video.decoder.flush_buffers()
            wanted.clear()


def dense_samples(
    container: InputContainer, span: Span, *, rate: float = DENSE_SAMPLES_PER_SECOND, square: bool = True, side: int = 0
) -> Iterator[Sample]:
    """Decode all frames, and yield so many a second: by default as a published method takes them."""
    video, last = _Video(container, span.speed), -1.0
    shape = Shaper(video.stream, square=square, side=side)
    for packet in chain(video.packets(span), [None]):
        for frame in video.decode(packet):
            if (offset := video.offset(frame.pts)) >= 0 and (period := _second(offset * rate)) > last:
                last = period
                yield Sample(offset, shape(frame))


def _changing(packets: Iterable[VideoPacket], video: _Video, same_view: SameView) -> Iterator[VideoPacket]:
    """Leave out what lies between two key frames of the same view. It takes ten times as long to decode as they do."""
    decoder, shape = cast(av.VideoCodecContext, av.CodecContext.create(video.decoder.name, "r")), Shaper(video.stream)
    decoder.extradata, decoder.thread_count = video.decoder.extradata, 1
    decoder.options = {"max_pixels": str(MOST_PIXELS)}

    @lru_cache(2)
    def picture(key: VideoPacket) -> Pixels | None:
        frames = []
        with suppress(av.FFmpegError):
            frames = decoder.decode(key) + decoder.decode(None)
        decoder.flush_buffers()
        return shape(frames[0]) if frames and not frames[0].is_corrupt else None

    held: list[VideoPacket] = []  # a key frame and what has followed it
    for packet in packets:
        start = video.offset(held[0].pts) if held else 0
        seconds = video.offset(packet.pts) - start
        if packet.is_keyframe or seconds > MOST_SKIPPED_SECONDS:
            if held and packet.is_keyframe and start >= 0 and KEY_WAIT_SECONDS < seconds <= MOST_SKIPPED_SECONDS:
                one, other = picture(held[0]), picture(packet)
                if one is not None and other is not None and same_view(one, other):
                    del held[1:]
            yield from held
            held = []
        if held or packet.is_keyframe:
            held.append(packet)
        else:
            yield packet
    yield from held


def _needed(packets: Iterable[VideoPacket], video: _Video) -> Iterator["tuple[VideoPacket | None, bool]"]:
    """Choose the samples, and pass on only the packets that they need. `None` tells the decoder to drain and reset.

    Packets wait in `pending` until it is clear that no key frame is coming in time. So a file with a key frame
    every second has nothing else decoded, and a sparser one has each group decoded only up to its last sample.
    """
    pending: list[tuple[float, VideoPacket]] = []
    sampled = latest = -math.inf  # offsets of the last sample, and of that or the last key frame
    for packet in packets:
        offset = video.offset(packet.pts)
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
