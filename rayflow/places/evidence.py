"""How far to believe each link.

No strength separates true links from false ones everywhere: by night a true link is weaker than the link between two
identical lift lobbies. So a link is weighed against its rivals, and by whether the walks before and after it agree.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array, diags_array
from scipy.special import expit

from rayflow.places import thresholds as limit
from rayflow.places.walk import Floats, Numbers, Pairs, Walk

NEGLIGIBLE = 0.02
CONTEXT_BINS = 4  # on either side


class Evidence(NamedTuple):
    """Between steps, with weights from 0 to 1."""

    believed: Pairs  # that they show one spot
    overlap: Pairs  # that two stops show some of the same things, or copies of them


def weigh(walk: Walk, visits: pa.Table, links: Pairs, similarity: Floats) -> Evidence:
    scores = links._replace(weight=links.weight + limit.SIMILARITY_GAIN * similarity)
    believed = _against_rivals(scores.where(~walk.recent), visits).between(walk.step)
    believed = believed.where(believed.weight > NEGLIGIBLE)
    agreement = np.prod([_agreement(walk, believed, context) for context in limit.CONTEXTS], axis=0)
    # A long stop has many views to speak for it, and people reach it by all sorts of ways.
    stopped = walk.seconds * walk.is_stop
    need = np.exp(-(stopped[believed.one] + stopped[believed.other]) / limit.SELF_EVIDENT_SECONDS)
    believed = believed._replace(weight=believed.weight * agreement ** np.interp(need, [0, 1], [limit.LEAST_NEED, 1]))

    overlap = scores.where(links.one > links.other + 1).between(walk.step)
    overlap = overlap._replace(weight=expit((overlap.weight - limit.OVERLAP) / limit.OVERLAP_WIDTH))
    of_stops = walk.is_stop[overlap.one] & walk.is_stop[overlap.other]
    return Evidence(believed, overlap.where(of_stops & (overlap.weight > NEGLIGIBLE)))


def _against_rivals(links: Pairs, visits: pa.Table) -> Pairs:
    """A link should be about as good as its ends' best, and as what their cameras usually reach."""
    best = links.best(len(visits), limit.UNLINKED)
    fingerprints = visits["fingerprint"]
    recordings = np.split(best, np.flatnonzero(pc.not_equal(fingerprints[1:], fingerprints[:-1]).to_numpy()) + 1)
    usual = np.concatenate([np.full(len(each), np.quantile(each, limit.USUAL_QUANTILE)) for each in recordings])
    expected = best + limit.USUAL_SHARE * np.maximum(usual - best, 0)
    lower, higher = np.sort([expected[links.one], expected[links.other]], axis=0)
    bar = np.minimum(lower + limit.HIGHER_SHARE * (higher - lower), limit.HIGHEST_BAR) - limit.LEEWAY
    above_chance = expit((links.weight - limit.CHANCE) / limit.CHANCE_WIDTH)
    return links._replace(weight=expit((links.weight - bar) / limit.BAR_WIDTH) * above_chance)


def _agreement(walk: Walk, links: Pairs, context: limit.Context) -> Floats:
    """How well the two walks are linked around each link, as a share of the best at its ends."""
    if not len(links.weight):
        return links.weight
    clock = walk.clock - walk.walked / 2 + limit.STOP_CONTEXT_SECONDS * np.cumsum(walk.is_stop)
    clock -= clock[np.maximum.accumulate(np.arange(len(walk)) * ~walk.follows)]
    bins = _bins(clock * CONTEXT_BINS / context.seconds, walk)
    count, (one, other, weight) = int(bins[-1]) + CONTEXT_BINS + 1, links.both_ways()
    offsets = np.arange(-CONTEXT_BINS, CONTEXT_BINS + 1)
    blur = diags_array(1 - np.abs(offsets) / (CONTEXT_BINS + 1), offsets=offsets, shape=(count, count), format="csr")
    near = blur @ coo_array((weight**2, (bins[one], bins[other])), shape=(count, count)).tocsr() @ blur
    near.sort_indices()
    support = links._replace(weight=np.asarray(near[bins[links.one], bins[links.other]]))
    best = np.minimum(support.best(len(walk), 0.0), context.enough)
    shares: Floats = np.minimum(support.weight / np.sqrt(best[links.one] * best[links.other]), 1)
    return shares**context.power


def _bins(clock: Floats, walk: Walk) -> Numbers:
    """Counted from the start of each unbroken run, with a gap between runs that the blur can't cross."""
    return np.cumsum(np.where(walk.follows, np.diff(clock.astype(np.intp), prepend=0), CONTEXT_BINS + 1))
