"""Write a video again with its boxes drawn."""

from bisect import bisect_right
from collections import defaultdict
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from rayflow.activity.video import EDGES, Watched
from rayflow.folders import Location
from rayflow.folders.disk import create_private
from rayflow.footage import decode
from rayflow.footage.files import main_stream, open_video
from rayflow.footage.pictures import Pixels

MOST_PIXELS = 1920  # on the longer side
TICKS = 1000  # a second
COLOURS = [(0, 200, 200), (255, 130, 0), (120, 220, 0), (255, 70, 160), (90, 150, 255), (255, 220, 0)]
REGION, GAZE = (255, 255, 255), (255, 40, 40)


def draw(video: Location, watched: Watched, output: Location) -> None:
    """H.264 in MP4, silent and unblurred. Boxes glide between samples. Those that gaze missed are thin."""
    boxes, starts = defaultdict[float, dict[int, Any]](dict), watched.samples["offset"].to_pylist()
    for box in watched.boxes.to_pylist():
        boxes[box["offset"]][box["track"]] = box
    labels = watched.boxes["label"].unique().to_pylist()
    regions, rests = (
        np.array([column.to_numpy() for column in table.columns], float).T
        for table in (watched.regions, watched.fixations)
    )

    def drawn(offset: float, picture: Pixels) -> Pixels:
        number, size = max(0, bisect_right(starts, offset) - 1), np.array(picture.shape[1::-1])
        now, later = starts[number], starts[min(number + 1, len(starts) - 1)]
        for track, box in boxes[now].items():
            one, other = (np.array([each[edge] for edge in EDGES]) for each in (box, boxes[later].get(track, box)))
            corners = one + (other - one) * (offset - now) / (later - now) if later > now else one
            _box(
                picture,
                corners,
                f"{box['label']} {track}",
                COLOURS[labels.index(box["label"]) % len(COLOURS)],
                1 if box["attended"] is False else 2,
            )
        for region in regions[(regions[:, 0] <= offset) & (offset < regions[:, 1])]:
            _box(picture, region[2:], "", REGION, 1)
        for rest in rests[(rests[:, 0] <= offset) & (offset < rests[:, 1])]:
            cv2.circle(picture, (rest[2:4] * size).astype(int).tolist(), int(size.max()) // 80, GAZE, 2)
        return picture

    with (
        Path(video).open("rb") as file,
        open_video(file) as source,
        create_private(Path(output)) as target,
        av.open(target, "w", "mp4") as container,
    ):
        stream = container.add_stream("libx264", main_stream(source).average_rate or 30, {"preset": "veryfast"})
        stream.codec_context.time_base = Fraction(1, TICKS)
        for number, (offset, pixels) in enumerate(
            decode.dense_samples(source, decode.Span(), rate=TICKS, square=False, side=MOST_PIXELS)
        ):
            height, width = (side // 2 * 2 for side in pixels.shape[:2])
            if not number:
                stream.height, stream.width = height, width
            frame = av.VideoFrame.from_ndarray(drawn(offset, pixels[:height, :width].copy()), "rgb24")
            frame.pts, frame.time_base = round(offset * TICKS), Fraction(1, TICKS)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _box(picture: Pixels, corners: Any, text: str, colour: tuple[int, int, int], thickness: int) -> None:
    left, top, right, bottom = (corners * np.tile(picture.shape[1::-1], 2)).round().astype(int).tolist()
    cv2.rectangle(picture, (left, top), (right, bottom), colour, thickness)
    cv2.putText(picture, text, (left + 3, max(top - 4, 12)), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
