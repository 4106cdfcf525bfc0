"""Tell the kind of area that a view shows, from a few examples of each."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rayflow.names import fold

LOOSENESS = 100  # the inverse of the classifier's penalty on its weights
Floats = NDArray[np.floating]


class Kinds(NamedTuple):
    """A linear classifier of unit vectors, taken from their mean."""

    names: list[str]
    mean: Floats
    weights: Floats
    bias: Floats

    @classmethod
    def fit(cls, vectors: NDArray[np.number], kinds: Sequence[str]) -> Self:
        """Each kind weighs the same, however many examples it has."""
        from sklearn.linear_model import LogisticRegression  # slow to load

        mean = _unit(vectors).mean(axis=0)
        model = LogisticRegression(C=LOOSENESS, class_weight="balanced", max_iter=1000)
        model.fit(_unit(_unit(vectors) - mean), kinds)
        rows = (len(model.classes_) - len(model.coef_), 0)  # of two kinds, the first has no weights
        return cls(model.classes_.tolist(), mean, np.pad(model.coef_, (rows, (0, 0))), np.pad(model.intercept_, rows))

    def log_chances(self, vectors: NDArray[np.number]) -> Floats:
        logits = _unit(_unit(vectors) - self.mean) @ self.weights.T + self.bias
        return np.asarray(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))


def kind_of(room: str) -> str:
    """`Bay 3b` and `Bay A` are both a `bay`."""
    words = re.findall(r"\w+", fold(re.sub(r"\(room-\w+\)$", "", room)))
    plain = [word for word in words if not re.search(r"\d", word) and not re.fullmatch("[a-z]", word)]
    return " ".join(plain) or re.sub(r"[\d\s]+", "", fold(room)) or "room"


def _unit(vectors: NDArray[np.number]) -> Floats:
    wide = vectors.astype(np.float32)
    return np.asarray(wide / np.linalg.norm(wide, axis=1, keepdims=True).clip(1e-9))
