"""What to look for, and what a site has taught the detector: a folder that `finetune` or `rescore` wrote."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import safetensors.numpy
from numpy.typing import NDArray
from pydantic import Field

from rayflow.activity.sightings import FACE, HAND, PERSON
from rayflow.errors import ModelError, QueryError
from rayflow.folders import Location, open_folder
from rayflow.forms import Form
from rayflow.names import fold
from rayflow.vision.weights import DETECTOR, DETECTOR_FILES, download

OBJECTS = (
    *("keyboard", "mouse", "phone", "tap", "sink", "door handle", "light switch", "soap dispenser"),
    *("bed rail", "cup", "bottle", "kettle"),
)
PROMPTS = {
    HAND: "a human hand",
    FACE: "a human face",
    "keyboard": "a computer keyboard",
    "mouse": "a computer mouse",
    "tap": "a faucet",
}
LEAST_SCORE = 0.1  # as OWL-ViT's authors suggest
MOST_LABELS = 200
RECIPE, WEIGHTS = "detector.json", "detector.safetensors"
Arrays = dict[str, NDArray[Any]]


class Recipe(Form):
    base: str = DETECTOR
    least: dict[str, float] = Field(default_factory=dict)  # the site's own labels, with the score that counts
    tuned: bool = False  # whether those have heads of their own
    learnt_from: list[str] = Field(default_factory=list)  # hashes of the pictures that trained those heads
    context: Literal["shift", "svr", "lstm"] | None = None  # how they are re-scored


class SiteModel(NamedTuple):
    recipe: Recipe
    arrays: Arrays

    @classmethod
    def load(cls, location: Location | None) -> Self:
        """A site's folder, or an OWL-ViT model's folder or name."""
        if not location or not (folder := open_folder(location)).has(RECIPE):
            base = str(Path(location).resolve() if Path(location).exists() else location) if location else DETECTOR
            return cls(Recipe(base=base), {})
        try:
            return cls(Recipe.model_validate_json(folder.get(RECIPE)), safetensors.numpy.load(folder.get(WEIGHTS)))
        except (ValueError, OSError, safetensors.SafetensorError) as error:
            raise ModelError(f"The detector in {folder} is damaged: {error}") from error

    def save(self, location: Location) -> None:
        folder = open_folder(location)
        folder.put(WEIGHTS, safetensors.numpy.save({name: each.copy() for name, each in self.arrays.items()}))
        folder.put(RECIPE, self.recipe.model_dump_json(indent=2).encode())

    def part(self, prefix: str) -> Arrays:
        return {name.partition(".")[2]: each for name, each in self.arrays.items() if name.startswith(f"{prefix}.")}

    def base_folder(self) -> Path:
        return Path(self.recipe.base) if Path(self.recipe.base).is_dir() else download(self.recipe.base, DETECTOR_FILES)

    def labels(self, objects: Iterable[str]) -> list[str]:
        """The site's own first."""
        labels = list(dict.fromkeys([*self.recipe.least, *filter(None, map(label_of, objects))]))
        if not 0 < len(labels) <= MOST_LABELS:
            raise QueryError(f"Give from 1 to {MOST_LABELS} kinds of object.")
        return labels

    def fingerprint(self) -> str:
        arrays = b"".join(self.arrays[name].tobytes() for name in sorted(self.arrays))
        return hashlib.sha256(self.recipe.model_dump_json().encode() + arrays).hexdigest()


def check_vacant(location: Location) -> None:
    """Before the work, and not after it."""
    if open_folder(location).names():
        raise QueryError(f"{location} has files in it. Give a new folder.")


def label_of(name: str) -> str:
    """A `gloved hand` is a hand, and not a thing that hands touch."""
    label = fold(name.replace("_", " "))
    return HAND if label.rpartition(" ")[2] in ("hand", "hands") else PERSON if label == "people" else label


def prompt(label: str) -> str:
    return PROMPTS.get(label, f"a {label}")
