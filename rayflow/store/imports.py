"""The stays of imported sheets, a file for each."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rayflow.names import fold
from rayflow.store.parquet import get_table, put_table
from rayflow.store.store import Store
from rayflow.store.tables import STAYS

NAMELESS = "an imported sheet"


class Imported(NamedTuple):
    file: str  # what the sheet was called
    stays: pa.Table

    def only(self, kept: NDArray[np.bool_]) -> "Imported":
        """Without the other rows, and without the file's name if that has one of their people's."""
        gone, letters = self.stays["person"].filter(~kept).unique().to_pylist(), _letters(self.file)
        return Imported(
            NAMELESS if any(_letters(person) in letters for person in gone) else self.file, self.stays.filter(kept)
        )


def sheets(store: Store) -> list[str]:
    return store.folder.names("imports")


def read(store: Store, sheet: str) -> Imported:
    stays = get_table(store.folder, f"imports/{sheet}/stays.parquet", STAYS)
    return Imported(store.folder.get(f"imports/{sheet}/file").decode(), stays)


def write(store: Store, sheet: str, imported: Imported) -> None:
    stays = imported.stays.combine_chunks()
    for name in ("person", "room"):  # or the dictionary would keep the names of rows that are gone
        stays = stays.set_column(STAYS.get_field_index(name), name, stays[name].cast(pa.string()))
    store.folder.put(f"imports/{sheet}/file", imported.file.encode(errors="replace"))
    put_table(store.folder, f"imports/{sheet}/stays.parquet", stays)


def unname(store: Store, person: str) -> None:
    """Forget the names of the files that are called after someone."""
    for name in (f"imports/{sheet}/file" for sheet in sheets(store)):
        if store.folder.has(name) and _letters(person) in _letters(store.folder.get(name).decode()):
            store.folder.put(name, NAMELESS.encode())


def remove(store: Store, sheet: str) -> None:
    store.folder.remove(f"imports/{sheet}")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, fold(name)))
