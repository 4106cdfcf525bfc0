"""What the detector and the tracker made of each sample. All else is worked out from these, with no decoding."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayflow.activity.motion import Homography, Motion
from rayflow.activity.tracking import Follower, Pace
from rayflow.footage.decode import Sample
from rayflow.footage.pictures import Pixels
from rayflow.vision.boxes import Boxes, Corners, stacked

HAND, PERSON, FACE = "hand", "person", "face"  # a face only tells other people from the wearer's own arms
LONGEST_SAMPLE = 1.45  # seconds. A photo tells which room a minute was spent in, but not what was touched in it.
BODY = (HAND, PERSON, FACE)


class Sighting(NamedTuple):
    start: float
    end: float
    motion: Homography | None  # to the sample before
    corners: Corners
    label: NDArray[np.str_]
    track: NDArray[np.int64]
    sure: NDArray[np.bool_]

    def of(self, label: str) -> Corners:
        return np.compress(self.label == label, self.corners, axis=0)


def sight(
    samples: Iterable[Sample],
    detect: Callable[[Pixels], Boxes],
    labels: Sequence[str],
    least: NDArray[np.float32],
    pace: Pace,
    *,
    fixed: bool = False,
) -> Iterator[dict[str, Any]]:
    """Rows of the sightings table, but for their ends. `fixed` says that the camera is."""
    follower, motion = Follower(detect, least, pace), Motion()
    plain = 2 * least / (1 + least)  # twice the odds of a score that only just counts
    for offset, pixels in samples:
        boxes, tracks, detected = follower(offset, pixels := np.ascontiguousarray(pixels))
        names = [labels[each] for each in boxes.label]
        turn = np.eye(3) if fixed else motion(pixels, boxes.corners[np.isin(names, BODY)])
        yield {
            "offset": offset,
            "detected": detected,
            "motion": None if turn is None else turn.ravel().tolist(),
            "boxes": [
                {
                    "label": name,
                    "track": track,
                    "score": float(score),
                    "sure": bool(score >= plain[label]),
                    "corners": corners.tolist(),
                }
                for name, track, corners, score, label in zip(names, tracks, *boxes, strict=True)
            ],
        }


def unpack(table: pa.Table) -> list[Sighting]:
    return [
        Sighting(
            row["offset"],
            min(row["end"], row["offset"] + LONGEST_SAMPLE),
            np.reshape(row["motion"], (3, 3)) if row["motion"] else None,
            stacked([each["corners"] for each in row["boxes"]]),
            np.array([each["label"] for each in row["boxes"]], str),
            np.array([each["track"] for each in row["boxes"]], np.int64),
            np.array([each["sure"] for each in row["boxes"]], bool),
        )
        for row in table.to_pylist()
    ]
