"""Walk a few people through the imaginary ward, and write their footage and the truth."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import pyarrow as pa
from numpy.random import Generator

from rayflow.evaluation.building import CORRIDOR, ROOMS, Building, Point, Room, door, room_at
from rayflow.footage.pictures import Pixels

START = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)
PEOPLE = ("ana", "ben", "chloe", "dev")
FRAMES_PER_SECOND = 4
WALK_METRES_PER_SECOND = 1.2
TURN_RADIANS_PER_SECOND = 1.8


class Pose(NamedTuple):
    at: Point
    heading: float


def stage(footage: Path, *, people: Iterable[str] = PEOPLE, seconds: int = 180, seed: int = 0) -> pa.Table:
    """Write `footage/<person>/shift.mp4`, and return where everyone really was: person, start, end, room."""
    building = Building(seed)
    truth = []
    for number, person in enumerate(people):
        rng = np.random.default_rng([seed, number])
        lens, tint = np.radians(rng.uniform(85, 105)), rng.uniform(0.8, 1, 3).astype(np.float32)
        poses = list(islice(_shift(rng), seconds * FRAMES_PER_SECOND))
        pictures = ((building.view(*pose, lens, 384, 216) * tint).astype(np.uint8) for pose in poses)
        write_video(footage / person / "shift.mp4", pictures)
        start = START
        for room, frames in groupby(room_at(pose.at).name for pose in poses):
            end = start + timedelta(seconds=len(list(frames)) / FRAMES_PER_SECOND)
            truth.append({"person": person, "start": start, "end": end, "room": room})
            start = end
    return pa.Table.from_pylist(truth)


def write_video(
    path: Path,
    pictures: Iterable[Pixels],
    *,
    start: datetime | None = START,
    fps: int = FRAMES_PER_SECOND,
    **encoder_options: str,
) -> None:
    """Encode H.264 as a body camera does, with a key frame a second and no B-frames, unless told otherwise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"preset": "superfast", "g": str(fps), "bf": "0", "sc_threshold": "0", **encoder_options}
    with av.open(str(path), "w") as container:
        if start:
            container.metadata["creation_time"] = start.isoformat()
        stream = container.add_stream("libx264", fps, options=options)
        for number, picture in enumerate(pictures):
            if number == 0:
                stream.height, stream.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())


def _shift(rng: Generator) -> Iterator[Pose]:
    """Work in one room, walk down the corridor to another, and so on for ever."""
    room = ROOMS[rng.integers(len(ROOMS))]
    pose = Pose(room.centre, 0.0)
    while True:
        for step in _work(rng, pose):
            yield step
        others = [other for other in ROOMS if other != room]
        goal = others[rng.integers(len(others))]
        for pose in _walk(step, _route(rng, room, goal)):
            yield pose
        room = goal


def _work(rng: Generator, pose: Pose) -> Iterator[Pose]:
    """Face a task, and glance elsewhere now and then."""
    task = aim = rng.uniform(-np.pi, np.pi)
    for _ in range(int(rng.uniform(25, 70) * FRAMES_PER_SECOND)):
        if rng.random() < 1 / (FRAMES_PER_SECOND * (9 if aim == task else 3)):
            aim = task + rng.normal(0, 1.5) if aim == task else task
        pose = Pose(pose.at, _turn(pose.heading, aim) + rng.normal(0, 0.04))
        yield pose


def _route(rng: Generator, room: Room, goal: Room) -> list[Point]:
    outside = [(door(each)[0], CORRIDOR.centre[1]) for each in (room, goal)]
    x, y = goal.centre + rng.uniform(-1, 1, 2)
    return [door(room), *outside, door(goal), (x, y)]


def _walk(pose: Pose, route: list[Point]) -> Iterator[Pose]:
    for goal in route:
        way = np.subtract(goal, pose.at)
        steps = int(np.hypot(*way) / WALK_METRES_PER_SECOND * FRAMES_PER_SECOND)
        for x, y in np.linspace(pose.at, goal, steps + 1)[1:]:
            pose = Pose((x, y), _turn(pose.heading, np.arctan2(way[1], way[0])))
            yield pose


def _turn(heading: float, aim: float) -> float:
    """The heading one frame later."""
    most = TURN_RADIANS_PER_SECOND / FRAMES_PER_SECOND
    return float(heading + np.clip((aim - heading + np.pi) % (2 * np.pi) - np.pi, -most, most))
