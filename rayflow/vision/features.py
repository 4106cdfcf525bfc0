"""Local features: the small details that tell this corridor from the one upstairs."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rayflow.footage.pictures import Pixels, to_grey

MOST_FEATURES = 224
DETECTED = 320  # before those that differ only in angle are dropped
LEAST_CONTRAST = 0.006  # OpenCV's default finds next to nothing on a hospital wall
GRID = 256  # positions are counted in this many steps across a picture, and as many down
BITS = 128
FEATURE = np.dtype([("position", np.uint8, 2), ("bits", np.uint8, BITS // 8)])

HALF_LIFE_BITS = 3.5  # a match counts half as much for each of these that its two features differ by
TOLERANCE = 6  # grid steps by which a match may miss the homography
TRIES = 100  # of RANSAC
LEAST_MATCHES = 6
PRIOR_FEATURES = 30  # added to a picture's own, so that three matches on a bare wall prove little
NO_MATCH = -9.5  # the strength of unrelated pictures


def extract(pixels: Pixels) -> bytes:
    """Upright SIFT at one bit a number. Worn cameras are about level, and ignoring the angle tells more apart."""
    grey = to_grey(pixels)
    sift = cv2.SIFT.create(DETECTED, contrastThreshold=LEAST_CONTRAST)
    distinct = {point.pt: point for point in sift.detect(grey)}.values()
    points = sorted(distinct, key=lambda point: (-point.response, point.pt))[:MOST_FEATURES]
    if not points:
        return b""
    for point in points:
        point.angle = 0
    histograms = np.asarray(sift.compute(grey, points)[1])
    features = np.empty(len(points), FEATURE)
    features["position"] = np.array([point.pt for point in points]) * GRID / grey.shape[::-1]
    features["bits"] = np.packbits(histograms > np.median(histograms, axis=1, keepdims=True), axis=1)
    return features.tobytes()


class Features(NamedTuple):
    positions: NDArray[np.float32]
    signs: NDArray[np.float32]  # the bits as 1 and -1, so that one matrix product compares all with all

    @classmethod
    def unpack(cls, stored: bytes) -> "Features":
        features = np.frombuffer(stored, FEATURE)
        bits = np.unpackbits(features["bits"], axis=1).view(np.int8)
        return cls(features["position"].astype(np.float32), (2 * bits - 1).astype(np.float32))


class Nearest(NamedTuple):
    """By how many more bits agree than differ."""

    partner: NDArray[np.intp]  # for each of one picture's features, the other's nearest
    agreement: NDArray[np.float32]  # with that
    theirs: NDArray[np.float32]  # for each of the other's features, the agreement with its nearest


Comparisons = list[tuple[bytes, list[bytes]]]  # stored features, each with those that it is to be compared with
Verifier = Callable[[Comparisons], list[list[float]]]


def verify_all(comparisons: Comparisons) -> list[list[float]]:
    views = ((Features.unpack(one), others) for one, others in comparisons)
    return [[verify(view, Features.unpack(other)) for other in others] for view, others in views]


def verify(one: Features, other: Features, nearest: Nearest | None = None) -> float:
    """How strongly two pictures show the same things: the log of the share of their features that match closely.

    It is the mean of two such shares. One counts what fits a homography, among the features that the other picture
    should show too. The other counts every match, since a homography misses those at other depths.
    """
    weights, fits, homography = _match(one, other, nearest)
    loose = _share(weights, len(one.signs), len(other.signs))
    if homography is None:
        return (loose + NO_MATCH) / 2
    return (loose + _share(weights[fits], _in_view(one, homography), _in_view(other, cv2.invert(homography)[1]))) / 2


def inliers(one: Features, other: Features) -> int:
    return int(_match(one, other).fits.sum())


class _Matches(NamedTuple):
    weights: NDArray[np.floating]
    fits: NDArray[np.bool_]
    homography: cv2.typing.MatLike | None


def _match(one: Features, other: Features, nearest: Nearest | None = None) -> _Matches:
    """The features that are each other's nearest, and which of them fit one homography."""
    if min(len(one.signs), len(other.signs)) < LEAST_MATCHES:
        return _Matches(np.zeros(0), np.zeros(0, bool), None)
    partner, best, theirs = nearest or _nearest(one, other)
    mutual = np.flatnonzero(theirs[partner] == best)
    weights = 0.5 ** ((BITS - best[mutual]) / 2 / HALF_LIFE_BITS)
    if len(mutual) >= LEAST_MATCHES:
        ends = one.positions[mutual], other.positions[partner[mutual]]
        homography, fits = cv2.findHomography(*ends, cv2.USAC_FAST, TOLERANCE, maxIters=TRIES)
        if homography is not None:
            return _Matches(weights, fits.ravel() > 0, homography)
    return _Matches(weights, np.zeros(len(mutual), bool), None)


def _nearest(one: Features, other: Features) -> Nearest:
    agreement = one.signs @ other.signs.T
    partner = agreement.argmax(1)
    return Nearest(partner, agreement[np.arange(len(partner)), partner], agreement.max(0))


def _in_view(features: Features, homography: cv2.typing.MatLike) -> int:
    moved = cv2.perspectiveTransform(features.positions[None], homography)[0]
    return int(((moved >= 0) & (moved < GRID)).all(1).sum())


def _share(weights: NDArray[np.floating], ones: int, others: int) -> float:
    share = weights.sum() / np.sqrt((ones + PRIOR_FEATURES) * (others + PRIOR_FEATURES))
    return float(np.log(share + np.exp(NO_MATCH)))
