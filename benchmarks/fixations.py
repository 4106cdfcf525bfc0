"""Cohen's kappa of each sample's being in a fixation, against Lund University's labelled recordings.

python benchmarks/fixations.py FOLDER        of CSV files: seconds, x, y, label
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow.csv
from sklearn.metrics import cohen_kappa_score

from rayflow.activity.fixations import fixations
from rayflow.sheets.gaze import Video, read_gaze

SCREEN, FIELD_DEGREES = (1024, 768), np.degrees(2 * np.arctan(0.38 / 2 / 0.67))


def labelled(file):
    """The truth and the finding: of fixations, and of fixations and pursuits together."""
    gaze = read_gaze(file, Video(SCREEN, 0, 60))
    found, rows = fixations(gaze, 0.38 / 0.30, FIELD_DEGREES), pyarrow.csv.read_csv(file)
    seconds, label = np.array(rows["seconds"]), np.array(rows["label"])
    inside = (found.start[:, None] <= seconds) & (seconds < found.end[:, None] - 1e-6)
    return np.array(
        [label == "fixation", inside[~found.pursuit].any(0), np.isin(label, ["fixation", "pursuit"]), inside.any(0)]
    )


def main(folder):
    for kind in "img", "video":
        recordings = [labelled(file) for file in sorted(Path(folder).glob(f"*_{kind}_*.csv"))]
        pooled = np.hstack(recordings)
        each = ", ".join(f"{cohen_kappa_score(*one[:2]):.2f}" for one in recordings)
        print(f"{kind}, {pooled.shape[1]} samples: fixations {cohen_kappa_score(*pooled[:2]):.3f} ({each})", end="; ")
        print(f"with pursuits {cohen_kappa_score(*pooled[2:]):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
