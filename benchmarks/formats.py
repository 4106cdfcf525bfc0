"""The job's steady rate on other kinds of video: `formats.py VIDEO FOLDER`.

The video's first seconds are encoded in each way and looped. FOLDER keeps the results for the next time.
"""

import sys
import time
from itertools import islice
from pathlib import Path
from statistics import median

import av
import clips
from speed import CLIP_SECONDS, timed

from rayflow.footage.decode import Span, samples
from rayflow.footage.files import open_video
from rayflow.places.views import same_view

SECONDS, LOOPED_SECONDS = 20, 480
KINDS = {  # encoder, height, megabits a second, seconds between key frames, B-frames
    "H.264": ("libx264", 1080, 12, 1, 0),
    "HEVC": ("libx265", 1080, 8, 1, 0),
    "H.264, 4K": ("libx264", 2160, 45, 1, 0),
    "HEVC, 4K": ("libx265", 2160, 30, 1, 0),
    "H.264, a key frame every 2 s": ("libx264", 1080, 12, 2, 0),
    "H.264, a key frame every 10 s": ("libx264", 1080, 12, 10, 0),
    "The same with B-frames": ("libx264", 1080, 12, 10, 2),
}


def encode(source, target, encoder, height, megabits, key_seconds, b_frames):
    target.parent.mkdir(parents=True)
    with av.open(source) as old, av.open(target, "w") as new:
        new.metadata["creation_time"] = old.metadata["creation_time"]
        rate = round(old.streams.video[0].average_rate)
        tuning = f"keyint={rate * key_seconds}:scenecut=0:bframes={b_frames}:open-gop=0:log-level=none"
        preset = "veryfast" if encoder == "libx264" else "ultrafast"  # the quickest that use all the usual coding tools
        options = {"preset": preset, f"{encoder.removeprefix('lib')}-params": tuning}
        stream = new.add_stream(
            encoder, rate, options, width=height * 16 // 9, height=height, bit_rate=megabits * 10**6
        )
        for frame in islice(old.decode(video=0), SECONDS * rate):
            frame.pict_type = av.video.frame.PictureType.NONE
            new.mux(stream.encode(frame))
        new.mux(stream.encode())


def decoding_milliseconds(path):
    began = time.process_time()
    with path.open("rb") as file, open_video(file) as container:
        list(samples(container, Span(), same_view))
    return 1000 * (time.process_time() - began) / SECONDS


def main(video, folder):
    folders = {name: Path(folder, "-".join(map(str, kind))) for name, kind in KINDS.items()}
    for name, own in folders.items():
        if not own.exists():
            encode(video, own / "once.mp4", *KINDS[name])
            clips.repeat(own / "once.mp4", own / "short/one/clip.mp4", CLIP_SECONDS)
            clips.repeat(own / "once.mp4", own / "long/one/clip.mp4", LOOPED_SECONDS)
    start = median(timed("rayflow", folders["H.264"] / "short") for _ in range(3))
    print("| Video | Decoding, ms a second of video | Times real time |\n|---|---|---|")
    for name, own in folders.items():
        rate = (LOOPED_SECONDS - CLIP_SECONDS) / (timed("rayflow", own / "long") - start)
        print(f"| {name} | {decoding_milliseconds(own / 'once.mp4'):.0f} | {rate:.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
