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

RAYFLOW, PEER = (
    [Path(sys.executable).with_name("rayflow"), "run"],
    [sys.executable, Path(__file__).with_name("contenders.py")],
)
CONTENDERS = {
    "rayflow": (RAYFLOW, {}),
    "rayflow, float32": (RAYFLOW, {"RAYFLOW_FLOAT32": "1"}),
    "Daft, float32": ([*PEER, "daft_key_frames"], {}),
    "Daft, bfloat16": ([*PEER, "daft_key_frames"], {"DTYPE": "bfloat16"}),
    "Ray Data, float32": ([*PEER, "ray_data"], {}),
    "decoding alone": ([*PEER, "decode_only"], {}),
}
CLIP_SECONDS = 2
OFFLINE = {**os.environ, "DO_NOT_TRACK": "1", "DAFT_ANALYTICS_ENABLED": "0", "HF_HUB_OFFLINE": "1"}


def timed(name, footage):
    command, environment = CONTENDERS[name]
    with TemporaryDirectory() as store:
        command, began = [*command, footage, *["--store", store] * (command is RAYFLOW)], time.monotonic()
        result = subprocess.run(command, env=OFFLINE | environment, capture_output=True, text=True, timeout=3600)
        if result.returncode:
            sys.exit(f"{name} failed:\n{result.stderr}")
        print(f"{name}: {(seconds := time.monotonic() - began):.1f} s", *result.stdout.split()[-1:], file=sys.stderr)
        return seconds


def main(footage, rounds=3):
    from rayflow.vision.weights import DEFAULT_MODEL, download

    download(DEFAULT_MODEL)
    files = sorted(Path(footage).rglob("*.mp4"))
    total = sum(map(clips.length, files))
    starts, rates = defaultdict(list), defaultdict(list)
    with TemporaryDirectory() as short:
        clips.repeat(files[0], Path(short, "one", "clip.mp4"), CLIP_SECONDS)
        for name in list(CONTENDERS) * int(rounds):
            starts[name].append(timed(name, short))
            rates[name].append((total - CLIP_SECONDS) / (timed(name, footage) - starts[name][-1]))
    print(f"{total / 60:.0f} minutes in {len(files)} files\n")
    print("| Pipeline | Start-up | Times real time (range) | rayflow over it |\n|---|---|---|---|")
    for name in CONTENDERS:
        rate = f"{median(rates[name]):.1f} ({min(rates[name]):.1f} to {max(rates[name]):.1f})"
        ratio = median(rates["rayflow"]) / median(rates[name])
        print(f"| {name} | {median(starts[name]):.1f} s | {rate} | {ratio:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
