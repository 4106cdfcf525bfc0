"""Find the gaze file that goes with a video."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath

from rayflow.activity.fixations import Fixations, fixations
from rayflow.folders import Folder
from rayflow.footage.files import read_header
from rayflow.footage.scan import VIDEO_SUFFIXES
from rayflow.sheets.cells import NoHeaderError, Upload
from rayflow.sheets.gaze import Video, read_gaze

EYE_CAMERAS = ("eye0", "eye1")  # Pupil Core's


class GazeFiles:
    """Those of one folder."""

    def __init__(self, names: Collection[str]) -> None:
        paths = [PurePosixPath(each) for each in names]
        self._sheets = {each.stem.lower(): each.name for each in paths if each.suffix.lower() in (".csv", ".tsv")}
        videos = [each for each in paths if each.suffix.lower() in VIDEO_SUFFIXES and each.stem not in EYE_CAMERAS]
        self._anyones = sorted(stem for stem in self._sheets if stem.startswith("gaze") and len(videos) == 1)

    def of(self, video: str) -> str | None:
        """It has the video's name, best with `gaze` after it. Beside a lone video, `gaze...` will do."""
        own = (path := PurePosixPath(video)).stem.lower()
        stems = [f"{own}.gaze", f"{own}_gaze", f"{own}-gaze", *(self._anyones if own not in EYE_CAMERAS else ()), own]
        return next((str(path.with_name(self._sheets[stem])) for stem in stems if stem in self._sheets), None)


def is_other_log(file: str, error: Exception) -> bool:
    """A GPS log, say, has a video's name too."""
    return isinstance(error, NoHeaderError) and "gaze" not in PurePosixPath(file).name.lower()


def read_fixations(footage: Folder, video: str, gaze: Upload | Path) -> Fixations:
    with footage.open(video) as file:
        header = read_header(file)
    return fixations(
        read_gaze(gaze, Video(header.size, header.frame_rate, header.seconds)), header.size[0] / header.size[1]
    )
