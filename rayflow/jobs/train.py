"""The training job. It runs in this process, on a GPU if there is one."""

from collections.abc import Callable

from rayflow.errors import FootageError, ModelError
from rayflow.folders import Location, open_folder
from rayflow.footage.catalogue import READABLE, mark_duplicates
from rayflow.footage.site import Site
from rayflow.vision.weights import fetch

RESNET = "timm/resnet18.a1_in1k"
DEFAULT_STEPS = 20


def train(
    footage: Location,
    output: Location,
    *,
    steps: int = DEFAULT_STEPS,
    model: str = RESNET,
    on_progress: Callable[[str], None] = lambda _: None,
) -> float:
    """Fit the published methods' pair network to the footage and write it to `output`. Returns held-out accuracy."""
    from rayflow.footage.scan import scan
    from rayflow.published.fit import fit
    from rayflow.published.pairs import read_clips

    folder, target = open_folder(footage), open_folder(output)
    if target.names():
        raise ModelError(f"{target} has files in it, which a store may depend on. Give a new or empty folder.")
    found = mark_duplicates([], scan(folder, Site(), store=target)) if folder.exists() else []
    videos = (each for each in found if each.opening and not each.reel.photos and each.speed == 1)
    if not (recordings := [each for each in videos if each.status in READABLE]):
        raise FootageError(f"There are no readable videos in {folder}. Footage goes in FOOTAGE/<person>/.")
    resnet = fetch(model)
    network, accuracy = fit(read_clips(folder, recordings), resnet, steps, on_progress)
    for name, content in network.files().items():
        target.put(name, content)
    return accuracy
