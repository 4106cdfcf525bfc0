"""A run between buckets beside a run on disk: `tests/cluster/sandbox python bucket.py FOOTAGE [ROUNDS]`.

The S3 server is the cluster tests' SeaweedFS (`weed` on the PATH, or in WEED). It shares the job's cores.
"""

import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "tests/cluster")]
from servers import S3


def timed(footage, store):
    began = time.monotonic()
    subprocess.run([Path(sys.executable).with_name("rayflow"), "run", footage, "--store", store], check=True)
    return time.monotonic() - began


def main(folder, footage, rounds=3):
    size = sum(path.stat().st_size for path in Path(footage).rglob("*.mp4"))
    with closing(S3(folder)) as s3:
        url = s3.upload(Path(footage).absolute(), "footage")
        pairs = [(timed(footage, folder / f"store-{n}"), timed(url, f"s3://results/{n}")) for n in range(int(rounds))]
        disk, bucket = map(median, zip(*pairs, strict=True))
        print(f"disk {disk:.1f} s, bucket {bucket:.1f} s: {disk / bucket:.2f} of the speed")
        print(f"each byte of footage was read {s3.bytes_sent('footage') / size / len(pairs):.2f} times")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
