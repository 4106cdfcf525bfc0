"""A small imaginary ward, and what a camera sees in it.

+---------+---------+
| ward    | office  |
+---   ---+---   ---+
|     corridor      |
+---   ---+---   ---+
| kitchen | store   |
+---------+---------+
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from rayflow.evaluation import decor
from rayflow.footage.pictures import Pixels

Point = tuple[float, float]  # metres east and north

WALL_METRES = 2.8
EYE_METRES = 1.4
DOOR_METRES = 1.1
PIXELS_PER_METRE = 48


@dataclass(frozen=True)
class Room:
    name: str
    west: float
    south: float
    east: float
    north: float

    @property
    def centre(self) -> Point:
        return (self.west + self.east) / 2, (self.south + self.north) / 2

    def holds(self, point: Point) -> bool:
        return self.west <= point[0] < self.east and self.south <= point[1] < self.north


CORRIDOR = Room("corridor", 0, 5, 12, 7.5)
ROOMS = (
    Room("ward", 0, 7.5, 6, 12.5),
    Room("office", 6, 7.5, 12, 12.5),
    Room("kitchen", 0, 0, 6, 5),
    Room("store", 6, 0, 12, 5),
)


def room_at(point: Point) -> Room:
    return next(room for room in (CORRIDOR, *ROOMS) if room.holds(point))


def door(room: Room) -> Point:
    return room.centre[0], (room.south if room.south == CORRIDOR.north else room.north)


class Building:
    """The ward, decorated from a seed. Walls are ray-cast column by column, so walking gives true parallax."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        rooms = (CORRIDOR, *ROOMS)
        self._floor = np.zeros((_px(12.5), _px(12), 3), np.uint8)
        starts, ends, pictures = [], [], []
        for room, style in zip(rooms, decor.styles(rng, len(rooms)), strict=True):
            tiles = self._floor[_px(room.south) : _px(room.north), _px(room.west) : _px(room.east)]
            tiles[:] = decor.floor(rng, style, *tiles.shape[:2])
            for start, end in _walls(room):
                starts.append(start)
                ends.append(end)
                pictures.append(decor.wall(rng, style, _px(WALL_METRES), _px(float(np.hypot(*(end - start))))))
        self._starts, self._runs = np.array(starts), np.array(ends) - np.array(starts)
        self._widths = np.array([picture.shape[1] for picture in pictures])
        self._lefts = np.cumsum(self._widths) - self._widths
        self._wallpaper = np.hstack(pictures)

    def view(self, eye: Point, heading: float, field_of_view: float, width: int, height: int) -> Pixels:
        """The picture from `eye`, facing `heading` radians anticlockwise from east."""
        half = np.tan(field_of_view / 2)
        right = np.linspace(-half, half, width)
        down = (np.linspace(-half, half, height)[:, None] * height / width + 0.08).astype(np.float32)
        cos, sin = np.cos(heading), np.sin(heading)
        rays = np.stack([cos + right * sin, sin - right * cos], axis=1)
        depth, column = self._cast(np.array(eye), rays)

        drop = down * depth  # metres below the eye at which each pixel's ray meets the wall
        rows = (WALL_METRES - EYE_METRES + drop) * PIXELS_PER_METRE
        picture = _look_up(self._wallpaper, np.broadcast_to(column, rows.shape), rows)
        reach = EYE_METRES / np.maximum(down, 1e-3)
        x, y = ((eye[axis] + reach * rays[:, axis]) * PIXELS_PER_METRE for axis in (0, 1))
        np.copyto(picture, _look_up(self._floor, x, y), where=(drop > EYE_METRES)[..., None])
        picture[rows < 0] = 225
        return picture

    def _cast(self, eye: NDArray[np.float64], rays: NDArray[np.float64]) -> tuple[NDArray[np.float32], ...]:
        """For each ray, the depth of the nearest wall that faces the eye and the wallpaper column hit."""
        to_wall = self._starts - eye
        facing = _cross(rays[:, None], self._runs)
        safe = np.where(facing > 1e-9, facing, np.nan)
        depth, along = _cross(to_wall, self._runs) / safe, _cross(to_wall, rays[:, None]) / safe
        depth = np.where((depth > 0) & (along >= 0) & (along <= 1), depth, 99)
        wall = depth.argmin(axis=1)
        hit = np.arange(len(rays)), wall
        column = self._lefts[wall] + (1 - np.nan_to_num(along[hit])) * (self._widths[wall] - 1)
        return depth[hit].astype(np.float32), column.astype(np.float32)


def _walls(room: Room) -> list[NDArray[np.float64]]:
    """The room's walls as (start, end), anticlockwise, with the doorways left out."""
    corners = [(room.west, room.south), (room.east, room.south), (room.east, room.north), (room.west, room.north)]
    points: list[Point] = []
    for start, end in zip(corners, [*corners[1:], corners[0]], strict=True):
        doors = [(x, y) for x, y in map(door, ROOMS) if y == start[1] == end[1] and room.west < x < room.east]
        posts = [(x + side * DOOR_METRES / 2, y) for x, y in doors for side in (-1, 1)]
        points += [start, *sorted(posts, reverse=end < start), end]
    return list(np.array(points, np.float64).reshape(-1, 2, 2))


def _cross(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0])


def _look_up(image: Pixels, x: NDArray[np.floating], y: NDArray[np.floating]) -> Pixels:
    found = cv2.remap(image, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return np.asarray(found, np.uint8)


def _px(metres: float) -> int:
    return round(metres * PIXELS_PER_METRE)
