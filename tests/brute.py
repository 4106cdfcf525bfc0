"""Every answer counted second by second from its definition. A stay is (person, start, end, room), in whole seconds."""

from collections import defaultdict


def whereabouts(stays):
    """For each person and second, the rooms that they are in."""
    found = defaultdict(lambda: defaultdict(set))
    for person, start, end, room in stays:
        for second in range(start, end):
            found[person][second].add(room)
    return found


def exposed(source, target, linger, same=lambda one, other: one == other):
    """The target's direct seconds, and all of their exposed ones. `linger` gives each room's time."""
    there = [(second, room) for second, rooms in source.items() for room in rooms]
    direct, total = set(), set()
    for second, rooms in target.items():
        for room in rooms:
            ago = [second - then for then, other in there if same(room, other) and 0 <= second - then <= linger(room)]
            total |= {second} if ago else set()
            direct |= {second} if 0 in ago else set()
    return direct, total


def clipped(where, start, end):
    return {second: rooms for second, rooms in where.items() if start <= second < end}


def recent(seconds, last, within):
    return sum(last - within < second <= last for second in seconds)


def met_at(seconds, least, within):
    """When the rule is first met: as exposure begins or, with a threshold, as the second that reaches it ends."""
    if not least:
        return min(seconds, default=None)
    return next((second + 1 for second in sorted(seconds) if recent(seconds, second, within) >= least), None)


def chain(stays, case, hops, linger, latent, least, within):
    """For each person reached: the first hop that does it, and their earliest exposure by then."""
    where, reached, earliest = whereabouts(stays), {}, {}
    for hop in range(1, hops + 1):
        sources = {case: -(10**9)} | {person: moment + latent for person, moment in earliest.items()}
        for target in set(where) - {case}:
            for source, since in sources.items():
                seconds = exposed(clipped(where[source], since, 10**9), where[target], lambda _: linger)[1]
                if source != target and (moment := met_at(seconds, least, within)) is not None:
                    earliest[target] = min(moment, earliest.get(target, moment))
        reached = {person: (hop, moment) for person, moment in earliest.items()} | reached
    return reached
