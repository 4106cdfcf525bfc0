import json
import shutil

import cv2
import numpy as np
import pytest
import torch
from kit import view

from rayflow import ModelError
from rayflow.store.tables import VECTOR_LENGTH
from rayflow.vision import adapters
from rayflow.vision.blank import is_usable
from rayflow.vision.descriptor import Descriptor
from rayflow.vision.features import FEATURE, Features, extract, verify, verify_all
from rayflow.vision.inference import standardised
from rayflow.vision.matching import verify_on
from rayflow.vision.weights import fetch

rng = np.random.default_rng(0)
y, x = np.mgrid[:126, :224]
BLANKS = {
    "black": np.zeros_like(x),
    "white wall": np.full_like(x, 240),
    "gradient": x,
    "finger": cv2.resize(rng.uniform(40, 200, (3, 4)), (224, 126)),
    "sensor noise": rng.normal(40, 15, x.shape),
    "cloth": 100 + 25 * np.sin(x * 1.6) * np.sin(y * 1.6),
    "dark but for a lamp": np.where(np.hypot(x - 50, y - 30) < 8, 255, 5),
}


def small(room, heading):
    return cv2.resize(view(room, heading), (224, 126), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("name", BLANKS)
def test_blank_views_are_not_used(name):
    assert not is_usable(np.dstack([BLANKS[name].clip(0, 255).astype(np.uint8)] * 3))


def test_a_dim_room_is_used_and_a_dark_one_is_not():
    assert is_usable(small(0, 0) // 4)
    assert not is_usable(small(0, 0) // 20)


def test_vectors_are_nearest_for_the_same_view_at_either_precision(model):
    pictures = np.stack([small(room, heading) for room in range(4) for heading in (0, 0.15)])
    exact, quick = (Descriptor(fetch(str(model)), "cpu", dtype)(pictures) for dtype in (torch.float32, torch.bfloat16))
    assert exact.shape == (8, VECTOR_LENGTH)
    assert (exact @ exact.T - np.eye(8)).argmax(1).tolist() == [1, 0, 3, 2, 5, 4, 7, 6]
    assert (exact * quick).sum(1).min() > 0.99


def test_local_features_match_the_same_view_best_even_in_dim_light():
    views = [Features.unpack(extract(small(room, 0))) for room in range(4)]
    dim = [Features.unpack(extract(small(room, 0.15) // 2)) for room in range(4)]
    assert np.argmax([[verify(one, other) for other in views] for one in dim], axis=1).tolist() == [0, 1, 2, 3]
    assert verify(views[0], Features.unpack(extract(np.zeros((126, 224, 3), np.uint8)))) < -9


def test_the_model_computes_what_its_makers_code_does(model):
    import rayflow.vision.torchvision  # noqa: F401, I001
    from transformers import Dinov2Model

    pictures = standardised(torch.from_numpy(np.stack([small(0, 0), small(1, 2)])))
    theirs, ours = (
        Dinov2Model.from_pretrained(model),
        adapters.load(fetch(str(model)), torch.device("cpu"), torch.float32),
    )
    with torch.inference_mode():
        last, hidden = theirs.encoder.layer[-1], theirs(pictures, output_hidden_states=True).hidden_states[-2]
        [values] = [layer for name, layer in last.named_modules() if name.endswith(("value", "v_proj"))]
        torch.testing.assert_close(ours(pictures), values(last.norm1(hidden))[:, 1:], atol=2e-3, rtol=1e-3)


def test_matching_in_batches_gives_the_same_strengths():
    views = [extract(small(room, heading)) for room in range(3) for heading in (0, 0.2)]
    views += [b"", views[0][: 3 * FEATURE.itemsize], views[0][: 40 * FEATURE.itemsize]]
    comparisons = [(one, views[number:]) for number, one in enumerate(views)] + [(views[0], [])]
    assert verify_on("cpu", comparisons) == verify_all(comparisons)


def test_a_device_that_computes_wrongly_is_refused(model):
    weights = fetch(str(model))
    config = {**json.loads(weights.files["config.json"]), "num_hidden_layers": 3}
    wrong = weights._replace(files={**weights.files, "config.json": json.dumps(config)})
    with pytest.raises(ModelError, match="differ from the CPU's"):
        Descriptor(wrong, "cpu").check_against(Descriptor(weights, "cpu"))


def test_a_model_that_lacks_weights_is_refused(model, tmp_path):
    shutil.copy(model / "model.safetensors", tmp_path)
    with pytest.raises(ModelError, match=r"lacks config\.json"):
        fetch(str(tmp_path))
    config = json.loads((model / "config.json").read_text())
    deeper = {key: value for key, value in config.items() if not key.startswith(("out_", "stage_"))}
    (tmp_path / "config.json").write_text(json.dumps({**deeper, "num_hidden_layers": 13}))
    with pytest.raises(ModelError, match="is not whole"):
        Descriptor(fetch(str(tmp_path)), "cpu")
