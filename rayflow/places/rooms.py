"""Group steps into rooms, by one rule after another, from the surest evidence to the least."""

import numpy as np

from rayflow.places import thresholds as limit
from rayflow.places.evidence import Evidence
from rayflow.places.groups import Group, Groups, Rank, Rule, Ties
from rayflow.places.relabel import relabel
from rayflow.places.walk import Numbers, Pairs, Walk


def group_into_rooms(walk: Walk, evidence: Evidence) -> Numbers:
    """Each step's room."""
    groups, count, moves = Groups(walk), len(walk), walk.moves()
    long = walk.long_moves()
    at_stop = walk.is_stop[long.one] | walk.is_stop[long.other]
    move_votes = long._replace(weight=np.where(at_stop, limit.STOP_MOVE_VOTE, limit.MOVE_VOTE))
    ends, trips = (Ties(each, limit.PRIOR_ENDS, sizes=2.0 * walk.is_stop) for each in (walk.stop_ends(), walk.trips()))

    def join_by_votes(rule: Rule, believed: Pairs, least: float) -> None:
        sizes = _votes(evidence.believed, least, count).sums(count) + move_votes.sums(count)
        votes = (Ties(each, limit.PRIOR_VOTES, sizes) for each in (_votes(believed, least, count), move_votes))
        groups.join(rule, *votes, trips)

    # Stops go first, so that the borders of a corridor's stretches fall between them and not through one spot.
    believed = evidence.believed
    join_by_votes(_linked, believed.where(walk.is_stop[believed.one] & walk.is_stop[believed.other]), limit.STOP_LINK)
    join_by_votes(_linked, believed, limit.SURE_LINK)
    join_by_votes(_linked_or_next, believed, limit.LIKELY_LINK)

    overlap = Ties(evidence.overlap, limit.PRIOR_OVERLAP)
    groups.join(_same_spot, ends, trips)
    groups.join(_in_sight, Ties(moves), overlap, trips)
    groups.join(_unrivalled, Ties(believed, limit.PRIOR_BELIEF), overlap, trips)
    groups.join(_surveyed, Ties(believed, limit.PRIOR_SURVEYED))
    groups.join(_along_the_way, Ties(moves))
    return relabel(walk, groups.label, _votes(believed, limit.RELABEL_LINK, count))


def _votes(believed: Pairs, least: float, count: int) -> Pairs:
    """Each step has about one vote, however many people were there. It shares it among its better links."""
    links = believed._replace(weight=(believed.weight - least) / (1 - least)).where(believed.weight > least)
    totals = links.sums(count).clip(1, limit.MOST_DIVIDED)
    return links._replace(weight=links.weight / np.sqrt(totals[links.one] * totals[links.other]))


def _linked(shares: list[float], one: Group, other: Group) -> Rank:
    links, _, trips = shares
    return _small_first(links, one, other) if links >= limit.SURE_SHARE + limit.TRIP_WEIGHT * trips else None


def _linked_or_next(shares: list[float], one: Group, other: Group) -> Rank:
    links, moves, trips = shares
    share = links if _keep_apart(one, other) else links + moves
    return _small_first(share, one, other) if share >= limit.LIKELY_SHARE + limit.TRIP_WEIGHT * trips else None


def _same_spot(shares: list[float], one: Group, other: Group) -> Rank:
    """People who stop in one walk off in the other, as with the two directions of a corridor.

    If nobody stops in the other, it may as well be the corridor outside a room's door.
    """
    ends, trips = shares
    enough = ends >= limit.ENDS_SHARE + limit.ENDS_TRIP_WEIGHT * trips
    return (-ends,) if enough and one.stop_seconds and other.stop_seconds else None


def _in_sight(shares: list[float], one: Group, other: Group) -> Rank:
    """Most of one's traffic goes straight to the other, and people who stop in them see the same things.

    That holds for rooms across a corridor from each other too, but it takes a trip to get from one to the other.
    """
    moves, overlap, trips = shares
    enough = moves >= limit.SIGHT_WAY_SHARE and overlap >= limit.SIGHT_OVERLAP_SHARE
    return (-moves * overlap,) if enough and trips < limit.TRIPS_SHARE else None


def _unrivalled(shares: list[float], one: Group, other: Group) -> Rank:
    """Where nothing else looks like it, weak links will do."""
    links, overlap, trips = shares
    enough = links >= limit.UNRIVALLED_SHARE and overlap >= limit.UNRIVALLED_OVERLAP_SHARE
    return (-links * overlap,) if enough and trips < limit.TRIPS_SHARE else None


def _surveyed(shares: list[float], one: Group, other: Group) -> Rank:
    """Rooms across the corridor have been surveyed too, so what is linked to a surveyed room is in it."""
    [links] = shares
    return (-links,) if links >= limit.SURVEYED_SHARE and (one.surveyed or other.surveyed) else None


def _along_the_way(shares: list[float], one: Group, other: Group) -> Rank:
    """In the order of the first walk, so that each stretch grows to its full length before the next begins."""
    [moves] = shares
    if moves < limit.WAY_SHARE or _keep_apart(one, other):
        return None
    return min(one.steps[0], other.steps[0]), -moves


def _keep_apart(one: Group, other: Group) -> bool:
    """Whether a move between them is no sign of one room.

    Going from stay to stay is also how people change rooms. And a room takes in its doorway but not the corridor, or
    all who pass would be contacts.
    """
    rooms = sum(each.has_stay or each.surveyed for each in (one, other))
    return rooms == 2 or (rooms == 1 and one.crossing_seconds + other.crossing_seconds > limit.WAY_IN_SECONDS)


def _small_first(share: float, one: Group, other: Group) -> Rank:
    return (-share / (max(one.sizes[0], other.sizes[0]) + limit.PRIOR_VOTES) ** limit.SMALL_FIRST,)
