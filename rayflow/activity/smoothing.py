"""Choose a kind of area for each sample of a sequence, given each one's log chances. The job uses the CRF."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from rayflow.activity.scenes import Floats

REACH = 7  # earlier samples that each is tied to
SPREAD = 3.5  # of the Gaussian by which the ties fade, in samples
STRENGTH = 2.0  # of the costs against the scores. Neighbouring samples err together, so over 1 is right.
USUAL_STAY = 30  # samples in one kind of area, where no sequence says otherwise
Labels = NDArray[np.intp]


def change_costs(sequences: Iterable[Labels], kinds: int) -> Floats:
    """The log odds of staying in each kind, against going on to each other."""
    counts = np.where(np.eye(kinds), USUAL_STAY * (kinds - 1.0), 1)
    for each in sequences:
        np.add.at(counts, (each[:-1], each[1:]), 1)
    return np.asarray(np.log(counts.diagonal()[:, None] / counts).clip(0))


def unsmoothed(scores: Floats, costs: Floats, strength: float) -> Labels:
    return np.asarray(scores.argmax(axis=1))


def moving_average(scores: Floats, costs: Floats, strength: float) -> Labels:
    return np.asarray(uniform_filter1d(np.exp(scores), round(REACH * strength) | 1, axis=0).argmax(axis=1))


def hmm(scores: Floats, costs: Floats, strength: float) -> Labels:
    return _cheapest(scores, costs, np.full(1, strength))


def crf(scores: Floats, costs: Floats, strength: float = STRENGTH) -> Labels:
    """A sample pays for differing from each of the last seven. A lasting change costs what it does in the HMM."""
    distance = np.arange(1, REACH + 1)
    ties = np.exp(-((distance / SPREAD) ** 2) / 2)
    return _cheapest(scores, costs, strength * ties / (ties @ distance))


def _cheapest(scores: Floats, costs: Floats, ties: Floats) -> Labels:
    """Viterbi's algorithm, with each path's own last labels for the longer ties. With one tie it is exact.

    Paths are compared with what they would yet pay if they stayed, or one that has only just changed would always win.
    """
    kinds, with_debt = np.arange(scores.shape[1]), ties[::-1].cumsum()[::-1]
    total, recent = -scores[0], np.repeat(kinds[:, None], len(ties), axis=1)
    came_from = np.zeros(scores.shape, np.intp)
    for number, own in enumerate(scores[1:], 1):
        differing = costs[recent]
        best = came_from[number] = (total[:, None] + with_debt @ differing).argmin(axis=0)
        total = total[best] + differing[best, :, kinds] @ ties - own
        recent = np.column_stack([kinds, recent[best, :-1]])
    path = np.full(len(scores), total.argmin())
    for number in range(len(scores) - 1, 0, -1):
        path[number - 1] = came_from[number, path[number]]
    return path
