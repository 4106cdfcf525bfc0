"""Fit the pair network to a site's own footage."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from rayflow.published.network import PairNetwork
from rayflow.published.pairs import Clips, draw, label_pairs
from rayflow.vision.weights import Weights

LEARNING_RATE, WEIGHT_DECAY, BATCH_PAIRS = 2e-4, 1e-5, 256  # as published
HEAD_STEPS = 3000  # on fixed embeddings first. A CPU does these in the time of five steps of the whole network.
CHUNK_PAIRS = 16  # whose activations are held at once
HELD_OUT_EVERY = 6  # clips
TEST_PAIRS = 4096


def fit(clips: Clips, resnet: Weights, steps: int, report: Callable[[str], None]) -> tuple[PairNetwork, float]:
    """The network, and its accuracy on pairs from clips that it wasn't trained on."""
    torch.manual_seed(0)
    rng, network = (
        np.random.default_rng(0),
        PairNetwork.untrained(resnet, "cuda" if torch.cuda.is_available() else "cpu"),
    )
    embeddings, pictures = network.describe(clips.pictures), torch.from_numpy(clips.pictures)
    held_out = np.unique(clips.clip, return_inverse=True)[1] % HELD_OUT_EVERY == 0
    training, test = (label_pairs(clips, embeddings, np.flatnonzero(part)) for part in (~held_out, held_out))
    report(
        f"{len(pictures)} frames, with {' and '.join(str(len(kind) // 2) for kind in training[0])} pairs of one place"
    )

    def train(parameters: Iterable[Tensor], embed: Callable[[Tensor], Tensor], count: int, chunk: int) -> None:
        optimiser = torch.optim.Adam(parameters, LEARNING_RATE, weight_decay=WEIGHT_DECAY)
        for step in range(count):
            pairs, labels = map(torch.from_numpy, draw(*training, BATCH_PAIRS, rng))
            optimiser.zero_grad()
            for some, their_labels in zip(pairs.split(chunk), labels.to(network.device).split(chunk), strict=True):
                logits = network(*embed(some.T.flatten()).chunk(2))
                (cross_entropy(logits, their_labels, reduction="sum") / len(pairs)).backward()
            optimiser.step()
            if chunk < BATCH_PAIRS:
                report(f"step {step + 1} of {count}")

    fixed = torch.from_numpy(embeddings).to(network.device)
    train(network.head.parameters(), lambda frames: fixed[frames], HEAD_STEPS, BATCH_PAIRS)
    train(network.parameters(), lambda frames: network.embed(pictures[frames]), steps, CHUNK_PAIRS)

    embeddings[held_out] = network.describe(clips.pictures[held_out])
    pairs, labels = draw(*test, TEST_PAIRS, rng)
    with torch.no_grad():
        guesses = network(*torch.from_numpy(embeddings[pairs.T]).to(network.device)).argmax(1)
    return network, float(np.mean(guesses.cpu().numpy() == labels))
