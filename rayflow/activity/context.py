"""Re-score detections by where they are: by the kind of scene, or by an LSTM's guess at which things are present."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit, logit
from torch import Tensor, nn

from rayflow.activity.precision import Judged, Scores, average_precision
from rayflow.activity.scenes import Kinds
from rayflow.activity.sitemodel import Arrays
from rayflow.vision.boxes import Boxes

Method = Literal["shift", "svr", "lstm"]
Gists = NDArray[np.float32]
Rescorer = Callable[[Boxes, Gists], NDArray[np.float32]]  # takes one sequence's pictures in order

GRID = expit(np.linspace(-5, 5, 41))  # the scores at which the shift and the SVR are tabulated
SHIFTS = (0, -0.5, 0.5, -1, 1, -2, 2, -4)  # of a score's logit; the smallest wins a tie
MOST_SVR_ROWS = 2000
HIDDEN, EPOCHS, CHUNK = 64, 150, 32


class Examples(NamedTuple):
    judged: Judged
    gists: Gists  # of each picture
    scenes: NDArray[np.str_]  # or "" where it has no label
    sequences: list[NDArray[np.intp]]  # the pictures to learn from, each video's in order


def fit(method: Method, examples: Examples) -> Arrays:
    if method == "lstm":
        return _fit_lstm(examples)
    judged, rows = examples.judged, np.concatenate(examples.sequences)
    rows = rows[examples.scenes[rows] != ""]
    kinds = Kinds.fit(examples.gists[rows], examples.scenes[rows].tolist())
    scene = np.full(len(examples.gists), -1)
    scene[rows] = np.searchsorted(kinds.names, examples.scenes[rows])
    judged, curves = judged.among(scene >= 0), _shifted if method == "shift" else _regressed
    table = [
        curves(judged, judged.label == n, scene[judged.picture], len(kinds.names))
        for n in range(judged.truths.shape[1])
    ]
    return {"mean": kinds.mean, "weights": kinds.weights, "bias": kinds.bias, "table": np.array(table, np.float32)}


def rescorer(method: Method, arrays: Arrays) -> Rescorer:
    if method == "lstm":
        return _Remembering(arrays)
    kinds = Kinds([], arrays["mean"], arrays["weights"], arrays["bias"])

    def by_scene(boxes: Boxes, gist: Gists) -> NDArray[np.float32]:
        table = arrays["table"][:, kinds.log_chances(gist[None]).argmax()]
        return np.array(
            [np.interp(score, GRID, table[label]) for _, score, label in zip(*boxes, strict=True)], np.float32
        )

    return by_scene


def _shifted(judged: Judged, own: NDArray[np.bool_], scene: NDArray[np.intp], scenes: int) -> Scores:
    """Scene by scene, from that with most of the thing, take the shift that gives the best AP so far."""
    logits, hit, scene, shift = logit(judged.score[own]), judged.hit[own], scene[own], np.zeros(scenes)
    first, *rest = np.argsort(-np.bincount(scene, hit, scenes), stable=True)
    taken = scene == first
    for each in rest:
        taken |= scene == each
        trials = [logits + shift[scene] + by * (scene == each) for by in SHIFTS]
        shift[each] = SHIFTS[np.argmax([average_precision(it[taken], hit[taken], hit.sum()) for it in trials])]
    return np.asarray(expit(logit(GRID) + shift[:, None]))


def _regressed(judged: Judged, own: NDArray[np.bool_], scene: NDArray[np.intp], scenes: int) -> Scores:
    """From the scene and the score to the overlap with a labelled box. It is made to rise with the score."""
    from sklearn.svm import SVR  # slow to load

    rows = np.flatnonzero(own)[np.argsort(-judged.score[own], stable=True)[:MOST_SVR_ROWS]]
    if not judged.hit[rows].any():
        return np.tile(GRID, (scenes, 1))

    def inputs(scene: NDArray[np.intp], score: Scores) -> Scores:
        return np.column_stack([np.eye(scenes)[scene], logit(score) / 2])

    model = SVR(gamma=0.25, epsilon=0.05).fit(inputs(scene[rows], judged.score[rows]), judged.overlap[rows])
    found = model.predict(inputs(np.arange(scenes).repeat(len(GRID)), np.tile(GRID, scenes))).reshape(scenes, -1)
    return np.asarray(0.9 * np.maximum.accumulate(found.clip(0, 1), axis=1) + 0.1 * GRID)


class _Presence(nn.Module):
    def __init__(self, length: int, labels: int) -> None:
        super().__init__()
        self.lstm, self.out = nn.LSTM(length, HIDDEN, batch_first=True), nn.Linear(HIDDEN, labels)
        self.mean = nn.Buffer(torch.zeros(length))

    def forward(self, gists: Tensor, state: object = None) -> tuple[Tensor, object]:
        hidden, state = self.lstm(nn.functional.normalize(gists - self.mean, dim=-1) * 4, state)
        return self.out(hidden), state


def _fit_lstm(examples: Examples) -> Arrays:
    gists, present = torch.from_numpy(examples.gists), torch.from_numpy(examples.judged.truths > 0).float()
    chunks = [each for sequence in examples.sequences for each in torch.from_numpy(sequence).split(CHUNK)]
    rows = nn.utils.rnn.pad_sequence(chunks, batch_first=True, padding_value=-1)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = _Presence(gists.shape[1], present.shape[1])
        network.mean.copy_(gists[rows[rows >= 0]].mean(0))
        optimiser = torch.optim.AdamW(network.parameters(), 0.01, weight_decay=0.5)
        for _ in range(EPOCHS):
            optimiser.zero_grad()
            logits = network(gists[rows])[0][rows >= 0]
            nn.functional.binary_cross_entropy_with_logits(logits, present[rows[rows >= 0]]).backward()
            optimiser.step()
    return {name: each.numpy() for name, each in network.state_dict().items()}


class _Remembering:
    def __init__(self, arrays: Arrays) -> None:
        self._network, self._state = _Presence(len(arrays["mean"]), len(arrays["out.bias"])), None
        self._network.load_state_dict({name: torch.from_numpy(each) for name, each in arrays.items()})

    @torch.no_grad()
    def __call__(self, boxes: Boxes, gist: Gists) -> NDArray[np.float32]:
        logits, self._state = self._network(torch.from_numpy(gist)[None, None], self._state)
        return np.asarray(boxes.score * logits[0, 0].sigmoid().sqrt().numpy()[boxes.label])
