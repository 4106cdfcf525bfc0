"""Contacts as networks, in the shapes that epidemiologists' tools read."""

import re
from collections.abc import Iterator
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rayflow.contacts.chain import STAYS_AT_ONCE, Onward
from rayflow.contacts.intervals import SPAN, Presence, Ticks, ranges
from rayflow.contacts.stays import RoomIndex
from rayflow.contacts.timeline import Timeline

SLOT = 20_000  # SocioPatterns' resolution, in milliseconds


def case_edges(chain: Onward) -> pa.Table:
    """from, to, hop, exposed, room, and at the first hop the answer's figures."""
    steps, backward = chain.table(), chain.answer.terms.backward
    ends = {"source": "to", "person": "from"} if backward else {"source": "from", "person": "to"}
    steps = steps.rename_columns(ends).select(["from", "to", "hop", "exposed", "room"])
    return _with_figures(steps, ends["person"], chain, pc.equal(steps["hop"], 1))


def case_line_list(chain: Onward) -> pa.Table:
    """id, standing, hop, assessed and the answer's figures. Nobody who may have been exposed is left out."""
    answer, heading = chain.answer, chain.answer.heading()
    hops = {step["person"]: step["hop"] for step in reversed(chain.table().to_pylist())}
    ranked = answer.table()
    standing = {heading["case"] or heading["room"]: "case"}
    standing |= {
        row["person"]: row["standing"].removesuffix("s") for row in ranked.select(["person", "standing"]).to_pylist()
    }
    standing |= {
        person: "onward_contact" for person, hop in sorted(hops.items(), key=lambda each: each[::-1]) if hop > 1
    }
    lacking = dict.fromkeys(answer.timeline.names.filter(chain.lacking).to_pylist(), "not_assessed")
    standing |= {person: word for person, word in lacking.items() if person not in standing}
    if heading["coverage"]["unknown_seconds"] or heading["warnings"]:
        lacking[next(iter(standing))] = "case"
    people = pa.table(
        {
            "id": list(standing),
            "standing": list(standing.values()),
            "hop": pa.array(
                [0 if word == "case" else hops.get(person) for person, word in standing.items()], pa.int64()
            ),
            "fully_assessed": [person not in lacking for person in standing],
        }
    )
    return _with_figures(people, "id", chain, True)


def edges(t: Timeline, start: int, end: int) -> pa.Table:
    """from, to, direct_seconds: each pair who shared a room, once."""
    parts = [pa.table({"pair": pa.array([], pa.int64()), "ticks": pa.array([], pa.int64())})]
    for pairs, together in _together(t, start, end):
        parts.append(pa.table({"pair": pairs, "ticks": together.totals(len(pairs))}))
    sums = pa.concat_tables(parts).group_by("pair").aggregate([("ticks", "sum")]).sort_by("pair")
    one, other = np.divmod(sums["pair"].to_numpy(), 1 << 32)
    seconds = sums["ticks_sum"].to_numpy() / 1000
    return pa.table({"from": t.names.take(one), "to": t.names.take(other), "direct_seconds": seconds})


def line_list(t: Timeline, start: int, end: int) -> pa.Table:
    """id, known_seconds"""
    known = t.coverage.known.during(np.arange(len(t.people)), *np.array([[start], [end]]))
    return pa.table({"id": t.names, "known_seconds": known / 1000})


def sociopatterns(t: Timeline, start: int, end: int) -> pa.Table:
    """t, i, j: for each pair who shared a room at some moment of the 20 seconds before Unix time t."""
    found = [np.zeros((2, 0), np.int64)]
    for pairs, together in _together(t, start, end):
        slots = Presence(together.lane, (together.starts & SPAN) // SLOT, -(-(together.ends & SPAN) // SLOT))
        counts = slots.ends - slots.starts
        slot, pair = ranges(slots.starts & SPAN, counts), np.repeat(pairs[slots.lane], counts)
        found.append(np.array([(slot + 1) * (SLOT // 1000), pair])[:, np.argsort(slot, stable=True)])
    time, pair = np.concatenate(found, axis=1)
    # Readers of this format split at any white space.
    words = pa.array([re.sub(r'[\s%"]', lambda match: quote(match[0]), name) for name in t.people], pa.string())
    return pa.table({"t": time, "i": words.take(pair >> 32), "j": words.take(pair & 0xFFFFFFFF)})


def _together(t: Timeline, start: int, end: int) -> Iterator[tuple[Ticks, Presence]]:
    """Period by period, in whole slots: the pairs who shared a room, and their times."""
    index, rooms = t.index, np.arange(t.index.rooms)
    for edges in index.periods(start, end, STAYS_AT_ONCE):
        first, last = (edge if edge in (start, end) else max(start, edge - edge % SLOT) for edge in edges)
        if first < last:
            stays = index.during(rooms, first, last)
            stays = stays.where(stays.doubt >= 0).within(first, last)
            m = RoomIndex(stays, index.rooms).meet(stays, np.zeros_like(rooms))
            m = m.where(m.source < m.target)
            pairs, pair = np.unique((m.source.astype(np.int64) << 32) + m.target, return_inverse=True)
            yield pairs, Presence(pair, m.start, m.end)


def _with_figures(table: pa.Table, person: str, chain: Onward, applies: object) -> pa.Table:
    figures = chain.answer.table()
    rows = pc.if_else(applies, pc.index_in(table[person].cast(pa.string()), figures["person"]), None)
    for name in figures.column_names[2:]:
        table = table.append_column(name, figures[name].take(rows))
    return table
