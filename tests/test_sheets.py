from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import at

from rayflow import SheetError
from rayflow.sheets.cells import Upload
from rayflow.sheets.stays import read_stays, read_table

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
        (CLEAN.replace("2026-03-02T09", "02/03/2026 09"), "line 2: the start .* 3 February 2026 or 2 March 2026"),
        (CLEAN.replace("2026-03-02T09", "soon"), "line 2: the start .* not a time"),
        (CLEAN.replace("T09:00:00Z", ""), "no time of day"),
        (CLEAN.replace("2026-03-02T10", "0226-03-02T10"), "line 2: the end .* unlikely year"),
        (CLEAN.replace("10:00:09", "09:00:09"), "ends before it starts"),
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


MADRID = ZoneInfo("Europe/Madrid")


def starts(*texts, **options):
    rows = "".join(f"a;{text};2027-01-01T00:00Z;b\n" for text in texts)
    return read_table(Upload("beds.csv", f"person;start;end;room\n{rows}".encode()), MADRID, **options)[
        "start"
    ].to_pylist()


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2026-03-02 10:00",
            "2026-03-02T10:00:00.000",
            "2026/3/2 10:00",
            "20260302T100000",
            "02.03.2026 10:00",
            "2.3.2026 10.00",
            "20260302100000+0100",
            "202603021000",
        ),
        *("2 March 2026 10:00", "02-Mar-26 10:00", "Mar 2, 2026 10:00 AM", "Monday, March 2nd, 2026 at 10 a.m."),
        *("2026-03-02 09:00:00 UTC", "2026-03-02 10:00 +0100", "2026-03-02 10:00 GMT+01:00", "2026-03-02 10:00 CET"),
        *("Mon, 02 Mar 2026 09:00:00 GMT", "46083.416667", "46083,416667", "1772442000", "1772442000000"),
    ],
)
def test_a_time_reads_the_same_however_it_is_spelt(text):
    assert starts(text) == [at(0)]


@given(
    st.lists(st.integers(0, 20 * 24 * 60), min_size=1, max_size=5),
    st.sampled_from(["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%m/%d/%y %H:%M", "%d-%m-%y %H:%M"]),
)
def test_dates_are_read_rightly_or_not_at_all(minutes, spelling):
    moments = [at(0) + timedelta(minutes=each) for each in minutes]
    texts = [each.astimezone(MADRID).strftime(spelling) for each in moments]
    assert starts(*texts, order="dmy" if spelling.startswith("%d") else "mdy") == moments
    try:
        found = starts(*texts)
    except SheetError as error:
        found = "ambiguous" in str(error) and moments
    assert found == moments


def test_one_clear_date_decides_the_order_of_all():
    assert (
        starts("03/02/2026 10:00", "03/13/2026 10:00")[0] == starts("02/03/2026 10:00", "13/03/2026 10:00")[0] == at(0)
    )


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["13/03/2026 10:00", "03/13/2026 10:00"], "line 3: .* doesn't fit the order"),
        (["2026-10-25 01:00", "2026-10-25 02:30"], "line 3: .* came twice"),
        (["2026-03-29 02:30"], "never came"),
        (["2026-03-02 10:00 EST"], "not a time"),
        (["Wed. 03/04/2026 10:00"], "ambiguous"),
        (["03.04.2026 10:00 AM"], "ambiguous"),
        (["26.03.02 10:00"], "ambiguous"),
        (["2026030210"], "not a time"),
        (["2026-03-02+01:00"], "not a time"),
        (["46083"], "no time of day"),
        (["9999-12-31 24:00"], "not a time"),
        (["2026-02-30 10:00"], "not a time"),
        (["2026-03-02 13:00 PM"], "not a time"),
    ],
)
def test_a_time_that_is_not_one_moment_is_refused(texts, message):
    with pytest.raises(SheetError, match=message):
        starts(*texts)
