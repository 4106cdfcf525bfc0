"""Fetch the descriptor model's files. The driver does this once, and hands them to the actors."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from rayflow.errors import ModelError
from rayflow.folders import open_folder

DEFAULT_MODEL = "facebook/dinov2-small"
FILES = ["config.json", "model.safetensors"]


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


def download(name: str) -> Path:
    """The model's folder in the Hugging Face cache. If it is there already, no network is used."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache  # slow to load

    try:
        cached = [try_to_load_from_cache(name, file) for file in FILES]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        return Path(snapshot_download(name, allow_patterns=FILES))
    except Exception as error:  # the hub's client has no common base for its errors
        raise ModelError(f"{name} is not a folder, and can't be fetched from Hugging Face: {error}") from error
