"""The actor that makes pictures, so that no replica holds the detector, or a decoder that a bad file could crash."""

import io
import os
from functools import lru_cache

import torch
from PIL import Image

from rayflow.contacts.glimpses import Glimpse
from rayflow.footage.pieces import frame_between
from rayflow.footage.recording import Recording
from rayflow.jobs.library import Library
from rayflow.store.store import Store
from rayflow.vision.blur import Blurrer
from rayflow.vision.weights import DETECTOR, DETECTOR_FILES, cached

MOST_THREADS = 4


class Darkroom:
    def __init__(self, store: Store, models: str | None) -> None:
        torch.set_num_threads(min(MOST_THREADS, os.cpu_count() or 1))
        self._models, self._blurrer = models, lru_cache(1)(Blurrer)
        self._store, self._stamp, self._library = store, store.stamp(), Library(store)

    def picture(self, recording: Recording, glimpse: Glimpse) -> tuple[bytes, bool]:
        """A JPEG, and whether it had to be blurred whole."""
        if (stamp := self._store.stamp()) != self._stamp:
            self._stamp, self._library = stamp, Library(self._store)
        pixels = frame_between(*self._library.find(recording), glimpse.start, glimpse.end)
        detector = cached(DETECTOR, DETECTOR_FILES, self._models)
        Image.fromarray(self._blurrer(detector)(pixels)).save(file := io.BytesIO(), "JPEG", quality=85)
        return file.getvalue(), not detector
