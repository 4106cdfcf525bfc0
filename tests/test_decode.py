from itertools import pairwise

import av
import numpy as np
import pytest
from cameras import clip
from kit import film

from rayflow.evaluation.staging import write_video
from rayflow.footage.decode import SPAN_SECONDS, Span, dense_samples, samples, spans
from rayflow.footage.files import open_video

FPS = 10


def numbered(frame):
    """The frame's number, as ten black or white bars."""
    bars = np.array([255 * (frame >> bit & 1) for bit in range(10)], np.uint8)
    return np.tile(bars.repeat(16)[None, :, None], (96, 1, 3))


def number_of(pixels):
    width = pixels.shape[1]
    return sum(int(pixels[20, round((bit + 0.5) * width / 10), 0] > 128) << bit for bit in range(10))


def decode(path, cuts=(), same_view=None):
    found = []
    for start, end in pairwise([-np.inf, *cuts, np.inf]):
        with path.open("rb") as file, open_video(file) as container:
            found += samples(container, Span(start, end), same_view)
    return found


def remux(source, target, change=lambda packet: packet, prepare=lambda stream: None):
    with av.open(source) as old, av.open(target, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        prepare(stream)
        for packet in old.demux(video=0):
            if packet.size:
                packet = change(packet)
                packet.stream = stream
                new.mux(packet)
    return target


@pytest.mark.parametrize("cuts", [(), (7.0, 8.0, 19.0)])
@pytest.mark.parametrize("b_frames", [0, 3])
@pytest.mark.parametrize("key_interval", [1, 3, 10, 12, 20, 47, 1000])
@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_about_a_sample_a_second_each_from_the_right_frame(tmp_path, suffix, key_interval, b_frames, cuts):
    path = tmp_path / f"clip.{suffix}"
    write_video(path, map(numbered, range(30 * FPS)), fps=FPS, g=str(key_interval), bf=str(b_frames), b_strategy="0")
    found = decode(path, cuts)
    offsets = np.array([sample.offset for sample in found])
    assert [number_of(sample.pixels) for sample in found] == np.rint(offsets * FPS).tolist()
    assert 25 <= len(found) <= 36
    assert np.diff(offsets).min() > 0
    assert offsets[0] == 0
    assert np.diff([*offsets, 30]).max() <= 2


@pytest.mark.parametrize("b_frames", [0, 3])
@pytest.mark.parametrize("suffix", ["mp4", "ts"])
@pytest.mark.parametrize(("key_interval", "skipped"), [(10, []), (20, [1, 3, 5]), (40, [])])
def test_only_a_short_wait_between_key_frames_of_one_view_is_skipped(tmp_path, suffix, b_frames, key_interval, skipped):
    path = tmp_path / f"clip.{suffix}"
    write_video(path, map(numbered, range(12 * FPS)), fps=FPS, g=str(key_interval), bf=str(b_frames), b_strategy="0")
    found = decode(path, same_view=lambda one, other: number_of(one) < number_of(other) <= 6 * FPS)
    assert [(each.offset, number_of(each.pixels)) for each in found] == [
        (each.offset, number_of(each.pixels)) for each in decode(path) if each.offset not in skipped
    ]


def test_frames_between_key_frames_a_second_apart_are_not_needed(tmp_path):
    def scramble(packet):
        if not packet.is_keyframe:
            packet.update(b"\xff" * packet.size)
        return packet

    whole = film(tmp_path / "whole.mp4")
    scrambled = remux(whole, tmp_path / "scrambled.mp4", scramble)
    assert np.array_equal([s.pixels for s in decode(scrambled)], [s.pixels for s in decode(whole)])
    assert len(decode(scrambled)) == 10


@pytest.mark.parametrize("key_interval", [10, 1000])
def test_frames_that_an_edit_list_hides_are_not_sampled(tmp_path, key_interval):
    def earlier(packet):
        hidden = round(1.3 / packet.time_base)
        packet.pts, packet.dts = packet.pts - hidden, packet.dts - hidden
        return packet

    write_video(tmp_path / "whole.mp4", map(numbered, range(8 * FPS)), fps=FPS, g=str(key_interval))
    found = decode(remux(tmp_path / "whole.mp4", tmp_path / "trimmed.mp4", earlier))
    assert [number_of(sample.pixels) for sample in found] == [round(sample.offset * FPS) + 13 for sample in found]
    assert 0 <= found[0].offset < 1
    assert len(found) >= 6


def test_a_sideways_file_is_turned_upright(tmp_path):
    write_video(tmp_path / "raw.mp4", (np.ascontiguousarray(np.rot90(numbered(n))) for n in range(30)), fps=FPS)
    flagged = remux(tmp_path / "raw.mp4", tmp_path / "flagged.mp4", prepare=lambda s: s.set_display_rotation(-90))
    assert [number_of(sample.pixels) for sample in decode(flagged)] == [0, 10, 20]


def test_a_long_file_is_split_into_spans_that_leave_nothing_out():
    parts = spans(8 * 3600)
    assert len(parts) == 8 * 3600 / SPAN_SECONDS
    assert (parts[0].start, parts[-1].end) == (-np.inf, np.inf)
    assert all(one.end == other.start for one, other in pairwise(parts))


@pytest.mark.parametrize(
    ("fps", "options", "count"), [(4, {}, 12), (5, {"bf": "2"}, 15), (30, {"bf": "2"}, 18), (25, {}, 18)]
)
def test_the_published_methods_get_six_samples_a_second_or_every_frame(tmp_path, fps, options, count):
    write_video(tmp_path / "clip.mp4", [np.full((216, 384, 3), 90, np.uint8)] * 3 * fps, fps=fps, **options)
    found = []
    for span in Span(end=1), Span(1, 2), Span(start=2):
        with av.open(str(tmp_path / "clip.mp4")) as container:
            found += dense_samples(container, span)
    assert len({each.offset for each in found}) == len(found) == count
    assert {each.pixels.shape for each in found} == {(224, 224, 3)}


@pytest.mark.parametrize("first_seconds", [(0, 0), (500, 3), (3, 9000), (95_440, 95_448)])
def test_a_stream_whose_clock_restarts_or_wraps_and_whose_size_changes_runs_on(tmp_path, first_seconds):
    for part, (first, shrink) in enumerate(zip(first_seconds, (1, 2), strict=True)):
        pictures = [numbered(80 * part + frame)[::shrink] for frame in range(80)]
        clip(tmp_path / f"{part}.ts", pictures=pictures, fps=FPS, muxer={"output_ts_offset": str(first + 1)})
    (tmp_path / "whole.ts").write_bytes((tmp_path / "0.ts").read_bytes() + (tmp_path / "1.ts").read_bytes())
    found = decode(tmp_path / "whole.ts")
    assert [number_of(sample.pixels) for sample in found] == [round(sample.offset * FPS) for sample in found]
    assert len(found) >= 16


def test_of_several_video_streams_the_largest_is_used(tmp_path):
    with av.open(tmp_path / "two.mp4", "w") as container:
        small, large = (container.add_stream("libx264", FPS, width=width, height=96) for width in (16, 160))
        for frame in range(20):
            for stream, picture in (small, np.zeros((96, 16, 3), np.uint8)), (large, numbered(frame)):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux([*small.encode(), *large.encode()])
    assert [number_of(sample.pixels) for sample in decode(tmp_path / "two.mp4")] == [0, 10]
