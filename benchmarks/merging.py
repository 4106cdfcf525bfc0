"""Time the merge: `merging.py STORE COPIES` repeats the store's people so many times."""

import sys
import time

import pyarrow as pa
import pyarrow.compute as pc

from rayflow.places.merge import merge
from rayflow.store.store import Store
from rayflow.store.tables import Snapshot


def repeated(one, copies):
    """Each copy's people retrace the originals' steps, and each of their visits is linked to its original."""

    def changed(table, copy, **shifts):
        for name in {"person", "fingerprint"} & set(table.column_names):
            shifts[name] = None
        for name, shift in shifts.items():
            column = (
                pc.binary_join_element_wise(table[name], str(copy), "-")
                if shift is None
                else pc.add(table[name], shift * copy)
            )
            table = table.set_column(table.column_names.index(name), name, column)
        return table

    step, visits = len(one.visits), one.visits["visit"]
    joins = pa.table([visits, visits, [0.8] * step, [-2.0] * step], schema=one.links.schema)
    return one._replace(
        recordings=pa.concat_tables(changed(one.recordings, n) for n in range(copies)),
        visits=pa.concat_tables(changed(one.visits, n, visit=step) for n in range(copies)),
        links=pa.concat_tables(
            [changed(one.links, n, visit=step, other=step) for n in range(copies)]
            + [changed(joins, n, visit=step) for n in range(1, copies)]
        ),
    )


if __name__ == "__main__":
    snapshot = repeated(Store.open(sys.argv[1]).newest(Snapshot._fields), int(sys.argv[2]))
    began = time.process_time()
    merge(snapshot)
    hours = pc.sum(snapshot.recordings["seconds"]).as_py() / 3600
    print(f"{hours:.1f} hours, {len(snapshot.visits)} visits: {time.process_time() - began:.2f} s")
