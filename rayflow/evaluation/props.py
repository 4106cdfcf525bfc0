"""Drawn things that the detector knows, for staging footage of hands at work. Each is RGBA."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from rayflow.footage.pictures import Pixels
from rayflow.vision.boxes import Corners

SKIN, CREASE, NAIL = (224, 172, 140, 255), (170, 120, 95, 255), (240, 205, 190, 255)
FINGERS = [
    ((52, 120), (12, 78)),
    ((55, 85), (44, 22)),
    ((73, 80), (72, 11)),
    ((90, 84), (99, 20)),
    ((103, 96), (126, 48)),
]
WRIST = [((70, 130), (70, 170)), ((90, 130), (90, 170))]


def keyboard() -> Pixels:
    picture, key = np.full((104, 300, 3), (35, 35, 38), np.uint8), (80, 80, 85)
    for row, letters in enumerate(["1234567890-=+", "QWERTYUIOP[]#", "ASDFGHJKL;'<>", "ZXCVBNM,./^%&"]):
        for column, letter in enumerate(letters):
            left, top = 6 + 22 * column + 2 * row, 5 + 19 * row
            cv2.rectangle(picture, (left, top), (left + 18, top + 15), key, -1)
            cv2.putText(picture, letter, (left + 4, top + 12), cv2.FONT_HERSHEY_SIMPLEX, 0.35, (235, 235, 235))
    cv2.rectangle(picture, (70, 82), (220, 98), key, -1)
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA), np.uint8)


def hand() -> Pixels:
    picture = np.zeros((170, 140, 4), np.uint8)
    for colour, width in (CREASE, 19), (SKIN, 15):
        for knuckle, tip in FINGERS + WRIST:
            cv2.line(picture, knuckle, tip, colour, width, cv2.LINE_AA)
        cv2.ellipse(picture, (79, 112), (27 + width // 2, 34 + width // 2), 0, 0, 360, colour, -1, cv2.LINE_AA)
    for _, tip in FINGERS:
        cv2.circle(picture, tip, 5, NAIL, -1, cv2.LINE_AA)
    return picture


def put(picture: Pixels, prop: Pixels, left: float, top: float) -> Corners:
    """Returns its corners, as shares of the picture."""
    canvas = Image.fromarray(picture)
    canvas.paste(layer := Image.fromarray(prop), (round(left), round(top)), layer)
    picture[:] = np.asarray(canvas)
    corners = np.array([left, top, left + layer.width, top + layer.height]) / (canvas.size * 2)
    return np.asarray(corners.clip(0, 1), np.float32)


def write_coco(
    folder: Path, pictures: Iterable[tuple[Pixels, Iterable[tuple[str, Corners]], Mapping[str, object]]]
) -> Path:
    """From each picture, its labelled boxes and any more of its fields."""
    folder.mkdir(parents=True, exist_ok=True)
    images, boxes = [], []
    for number, (pixels, labelled, more) in enumerate(pictures):
        (image := Image.fromarray(pixels)).save(folder / f"{number}.jpg", quality=95)
        images.append(
            {"id": number, "file_name": f"{number}.jpg", "width": image.width, "height": image.height, **more}
        )
        for label, corners in labelled:
            left, top, right, bottom = (corners * (image.size * 2)).tolist()
            boxes.append({"image_id": number, "category_id": label, "bbox": [left, top, right - left, bottom - top]})
    categories = [{"id": each, "name": each} for each in dict.fromkeys(each["category_id"] for each in boxes)]
    (file := folder / "boxes.json").write_text(
        json.dumps({"images": images, "annotations": boxes, "categories": categories})
    )
    return file
