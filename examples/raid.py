#!/usr/bin/env python3
"""A game with moving pieces, a reserve, a die and a hexagonal board, and the question whether it is fair.

examples/raid.py serve
examples/raid.py balance py-raid:raiders=3 py-raid:raiders=5 py-raid:raiders=7
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

import zerokiln as zk

Cell = tuple[int, int]

SIZE = 7
MIDDLE = (3, 3)
DIRECTIONS = [(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)]
GRID = [(x, y) for y in range(SIZE) for x in range(SIZE)]
BOARD = {(x, y) for x, y in GRID if 3 <= x + y <= 9}
RIM = {(x, y) for x, y in BOARD if any((x + dx, y + dy) not in BOARD for dx, dy in DIRECTIONS)}
RAIDERS, DEFENDERS = 1, 2
TURNS = 40

# An action is a plane and a cell: a step from that cell in one of six directions, or a raider's landing there.
LANDING = len(DIRECTIONS)
PASS = (LANDING + 1) * len(GRID)


class State(NamedTuple):
    pieces: dict[Cell, str]
    """K for the king, G for a guard and R for a raider."""
    reserve: int
    turns: int = 0
    die: int = 0
    """0 until it has been rolled."""


@dataclass
class Raid(zk.Game[State]):
    """Roll the die. On a 1 to 4, step one piece to a neighbouring cell; on a 5 or 6, step two cells in a line. A piece
    takes an enemy by stepping onto it. In the place of a step, Red may land a raider on the rim. Red wins by taking the
    king. White wins by holding out for 20 rounds, or by taking every raider."""

    raiders: int = 7

    sides = ("Red", "White")
    action_planes = LANDING + 1
    extra_actions = 1

    def start(self) -> State:
        guards = {(MIDDLE[0] + dx, MIDDLE[1] + dy): "G" for dx, dy in DIRECTIONS[::2]}
        return State({MIDDLE: "K", **guards}, self.raiders)

    def turn(self, state: State) -> int | Literal["chance"]:
        return mover(state) if state.die else "chance"

    def result(self, state: State) -> zk.Result | None:
        if "K" not in state.pieces.values():
            return "first"
        return "second" if state.turns == TURNS or not (state.reserve or "R" in state.pieces.values()) else None

    def legal(self, state: State) -> list[int]:
        return list(moves(state)) or [PASS] if state.die else [1, 2, 3, 4, 5, 6]

    def play(self, state: State, action: int) -> State:
        if not state.die:
            return state._replace(die=action)
        pieces = dict(state.pieces)
        source, goal = route(state, action)
        if action != PASS:
            pieces[goal] = pieces.pop(source) if source else "R"
        return State(pieces, state.reserve - (action // len(GRID) == LANDING), state.turns + 1)

    def encode(self, state: State) -> NDArray[np.float32]:
        planes = np.zeros((7, SIZE, SIZE), np.float32)
        for (x, y), kind in state.pieces.items():
            planes["KGR".index(kind), y, x] = 1
        planes[3:] = np.reshape([mover(state) - 1, reach(state) - 1, state.reserve / 9, state.turns / TURNS], (4, 1, 1))
        return planes

    def action_name(self, state: State, action: int) -> str:
        if not state.die or action == PASS:
            return "pass" if state.die else str(action)
        return "-".join(f"{'abcdefg'[cell[0]]}{cell[1] + 1}" for cell in route(state, action) if cell)

    def picture(self, state: State) -> zk.Picture:
        reserve = zk.Reserve(RAIDERS, state.reserve)
        kinds = {"K": "king", "G": "G", "R": None}
        routes = moves(state) if state.die else {}
        return zk.Picture(
            SIZE,
            SIZE,
            "hexagons",
            absent=set(GRID) - BOARD,
            pieces=[zk.Piece(cell, owner(kind), kinds[kind]) for cell, kind in state.pieces.items()],
            reserves=[reserve],
            dice=[state.die] if state.die else [],
            targets=[zk.Target(action, goal, source or reserve) for action, (source, goal) in routes.items()],
            remark=f"round {min(state.turns + 2, TURNS) // 2} of {TURNS // 2}",
        )


def mover(state: State) -> int:
    return DEFENDERS if state.turns % 2 else RAIDERS


def owner(kind: str) -> int:
    return RAIDERS if kind == "R" else DEFENDERS


def reach(state: State) -> int:
    return 2 if state.die >= 5 else 1


def route(state: State, action: int) -> tuple[Cell | None, Cell]:
    """Where a piece comes from, unless it lands, and where it goes."""
    plane, cell = divmod(action, len(GRID))
    x, y = GRID[cell]
    if plane >= LANDING:
        return None, (x, y)
    return (x, y), (x + reach(state) * DIRECTIONS[plane][0], y + reach(state) * DIRECTIONS[plane][1])


def moves(state: State) -> dict[int, tuple[Cell | None, Cell]]:
    own = {cell for cell, kind in state.pieces.items() if owner(kind) == mover(state)}
    actions = [plane * len(GRID) + y * SIZE + x for x, y in own for plane in range(LANDING)]
    if mover(state) == RAIDERS and state.reserve:
        actions += [LANDING * len(GRID) + y * SIZE + x for x, y in RIM - state.pieces.keys()]
    routes = {action: route(state, action) for action in sorted(actions)}
    return {action: (source, goal) for action, (source, goal) in routes.items() if goal in BOARD and goal not in own}


if __name__ == "__main__":
    zk.main(Raid())
