"""Peak memory and store size as a file grows: `memory.py VIDEO [MINUTES...]` loops the video to each length."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import clips
import psutil


def proportional_size(process):
    """PSS of the process and its descendants: memory that they share is counted once."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += each.memory_full_info().pss
    return total


def measure(video, minutes, folder):
    clips.repeat(video, folder / "footage" / "one" / "clip.mp4", minutes * 60)
    run = psutil.Popen(
        [Path(sys.executable).with_name("rayflow"), "run", folder / "footage", "--store", folder / "store"]
    )
    peak = 0
    while run.poll() is None:
        peak = max(peak, proportional_size(run))
        time.sleep(0.5)
    if run.returncode:
        sys.exit("the run failed")
    stored = sum(path.stat().st_size for path in (folder / "store").rglob("*") if path.is_file())
    return f"| {minutes} | {peak / 1e9:.2f} GB | {stored / 1e6 / (minutes / 60):.1f} MB |"


if __name__ == "__main__":
    rows = ["| Minutes | Peak PSS | Store an hour |\n|---|---|---|"]
    for minutes in map(int, sys.argv[2:] or [12, 120]):
        with TemporaryDirectory() as folder:
            rows.append(measure(sys.argv[1], minutes, Path(folder)))
    print(*rows, sep="\n")
