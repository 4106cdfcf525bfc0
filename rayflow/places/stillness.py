"""Notice a camera that has been put down. One that is worn never keeps its view to the pixel for minutes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rayflow.places import thresholds as limit
from rayflow.vision.features import FEATURE


def lying_still(
    features: Sequence[bytes | None], starts: NDArray[np.float64], ends: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """For each sample. People who pass in front of the camera don't end the spell."""
    still, spell, first_view = np.zeros(len(features), bool), [0], set[int]()
    for sample, stored in enumerate([*features, None]):
        view = set(np.frombuffer(stored or b"", FEATURE)["position"].copy().view(np.uint16).ravel().tolist())
        if len(view & first_view) > limit.UNMOVED_SHARE * max(len(first_view), limit.UNMOVED_FEATURES):
            spell.append(sample)
        elif len(spell) == 1 or sample == len(features) or starts[sample] - ends[spell[-1]] > limit.PASSING_SECONDS:
            first, last = spell[0], spell[-1]
            mostly = len(spell) >= max(limit.STILL_SAMPLES, limit.STILL_SHARE * (last + 1 - first))
            if mostly and ends[last] - starts[first] >= limit.STILL_SECONDS:
                still[first : last + 1] = True
            spell, first_view = [sample], view
    return still
