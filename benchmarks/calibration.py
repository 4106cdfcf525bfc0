"""How well confidence is calibrated on staged scenes: `calibration.py SCENE STORE [SCENE STORE ...]`.

A second is right if most of other people's judged seconds in its room were together with it, and most of those that
were together with it are in its room.
"""

import csv
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

import rayflow
from rayflow.evaluation.score import calibration


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def judged(scene, store):
    """For each labelled second in a visit: its confidence, whether it has rivals, and whether it is right."""
    visits = {}
    for visit in rayflow.Archive.open(store).visits().to_pylist():
        start, end = (round(visit[edge].timestamp()) for edge in ("start", "end"))
        visits |= {(visit["person"], second): visit for second in range(start, end)}
    keyed = (
        ((row["person"], datetime.fromisoformat(row["time"]).timestamp()), row) for row in rows(scene / "truth.csv")
    )
    seconds = [{**row, **visits[key]} for key, row in keyed if key in visits]
    (spots, spot), (_, person), (_, room) = (
        np.unique([second[column] for second in seconds], return_inverse=True) for column in ("spot", "person", "room")
    )
    number, together = {name: n for n, name in enumerate(spots)}, np.eye(len(spots), dtype=bool)
    apart = ~together
    for row in rows(scene / "spots.csv"):
        if row["a"] in number and row["b"] in number:
            pair = [number[row["a"]], number[row["b"]]]
            together[pair, pair[::-1]], apart[pair, pair[::-1]] = row["relation"] == "same", False
    right = np.zeros(len(seconds), bool)
    for own in (person == each for each in np.unique(person)):
        others = csr_array((np.ones((~own).sum()), (spot[~own], room[~own])), shape=(len(spots), room.max() + 1))
        near, far = together @ others, apart @ others
        hits = near[spot[own], room[own]]
        right[own] = (hits >= far[spot[own], room[own]]) & (2 * hits >= near.sum(1)[spot[own]])
    return [second["confidence"] for second in seconds], [bool(second["rivals"]) for second in seconds], right


if __name__ == "__main__":
    parts = [judged(Path(scene), store) for scene, store in zip(sys.argv[1::2], sys.argv[2::2], strict=True)]
    confidence, doubtful, right = map(np.concatenate, zip(*parts, strict=True))
    print("| Mean confidence | Share right | Minutes |\n|---|---|---|")
    for row in calibration(confidence, right, np.full(len(right), 1 / 60)):
        print("| {confidence:.2f} | {right:.3f} | {minutes:.1f} |".format(**row))
    print(
        f"Rivals are named for {doubtful.mean():.1%} of all time, and {doubtful[~right].mean():.1%} of the wrong time."
    )
