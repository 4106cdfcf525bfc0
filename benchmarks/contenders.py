"""One pipeline over one folder of videos: `contenders.py NAME FOOTAGE`. Prints how many frames it got through.

The peers stop at a vector for each frame. They get rayflow's picture size, Ray start-up and one model a core.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

HEIGHT, WIDTH, BATCH = 126, 224, 8
CORES = len(os.sched_getaffinity(0))


class StockModel:
    """The model as its documentation runs it: all layers, the class token, and float32 unless DTYPE says otherwise."""

    def __init__(self, folder):
        import rayflow.vision.torchvision  # noqa: F401, I001
        from transformers import Dinov2Model

        self.model = Dinov2Model.from_pretrained(folder, dtype=os.environ.get("DTYPE", "float32")).eval()

    def __call__(self, batch):
        import torch

        torch.set_num_threads(1)
        pixels = (torch.tensor(batch["frame"]) / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor(
            [0.229, 0.224, 0.225]
        )
        with torch.inference_mode():
            return {"vector": self.model(pixels.permute(0, 3, 1, 2).to(self.model.dtype)).pooler_output.float().numpy()}


def model_folder():
    from rayflow.vision.weights import DEFAULT_MODEL, download

    return download(DEFAULT_MODEL)


def ray_data(files):
    import ray.data

    from rayflow.jobs.embedded import embedded_ray

    with embedded_ray():
        vectors = ray.data.read_videos(files, fps=1, resize=(HEIGHT, WIDTH)).map_batches(
            StockModel,
            fn_constructor_args=[model_folder()],
            batch_size=BATCH,
            compute=ray.data.ActorPoolStrategy(size=CORES),
            num_cpus=0,
        )
        return sum(len(batch["vector"]) for batch in vectors.iter_batches())


@cache
def stock_model():
    return StockModel(model_folder())


def daft_file(file):
    import daft

    @daft.func.batch(return_dtype=daft.DataType.list(daft.DataType.float32()), batch_size=BATCH)
    def vectors(images):
        return list(stock_model()({"frame": np.stack(images.to_pylist())})["vector"])

    stock_model()
    frames = daft.read_video_frames(file, image_height=HEIGHT, image_width=WIDTH, is_key_frame=True)
    return len(frames.select(vectors(daft.col("data"))).to_arrow())


def daft_key_frames(files):
    """A query a file and a process a core, because Daft 0.7 deadlocks on two cores when one query has several files."""
    with ProcessPoolExecutor(CORES) as pool:
        return sum(pool.map(daft_file, files))


def decode_span(job):
    from rayflow.footage.decode import samples
    from rayflow.footage.files import open_video

    with Path(job[0]).open("rb") as file, open_video(file) as container:
        return sum(1 for _ in samples(container, job[1]))


def decode_only(files):
    """The floor: rayflow's decoder on every core, with no Ray and no model."""
    from rayflow.footage.decode import spans
    from rayflow.footage.files import open_video

    jobs = []
    for file in files:
        with Path(file).open("rb") as stream, open_video(stream) as container:
            jobs += [(file, span) for span in spans(container.duration / 1e6)]
    with ProcessPoolExecutor(CORES) as pool:
        return sum(pool.map(decode_span, jobs))


if __name__ == "__main__":
    pipeline = {each.__name__: each for each in (ray_data, daft_key_frames, decode_only)}[sys.argv[1]]
    print(pipeline([str(path.absolute()) for path in sorted(Path(sys.argv[2]).rglob("*.mp4"))]))
