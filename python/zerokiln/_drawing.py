"""A position as SVG, for notebooks."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from ._native import Picture

Point: TypeAlias = tuple[int, int]

# Lengths are in cells, and the board has one cell of margin.
CELL_PIXELS = 36
MOST_PIXELS = 480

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
        sides = zip(picture["sides"], NAMED_COLOURS.values(), strict=False)
        self.colours = [NAMED_COLOURS.get(name, other) for name, other in sides]

    def svg(self) -> str:
        right, bottom = (length + 1 for length in self.centre(self.width - 1, self.height - 1))
        pixels = min(CELL_PIXELS, MOST_PIXELS / max(right, bottom))
        background = element("rect", width=right, height=bottom, rx=0.2, fill=BACKGROUNDS.get(self.grid, PAPER))
        parts = [background, *self.labels(), *self.board(), *self.contents()]
        size = f'width="{right * pixels:.0f}" height="{bottom * pixels:.0f}" viewBox="0 0 {right} {bottom}"'
        style = 'font-family="sans-serif" text-anchor="middle" stroke-width="0.03" stroke-linecap="round"'
        return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>{"".join(parts)}</svg>'

    def centre(self, x: float, y: float) -> tuple[float, float]:
        if self.grid == "hexagons":
            return 1.3 + x + y / 2, 1.3 + y * math.sqrt(3) / 2
        return 1.3 + x, 1.3 + y

    def labels(self) -> Iterator[str]:
        for x, label in enumerate(self.picture["columns"]):
            yield self.text(label, x, -0.9, 0.36, fill=INK)
        for y, label in enumerate(self.picture["rows"]):
            yield self.text(label, -0.9, y, 0.36, fill=INK)

    def board(self) -> Iterator[str]:
        if self.grid == "lines":
            yield from (self.line((x, 0), (x, self.height - 1), INK, 0.03) for x in range(self.width))
            yield from (self.line((0, y), (self.width - 1, y), INK, 0.03) for y in range(self.height))
        else:
            yield from itertools.starmap(self.cell, itertools.product(range(self.width), range(self.height)))
        for start, end, side in self.picture["guides"]:
            if side is not None:
                yield self.line(start, end, self.colours[side], 0.08)

    def cell(self, x: int, y: int) -> str:
        left, top = self.centre(x, y)
        match self.grid:
            case "slots":
                return self.disc((x, y), 0.42, fill=PAPER)
            case "dots":
                return "" if (x, y) in self.picture["barred"] else self.disc((x, y), 0.08, fill=INK)
            case "boxes":
                return "" if x % 2 or y % 2 else self.disc((x, y), 0.16, fill=INK)
            case "hexagons":
                angles = [corner * math.pi / 3 for corner in range(6)]
                corners = [
                    f"{left + 0.577 * math.sin(angle):.3f},{top + 0.577 * math.cos(angle):.3f}" for angle in angles
                ]
                return element("polygon", points=" ".join(corners), fill="none", stroke=INK)
        is_dark = self.grid == "chequered" and (x + y) % 2 == 1
        fill = INK if (x, y) in self.picture["barred"] else "#b58863" if is_dark else "none"
        return element("rect", x=left - 0.5, y=top - 0.5, width=1, height=1, fill=fill, stroke=INK)

    def contents(self) -> Iterator[str]:
        for start, end, side in self.picture["lines"]:
            yield self.line(start, end, INK if side is None else self.colours[side], 0.12)
        for at, side, kind, number in self.picture["pieces"]:
            colour = self.colours[side]
            if self.grid == "crosses":
                yield self.text("XO"[side], *at, 0.8, fill=colour)
            elif self.grid == "tiles":
                yield self.text(str(number), *at, 0.3, fill=INK)
            elif kind:
                yield self.text(CHESS_PIECES.get(kind, kind), *at, 0.85, fill=colour, stroke=INK)
            else:
                yield self.disc(at, 0.28 if self.grid == "dots" else 0.42, fill=colour, stroke=INK)
                if number > 1:
                    yield self.text(str(number), *at, 0.45, fill=INK if colour == NAMED_COLOURS["White"] else PAPER)
        if self.picture["dice"]:
            yield self.text(" ".join(DIE_FACES[pips - 1] for pips in self.picture["dice"]), 1, -0.9, 0.7, fill=INK)
        for at in self.picture["marks"]:
            yield self.disc(at, 0.47, fill="none", stroke="#f07d00", stroke_width=0.07)

    def line(self, start: Point, end: Point, colour: str, width: float) -> str:
        x1, y1 = self.centre(*start)
        x2, y2 = self.centre(*end)
        return element("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, stroke_width=width)

    def disc(self, at: Point, radius: float, **style: object) -> str:
        x, y = self.centre(*at)
        return element("circle", "", cx=x, cy=y, r=radius, **style)

    def text(self, text: str, x: float, y: float, size: float, **style: object) -> str:
        left, top = self.centre(x, y)
        return element("text", text, x=left, y=top + 0.35 * size, font_size=size, **style)
