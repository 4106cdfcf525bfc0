"""Contacts counted tick by tick from their definition, to check the fast arithmetic and the map against."""

from datetime import timedelta

import pyarrow as pa

TICK = timedelta(seconds=0.25)


def true_contacts(stays: pa.Table, case: str, linger_minutes: float) -> dict[str, tuple[float, float]]:
    """Everyone else's direct and after seconds, from rows of person, start, end and room."""
    rows = stays.to_pylist()
    own = [row for row in rows if row["person"] == case]
    linger = timedelta(minutes=linger_minutes)
    totals = {row["person"]: (0.0, 0.0) for row in rows if row["person"] != case}
    for row in (row for row in rows if row["person"] != case):
        here = [stay for stay in own if stay["room"] == row["room"]]
        direct, after = totals[row["person"]]
        for tick in range((row["end"] - row["start"]) // TICK):
            moment = row["start"] + tick * TICK
            if any(stay["start"] <= moment < stay["end"] for stay in here):
                direct += TICK.total_seconds()
            elif any(stay["end"] <= moment < stay["end"] + linger for stay in here):
                after += TICK.total_seconds()
        totals[row["person"]] = direct, after
    return totals
