"""Ego-Topo's rule for growing a graph, sample by sample. A saved graph is continued with any number of videos."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from rayflow.published.nodes import LOWER, UPPER, EvenNode, Frames, Scores, Similarities
from rayflow.store.tables import EMBEDDING_LENGTH, NODES, VISITS, Snapshot

MARGIN = 0.1  # by which the best node must beat the next
HALF_WINDOW = 4  # frames on either side of a sample
NEW_NODE_SAMPLES = 6  # in a row, that match no node
AHEAD = 16  # frames that are scored in one go


@dataclass
class Visit:
    node: int
    first: int
    last: int
    founding: bool = False
    scores: list[float] = field(default_factory=list)  # with which its samples were matched


class Topology:
    def __init__(self, kind: type[EvenNode], similarities: Similarities, saved: pa.Table) -> None:
        self._kind, self._similarities = kind, similarities
        self.nodes: list[EvenNode] = []
        self._scores: dict[int, dict[int, float]] = {}  # by node and frame
        for row in saved.to_pylist():
            if row["place"] == len(self.nodes):
                self.nodes.append(kind(similarities))
            self.nodes[-1].visits.append(np.frombuffer(row["frames"], np.float16).reshape(-1, EMBEDDING_LENGTH))
            self.nodes[-1].sums.append(row["similarity_sum"])

    def follow(self, frames: Frames) -> Iterator[Visit]:
        """The visits in an unbroken run of frames. A visit stays open, absorbing doubtful frames, until the next."""
        self._scores.clear()
        visit, unmatched = None, 0
        for now in range(len(frames)):
            scores = np.append(self._window_scores(frames, now), [0, 0])
            node, runner_up = np.argsort(-scores, stable=True)[:2].tolist()
            unmatched = unmatched + 1 if scores[node] < LOWER else 0
            if unmatched == NEW_NODE_SAMPLES:
                yield from self._close(visit, frames)
                visit, unmatched = Visit(len(self.nodes), now + 1 - unmatched, now, founding=True), 0
                self.nodes.append(self._kind(self._similarities))
                self.nodes[-1].add(frames[visit.first : now + 1])
            elif scores[node] > UPPER and scores[node] - scores[runner_up] > MARGIN:
                if not visit or visit.node != node:
                    yield from self._close(visit, frames)
                    visit = Visit(node, now, now)
                visit.last = now
                visit.scores.append(float(scores[node]))
        yield from self._close(visit, frames)

    def table(self) -> pa.Table:
        rows = [
            {"place": place, "frames": frames.tobytes(), "similarity_sum": total}
            for place, node in enumerate(self.nodes)
            for frames, total in zip(node.visits, node.sums, strict=True)
        ]
        return pa.Table.from_pylist(rows, NODES)

    def _window_scores(self, frames: Frames, now: int) -> Scores:
        window = range(max(0, now - HALF_WINDOW), min(len(frames), now + HALF_WINDOW + 1))
        scores = np.empty((len(self.nodes), len(window)))
        for number, node in enumerate(self.nodes):
            known = self._scores.setdefault(number, {})
            known.pop(window[0] - 1, None)
            if missing := [frame for frame in window if frame not in known]:
                known.update(enumerate(node.score(frames[missing[0] : missing[0] + AHEAD]).tolist(), missing[0]))
            scores[number] = [known[frame] for frame in window]
        return self._kind.over_window(scores)

    def _close(self, visit: Visit | None, frames: Frames) -> Iterator[Visit]:
        if visit:
            if visit.founding:  # its first frames have stood for it until now
                self.nodes[visit.node] = self._kind(self._similarities)
            self.nodes[visit.node].add(frames[visit.first : visit.last + 1])
            self._scores.pop(visit.node, None)
            yield visit


def link(snapshot: Snapshot, recordings: Iterable[tuple[str, pa.Table, pa.Table]], topology: Topology) -> Snapshot:
    """Continue the graph with these recordings: the fingerprint, samples and stretches of each."""
    rows: list[dict[str, Any]] = []
    for fingerprint, samples, stretches in recordings:
        offsets = samples["offset"].to_numpy()
        frames = np.array(samples["vector"].combine_chunks().flatten()).reshape(-1, EMBEDDING_LENGTH)
        for stretch in stretches.filter(stretches["local_place"].is_valid()).to_pylist():
            inside = slice(*np.searchsorted(offsets, [stretch["start_offset"], stretch["end_offset"]]))
            edges = np.append(offsets[inside], stretch["end_offset"])
            for index, visit in enumerate(topology.follow(frames[inside])):
                times = {"start_offset": edges[visit.first], "end_offset": edges[visit.last + 1]}
                score = np.mean(visit.scores) if visit.scores else UPPER
                number = len(snapshot.visits) + len(rows)
                row = {"visit": number, "fingerprint": fingerprint, "place": visit.node, "follows": index > 0}
                rows.append({**row, **times, "score": score, "still": False})
    visits = pa.concat_tables([snapshot.visits, pa.Table.from_pylist(rows, VISITS)])
    return snapshot._replace(visits=visits, nodes=topology.table())
