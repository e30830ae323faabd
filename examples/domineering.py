#!/usr/bin/env python3
"""A game of your own in Python, with every command of the program.

examples/domineering.py train --minutes 1
examples/domineering.py serve
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import zerokiln as zk

SIZE = 6


class Position(NamedTuple):
    board: NDArray[np.int8]
    mover: int


class Domineering(zk.Game[Position]):
    """The first side lays upright dominoes, and the second flat ones. Whoever has no room for one loses.

    A move names the upper or the left half of a domino.
    """

    def start(self) -> Position:
        return Position(np.zeros((SIZE, SIZE), np.int8), mover=1)

    def turn(self, state: Position) -> int:
        return state.mover

    def result(self, state: Position) -> zk.Result | None:
        if places(state).any():
            return None
        return "second" if state.mover == 1 else "first"

    def legal(self, state: Position) -> list[int]:
        return np.flatnonzero(places(state)).tolist()

    def play(self, state: Position, action: int) -> Position:
        board = state.board.copy()
        other_half = action + (SIZE if state.mover == 1 else 1)
        board.flat[[action, other_half]] = state.mover
        return Position(board, mover=3 - state.mover)

    def encode(self, state: Position) -> list[NDArray[Any]]:
        opponent = state._replace(mover=3 - state.mover)
        return [state.board == 0, places(state), places(opponent), np.full((SIZE, SIZE), state.mover == 1)]

    def pieces(self, state: Position) -> NDArray[np.int8]:
        return state.board

    def action_name(self, state: Position, action: int) -> str:
        return f"{'abcdef'[action % SIZE]}{action // SIZE + 1}"


def places(state: Position) -> NDArray[np.bool_]:
    """The cells at which the mover can lay a domino."""
    empty = state.board == 0
    found = np.zeros((SIZE, SIZE), np.bool_)
    if state.mover == 1:
        found[:-1] = empty[:-1] & empty[1:]
    else:
        found[:, :-1] = empty[:, :-1] & empty[:, 1:]
    return found


if __name__ == "__main__":
    zk.main(Domineering())
