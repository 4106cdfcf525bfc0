"""People, rooms and rules go by names that users type."""

import unicodedata
from collections.abc import Collection
from difflib import get_close_matches

MOST_CHARACTERS = 200


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def fold(name: str) -> str:
    """Names that differ only in capitals, spacing or the coding of accents are one name."""
    return tidy(name).casefold()


def suggestion(name: str, known: Collection[str]) -> str:
    spellings = {fold(each): each for each in known}
    near = get_close_matches(fold(name)[:MOST_CHARACTERS], spellings, 1)
    return f" Did you mean {spellings[near[0]]!r}?" if near else ""
