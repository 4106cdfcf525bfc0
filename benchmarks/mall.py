"""Track people on a real moving camera, MOT16-11, and filter the boxes by staged gaze.

    python benchmarks/mall.py VIDEO TRUTH        the truth is MOTChallenge's, in pixels of 1920 x 1080

The gaze follows one of the three largest people for three seconds at a time, with a degree of error.
"""

import sys
from functools import cache

import av
import motmetrics
import numpy as np
import pyarrow as pa

from rayflow.activity.attention import attended
from rayflow.activity.finder import Finder
from rayflow.activity.fixations import Fixations
from rayflow.activity.sightings import PERSON, sight, unpack
from rayflow.activity.sitemodel import SiteModel
from rayflow.activity.tracking import Pace
from rayflow.activity.video import LONGEST_SECONDS
from rayflow.footage import decode
from rayflow.footage.pictures import LARGE_PIXELS
from rayflow.store.tables import SIGHTINGS
from rayflow.vision.boxes import centres, overlaps, sizes, stacked

FPS, RATE, LOOK_SECONDS = 30, 10, 3
NEITHER = (2, 7, 8, 12)  # MOT16 counts no box for or against on a rider, a sitter, a mannequin or a reflection


def truth_at(truth, second, kinds=(1,)):
    rows = truth[(truth[:, 0] == round(second * FPS) + 1) & np.isin(truth[:, 7], kinds)]
    return rows[:, 1].astype(int), stacked(np.c_[rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]] / ([1920, 1080] * 2)).clip(
        0, 1
    )


def scores(seen, truth):
    tally = motmetrics.MOTAccumulator(auto_id=True)
    for each in seen:
        people, corners = truth_at(truth, each.start)
        overlap = overlaps(corners, each.corners)
        neither = overlaps(truth_at(truth, each.start, NEITHER)[1], each.corners).max(axis=0, initial=0)
        counted = neither < overlap.max(axis=0, initial=0.5)
        tally.update(people, each.track[counted], np.where(overlap >= 0.5, 1 - overlap, np.nan)[:, counted])
    found = motmetrics.metrics.create().compute(tally, metrics=["mota", "idf1", "recall", "precision"])
    return found.iloc[0].round(3).to_dict()


def with_gaze(seen, truth):
    """The share of boxes that are of the person looked at, before and after; and the share of those that is kept."""
    rng, rests, hits = np.random.default_rng(0), [], []
    for number, each in enumerate(seen):
        people, corners = truth_at(truth, each.start)
        if number % (LOOK_SECONDS * RATE) == 0:
            target = people[rng.choice(np.argsort(-sizes(corners).prod(axis=1))[:3])]
        hits.append(overlaps(each.corners, corners[people == target]).max(axis=1, initial=0) >= 0.5)
        if number % 3 == 0 and target in people:
            rests.append(
                [each.start, each.start + 0.25, *centres(corners[people == target])[0] + rng.normal(0, 1 / 90, 2), 0]
            )
    hit, kept = np.concatenate(hits), np.concatenate(attended(seen, Fixations.of(rests)))
    return f"precision {hit.mean():.2f} before and {hit[kept].mean():.2f} after; recall {kept[hit].mean():.2f}"


def main(video, truth):
    truth, model = np.loadtxt(truth, delimiter=","), SiteModel.load(None)
    finder = Finder(model, model.base_folder(), [PERSON])
    with av.open(video) as container:
        samples = list(decode.dense_samples(container, decode.Span(), rate=RATE, square=False, side=LARGE_PIXELS))
    pictures, detect = {each.pixels.tobytes(): each.pixels for each in samples}, finder.for_sequence()
    remembered = cache(lambda key: detect(np.ascontiguousarray(pictures[key])))

    def follow(samples, longest):
        rows = list(
            sight(samples, lambda it: remembered(it.tobytes()), [PERSON], finder.least, Pace(longest), fixed=True)
        )
        table = pa.Table.from_pylist([row | {"end": row["offset"] + 1 / RATE} for row in rows], SIGHTINGS)
        return unpack(table), sum(row["detected"] for row in rows)

    each_second, count = follow(samples[::RATE], 1)
    held = [each_second[number // RATE]._replace(start=each.offset) for number, each in enumerate(samples)]
    print(f"every second, boxes held: {count} detections", scores(held, truth))
    for name, longest in ("every second, with KCF", 1), ("adaptive", LONGEST_SECONDS):
        seen, count = follow(samples, longest)
        print(f"{name}: {count} detections", scores(seen, truth))
    print("gaze:", with_gaze(seen, truth))


if __name__ == "__main__":
    main(*sys.argv[1:])
