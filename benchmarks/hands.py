"""Hand regions and touches on staged head-camera footage, with the real detector.

    python benchmarks/hands.py PICTURES [FIRST_SEED]        PICTURES/*.jpg are panoramas

The head sways before a wide photograph with a drawn keyboard on it. Drawn hands work at one of three spots for 3 to 25
seconds, and pass through the view in between. An activity is lost if no region is over its spot while it lasts.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import pyarrow as pa
from PIL import Image

from rayflow.activity import events, regions, sightings
from rayflow.activity.finder import Finder
from rayflow.activity.sitemodel import OBJECTS, SiteModel
from rayflow.evaluation import props
from rayflow.footage.decode import Sample
from rayflow.jobs.lookout import PACE
from rayflow.store.tables import SIGHTINGS
from rayflow.vision.boxes import shares, stacked

SCENES, SECONDS, VIEW = 3, 120, np.array([640, 360])
SPOTS = np.array([[330, 330], [640, 360], [980, 320]])  # the keyboard is at the second


def stage(panorama, seed):
    """The samples; for each, the way from the wall to the view; and the activities as start, end and spot."""
    rng, hand, samples, ways, activities = np.random.default_rng(seed), props.hand(), [], [], []
    wall = np.array(Image.open(panorama).convert("RGB").resize((2560, 1280)))[300:1020, 600:1900].copy()
    props.put(wall, props.keyboard(), *SPOTS[1] - (150, 52))
    while (start := (activities[-1][1] if activities else 0) + rng.integers(2, 5)) < SECONDS - 3:
        activities.append((start, min(SECONDS, start + rng.choice([3, 4, 6, 10, 15, 25])), rng.integers(3)))
    for second in range(SECONDS):
        start, _, spot = next((each for each in activities if second < each[1]), activities[-1])
        picture, working = wall.copy(), any(each[0] <= second < each[1] for each in activities)
        for side in (-135, -5) if working else (rng.uniform(-350, 250),):
            props.put(
                picture, hand, *SPOTS[spot] + (side, -40 if working else rng.uniform(-200, 80)) + rng.normal(0, 8, 2)
            )
        aim = SPOTS[spot] + rng.normal(0, (70, 30))
        ways.append(
            cv2.getRotationMatrix2D(aim.tolist(), rng.normal(0, 4), rng.normal(1, 0.03))
            + np.c_[np.zeros((2, 2)), VIEW / 2 - aim]
        )
        samples.append(Sample(second, cv2.warpAffine(picture, ways[-1], VIEW.tolist(), borderMode=cv2.BORDER_REFLECT)))
    return samples, ways, activities


def score(seen, ways, activities):
    """Regions, and activities lost."""
    count, found = 0, set()
    for window in regions.windows(seen):
        boxes, first, last = regions.project(window).regions, int(window.sightings[0].start), window.sightings[-1].end
        count += len(boxes)
        for number, (start, end, spot) in enumerate(activities):
            middle = ways[first] @ np.append(SPOTS[spot] + (0, 45), 1)
            truth = stacked((np.tile(middle, 2) + np.array([-130, -80, 130, 80])) / np.tile(VIEW, 2))
            if start < last and first < end and shares(truth, boxes).sum() >= 0.5:
                found.add(number)
    return count, len(activities) - len(found)


def main(pictures, first_seed=10):
    panoramas, model, totals = sorted(Path(pictures).glob("*.jpg")), SiteModel.load(None), []
    finder = Finder(model, model.base_folder(), labels := model.labels([*sightings.BODY, *OBJECTS]))
    for seed in range(int(first_seed), int(first_seed) + SCENES):
        samples, ways, activities = stage(panoramas[seed % len(panoramas)], seed)
        rows = sightings.sight(samples, finder.for_sequence(), labels, finder.least, PACE)
        seen = sightings.unpack(pa.Table.from_pylist([row | {"end": row["offset"] + 1} for row in rows], SIGHTINGS))
        touches = [each for each in events.what_happened(seen) if each.kind == "touch"]
        typing = [(start, end) for start, end, spot in activities if spot == 1]
        on = np.array(
            [
                [it.label == "keyboard" and it.start_offset < end and start < it.end_offset for start, end in typing]
                for it in touches
            ],
            bool,
        ).reshape(len(touches), len(typing))
        false = ~on.any(axis=1)
        totals.append(
            {
                "hands": sum(len(each.of(sightings.HAND)) for each in seen),
                "activities": len(activities),
                **dict(zip(("regions", "lost"), score(seen, ways, activities), strict=True)),
                "lost without compensation": score(
                    [each._replace(motion=np.eye(3)) for each in seen], ways, activities
                )[1],
                "keyboard touches": len(typing),
                "found": int(on.any(axis=0).sum()),
                "false touches": int(false.sum()),
                "false and sure": sum(it.sure for it, wrong in zip(touches, false, strict=True) if wrong),
            }
        )
        print(totals[-1], flush=True)
    total = {name: sum(each[name] for each in totals) for name in totals[0]}
    print(total, f"{1 - total['regions'] / total['hands']:.0%} fewer proposals")


if __name__ == "__main__":
    main(*sys.argv[1:])
