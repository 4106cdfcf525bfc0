"""Find footage that repeats earlier footage picture for picture, as an exported copy of a recording does.

Its links are so much stronger than any between two people that they would cut both copies off from everyone else.
"""

import numpy as np
import pyarrow as pa
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from rayflow.places import thresholds as limit
from rayflow.places.walk import Flags, Numbers, roots


def originals(visits: pa.Table, links: pa.Table, anchor: Numbers, surveyed: Flags) -> Numbers:
    """For each visit, the earliest that it repeats, or itself. None repeats the survey, which knows identical rooms."""
    visit, other, similarity, strength = (links[name].to_numpy() for name in links.column_names)
    recording = visits["fingerprint"].combine_chunks().dictionary_encode().indices.to_numpy()
    across = recording[visit] != recording[other]
    alike = across & (strength >= limit.SAME_PICTURE) & (similarity >= limit.PICTURE_SIMILARITY)
    repeated = _in_stretches(recording, visit[across], visit[alike]) & ~surveyed

    same_place = (strength >= limit.SAME_PLACE) & (similarity >= limit.PLACE_SIMILARITY)
    rows = np.flatnonzero(same_place & repeated[visit] & ~surveyed[other])
    rows = rows[(anchor[visit[rows]] < 0) | (anchor[visit[rows]] == anchor[other[rows]])]
    rows = rows[np.argsort(-strength[rows] - limit.SIMILARITY_GAIN * similarity[rows], stable=True)]
    repeating, best = np.unique(visit[rows], return_index=True)
    original = np.arange(len(visits))
    original[repeating] = other[rows[best]]
    return roots(original)


def _in_stretches(recording: Numbers, compared: Numbers, matched: Numbers) -> Flags:
    """Whether each visit is in a stretch of its recording in which most of those that were compared were matched."""
    position = np.cumsum(np.bincount(compared, minlength=len(recording)) > 0) + limit.REPEAT_VISITS * recording
    line = np.zeros(position[-1] + 1)
    line[position[matched]] = 1
    middles = uniform_filter1d(line, limit.REPEAT_VISITS, mode="constant") >= limit.REPEAT_SHARE
    return np.asarray(maximum_filter1d(middles, limit.REPEAT_VISITS)[position])
