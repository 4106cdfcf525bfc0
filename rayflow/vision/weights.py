"""Fetch a model's files. The driver does this once, and hands them to the actors."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rayflow.errors import ModelError
from rayflow.folders import open_folder

DEFAULT_MODEL = "facebook/dinov2-small"
FILES = ["config.json", "model.safetensors"]
DETECTOR = "google/owlvit-base-patch32"
DETECTOR_FILES = [*FILES, "merges.txt", "special_tokens_map.json", "tokenizer_config.json", "vocab.json"]


class Weights(NamedTuple):
    name: str
    files: dict[str, bytes]
    fingerprint: str


def fetch(model: str) -> Weights:
    """From a folder, a URL or a Hugging Face name."""
    folder = open_folder(model)
    if not folder.exists() and "://" not in model:
        folder = open_folder(download(model))
    if missing := [name for name in FILES if not folder.has(name)]:
        raise ModelError(f"The model {model} lacks {' and '.join(missing)}.")
    files = {name: folder.get(name) for name in FILES}
    return Weights(model, files, hashlib.sha256(files["model.safetensors"]).hexdigest()[:32])


def download(name: str, files: Sequence[str] = FILES) -> Path:
    """The model's folder in the Hugging Face cache. If it is there already, no network is used."""
    from huggingface_hub import snapshot_download  # slow to load

    try:
        return cached(name, files) or Path(snapshot_download(name, allow_patterns=list(files)))
    except Exception as error:  # the hub's client has no common base for its errors
        raise ModelError(f"{name} is not a folder, and can't be fetched from Hugging Face: {error}") from error


def cached(name: str, files: Sequence[str], cache: str | None = None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(name, file, cache) for file in files]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None
