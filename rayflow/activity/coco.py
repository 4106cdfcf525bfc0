"""Read a site's own boxes, in COCO's format."""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rayflow.activity.sitemodel import MOST_LABELS, label_of
from rayflow.errors import SheetError
from rayflow.footage.pictures import LARGE_PIXELS, Pixels
from rayflow.forms import explain
from rayflow.names import fold
from rayflow.vision.boxes import Boxes, stacked

LEAST_PICTURES, MOST_PICTURES = 10, 10_000
Id = int | str


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class _Image(_Record):
    id: Id
    file_name: str
    width: float = Field(gt=0)
    height: float = Field(gt=0)
    scene: str | None = None
    video_id: Id | None = None
    frame_id: float = 0


class _Annotation(_Record):
    image_id: Id
    category_id: Id
    bbox: tuple[float, float, float, float]
    iscrowd: bool = False


class _Category(_Record):
    id: Id
    name: str


class _File(_Record):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


class Picture(NamedTuple):
    file: Path
    truth: Boxes
    scene: str | None
    video: Id | None
    is_wide: bool  # as its boxes were drawn

    def fingerprint(self) -> str:
        return hashlib.sha256(self.file.read_bytes()).hexdigest()[:16]

    def pixels(self) -> Pixels:
        try:
            with Image.open(self.file) as image:
                turned = ImageOps.exif_transpose(image)  # some labelling tools ignore a photo's rotation
                upright = (turned if (turned.width > turned.height) == self.is_wide else image).convert("RGB")
        except (OSError, Image.DecompressionBombError) as error:
            raise SheetError(f"{self.file} is not a picture that can be read: {error}") from error
        upright.thumbnail((LARGE_PIXELS, LARGE_PIXELS))
        return np.array(upright)


class Labelled(NamedTuple):
    labels: list[str]  # those that have boxes, sorted
    pictures: list[Picture]  # each video's together, in order

    def folds(self, count: int) -> NDArray[np.intp]:
        """Neighbouring pictures are too alike to test each other, so they stay together, as do whole videos.

        Those whose rarest label is the same are dealt out apart from the rest, so that each fold gets each label.
        """
        videos = [f" {n:09}" if each.video is None else str(each.video) for n, each in enumerate(self.pictures)]
        group = np.unique(videos, return_inverse=True)[1]
        group = group if group.max() + 1 >= count else np.arange(len(group))
        has = np.zeros((group.max() + 1, len(self.labels) + 1), bool)
        for number, each in zip(group, self.pictures, strict=True):
            has[number, each.truth.label if len(each.truth.label) else -1] = True
        rarest = np.where(has, has.sum(axis=0), np.inf).argmin(axis=1)
        order, dealt = np.argsort(rarest, stable=True), np.arange(len(has)) % count
        fold = np.empty(len(has), np.intp)
        fold[order] = dealt[np.lexsort((dealt, rarest[order]))]
        return np.asarray(fold[group])


def read_coco(file: Path, images: Path | None = None) -> Labelled:
    """File names are relative to `images`, or else to the file's own folder."""
    try:
        read = _File.model_validate_json(file.read_text("utf-8-sig"))
    except ValidationError as error:
        raise SheetError(f"{file} is not in COCO's format. {explain(error.errors()[:3])}") from None
    except UnicodeError:
        raise SheetError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    names, own = {each.id: label_of(each.name) for each in read.categories}, defaultdict(list)
    known = {each.id for each in read.images}
    if len(known) < len(read.images) or not LEAST_PICTURES <= len(known) <= MOST_PICTURES:
        raise SheetError(f"{file} needs from {LEAST_PICTURES} to {MOST_PICTURES:,} images, each with an id of its own.")
    for each in read.annotations:
        if each.image_id not in known or each.category_id not in names:
            raise SheetError(
                f"{file} has a box of image {each.image_id!r} and category {each.category_id!r}, but doesn't list both."
            )
        if not each.iscrowd and min(each.bbox[2:]) > 0:
            own[each.image_id].append(each)
    if (
        not 0
        < len(labels := sorted({names[each.category_id] for boxes in own.values() for each in boxes}))
        <= MOST_LABELS
    ):
        raise SheetError(f"{file} needs boxes of 1 to {MOST_LABELS} categories.")
    if odd := [label for label in labels if not (label and label.isprintable())]:
        raise SheetError(
            f"{file} has a category named {odd[0]!r}. Name it in plain words: the detector looks for them."
        )

    def picture(image: _Image) -> Picture:
        if not (path := (images or file.parent) / image.file_name.replace("\\", "/")).is_file():
            raise SheetError(f"{file} lists {image.file_name}, but there is no {path}. Give its folder with --images.")
        boxes = stacked([each.bbox for each in own[image.id]]) / np.array([image.width, image.height] * 2, np.float32)
        if (boxes[:, :2] >= 1).any():
            raise SheetError(
                f"{file} has a box outside {image.file_name}. A box is left, top, width and height in pixels."
            )
        corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]).clip(0, 1)
        label = np.array([labels.index(names[each.category_id]) for each in own[image.id]], np.int64)
        truth = Boxes(corners, np.ones(len(label), np.float32), label)
        return Picture(path, truth, fold(image.scene or "") or None, image.video_id, image.width > image.height)

    return Labelled(
        labels, [picture(each) for each in sorted(read.images, key=lambda it: (str(it.video_id), it.frame_id))]
    )
