"""Fine-tuning, re-scoring and blurring, on public boxes.

    python benchmarks/boxes.py finetune HANDS        HANDS/images/N.jpg, and HANDS/boxes/N.txt of x y w h
    python benchmarks/boxes.py rescore COCO128       the same layout, with YOLO's boxes and classes.yaml
    python benchmarks/boxes.py context TOWER         the walks of scenes.py
    python benchmarks/boxes.py blur COCO128

COCO128 has no scene labels, so its scenes are model-labelled: clusters of DINOv2's descriptors. Nor has it sequences.
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import yaml
from PIL import Image
from sklearn.cluster import KMeans

import rayflow
from rayflow.activity.finetune import FOLDS
from rayflow.evaluation import props
from rayflow.vision.blur import Blurrer
from rayflow.vision.boxes import mask, stacked
from rayflow.vision.descriptor import Descriptor
from rayflow.vision.weights import DEFAULT_MODEL, DETECTOR, DETECTOR_FILES, download, fetch

SCENES, LEAST_PICTURES, LEAST_HEIGHT = 6, 4, 40


def pictures(folder):
    for file in sorted((folder / "images").glob("*.jpg")):
        text = folder / "boxes" / f"{file.stem}.txt"
        yield (
            np.array(Image.open(file).convert("RGB")),
            np.array(text.read_text().split() if text.exists() else [], float),
        )


def coco128(folder):
    names = yaml.safe_load((folder / "classes.yaml").read_text())["names"]
    for pixels, numbers in pictures(folder):
        rows = numbers.reshape(-1, 5)
        yield pixels, [(names[int(row[0])], np.r_[row[1:3] - row[3:] / 2, row[1:3] + row[3:] / 2]) for row in rows]


def finetune(folder, scratch):
    """Each fifth is the test once."""
    labelled = [
        (
            pixels,
            [("hand", np.r_[row[:2], row[:2] + row[2:]] / (pixels.shape[1::-1] * 2)) for row in rows.reshape(-1, 4)],
            {},
        )
        for pixels, rows in pictures(folder)
    ]
    file, results = props.write_coco(scratch / "boxes", labelled), []
    for fold in range(FOLDS):
        results.append(rayflow.finetune(file, scratch / str(fold), fold=fold))
        print(results[-1], flush=True)
    print({name: round(np.mean([each["ap50"][name] for each in results]), 3) for name in results[0]["ap50"]})


def rescore(folder, scratch):
    labelled, describe = list(coco128(folder)), Descriptor(fetch(DEFAULT_MODEL), "cpu")
    vectors = describe(
        np.stack([cv2.resize(pixels, (168, 168), interpolation=cv2.INTER_AREA) for pixels, _ in labelled])
    )
    scenes = KMeans(SCENES, n_init=10, random_state=0).fit_predict(vectors).tolist()
    counts = Counter(label for _, boxes in labelled for label in {label for label, _ in boxes})
    common = {label for label, count in counts.items() if count >= LEAST_PICTURES}
    rows = [
        (it[0], [box for box in it[1] if box[0] in common], {"scene": scene})
        for it, scene in zip(labelled, scenes, strict=True)
    ]
    print(f"{len(common)} labels", rayflow.rescore(props.write_coco(scratch / "boxes", rows), scratch / "model"))


def context(folder, scratch):
    """Staged so that context matters: small drawn keyboards are only by the lifts, and hands only on the stairs."""
    rng, things = (
        np.random.default_rng(0),
        {"elevator": ("keyboard", props.keyboard()), "stairs": ("hand", props.hand())},
    )

    def staged(file):
        pixels, (walk, _, second) = np.array(Image.open(file)), str(file.with_suffix("")).rpartition("-")
        boxes, kind = [], file.name.partition("_")[0]
        if kind in things and rng.random() < 0.7:
            label, prop = things[kind]
            small = cv2.resize(prop, None, fx=(scale := rng.uniform(0.2, 0.45)), fy=scale, interpolation=cv2.INTER_AREA)
            boxes.append((label, props.put(pixels, small, *rng.uniform((0, 100), (500, 280)))))
        return pixels, boxes, {"scene": kind, "video_id": walk, "frame_id": int(second)}

    print(
        rayflow.rescore(
            props.write_coco(scratch / "boxes", map(staged, sorted(folder.glob("*/*.jpg"))[::2])), scratch / "model"
        )
    )


def blur(folder, _):
    """A person is hidden if nine tenths of the top quarter of their box is as in a wholly blurred picture."""
    blurrers, heights, hidden = (Blurrer(download(DETECTOR, DETECTOR_FILES)), Blurrer(None)), [], []
    for pixels, boxes in coco128(folder):
        blurred = np.equal(*(each(pixels) for each in blurrers)).all(axis=2)
        for left, top, right, bottom in (corners for label, corners in boxes if label == "person"):
            if (head := mask(stacked([left, top, right, top + (bottom - top) / 4]), *blurred.shape)).any():
                heights.append((bottom - top) * len(blurred))
                hidden.append(blurred[head].mean() >= 0.9)
    large, hidden = np.array(heights) >= LEAST_HEIGHT, np.array(hidden)
    print(f"Hidden: {hidden[large].sum()} of {large.sum()} people {LEAST_HEIGHT} pixels tall or more,")
    print(f"and {hidden[~large].sum()} of {(~large).sum()} smaller ones")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        {"finetune": finetune, "rescore": rescore, "context": context, "blur": blur}[sys.argv[1]](
            Path(sys.argv[2]), Path(temporary)
        )
