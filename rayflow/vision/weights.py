"""Find the descriptor model's files, downloading them the first time."""

from pathlib import Path

from rayflow.errors import ModelError

DEFAULT_MODEL = "facebook/dinov2-small"
WEIGHTS = "model.safetensors"
FILES = ["config.json", WEIGHTS]


def locate(model: str) -> Path:
    """The folder of a model given by path or by Hugging Face name. A cached model needs no network."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache  # slow to load

    folder = Path(model).expanduser()
    if not folder.is_dir():
        try:
            cached = [try_to_load_from_cache(model, name) for name in FILES]
            if all(isinstance(path, str) for path in cached):
                folder = Path(str(cached[0])).parent
            else:
                folder = Path(snapshot_download(model, allow_patterns=FILES))
        except Exception as error:  # the hub's client has no common base for its errors
            raise ModelError(f"{model} is not a folder, and can't be fetched from Hugging Face: {error}") from error
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise ModelError(f"The model {model} lacks {' and '.join(missing)}.")
    return folder.absolute()
