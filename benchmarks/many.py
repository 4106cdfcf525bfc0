"""One job over many short recordings: `many.py VIDEO [COUNT] [SECONDS]` cuts them from the video."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import clips
import psutil

RAYFLOW = Path(sys.executable).with_name("rayflow")


def main(folder, video, count=10_000, seconds=2):
    clips.pieces(video, folder / "footage", int(count), int(seconds))
    began, peak = time.monotonic(), 0
    driver = psutil.Popen([RAYFLOW, "run", folder / "footage", "--store", folder / "store"])
    while driver.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, driver.memory_info().rss)
        time.sleep(0.1)
    if driver.returncode:
        sys.exit("the run failed")
    print(f"{count} recordings of {seconds} s: {time.monotonic() - began:.0f} s, driver's peak RSS {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
