"""The jobs that run the detector in this process. Each loads torch only when it is called."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rayflow.folders import Location
from rayflow.jobs.report import Progress

if TYPE_CHECKING:
    from rayflow.activity.finetune import Tuning
    from rayflow.activity.rescore import Rescoring
    from rayflow.activity.video import Watched


def watch(video: Location, *, on_progress: Callable[[Progress], None] = lambda _: None, **options: Any) -> "Watched":
    """Track things through one video. The options are `objects`, `detector`, `gaze`, `rate`, `longest` and `moving`."""
    from rayflow.activity.video import watch

    return watch(video, on_second=lambda done, total: on_progress(Progress(done, max(done, total))), **options)


def finetune(boxes: Location, output: Location, **options: Any) -> "Tuning":
    """Fit the detector to a COCO file. The options are `images`, `detector`, `search` and `on_progress`."""
    from rayflow.activity.finetune import finetune

    return finetune(boxes, output, **options)


def rescore(boxes: Location, output: Location, **options: Any) -> "Rescoring":
    """Learn from a COCO file what is likely where. The options are `images`, `detector` and `on_progress`."""
    from rayflow.activity.rescore import rescore

    return rescore(boxes, output, **options)
