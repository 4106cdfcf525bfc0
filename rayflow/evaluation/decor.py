"""Seeded wallpaper, furniture and flooring for the imaginary ward."""

import colorsys
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from rayflow.footage.pictures import Pixels

Colour = tuple[int, ...]
INK = (35, 35, 40)


@dataclass(frozen=True)
class Style:
    hue: float
    tile: tuple[int, int]  # height and width of a floor tile, in pixels
    furniture: tuple[Callable[[Generator, Pixels], None], ...]


def styles(rng: Generator, count: int) -> list[Style]:
    """One style a room. Each has furniture of its own, and all have a door-sized cupboard here and there."""
    kinds = [_notices, _window, _shelves, _dials, _plant]
    tiles = [(48, 48), (8, 90), (20, 20), (70, 14), (32, 100)]
    hue = rng.random()
    return [
        Style(hue + i / count, tiles[tile], (kinds[kind], kinds[kind], kinds[kind], _cupboard))
        for i, (kind, tile) in enumerate(zip(rng.permutation(count), rng.permutation(count), strict=True))
    ]


def wall(rng: Generator, style: Style, height: int, width: int) -> Pixels:
    picture = np.full((height, width, 3), _colour(style.hue, 0.25, 0.9), np.uint8)
    picture[height * 3 // 4 :] = _colour(style.hue, 0.5, 0.6)
    left = int(rng.integers(4, 16))
    while (right := left + int(rng.integers(36, 80))) < width:
        top = int(rng.integers(height // 8, height // 3))
        piece = picture[top : top + int(rng.integers(height // 3, height * 5 // 8)), left:right]
        style.furniture[rng.integers(len(style.furniture))](rng, piece)
        left = right + int(rng.integers(6, 24))
    return picture


def floor(rng: Generator, style: Style, height: int, width: int) -> Pixels:
    rows, columns = np.arange(height)[:, None] // style.tile[0], np.arange(width) // style.tile[1]
    shade = rng.uniform(0.65, 1, (rows.max() + 1, columns.max() + 1))[rows, columns]
    return np.asarray(shade[..., None] * _colour(style.hue + 0.1, 0.35, 0.75), np.uint8)


def _colour(hue: float, saturation: float, value: float) -> Colour:
    return tuple(int(255 * channel) for channel in colorsys.hsv_to_rgb(hue % 1, saturation, value))


def _any_colour(rng: Generator) -> Colour:
    return _colour(rng.random(), rng.uniform(0.4, 0.9), rng.uniform(0.5, 1))


def _anywhere(rng: Generator, piece: Pixels) -> tuple[int, int]:
    return int(rng.integers(piece.shape[1])), int(rng.integers(piece.shape[0]))


def _frame(piece: Pixels, edge: Colour, fill: Colour) -> None:
    piece[:] = edge
    piece[3:-3, 3:-3] = fill


def _cupboard(rng: Generator, piece: Pixels) -> None:
    _frame(piece, INK, _any_colour(rng))
    row, column = piece.shape[0] // 2, piece.shape[1] // 2
    piece[:, column] = piece[row - 4 : row + 4, column - 4 : column + 5 : 8] = INK


def _notices(rng: Generator, piece: Pixels) -> None:
    _frame(piece, _any_colour(rng), (245, 245, 240))
    for row in range(16, piece.shape[0] - 4, 15):
        word = "".join(rng.choice(list("ABCDEFGHKLMNPRSTUW"), 6))
        cv2.putText(piece, word, (5, row), cv2.FONT_HERSHEY_SIMPLEX, 0.45, INK, 1, cv2.LINE_AA)


def _window(rng: Generator, piece: Pixels) -> None:
    piece[:] = (150, 200, 250)
    for _ in range(4):
        x, _ = _anywhere(rng, piece)
        cv2.circle(piece, (x, piece.shape[0]), int(rng.integers(10, 28)), _colour(0.3, 0.7, rng.uniform(0.3, 0.7)), -1)
    for axis, size in enumerate(piece.shape[:2]):
        for bar in np.linspace(0, size - 3, rng.integers(3, 5)).astype(int):
            piece.swapaxes(0, axis)[bar : bar + 3] = 255


def _shelves(rng: Generator, piece: Pixels) -> None:
    _frame(piece, (110, 70, 35), (50, 30, 15))
    for row in range(20, piece.shape[0], 20):
        piece[row : row + 3] = (110, 70, 35)
        for column in range(4, piece.shape[1] - 7, 5):
            piece[row - rng.integers(7, 17) : row, column : column + 4] = _any_colour(rng)


def _dials(rng: Generator, piece: Pixels) -> None:
    _frame(piece, INK, (175, 180, 190))
    for _ in range(6):
        centre, radius = _anywhere(rng, piece), int(rng.integers(5, 13))
        cv2.circle(piece, centre, radius, _any_colour(rng), -1, cv2.LINE_AA)
        cv2.circle(piece, centre, radius, INK, 2, cv2.LINE_AA)


def _plant(rng: Generator, piece: Pixels) -> None:
    height, middle = piece.shape[0], piece.shape[1] // 2
    for _ in range(22):
        green = _colour(rng.uniform(0.22, 0.38), 0.8, rng.uniform(0.3, 0.7))
        cv2.line(piece, (middle, height - 12), _anywhere(rng, piece[:-12]), green, 2, cv2.LINE_AA)
    piece[-14:, middle - 9 : middle + 9] = _any_colour(rng)
