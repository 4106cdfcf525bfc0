"""Draw the room confusion matrix."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from rayflow.evaluation.score import Evaluation

MOST_LABELS, MOST_ROOMS = 60, 80  # the busiest are drawn
NUMBERED_CELLS = 900
NAME_LETTERS = 32


def draw_confusion(evaluation: Evaluation, path: Path) -> None:
    """Rooms are ordered by the label that they mostly are, so that a right map is a diagonal."""
    minutes = evaluation.confusion
    rows = np.sort(np.argsort(-minutes.sum(1), stable=True)[:MOST_LABELS])
    busiest = np.argsort(-minutes[rows, :-1].sum(0), stable=True)[:MOST_ROOMS]
    columns = [*busiest[np.argsort(minutes[rows][:, busiest].argmax(0), stable=True)], -1]
    shown, whole = minutes[rows][:, columns], len(rows) * len(columns) == minutes.size

    figure = Figure((4.5 + 0.45 * len(columns), 2.5 + 0.35 * len(rows)), layout="constrained")
    axes, shares = figure.subplots(), shown / minutes[rows].sum(1, keepdims=True)
    figure.colorbar(axes.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto"), label="share of the label's time")
    names = [evaluation.rooms[each][:NAME_LETTERS] for each in columns]
    axes.set_xticks(range(len(columns)), names, rotation=60, ha="right", rotation_mode="anchor", parse_math=False)
    axes.set_yticks(range(len(rows)), [evaluation.labels[each][:NAME_LETTERS] for each in rows], parse_math=False)
    axes.set(
        xlabel="rayflow's room", ylabel="labelled room", title="Minutes" if whole else "Minutes, busiest rooms only"
    )
    for row, column in np.argwhere(shown >= 0.05) if shown.size <= NUMBERED_CELLS else []:
        colour, cell = "white" if shares[row, column] > 0.5 else "black", shown[row, column]
        axes.text(column, row, f"{cell:.{int(cell < 10)}f}", ha="center", va="center", color=colour, size=8)
    figure.savefig(path, dpi=120)
