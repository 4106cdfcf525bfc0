import pytest
from kit import at

from rayflow import SheetError
from rayflow.sheets import read_stays

CLEAN = "person,start,end,room\nJos\u00e9,2026-03-02T09:00:00Z,2026-03-02T10:00:09+01:00,Bay 1\n"
LATER = "Jos\u00e9,2026-03-02T09:00:09Z,2026-03-02T09:00:20Z,bay  1\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "stays.csv").write_bytes(text.encode(encoding))
    return [stay[:4] for stay in read_stays(tmp_path / "stays.csv")]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Survey, March\n\n" + CLEAN.replace(",", ";") + ";;;\n",
        CLEAN.replace(",", "\t").replace("person", " Person "),
        CLEAN.replace(",", ", ").replace("02T", "02 ").replace("Bay 1", '"Bay 1"'),
        CLEAN.replace("\u00e9", "e\u0301") + CLEAN,
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == [("Jos\u00e9", at(0), at(9), "Bay 1")]


def test_one_room_may_be_typed_in_several_ways(tmp_path):
    assert [stay[3] for stay in read(tmp_path, CLEAN + LATER)] == ["Bay 1", "Bay 1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("room", "where"), "columns person, start, end, room"),
        (CLEAN.replace("Z", ""), "line 2: the start .* any time zone"),
        (CLEAN.replace("2026-03-02T09", "02/03/2026 09"), "line 2: the start .* not an ISO"),
        (CLEAN.replace("10:00:09", "09:00:09"), "doesn't end after"),
        (CLEAN.replace("Bay 1", ""), "line 2 has no room"),
        (CLEAN.replace("Bay 1", "Bay 1, left"), "more cells"),
        (CLEAN.replace("Bay 1", '"Bay 1') + LATER, "quote"),
        (CLEAN + LATER.replace(":09Z", ":05Z"), "line 3 starts before"),
        (CLEAN.splitlines()[0], "no rows"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(SheetError, match=message):
        read(tmp_path, text)


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(SheetError, match="UTF-8"):
        read(tmp_path, CLEAN, "cp1252")
