"""Choose the visits that a merge looks at, so that adding an hour costs no more in a large archive than in a small."""

import math
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rayflow.places import thresholds as limit
from rayflow.places.walk import Flags
from rayflow.store.parts import Parts


def choose(links: Parts, mapped: int, surveyed: Flags) -> Flags:
    """The visits from `mapped` on are new. With them go the survey, and the walks round the visits that they link to.

    Each time that the archive has grown by a certain share, it is all looked at, so that old mistakes are mended too.
    """
    count = len(surveyed)
    if mapped <= limit.WINDOW_VISITS or _age(count) > _age(mapped):
        return np.ones(count, bool)
    latest = takewhile(lambda part: part["visit"][-1].as_py() >= mapped, reversed(links))
    new = pa.concat_tables([links.schema.empty_table(), *latest])
    new = new.filter((pc.field("visit") >= mapped) & (pc.field("other") < mapped))
    visit, run = new["visit"].to_numpy() - mapped, new["other"].to_numpy() // limit.RUN_VISITS
    odds = np.exp(new["strength"].to_numpy() + limit.SIMILARITY_GAIN * new["similarity"].to_numpy())
    share = odds / np.bincount(visit, odds)[visit]

    runs = np.arange(count) // limit.RUN_VISITS
    claims = np.bincount(run, share, runs[-1] + 1)
    chosen = np.zeros(len(claims), bool)
    chosen[np.argsort(-claims, stable=True)[: limit.WINDOW_VISITS // limit.RUN_VISITS]] = True
    chosen &= claims > 0
    by_share = np.argsort(-share, stable=True)
    chosen[run[by_share[np.unique(visit[by_share], return_index=True)[1]]]] = True  # each new visit's best
    chosen[runs[surveyed]] = True
    return np.asarray(chosen[runs] | (np.arange(count) >= mapped))


def cut(visits: pa.Table, links: Parts, inside: Flags) -> tuple[pa.Table, pa.Table]:
    """The visits inside and the links among them, as if the archive had no others."""
    if inside.all():
        return visits, links.whole()
    number = np.cumsum(inside) - 1

    def renumbered(part: pa.Table) -> pa.Table:
        ends = part["visit"].to_numpy(), part["other"].to_numpy()
        rows = np.flatnonzero(inside[ends[0]] & inside[ends[1]])
        measures = (part[name].take(rows) for name in ("similarity", "strength"))
        return pa.table([*(number[end[rows]] for end in ends), *measures], schema=part.schema)

    follows = visits["follows"].to_numpy() & np.roll(inside, 1)
    visits = visits.drop_columns("follows").append_column("follows", [follows])
    return visits.filter(inside), links.changed(renumbered).whole()


def _age(visits: int) -> int:
    return math.floor(math.log(visits, limit.WHOLE_MERGE_GROWTH))
