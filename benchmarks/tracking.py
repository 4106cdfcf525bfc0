"""Detecting every second against detecting now and then, on staged fixed-camera footage.

    python benchmarks/tracking.py PICTURES [FIRST_SEED]        PICTURES/**/*.jpg are the backgrounds

A drawn keyboard lies before a photograph. It is moved, or sometimes taken away, about once a minute. Drawn hands are
on it half of the time. The light drifts, and the sensor has noise.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
from PIL import Image

from rayflow.activity.finder import Finder
from rayflow.activity.sightings import sight
from rayflow.activity.sitemodel import SiteModel
from rayflow.activity.tracking import Pace
from rayflow.activity.video import LONGEST_SECONDS
from rayflow.evaluation import props
from rayflow.evaluation.staging import write_video
from rayflow.footage import decode
from rayflow.footage.pictures import LARGE_PIXELS
from rayflow.vision.boxes import overlaps, stacked

SCENES, SECONDS, FPS, SIZE = 3, 300, 10, (858, 480)


def stage(file, backgrounds, seed):
    """Returns the keyboard's box in each second, or None."""
    rng, keyboard, hand, truth = np.random.default_rng(seed), props.keyboard(), props.hand(), []
    room = np.array(Image.open(backgrounds[rng.integers(len(backgrounds))]).convert("RGB").resize(SIZE))
    noises = rng.normal(0, 3, (8, *room.shape)).astype(np.int16)
    knots, spots = [0], [rng.uniform((0, 150), (550, 370))]
    while knots[-1] < SECONDS:
        away = spots[-1][1] > SIZE[1]
        knots += [rest := knots[-1] + 5 + rng.exponential(10 if away else 55), rest + rng.uniform(1, 4)]
        spots += [spots[-1], (300, 600) if not away and rng.random() < 0.2 else rng.uniform((0, 150), (550, 370))]
    typing = np.cumsum(rng.exponential(15, SECONDS))

    def frames():
        for frame in range(SECONDS * FPS):
            now, picture = frame / FPS, room.copy()
            left, top = (np.interp(now, knots, axis) for axis in np.transpose(spots))
            corners = props.put(picture, keyboard, left, top)
            for side in (10, 160) if np.searchsorted(typing, now) % 2 else ():
                props.put(picture, hand, left + side + 15 * np.sin(now * 2 + side), top + 35 + 10 * np.sin(now * 3))
            if frame % FPS == 0:
                truth.append(corners if top < SIZE[1] - 30 else None)
            yield cv2.addWeighted(picture, 1 + 0.1 * np.sin(now / 40), noises[frame % 8], 1, 0, dtype=cv2.CV_8U)

    write_video(file, frames(), fps=FPS)
    return truth


def overlap(boxes, truth):
    """Of the best-scoring box. With no keyboard, 1 if there is no box."""
    if truth is None or not len(boxes):
        return float(truth is None and not len(boxes))
    return float(overlaps(stacked(max(boxes)[1]), truth[None])[0, 0])


def every_second(samples, detect, finder):
    for sample in samples:
        boxes = detect(sample.pixels)
        yield [(score, corners.tolist()) for corners, score, _ in zip(*boxes, strict=True) if score >= finder.least[0]]


def now_and_then(samples, detect, finder):
    for row in sight(samples, detect, ["keyboard"], finder.least, Pace(LONGEST_SECONDS), fixed=True):
        yield [(each["score"], each["corners"]) for each in row["boxes"]]


def main(pictures, first_seed=10):
    backgrounds, model = sorted(Path(pictures).rglob("*.jpg")), SiteModel.load(None)
    finder, totals = Finder(model, model.base_folder(), ["keyboard"]), {every_second: [], now_and_then: []}
    for seed in range(int(first_seed), int(first_seed) + SCENES):
        with TemporaryDirectory() as folder:
            truth = stage(file := Path(folder) / "desk.mp4", backgrounds, seed)
            for method, results in totals.items():
                began = time.perf_counter()
                with av.open(file) as container:
                    found = list(
                        method(
                            decode.samples(container, decode.Span(), side=LARGE_PIXELS), finder.for_sequence(), finder
                        )
                    )
                results.append(
                    (time.perf_counter() - began, np.mean([overlap(*each) for each in zip(found, truth, strict=True)]))
                )
                print(
                    f"scene {seed}, {method.__name__}: {results[-1][0]:.1f} s, mean IoU {results[-1][1]:.3f}",
                    flush=True,
                )
    (slow, plain), (quick, tracked) = (np.mean(each, axis=0) for each in totals.values())
    print(f"{slow / quick:.1f} times as fast, and {SECONDS / quick:.0f} times real time")
    print(f"mean IoU {tracked:.3f} against {plain:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
