"""Find the gaze file that goes with a video."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath

from rayflow.activity.fixations import Fixations, fixations
from rayflow.folders import Folder
from rayflow.footage.files import read_header
from rayflow.footage.scan import VIDEO_SUFFIXES
from rayflow.sheets.cells import Upload
from rayflow.sheets.gaze import Video, read_gaze


def gaze_file(video: str, neighbours: Collection[str]) -> str | None:
    """It has the video's name, perhaps with `gaze` after it. Beside a lone video, `gaze...` will do."""
    path, names = PurePosixPath(video), [PurePosixPath(each) for each in neighbours]
    sheets = {each.stem.lower(): each.name for each in names if each.suffix.lower() in (".csv", ".tsv")}
    stems = [path.stem.lower() + ending for ending in (".gaze", "_gaze", "-gaze", "")]
    if sum(each.suffix.lower() in VIDEO_SUFFIXES for each in names) <= 1:
        stems += sorted(stem for stem in sheets if stem.startswith("gaze"))
    return next((str(path.with_name(sheets[stem])) for stem in stems if stem in sheets), None)


def read_fixations(footage: Folder, video: str, gaze: Upload | Path) -> Fixations:
    with footage.open(video) as file:
        header = read_header(file)
    return fixations(
        read_gaze(gaze, Video(header.size, header.frame_rate, header.seconds)), header.size[0] / header.size[1]
    )
