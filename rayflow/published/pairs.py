"""Frames of a site's footage to train on, and which pairs of them show one place."""

from itertools import islice
from typing import NamedTuple

import av
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from rayflow.errors import FootageError
from rayflow.folders import Folder
from rayflow.footage.decode import DENSE_SAMPLES_PER_SECOND, Span, dense_samples
from rayflow.footage.files import open_video
from rayflow.footage.pictures import CROP_PIXELS, Pixels
from rayflow.footage.recording import Recording
from rayflow.vision.blank import is_usable
from rayflow.vision.features import Features, extract, inliers

CLIP_SECONDS = 5
MOST_CLIPS = 200  # 0.9 GB of pixels
NEAR_SECONDS = 1.0  # frames this close in time show one place
DISTANT_SECONDS = 20.0
HOMOGRAPHY_INLIERS = 10  # distant frames with more than these show one place
LOOK_ALIKES = 5  # distant frames that each frame is checked against
UNLIKE_SHARE = 0.8  # distant frames show different places if they are among this least alike share
Pairs = NDArray[np.intp]  # rows of two frames


class Clips(NamedTuple):
    pictures: Pixels
    clip: NDArray[np.intp]
    times: NDArray[np.float64]  # on one line, with recordings far apart


def read_clips(footage: Folder, recordings: list[Recording]) -> Clips:
    """Short clips from evenly all over the footage, so that a big archive takes no longer than a small one."""
    ends = np.cumsum([int((each.seconds or 0) // CLIP_SECONDS) for each in recordings])
    chosen = np.unique(np.linspace(0, ends[-1], MOST_CLIPS, endpoint=False).astype(int))[: ends[-1]]
    frames = CLIP_SECONDS * DENSE_SAMPLES_PER_SECOND
    pictures, rows = np.empty((len(chosen) * frames, CROP_PIXELS, CROP_PIXELS, 3), np.uint8), list[tuple[int, float]]()
    for clip in chosen.tolist():
        number = int(np.searchsorted(ends, clip, side="right"))
        start = (clip - (ends[number - 1] if number else 0)) * CLIP_SECONDS
        try:
            with footage.open(recordings[number].reel.file) as file, open_video(file) as container:
                for offset, pixels in islice(dense_samples(container, Span(start, start + CLIP_SECONDS)), frames):
                    if is_usable(pixels):
                        pictures[len(rows)] = pixels
                        rows.append((clip, number * 1e7 + offset))
        except av.FFmpegError:
            continue  # `rayflow run` reports damage, and any other clip does as well here
    if not rows:
        raise FootageError(f"There is nothing to train on in {footage}: its videos are blank or too short.")
    return Clips(pictures[: len(rows)], *map(np.array, zip(*rows, strict=True)))


def label_pairs(clips: Clips, embeddings: NDArray[np.float32], among: NDArray[np.intp]) -> tuple[list[Pairs], Pairs]:
    """Among these frames: the pairs of one place, by time and by homography, and the pairs of different places."""
    looks = embeddings[among] - embeddings.mean(0)
    looks /= np.linalg.norm(looks, axis=1, keepdims=True).clip(1e-9)
    likeness, apart = looks @ looks.T, np.abs(clips.times[among, None] - clips.times[among])
    distant = apart >= DISTANT_SECONDS
    if not distant.any():
        raise FootageError("There is too little footage to train on. It takes a few minutes, in more than one place.")

    features = [Features.unpack(extract(clips.pictures[frame])) for frame in among]
    candidates = np.argsort(np.where(distant, -likeness, np.inf), axis=1)[:, :LOOK_ALIKES]
    matched = np.zeros_like(distant)
    for one, others in enumerate(candidates):
        for other in others[distant[one, others]]:
            matched[one, other] = inliers(features[one], features[other]) > HOMOGRAPHY_INLIERS
    matched |= matched.T
    unlike = distant & ~matched & (likeness <= np.quantile(likeness[distant], UNLIKE_SHARE))
    same = [among[np.argwhere(kind)] for kind in ((apart > 0) & (apart <= NEAR_SECONDS), matched) if kind.any()]
    if not (same and unlike.any()):
        raise FootageError("The footage has too few different views to train on.")
    return same, among[np.argwhere(unlike)]


def draw(same: list[Pairs], different: Pairs, count: int, rng: Generator) -> tuple[Pairs, NDArray[np.int64]]:
    """A batch and its labels. Half are of one place, shared equally between the kinds of those."""
    batch = [rng.choice(kind, count // 2 // len(same)) for kind in same] + [rng.choice(different, count // 2)]
    return np.concatenate(batch), np.repeat([1] * len(same) + [0], [len(each) for each in batch])
