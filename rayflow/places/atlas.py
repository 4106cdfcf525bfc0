"""The archive's places, with the exemplars that new visits are compared with."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from rayflow.places.index import Index
from rayflow.places.place import Link, admit, same_place, spread
from rayflow.places.thresholds import CANDIDATES, CANDIDATES_PER_PLACE
from rayflow.places.walk import Numbers
from rayflow.store.store import Store
from rayflow.store.tables import Snapshot, to_matrix
from rayflow.vision.features import Verifier

CACHED_EXEMPLARS = 100_000  # whose features are kept in memory, at 4 KB each


class Atlas:
    """Holds the exemplars' vectors. Their features stay in their recordings' graphs until a visit looks like them."""

    def __init__(self, snapshot: Snapshot, store: Store, verifier: Verifier, device: str) -> None:
        self._store, self._verifier, visits = store, verifier, snapshot.visits
        self.index = Index(snapshot.exemplars, snapshot.vectors, len(visits), device)
        names = visits["fingerprint"].combine_chunks().dictionary_encode()
        self._fingerprint_of = np.array(names.dictionary.to_pylist(), object)[names.indices.to_numpy()].tolist()
        self._row_of = visits["row"].to_numpy().tolist()
        self.place_of = visits["place"].to_numpy().tolist()  # a place goes by the number of its first visit

        stored = snapshot.exemplars["visit"].to_numpy()
        order = np.argsort(places := visits["place"].to_numpy()[stored], stable=True)
        self._stored_exemplars, self._stored_places = stored[order], places[order]
        self._exemplars: dict[int, list[int]] = {}  # of the places that have been visited since
        self._features = OrderedDict[int, bytes]()

    def add(self, fingerprint: str, visits: pa.Table) -> list[list[Link]]:
        """Give each of a graph's visits its links and its place. Then its exemplars compete with the archive's."""
        first, features = len(self.place_of), visits["features"].drop_null().to_pylist()
        links = [
            [Link(first + each["other"], each["similarity"], each["strength"]) for each in own]
            for own in visits["links"].to_pylist()
        ]
        rows = np.flatnonzero(visits["features"].is_valid())
        self.index.keep(first + rows, to_matrix(visits["vector"].take(rows)))
        for row, found in zip(rows, self._compare(first + rows, features), strict=True):
            links[row] += found
        for visit, own in enumerate(links, first):
            self.place_of.append(self.place_of[best.other] if (best := same_place(own)) else visit)
        self._fingerprint_of += [fingerprint] * len(visits)
        self._row_of += visits["row"].to_pylist()
        self._features.update(zip(candidates := (first + rows).tolist(), features, strict=True))
        self._admit(candidates)
        return links

    def _compare(self, visits: Numbers, features: list[bytes]) -> Iterator[list[Link]]:
        """For each visit, its verified links to the exemplars that look most like it."""
        nearest = self.index.nearest(visits)
        chosen = [spread(alike, self.place_of, CANDIDATES, CANDIDATES_PER_PLACE) for alike in nearest]
        self._fetch({other for others in chosen for other in others})
        theirs = ([self._features[other] for other in others] for others in chosen)
        strengths = self._verifier(list(zip(features, theirs, strict=True)))
        for alike, others, its_strengths in zip(nearest, chosen, strengths, strict=True):
            yield [Link(other, alike[other], strength) for other, strength in zip(others, its_strengths, strict=True)]

    def _fetch(self, visits: set[int]) -> None:
        missing = defaultdict(list)
        for visit in visits:
            if visit in self._features:
                self._features.move_to_end(visit)
            else:
                missing[self._fingerprint_of[visit]].append(visit)
        rows = {name: [self._row_of[visit] for visit in its_visits] for name, its_visits in missing.items()}
        for its_visits, features in zip(missing.values(), self._store.features(rows), strict=True):
            self._features.update(zip(its_visits, features, strict=True))
        while len(self._features) > max(CACHED_EXEMPLARS, len(visits)):
            self._features.popitem(last=False)

    def _admit(self, visits: list[int]) -> None:
        evicted = []
        for visit in visits:
            if (place := self.place_of[visit]) not in self._exemplars:
                first, last = np.searchsorted(self._stored_places, [place, place + 1])
                self._exemplars[place] = self._stored_exemplars[first:last].tolist()
            if (dullest := admit(self._exemplars[place], visit, self.index.vectors)) is not None:
                evicted.append(dullest)
                self._features.pop(dullest, None)
        self.index.replace(np.array(evicted, np.intp), np.array(visits, np.intp))
