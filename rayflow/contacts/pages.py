"""Long lists come in pages."""

from typing_extensions import TypedDict

from rayflow.errors import QueryError

PAGE_SIZE = 100


class Paged(TypedDict):
    version: str  # of the record. Pages of two versions don't fit together.
    page: int | None  # None where the list is whole
    pages: int


def paged(count: int, page: int | None, version: str) -> tuple[slice, Paged]:
    pages = max(1, -(-count // PAGE_SIZE))
    if page is not None and not 1 <= page <= pages:
        raise QueryError(f"There is no page {page}. The last is {pages}.")
    rows = slice(None) if page is None else slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)
    return rows, Paged(version=version, page=page, pages=pages)
