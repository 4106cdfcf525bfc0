import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import film

from rayflow.folders import Entry, open_folder
from rayflow.folders.ranges import RangeReader
from rayflow.footage.decode import Span, samples
from rayflow.footage.files import open_video

CONTENT = bytes(range(251)) * 2000


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_disk_and_a_pyarrow_filesystem_behave_alike(tmp_path, scheme):
    folder = open_folder(f"{scheme}{tmp_path}/año 1")
    assert not folder.exists()
    assert folder.names() == []
    folder.put("a/b.gz", b"one")
    folder.put("a/b.gz", b"three")
    folder.put("c", b"")
    assert (tmp_path / "año 1/a/b.gz").read_bytes() == folder.get("a/b.gz") == b"three"
    assert folder.names() == ["a", "c"]
    assert sorted(folder.walk()) == [Entry("a/b.gz", 5), Entry("c", 0)]
    for name in ("a", "a", "c"):
        folder.remove(name)
    assert list(folder.walk()) == []
    with pytest.raises(FileNotFoundError):
        folder.get("c")


@given(st.lists(st.tuples(st.integers(0, len(CONTENT) + 10), st.integers(-1, 200_000))))
def test_ranges_read_like_a_file(reads):
    reader, file = RangeReader(len(CONTENT), lambda start, count: CONTENT[start : start + count]), io.BytesIO(CONTENT)
    for position, count in reads:
        assert reader.seek(position) == file.seek(position)
        assert reader.read(count) == file.read(count)
        assert reader.tell() == file.tell()


def test_a_read_that_fails_is_an_error_and_not_a_shorter_video(tmp_path):
    clip = film(tmp_path / "clip.mkv", seconds=30)
    with pytest.raises(OSError, match="shrank"), open_folder(f"file://{tmp_path}").open("clip.mkv") as file:  # noqa: PT012
        container = open_video(file)
        clip.write_bytes(b"")
        list(samples(container, Span()))
