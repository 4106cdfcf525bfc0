"""A desk with a drawn keyboard, for the tests of the detector."""

from itertools import chain

import cv2
import numpy as np
from kit import at, view
from matplotlib import cbook
from PIL import Image

from rayflow.evaluation import props
from rayflow.evaluation.staging import write_video

FPS, DESK, KITCHEN = 4, 0, 2
KEYS = np.array([200, 230, 500, 334]) / ([640, 360] * 2)


def portrait():
    """Of Grace Hopper, which comes with matplotlib."""
    return np.array(Image.open(cbook.get_sample_data("grace_hopper.jpg")).convert("RGBA").resize((205, 240)))


def shot(room, *, keys=0, hand=None, visitor=False):
    picture = cv2.resize(view(room, 0.3), (640, 360))
    if room == DESK and keys is not None:
        props.put(picture, props.keyboard(), 200 + keys, 230)
    if hand is not None:
        props.put(picture, props.hand(), hand, 195)
    if visitor:
        props.put(picture, portrait(), 420, 0)
    return picture


def act(path, start, *parts):
    """From pairs of seconds and a picture."""
    write_video(path, chain(*([picture] * FPS * seconds for seconds, picture in parts)), start=at(start), crf="14")
