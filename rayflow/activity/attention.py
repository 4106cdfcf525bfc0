"""Cluster fixations in space and time, and keep the boxes that are near a cluster while it lasts."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from rayflow.activity.fixations import Fixations
from rayflow.activity.sightings import Sighting
from rayflow.vision.boxes import centres

SECONDS_ACROSS = 10  # that count as far as from one side of the picture to the other
AT_ONCE, MOST_CLUSTERS = 100, 15  # fixations, so that the cost is in step with their number
NEIGHBOUR = 7  # whose distance sets a point's own scale


def clusters(fixations: Fixations) -> Iterator[NDArray[np.intp]]:
    """Each cluster's fixations."""
    points = np.column_stack([fixations.point, (fixations.start + fixations.end) / 2 / SECONDS_ACROSS])
    for rows in np.array_split(np.arange(len(points)), -(-len(points) // AT_ONCE)) if len(points) else ():
        cluster = KMeans(cluster_count(points[rows]), n_init=5, random_state=0).fit_predict(points[rows])
        yield from (rows[cluster == each] for each in np.unique(cluster))


def cluster_count(points: NDArray[np.float64]) -> int:
    """Self-tuning spectral clustering (Zelnik-Manor and Perona): the count whose eigenvectors lie best along axes.

    A pivoted QR decomposition finds the rotation, in place of their gradient descent.
    """
    if len(points) <= NEIGHBOUR:
        return 1
    distances = cdist(points, points)
    scale = np.sort(distances)[:, NEIGHBOUR] + 1e-9
    affinity = np.exp(-(distances**2) / np.outer(scale, scale)) - np.eye(len(points))
    degree = np.sqrt(affinity.sum(axis=1)) + 1e-9
    vectors, quality = linalg.eigh(affinity / np.outer(degree, degree))[1][:, ::-1], {}
    for count in range(2, min(MOST_CLUSTERS, len(points) // 3) + 1):
        top = vectors[:, :count]
        aligned = (top @ linalg.polar(top[linalg.qr(top.T, pivoting=True)[2][:count]].T)[0]) ** 2 + 1e-18
        quality[count] = 1 - ((aligned.sum(axis=1) / aligned.max(axis=1)).mean() - 1) / count
    return max(count for count, each in quality.items() if each >= max(quality.values()) - 0.001)


def attended(sightings: Sequence[Sighting], fixations: Fixations) -> list[NDArray[np.bool_]]:
    """For each sample's boxes. A track is kept through a cluster if most of its boxes are nearer than the average."""
    starts = np.array([each.start for each in sightings])
    kept = [np.zeros(len(each.track), bool) for each in sightings]
    for rows in clusters(fixations):
        first, last = np.searchsorted(starts, [fixations.start[rows].min(), fixations.end[rows].max()], side="right")
        during = range(max(0, first - 1), last)
        if not any(len(sightings[each].track) for each in during):
            continue
        track = np.concatenate([sightings[each].track for each in during])
        middles = centres(np.concatenate([sightings[each].corners for each in during]))
        distance = np.hypot(*(middles - fixations.point[rows].mean(axis=0)).T)
        near = [each for each in np.unique(track) if (distance[track == each] <= distance.mean() + 1e-6).mean() >= 0.5]
        for each in during:
            kept[each] |= np.isin(sightings[each].track, near)
    return kept
