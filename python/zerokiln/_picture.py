"""What a position looks like, for the terminal, the browser and notebooks."""

from __future__ import annotations

import itertools
import string
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

if TYPE_CHECKING:
    from . import _native

Point: TypeAlias = tuple[int, int]
Grid: TypeAlias = Literal[
    "cells", "hexagons", "lines", "chequered", "felt", "slots", "crosses", "dots", "boxes", "tiles", "backgammon"
]

# Rust draws a chessman for each of these capitals, and writes any small letter on a stone.
CHESSMEN = {"king": "K", "queen": "Q", "rook": "R", "bishop": "B", "knight": "N", "pawn": "P"}

MOST_CELLS_ACROSS = 128


@dataclass(frozen=True)
class Piece:
    """Something that a side has on the board, at a point `(x, y)`. Both count from 0 at the top left."""

    at: Point
    side: int
    kind: str | None = None
    """A letter to write on a stone, or `king`, `queen`, `rook`, `bishop`, `knight` or `pawn`. None is a plain stone."""
    number: int = 1
    """The height of a stack, or the number on a tile."""


@dataclass(frozen=True)
class Reserve:
    """So many pieces that a side holds off the board."""

    side: int
    count: int
    kind: str | None = None


@dataclass(frozen=True)
class Target:
    """Where to click for a legal action. One without a target gets a button."""

    action: int
    at: Point
    source: Point | Reserve | None = None
    """The piece or the reserve to click first."""


@dataclass(frozen=True)
class Line:
    """A straight line between two points, such as a link or a winning row."""

    start: Point
    end: Point
    side: int | None = None


@dataclass(frozen=True)
class Picture:
    """A position as a grid with things on it.

    Among `hexagons`, each row lies half a cell to the right of the row above. The neighbours of `(x, y)` are then
    `(x ± 1, y)`, `(x, y ± 1)`, `(x + 1, y - 1)` and `(x - 1, y + 1)`.
    """

    width: int
    height: int
    grid: Grid = "cells"
    _: KW_ONLY
    pieces: Iterable[Piece] = ()
    reserves: Iterable[Reserve] = ()
    targets: Iterable[Target] = ()
    dice: Iterable[int] = ()
    absent: Iterable[Point] = ()
    """Points of the grid that are no part of the board."""
    barred: Iterable[Point] = ()
    """Empty cells on which the mover may not play."""
    marks: Iterable[Point] = ()
    """Points to draw attention to, such as the last move."""
    lines: Iterable[Line] = ()
    guides: Iterable[Line] = ()
    """Lines that belong to the empty board, such as a side's goals."""
    captions: Mapping[Point, str] = field(default_factory=dict)
    """A word to write in a cell."""
    columns: Sequence[str] | None = None
    """Their labels, which by default are letters. Those of the `rows` are numbers from 1."""
    rows: Sequence[str] | None = None
    remark: str | None = None
    """A few words on what the board does not make plain, such as `check`."""


def to_native(picture: Picture, players: int) -> _native.Picture:
    """Raises a ValueError for anything that cannot be drawn. Rust tests what lies where."""
    grids = [grid for grid in get_args(Grid) if grid != "backgammon"]
    if picture.grid not in grids:
        raise ValueError(f"a picture's grid is one of {', '.join(grids)}, not {picture.grid!r}")
    width = whole(picture.width, "a picture's width", 1, MOST_CELLS_ACROSS)
    height = whole(picture.height, "a picture's height", 1, MOST_CELLS_ACROSS)
    reserves = list(picture.reserves)

    def seat(side: int, owner: object) -> int:
        return whole(side, f"the side of {owner}", 1, players) - 1

    def place(point: Any) -> Point:
        if not hasattr(point, "__len__") or len(point) != 2:
            raise ValueError(f"a point of a picture is (x, y), not {point!r}")
        return whole(point[0], f"x of {point}", 0, width - 1), whole(point[1], f"y of {point}", 0, height - 1)

    def piece(own: Piece) -> tuple[Point, int, str | None, int]:
        return place(own.at), seat(own.side, own), letter_of(own.kind), whole(own.number, f"the number of {own}", 1)

    def reserve(own: Reserve) -> tuple[int, str | None, int]:
        return seat(own.side, own), letter_of(own.kind), whole(own.count, f"the count of {own}", 0)

    def target(own: Target) -> tuple[int, Point, Point | None, int | None]:
        action = whole(own.action, f"the action of {own}", 0, 2**16 - 1)
        if not isinstance(own.source, Reserve):
            return action, place(own.at), None if own.source is None else place(own.source), None
        if own.source not in reserves:
            raise ValueError(f"the source of {own} is not among the picture's reserves")
        return action, place(own.at), None, reserves.index(own.source)

    def line(own: Line) -> tuple[Point, Point, int | None]:
        return place(own.start), place(own.end), None if own.side is None else seat(own.side, own)

    return {
        "grid": picture.grid,
        "columns": labels(picture.columns, itertools.cycle(string.ascii_lowercase), width, "columns"),
        "rows": labels(picture.rows, itertools.count(1), height, "rows"),
        "sides": [],
        "pieces": list(map(piece, picture.pieces)),
        "reserves": list(map(reserve, reserves)),
        "targets": list(map(target, picture.targets)),
        "dice": [whole(pips, "a die", 1, 6) for pips in picture.dice],
        "captions": [(place(at), str(text)) for at, text in picture.captions.items()],
        "lines": list(map(line, picture.lines)),
        "guides": list(map(line, picture.guides)),
        "marks": list(map(place, picture.marks)),
        "absent": list(map(place, picture.absent)),
        "barred": list(map(place, picture.barred)),
        "remark": None if picture.remark is None else str(picture.remark),
    }


def from_native(fields: _native.Picture) -> Picture:
    reserves = [Reserve(side + 1, count, kind_of(letter)) for side, letter, count in fields["reserves"]]

    def lines(segments: list[tuple[Point, Point, int | None]]) -> list[Line]:
        return [Line(start, end, None if side is None else side + 1) for start, end, side in segments]

    return Picture(
        len(fields["columns"]),
        len(fields["rows"]),
        fields["grid"],
        pieces=[Piece(at, side + 1, kind_of(letter), number) for at, side, letter, number in fields["pieces"]],
        reserves=reserves,
        targets=[
            Target(action, at, source if reserve is None else reserves[reserve])
            for action, at, source, reserve in fields["targets"]
        ],
        dice=fields["dice"],
        absent=fields["absent"],
        barred=fields["barred"],
        marks=fields["marks"],
        lines=lines(fields["lines"]),
        guides=lines(fields["guides"]),
        captions=dict(fields["captions"]),
        columns=fields["columns"],
        rows=fields["rows"],
        remark=fields["remark"],
    )


def whole(number: Any, what: str, least: int, most: int = 2**31) -> int:
    if not isinstance(number, Integral) or not least <= int(number) <= most:
        limits = f"from {least} to {most}" if most < 2**31 else f"of at least {least}"
        raise ValueError(f"{what} must be a whole number {limits}, but is {number!r}")
    return int(number)


def labels(given: Sequence[str] | None, usual: Iterable[object], count: int, what: str) -> list[str]:
    if given is not None and len(given) != count:
        raise ValueError(f"the picture has {count} {what}, but {len(given)} labels for them")
    return [str(label) for label in itertools.islice(usual if given is None else given, count)]


def letter_of(kind: str | None) -> str | None:
    if kind is None:
        return None
    if isinstance(kind, str) and len(kind) == 1 and kind in string.ascii_letters:
        return kind.lower()
    if isinstance(kind, str) and kind.lower() in CHESSMEN:
        return CHESSMEN[kind.lower()]
    raise ValueError(f"a piece of the kind {kind!r} cannot be drawn; give one letter, or one of {', '.join(CHESSMEN)}")


def kind_of(letter: str | None) -> str | None:
    chessmen = (name for name, capital in CHESSMEN.items() if capital == letter)
    return next(chessmen, letter and letter.upper())
