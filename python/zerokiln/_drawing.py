"""A position as SVG, for notebooks."""

from __future__ import annotations

import math
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from ._native import Picture

Point: TypeAlias = tuple[int, int]
Place: TypeAlias = tuple[float, float]

# Lengths are in cells, and the board has one cell of margin.
CELL_PIXELS = 36
MOST_PIXELS = 480
RESERVE_PITCH = 1.7

WOOD = "#e3bd7a"
PAPER = "#f4efe4"
INK = "#4a3b22"
BACKGROUNDS = {"lines": WOOD, "cells": WOOD, "hexagons": WOOD, "felt": "#3d9462", "slots": "#7ea6e8"}
NAMED_COLOURS = {
    "Blue": "#2f6fd6",
    "Red": "#d6392f",
    "Green": "#2e9457",
    "Yellow": "#f2c230",
    "Black": "#1d1d1f",
    "White": "#fafafa",
}

DIE_FACES = "⚀⚁⚂⚃⚄⚅"

# The last character asks for a plain glyph in the place of an emoji.
CHESS_PIECES = dict(zip("KQRBNP", [f"{glyph}\ufe0e" for glyph in "♚♛♜♝♞♟"], strict=True))


def draw(picture: Picture) -> str:
    return Drawing(picture).svg()


def element(tag: str, text: str = "", **attributes: object) -> str:
    values = "".join(f' {key.replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items())
    return f"<{tag}{values}>{escape(text)}</{tag}>"


class Drawing:
    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.grid = picture["grid"]
        self.width = len(picture["columns"])
        self.height = len(picture["rows"])
        grid = ((x, y) for y in range(self.height) for x in range(self.width))
        self.cells = [at for at in grid if at not in picture["absent"]]
        # The corners of a hexagon's grid are absent, which leaves room on the left.
        self.indent = min(x + y / 2 for x, y in self.cells) if self.grid == "hexagons" else 0
        sides = zip(picture["sides"], NAMED_COLOURS.values(), strict=False)
        self.colours = [NAMED_COLOURS.get(name, other) for name, other in sides]

    def svg(self) -> str:
        right, bottom = (max(lengths) + 1 for lengths in zip(*(self.centre(*at) for at in self.cells), strict=True))
        reserves = list(self.reserves(bottom))
        right = max(right, RESERVE_PITCH * len(self.picture["reserves"]) + 0.6)
        bottom += 0.8 * bool(reserves)
        pixels = min(CELL_PIXELS, MOST_PIXELS / max(right, bottom))
        background = element("rect", width=right, height=bottom, rx=0.2, fill=BACKGROUNDS.get(self.grid, PAPER))
        parts = [background, *self.labels(), *self.board(), *self.contents(), *reserves]
        size = f'width="{right * pixels:.0f}" height="{bottom * pixels:.0f}" viewBox="0 0 {right} {bottom}"'
        style = 'font-family="sans-serif" text-anchor="middle" stroke-width="0.03" stroke-linecap="round"'
        return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>{"".join(parts)}</svg>'

    def centre(self, x: float, y: float) -> tuple[float, float]:
        if self.grid == "hexagons":
            return 1.3 + x + y / 2 - self.indent, 1.3 + y * math.sqrt(3) / 2
        return 1.3 + x, 1.3 + y

    def labels(self) -> Iterator[str]:
        """Among hexagons a label stands beside the first cell of its column or row."""
        is_slanted = self.grid == "hexagons"
        for column, label in enumerate(self.picture["columns"]):
            top = min((y for x, y in self.cells if x == column and is_slanted), default=0)
            yield self.text(label, self.centre(column, top - 0.85), 0.36, fill=INK)
        for row, label in enumerate(self.picture["rows"]):
            left = min((x for x, y in self.cells if y == row and is_slanted), default=0)
            yield self.text(label, self.centre(left - 0.9, row), 0.36, fill=INK)

    def board(self) -> Iterator[str]:
        if self.grid == "lines":
            yield from (self.line((x, 0), (x, self.height - 1), INK, 0.03) for x in range(self.width))
            yield from (self.line((0, y), (self.width - 1, y), INK, 0.03) for y in range(self.height))
        else:
            yield from (self.cell(*at) for at in self.cells)
        for start, end, side in self.picture["guides"]:
            if side is not None:
                yield self.line(start, end, self.colours[side], 0.08)

    def cell(self, x: int, y: int) -> str:
        left, top = self.centre(x, y)
        match self.grid:
            case "slots":
                return self.disc((left, top), 0.42, fill=PAPER)
            case "dots":
                return "" if (x, y) in self.picture["barred"] else self.disc((left, top), 0.08, fill=INK)
            case "boxes":
                return "" if x % 2 or y % 2 else self.disc((left, top), 0.16, fill=INK)
            case "hexagons":
                angles = [corner * math.pi / 3 for corner in range(6)]
                corners = [
                    f"{left + 0.577 * math.sin(angle):.3f},{top + 0.577 * math.cos(angle):.3f}" for angle in angles
                ]
                return element(
                    "polygon",
                    points=" ".join(corners),
                    fill=INK if (x, y) in self.picture["barred"] else "none",
                    stroke=INK,
                )
        is_dark = self.grid == "chequered" and (x + y) % 2 == 1
        fill = INK if (x, y) in self.picture["barred"] else "#b58863" if is_dark else "none"
        return element("rect", x=left - 0.5, y=top - 0.5, width=1, height=1, fill=fill, stroke=INK)

    def contents(self) -> Iterator[str]:
        for start, end, side in self.picture["lines"]:
            yield self.line(start, end, INK if side is None else self.colours[side], 0.12)
        for at, caption in self.picture["captions"]:
            yield self.text(caption, self.centre(*at), 0.28, fill=INK)
        for at, side, kind, number in self.picture["pieces"]:
            yield from self.piece(self.centre(*at), side, kind, number)
        if self.picture["dice"]:
            yield self.text(" ".join(DIE_FACES[pips - 1] for pips in self.picture["dice"]), (0.9, 0.5), 0.7, fill=INK)
        for at in self.picture["marks"]:
            yield self.disc(self.centre(*at), 0.47, fill="none", stroke="#f07d00", stroke_width=0.07)

    def reserves(self, top: float) -> Iterator[str]:
        for number, (side, kind, count) in enumerate(self.picture["reserves"]):
            left = 0.8 + RESERVE_PITCH * number
            yield from self.piece((left, top + 0.1), side, kind, 1)
            yield self.text(f"×{count}", (left + 0.75, top + 0.25), 0.36, fill=INK)

    def piece(self, place: Place, side: int, kind: str | None, number: int) -> Iterator[str]:
        colour = self.colours[side]
        if self.grid == "crosses":
            yield self.text("XO"[side % 2], place, 0.8, fill=colour)
        elif self.grid == "tiles":
            yield self.text(str(number), place, 0.3, fill=INK)
        elif kind in CHESS_PIECES and number == 1:
            yield self.text(CHESS_PIECES[kind], place, 0.85, fill=colour, stroke=INK)
        else:
            yield self.disc(place, 0.28 if self.grid == "dots" else 0.42, fill=colour, stroke=INK)
            if written := (kind or "").upper() + (str(number) if number > 1 else ""):
                is_light = colour in [NAMED_COLOURS["White"], NAMED_COLOURS["Yellow"]]
                yield self.text(written, place, 0.45, fill=INK if is_light else PAPER)

    def line(self, start: Point, end: Point, colour: str, width: float) -> str:
        x1, y1 = self.centre(*start)
        x2, y2 = self.centre(*end)
        return element("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, stroke_width=width)

    def disc(self, place: Place, radius: float, **style: object) -> str:
        return element("circle", "", cx=place[0], cy=place[1], r=radius, **style)

    def text(self, text: str, place: Place, size: float, **style: object) -> str:
        return element("text", text, x=place[0], y=place[1] + 0.35 * size, font_size=size, **style)
