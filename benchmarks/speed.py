"""rayflow beside its peers: `speed.py FOOTAGE [ROUNDS]`, on FOOTAGE/<person>/*.mp4.

Start-up is the whole time that a contender takes over a two-second clip. The steady rate is the rest of the footage
over the rest of the time. Contenders take turns, and each figure is the median of the rounds.
"""

import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import clips
import pyarrow.dataset

CONTENDERS = ["rayflow", "ray_data", "daft_key_frames", "decode_only"]
CLIP_SECONDS = 2
OFFLINE = {**os.environ, "DO_NOT_TRACK": "1", "DAFT_ANALYTICS_ENABLED": "0", "HF_HUB_OFFLINE": "1"}


def timed(name, footage):
    """Seconds taken, and frames done."""
    with TemporaryDirectory() as store:
        if name == "rayflow":
            command = [Path(sys.executable).with_name("rayflow"), "run", footage, "--store", store]
        else:
            command = [sys.executable, Path(__file__).with_name("contenders.py"), name, footage]
        began = time.monotonic()
        result = subprocess.run(command, env=OFFLINE, capture_output=True, text=True, timeout=3600)
        seconds = time.monotonic() - began
        if result.returncode:
            sys.exit(f"{name} failed:\n{result.stderr}")
        if name == "rayflow":
            return seconds, pyarrow.dataset.dataset(f"{store}/samples").count_rows()
        return seconds, int(result.stdout.split()[-1])


def main(footage, rounds=3):
    from rayflow.vision.weights import DEFAULT_MODEL, download

    download(DEFAULT_MODEL)
    files = sorted(Path(footage).rglob("*.mp4"))
    total = sum(map(clips.length, files))
    starts, rates, frames = defaultdict(list), defaultdict(list), {}
    with TemporaryDirectory() as short:
        clips.repeat(files[0], Path(short, "one", "clip.mp4"), CLIP_SECONDS)
        for name in CONTENDERS * int(rounds):
            start, _ = timed(name, short)
            seconds, frames[name] = timed(name, footage)
            starts[name].append(start)
            rates[name].append((total - CLIP_SECONDS) / (seconds - start))
            print(f"{name}: {start:.1f} s, {seconds:.1f} s", file=sys.stderr)
    print(f"{total / 60:.0f} minutes in {len(files)} files\n")
    print("| Pipeline | Frames | Start-up | Times real time (range) | rayflow over it |\n|---|---|---|---|---|")
    for name in CONTENDERS:
        rate = f"{median(rates[name]):.1f} ({min(rates[name]):.1f} to {max(rates[name]):.1f})"
        ratio = median(rates["rayflow"]) / median(rates[name])
        print(f"| {name} | {frames[name]} | {median(starts[name]):.1f} s | {rate} | {ratio:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
